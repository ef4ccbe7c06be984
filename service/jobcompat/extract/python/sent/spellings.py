"""What a caller passes, in words that outlast a rename of its variables: `user.pk` is `#0.id`."""

import ast
import re

from jobcompat.extract.python.analysis.calls import (
    argument,
    at_each_call,
    passed,
    plain_function,
    results,
    running,
)
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.instances import bound_method
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    dotted,
    is_made_from,
    last_word,
    outside,
    values,
)
from jobcompat.extract.python.analysis.project import Function, opened, parent
from jobcompat.extract.python.analysis.steps import take_a_step, with_steps
from jobcompat.values import MISSING

_CONVERTING = {f"builtins.{name}" for name in ("str", "int", "list", "tuple", "set", "sorted")} | {
    "typing.cast"
}
_SELECTING = ("values_list", "values", "get")
_MOST_STEPS = 500
_MOST_SEEN = 21  # Each value of a variable counts, so that one with many is followed less far.


def spelling(node: ast.AST, seen: Seen = frozenset()) -> str:
    seen = with_steps(seen, _MOST_STEPS)
    if node in seen or len(seen) > _MOST_SEEN or not take_a_step(seen):
        return "..."
    found = values(node)
    starts = [each for each in found if not (isinstance(node, ast.Name) and is_made_from(each, node.id))]
    if not seen.isdisjoint(found):
        # As in `rows = rows.filter(…)`, which would else be tried in every order.
        found = starts or [node]
    return " or ".join(sorted({_spelling(value, seen | {node, value, *starts}) for value in found}))


def _spelling(value: Value, seen: Seen) -> str:
    if not isinstance(value, ast.AST):
        return dotted(value).rpartition(".")[2]
    if (fixed := constant(value)) is not MISSING:
        return str(fixed) if isinstance(fixed, bool) else type(fixed).__name__
    match value:
        case ast.JoinedStr():
            return "str"
        case ast.Dict() | ast.DictComp():
            return "{}"
        case ast.arg() if ways := _at_callers(value, seen):
            return " or ".join(sorted(set(ways)))
        case ast.arg("instance") if sender := _sender_of(value):
            return sender
        case ast.arg():
            parameters = [each for each in ast.iter_child_nodes(parent(value)) if isinstance(each, ast.arg)]
            # `order_id` is `order.id`.
            return f"#{parameters.index(value)}{'.id' if value.arg.endswith('_id') else ''}"
        case ast.Name() if isinstance(loop := parent(value), ast.For | ast.AsyncFor | ast.comprehension):
            items = spelling(loop.iter, seen)
            return items[1:-1] if items.startswith("[") and items.endswith("]") else f"{items}[]"
        case ast.Attribute(base, name):
            # `order.user_id` is `order.user.id`.
            return f"{spelling(base, seen)}.{'id' if name == 'pk' else name.replace('_id', '.id')}"
        case ast.Subscript(base, key):
            return f"{spelling(base, seen)}[{name if (name := constant(key)) is not MISSING else ''}]"
        case ast.ListComp(item) | ast.SetComp(item) | ast.GeneratorExp(item) | ast.List([item, *_]):
            return f"[{spelling(item, seen)}]"
        case ast.Await(inner):
            return spelling(inner, seen)
        case ast.Call(function, [*_, inner]) if outside(function) in _CONVERTING:
            return spelling(inner, seen)
        case ast.Call() if given := _given_by_own(value, seen):
            return given
        case ast.Call(ast.Attribute(base, word), args):
            fields = [name for arg in args if word in _SELECTING and isinstance(name := constant(arg), str)]
            # How a query is narrowed does not change what it gives.
            owner = spelling(base, seen).partition(".objects")[0]
            listed = ", ".join(fields).replace("pk", "id").replace("_id", ".id")
            if fields and word != "get":
                return f"[{owner}[].{listed}]"
            return f"{owner}[{listed}]" if fields else owner
        case ast.Call(function):
            return f"{last_word(function)}()"
    return getattr(value, "name", "...")


def _given_by_own(call: ast.Call, seen: Seen) -> str:
    """What a function of the app's returns, where that is just a part of what it is given."""
    own = plain_function(call.func)
    if not (found := (own, call) if own else bound_method(call)) or len(given := results(found[0])) != 1:
        return ""
    with running(found[0], passed(*found)):
        spelled = spelling(given[0], seen | {call}) if given[0] else ""
    return spelled if re.fullmatch(r"\[?#\d+[\w.\[\]]*", spelled) else ""


def _sender_of(instance: ast.arg) -> str:
    """The model, in the receiver of one of Django's signals."""
    decorators = getattr(parent(parent(instance)), "decorator_list", ())
    senders = (argument(each, "sender") for each in decorators if isinstance(each, ast.Call))
    return next((last_word(each) for each in senders if each), "")


def _at_callers(parameter: ast.arg, seen: Seen) -> list[str]:
    """A helper that is put between a caller and the task changes nothing."""
    function = parent(parent(parameter))
    if not isinstance(function, Function) or opened(function).given:
        return []
    found = at_each_call(
        function, lambda _: spelling(given, seen) if (given := opened(function).given.get(parameter)) else ""
    )
    return found if all(found) else []
