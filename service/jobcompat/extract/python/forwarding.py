"""A task that hands its `*args` to a function of the app takes what that function does."""

import ast
from collections.abc import Iterable, Iterator

from jobcompat.extract.python.analysis.callers import callers_of
from jobcompat.extract.python.analysis.calls import defaults, passed, positional, running
from jobcompat.extract.python.analysis.classes import method, own_classes
from jobcompat.extract.python.analysis.instances import callee, with_self
from jobcompat.extract.python.analysis.key_changes import keywords_set
from jobcompat.extract.python.analysis.names import Value, only, references
from jobcompat.extract.python.analysis.project import Function, opened, parent
from jobcompat.extract.python.analysis.reaching import reaching
from jobcompat.extract.python.body.dispatch import handlers_by_key
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.formats.call.type_hooks import TypeHook

# By parameter, its kind in the words of the `call` format.
Kinds = dict[ast.arg, str]
_DEEPEST = 3


def in_place_of_args(function: Function, cls: ast.ClassDef | None, depth: int = 0) -> Kinds | None:
    """The parameters that its `*args` fill. None unless they go whole to one function."""
    forwards = _forwards(function, cls)
    if depth > _DEEPEST or len({(target, len(call.args)) for target, call in forwards}) != 1:
        return None
    (target, call), *_ = forwards
    given = {*(keyword.arg for keyword in call.keywords), *keywords_set(function)}
    by_name = any(_is_keywords(keyword, function) for keyword in call.keywords)
    kinds: Kinds = {}
    for parameter in positional(target)[len(call.args) - 1 :]:
        if parameter.arg in given:
            break
        kinds[parameter] = "" if by_name and parameter in target.args.args else "positional-only"
    else:
        if target.args.vararg:
            with running(target, passed(target, call)):
                further = in_place_of_args(target, cls, depth + 1)
            kinds |= {target.args.vararg: "var-positional"} if further is None else further
    rest = [*positional(target)[len(call.args) - 1 :], *target.args.kwonlyargs] if by_name else []
    return kinds | {each: "keyword-only" for each in rest if each not in kinds and each.arg not in given}


def outlines(function: Function, cls: ast.ClassDef | None) -> list[str]:
    """A stand-in for the functions that get its `*args`, where their parameters cannot take its place."""
    targets = sorted({_outline(target) for target, _ in _forwards(function, cls)})
    return [f"*args #{digest_of(targets)}"] if targets else []


def of_handlers(function: Function, parameters: Iterable[ast.arg]) -> Iterator[str]:
    """A stand-in for each function in a table over which one is spread, so that a new one changes nothing."""
    for call in (call for each in parameters for call in _spreading(function, each)):
        for key, handler in handlers_by_key(call.func) or _registered(call.func):
            digest = digest_of([len(call.args), _outline(handler), bool(handler.args.vararg)])
            yield str(TypeHook(f"the handler {key!r}", digest, "perhaps sent"))


def _registered(looked_up: ast.expr) -> list[tuple[str, Function]]:
    """By their own names, where the keys are no texts or a decorator fills the table."""
    found: list[Value | None] = []
    match only(looked_up):
        case ast.Subscript(table) | ast.Call(ast.Attribute(table, "get")) if not isinstance(
            only(table), ast.arg
        ):
            for value in reaching(looked_up):
                home = parent(parent(value)) if isinstance(value, ast.arg) else None
                found += (
                    [each.decorated for each in callers_of(home).seen]
                    if isinstance(home, Function)
                    else [value]
                )
    return [(each.name, each) for each in found if isinstance(each, Function)]


def _forwards(function: Function, cls: ast.ClassDef | None) -> list[tuple[Function, ast.Call]]:
    """`cls` is the task's class, whose own method a base class's `self.process(*args)` runs."""

    def target(call: ast.Call) -> tuple[Function, ast.Call] | None:
        match call.func:
            case ast.Attribute(ast.Name("self"), name) if cls and parent(function) in own_classes(cls):
                return with_self(own, call) if (own := method(cls, name)) else None
        return callee(call)

    found = map(target, _spreading(function, function.args.vararg))
    return [each for each in found if each and each[0] is not function]


def _spreading(function: Function, args: ast.arg | None) -> list[ast.Call]:
    if not args or opened(function).bindings.get(args.arg) != [args]:
        return []
    spreads = (above for above in map(parent, references(args)) if isinstance(above, ast.Starred))
    calls = (call for each in spreads if isinstance(call := parent(each), ast.Call) and call.args[-1] is each)
    return [call for call in calls if not any(isinstance(arg, ast.Starred) for arg in call.args[:-1])]


def _is_keywords(keyword: ast.keyword, function: Function) -> bool:
    own = function.args.kwarg
    return keyword.arg is None and own is not None and keyword.value in references(own)


def _outline(function: Function) -> str:
    optional = defaults(function)
    return ",".join(each.arg + ("?" if each in optional else "") for each in positional(function))
