"""What the app's own functions and methods give, and what their parameters are given."""

import ast
from collections.abc import Callable, Iterable

from jobcompat.extract.python.analysis.calls import at_each_call, passed, plain_function, results, running
from jobcompat.extract.python.analysis.constants import is_enum
from jobcompat.extract.python.analysis.instances import with_self
from jobcompat.extract.python.analysis.methods import calls_by_name, is_transparent, methods_at
from jobcompat.extract.python.analysis.names import Seen, only
from jobcompat.extract.python.analysis.project import (
    Function,
    enclosing,
    module_of,
    opened,
    placed,
    qualified_name,
)
from jobcompat.extract.python.analysis.reaching import own_class, reaching
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.sent.guards import are_arguments_tested
from jobcompat.extract.python.sent.libraries import DUMPING_METHODS
from jobcompat.extract.python.sent.nones import (
    NONE,
    ends_its_chain,
    falls_off,
    follows_a_retry,
    union_of,
    unsure_of_none,
)
from jobcompat.extract.python.sent.variables import Options
from jobcompat.extract.shapes import keys_in, makers_among
from jobcompat.formats.call.outline import MAKERS
from jobcompat.values import Json

# Says what an expression may be.
Read = Callable[[ast.AST, Seen], Options]
# Among what has been seen: this is read for a guess already, and guesses within it would multiply.
_GUESSING = object()


def results_of(function: Function, read: Read, seen: Seen) -> Options:
    is_generator = opened(function).has_a_yield
    if is_generator or not any(results(function)):
        return [{} if is_generator or _is_a_stub(function) else NONE]
    own = [each for each in opened(function).returns if not follows_a_retry(each)]
    found = [option for each in own for option in (read(each.value, seen) if each.value else [NONE])]
    found += [NONE] if falls_off(function.body) else []
    return unsure_of_none(found) if ends_its_chain(function) else found


def called_in(call: ast.Call, read: Read, seen: Seen) -> Options:
    """Empty where it is no code of the app's."""
    if own := plain_function(call.func):
        options = _run(own, call, read, seen)
        options = options if is_transparent(own) else [_guess([(own.name, options)])]
    else:
        options = _of_methods(call.func, call, read, seen) if isinstance(call.func, ast.Attribute) else []
    return unsure_of_none(options) if options and are_arguments_tested(call) else options


def kept_in(node: ast.Attribute | ast.Subscript, read: Read, seen: Seen) -> Options:
    """What a property gives. What was put in an object or a table may have been changed since."""
    if isinstance(node, ast.Attribute) and (options := _of_methods(node, None, read, seen)):
        return unsure_of_none(options) if are_arguments_tested(node) else options
    if _GUESSING in seen:
        return [{}]
    made = (each for each in reaching(node) if isinstance(each, ast.Dict | ast.Call))
    return [_guess((_name_of_the_code(each), read(each, seen | {_GUESSING})) for each in made)]


def arguments_for(parameter: ast.arg, function: Function, read: Read, seen: Seen) -> Options:
    """What the call that is being read passes, or else what all its calls do."""

    def passed_now() -> Options:
        value = opened(function).given.get(parameter)
        return read(value, seen) if value else [{}]

    if opened(function).given:
        return passed_now()
    if calls := at_each_call(function, lambda _: passed_now()):
        return [each for options in calls for each in options]
    if (members := _members(parameter)) or _GUESSING in seen or own_class(parameter):
        return [members]
    # Only some of its callers may be in sight.
    given = ((call, passed(function, call).get(parameter)) for call in calls_by_name(function))
    guess = _guess(
        (_name_of_the_code(call), read(value, seen | {_GUESSING})) for call, value in given if value
    )
    module_of(function).project.footprint.called.update([function.name] if guess else ())
    return [guess]


def _of_methods(node: ast.Attribute, call: ast.Call | None, read: Read, seen: Seen) -> Options:
    """With no call, it may be a property."""
    is_choosy = _GUESSING in seen or node.attr in DUMPING_METHODS
    functions, is_sure = methods_at(node, is_called=bool(call), is_choosy=is_choosy)
    is_sure = is_sure and all(map(is_transparent, functions))
    call, seen = call or placed(ast.Call(node, [], []), node), seen if is_sure else seen | {_GUESSING}
    real = (each for each in functions if any(results(each)) or not _is_a_stub(each))
    made = [(qualified_name(each), _run(*with_self(each, call), read, seen)) for each in real]
    guess = {} if is_sure else _guess(made)
    found = [guess] if guess else [each for _, options in made for each in options if is_sure]
    module_of(node).project.footprint.defined.update([node.attr] if any(found) else ())
    return found


def _run(function: Function, call: ast.Call, read: Read, seen: Seen) -> Options:
    with running(function, passed(function, call)):
        return results_of(function, read, seen)


def _guess(made: Iterable[tuple[str, Options]]) -> Json:
    """The note with the keys that each of these would give."""
    by_name: dict[str, Options] = {}
    for name, options in made:
        by_name.setdefault(name, []).extend(options)
    schemas = {name: union_of(options) for name, options in by_name.items()}
    own = {name: keys for name, schema in schemas.items() if (keys := keys_in(schema))}
    return makers_among([*schemas.values(), {MAKERS: own}])


def _name_of_the_code(node: ast.AST) -> str:
    around = next(enclosing(node), None)
    return qualified_name(around) if around else module_of(node).name


def _is_a_stub(function: Function) -> bool:
    """A subclass has the real one."""
    last = function.body[-1]
    return isinstance(last, ast.Pass | ast.Raise) or isinstance(getattr(last, "value", None), ast.Constant)


def _members(parameter: ast.arg) -> Json:
    """A caller that is handed a member of an enum may send any."""
    cls = only(parameter.annotation) if parameter.annotation else None
    listed = schema_of(cls, Codec()).get("enum") if isinstance(cls, ast.ClassDef) and is_enum(cls) else None
    return {"enum": listed} if listed else {}
