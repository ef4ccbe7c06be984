"""The sorts of value that are no objects of the app's: which one a caller makes, and on which a use works."""

import ast
import datetime
import decimal
import uuid
from collections.abc import Iterable

from jobcompat.extract.python.analysis.calls import (
    at_each_call,
    call_around,
    defaults,
    passed,
    plain_function,
    results,
)
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.names import Value, last_word, outside, values
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.analysis.times import kind_of_time

# Those of JSON, and those that kombu hands back.
_SORTS: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "number": (int, float),
    "list": (list,),
    "dict": (dict,),
    "bytes": (bytes,),
    "time": (datetime.datetime, datetime.time),
    "Decimal": (decimal.Decimal,),
    "UUID": (uuid.UUID,),
}
_MOST_FUNCTIONS = 1
_OF_CLASSES = {f"{cls.__module__}.{cls.__name__}": sort for sort in _SORTS for cls in _SORTS[sort]}
_OF_FUNCTIONS = {
    **_OF_CLASSES,
    **dict.fromkeys(["builtins.repr", "json.dumps"], "text"),
    **dict.fromkeys(["builtins.sorted", "builtins.tuple"], "list"),
    **dict.fromkeys(["uuid.uuid1", "uuid.uuid4", "uuid.uuid5", "uuid.uuid7"], "UUID"),
    "builtins.len": "number",
}
_OF_METHODS = {
    **dict.fromkeys(["isoformat", "strftime", "hexdigest", "decode"], "text"),
    **dict.fromkeys(["split", "splitlines"], "list"),
    **dict.fromkeys(["timestamp", "total_seconds"], "number"),
    "encode": "bytes",
}
_TAKEN_BY = {
    **dict.fromkeys(["UUID", "fromisoformat", "strptime", "parse_datetime", "isoparse"], "text"),
    **dict.fromkeys(["fromtimestamp", "utcfromtimestamp"], "number"),
    **dict.fromkeys(["md5", "sha1", "sha256", "sha512", "b64encode", "urlsafe_b64encode"], "bytes"),
}
_TAKEN_BY_ANY_OF = {"json.loads": ["text", "bytes"], "builtins.len": ["text", "bytes", "list", "dict"]}


def sorts_with(attribute: str) -> frozenset[str]:
    return frozenset(sort for sort in _SORTS if any(hasattr(cls, attribute) for cls in _SORTS[sort]))


def sorts_for(use: ast.AST) -> frozenset[str]:
    """Those on which this use of a value works. Empty where it does not tell them apart."""
    match parent(use):
        case ast.Attribute(_, name):
            return sorts_with(name)
        case ast.For(_, source) | ast.comprehension(_, source) if source is use:
            # A loop over a text would run too, and is not what anybody means.
            return frozenset(["list", "dict"])
    call = call_around(use)
    if not call or call.args[:1] != [use] or not (name := outside(call.func)):
        return frozenset()
    return frozenset(_TAKEN_BY_ANY_OF.get(name) or filter(None, [_TAKEN_BY.get(last_word(call.func))]))


def sort_of(*nodes: ast.AST | None, depth: int = 0) -> str:
    """The one that all these have. Empty where it does not show."""
    if depth > _MOST_FUNCTIONS or None in nodes:
        return ""
    return _common(_sort_of(value, depth) for node in nodes if node for value in values(node))


def _common(sorts: Iterable[str]) -> str:
    found = set(sorts)
    return found.pop() if len(found) == 1 else ""


def _sort_of(value: Value, depth: int) -> str:
    match value:
        case ast.JoinedStr() | ast.BinOp(ast.JoinedStr() | ast.Constant(str())):
            return "text"
        case ast.List() | ast.Tuple() | ast.ListComp():
            return "list"
        case ast.Dict() | ast.DictComp():
            return "dict"
        case ast.arg(annotation=ast.expr() as annotation) if holds_its_annotation(value):
            return _OF_CLASSES.get(outside(annotation), "")
        case ast.arg(annotation=None) if isinstance(owner := parent(parent(value)), Function):
            given = at_each_call(owner, lambda call: passed(owner, call).get(value))
            return sort_of(*given, depth=depth + 1)
        case ast.Call(function) if (own := plain_function(function)) and not own.decorator_list:
            return sort_of(*results(own), depth=depth + 1)
        case ast.Call() if kind_of_time(value):
            return "time"
        case ast.Call(function) if name := outside(function):
            return _OF_FUNCTIONS.get(name, "")
        case ast.Call(ast.Attribute(_, word), given) if not callee(value):
            # `codec.encode(value)` is no method of a text.
            return _OF_METHODS.get(word, "") if all(isinstance(constant(each), str) for each in given) else ""
    return ""


def holds_its_annotation(parameter: ast.arg) -> bool:
    """Not `*args`, and not `name: str = None`."""
    function = parent(parent(parameter))
    if not isinstance(function, Function) or parameter in (function.args.vararg, function.args.kwarg):
        return False
    return (default := defaults(function).get(parameter)) is None or constant(default) is not None
