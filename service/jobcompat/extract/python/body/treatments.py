"""What one use of a value says of its form: how it is decoded, what it finds, and which kinds it suits."""

import ast
import re

from jobcompat.extract.python.analysis.calls import argument, call_around, call_of, uses_of_result
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import LOGGING
from jobcompat.extract.python.analysis.names import last_word, origins, outside, references
from jobcompat.extract.python.analysis.project import parent
from jobcompat.extract.python.analysis.times import kind_of_time
from jobcompat.extract.python.body.conditions import ends_in_failure
from jobcompat.extract.python.body.demands import insists, numbers_demanded
from jobcompat.extract.python.body.dispatch import numbers_told_apart, told_apart
from jobcompat.extract.python.body.reads import Reads, Way
from jobcompat.extract.python.body.rows import row_found_by
from jobcompat.extract.python.encodings import salt_of
from jobcompat.extract.python.plain_values import sorts_with
from jobcompat.formats.call.outline import AS_A_DATE, TIME_FORMAT

_CONVERTING = ("fromisoformat", "fromtimestamp", "strptime", "parse_datetime", "isoparse", "UUID", "Decimal")
_DECODING = (
    "loads",
    "decompress",
    "decrypt",
    "unpackb",
    "safe_load",
    "literal_eval",
    "deserialize",
    "fromhex",
)
_LOGGER = re.compile(r"(?i)_?log|logging|\w*logger")
_NEEDING_A_VALUE = ("open", "len", "sum", "sorted", "list", "set", "tuple", "join", "extend", "loads")
_ASKING_THE_TYPE = ("builtins.isinstance", "builtins.hasattr")
_SPLITTING = ("split", "rsplit", "partition", "rpartition")
_KINDS_WITH = {
    **dict.fromkeys(["append", "extend", "insert", "sort", "reverse"], frozenset(["list"])),
    **dict.fromkeys(
        ["add", "discard", "union", "intersection", "difference", "issubset"], frozenset(["set"])
    ),
}


def note_the_form(node: ast.AST, reads: Reads, way: Way) -> None:
    reads.cases.update(told_apart(node))
    reads.conversions.update(filter(None, [_decoding_of(node)]))
    reads.rows.update(filter(None, [row_found_by(node)]))
    reads.is_tested |= _is_tested(node) and not _insists_on(node)
    reads.is_measured |= isinstance(above := parent(node), ast.Call) and outside(above.func) == "builtins.len"
    reads.is_asked_its_type |= _tells_types_apart(parent(node))
    # `messages.info(…)` shows a person what it is given.
    reads.logged.add(bool((logger := logger_of(node)) and _LOGGER.fullmatch(last_word(logger))))
    reads.names |= numbers_told_apart(node)
    if numbers := numbers_demanded(node):
        reads.parsers.append(({"enum": numbers}, (*way, node)))
    if kinds := _kinds_for(node):
        reads.kinds.append((kinds, (*way, node)))
    note_a_none(node, reads, way)
    if (call := call_around(node)) and call.args == [node] and last_word(call.func) in ("sum", "join"):
        reads.items = reads.items or Reads()
        reads.items.failing_on_none.append((*way, node))


def note_a_none(node: ast.AST, reads: Reads, way: Way) -> None:
    if _fails_on_none(node) or _insists_on(node):
        reads.failing_on_none.append((*way, node))
    else:
        reads.may_test_for_none |= _is_tested(node)


def attribute_of_an_object(node: ast.AST) -> str:
    """The attribute that this use reads, unless plain data may have it."""
    above = parent(node)
    return above.attr if isinstance(above, ast.Attribute) and not sorts_with(above.attr) else ""


def is_asked_its_type(node: ast.AST) -> bool:
    """Anywhere in its function, which may then have a way for each form."""
    variables = (each for each in origins(node) if isinstance(each, ast.Name | ast.arg))
    return any(_tells_types_apart(parent(use)) for each in variables for use in references(each))


def conversion_by(call: ast.Call) -> str:
    """The word for a call that makes an object of a plain value, or else nothing."""
    word = last_word(call.func)
    if word == "strptime" and isinstance(layout := constant(argument(call, 1) or call), str):
        return f"{TIME_FORMAT}{layout}"
    if word == "fromisoformat" and outside(getattr(call.func, "value", call)) == "datetime.date":
        return AS_A_DATE
    word = word.removeprefix("utc")
    return word + _set_against(call) if word in _CONVERTING else ""


def _set_against(parsed: ast.Call) -> str:
    """A time with a zone cannot be compared with one that has none."""
    for use in uses_of_result(parsed):
        match parent(use):
            case ast.BinOp(left, ast.Sub(), right) | ast.Compare(left, _, [right]):
                if kind := kind_of_time(right if left is use else left):
                    return f", against a {kind}"
    return ""


def _decoding_of(node: ast.AST) -> str:
    """How this use takes a text or bytes apart. What comes out is not followed."""
    above = parent(node)
    if isinstance(above, ast.Attribute) and (call := call_of(above)):
        if above.attr in ("encode", "decode"):
            return _decoding_of(call)
        separator = constant(argument(call, 0, "sep") or call) if above.attr in _SPLITTING else None
        return f"split {separator!r}{_parts(call)}" if isinstance(separator, str) else ""
    if (call := call_around(node)) and node in call.args:
        name, word = outside(call.func), last_word(call.func)
        if (word in _DECODING or name.startswith("base64.")) and "json" not in name:
            return (name or word) + salt_of(call)
    return ""


def _parts(call: ast.Call) -> str:
    match parent(call):
        case ast.Assign([ast.Tuple(parts)]) if "split" in last_word(call.func):
            return f" in {len(parts)}"
    return ""


def _kinds_for(node: ast.AST) -> frozenset[str] | None:
    """Of `list`, `tuple` and `set`, those on which this use works. None where it does not tell them apart."""
    match parent(node):
        case ast.Attribute(_, name):
            return _KINDS_WITH.get(name)
        case ast.Subscript(base, key) if base is node and (
            isinstance(key, ast.Slice) or isinstance(constant(key), int)
        ):
            return frozenset(["list", "tuple"])
        case ast.BinOp(left, ast.Add(), right):
            other = right if left is node else left
            return (
                frozenset([type(other).__name__.lower()]) if isinstance(other, ast.List | ast.Tuple) else None
            )
    return None


def _is_tested(node: ast.AST) -> bool:
    """Whether this use asks if the value is there, how long it is or of what type."""
    match parent(node):
        case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.Assert(test) | ast.Match(test):
            return node is test
        case ast.Compare(_, [ast.In() | ast.NotIn()], [table]) if table is node:
            return False
        case ast.Call(function) as call:
            return outside(function) in ("builtins.len", "builtins.isinstance") or _is_tested(call)
        case above:
            return isinstance(above, ast.UnaryOp | ast.BoolOp | ast.Compare)


def _tells_types_apart(call: ast.AST) -> bool:
    """An `isinstance` that only refuses the other types takes no second form."""
    if isinstance(call, ast.Match):
        return any(isinstance(each.pattern, ast.MatchClass) for each in call.cases)
    if not isinstance(call, ast.Call) or outside(call.func) not in _ASKING_THE_TYPE:
        return False
    return not isinstance(parent(call), ast.Assert) and not _insists_on(call)


def _fails_on_none(node: ast.AST) -> bool:
    match parent(node):
        case (
            ast.Subscript(source) | ast.Attribute(source) | ast.For(_, source) | ast.comprehension(_, source)
        ):
            return source is node
        case ast.Call(function, [first]) if first is node:
            return last_word(function) in ("int", "float", *_CONVERTING, *_NEEDING_A_VALUE)
        case ast.Call(function, [first, *_]) if first is node:
            return outside(function) == "builtins.open"
        case ast.Compare(_, [ast.In() | ast.NotIn()], [table]) if table is node:
            return True
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]) as test if left is node:
            return constant(right) is not None and insists(test)
        case ast.BinOp(left, operator):
            return not isinstance(operator, ast.BitOr) and (left is node or not isinstance(operator, ast.Mod))
        case ast.Starred() | ast.keyword(None) | ast.Assign([ast.Tuple()]):
            return True
        case ast.keyword() if (call := call_around(node)) and last_word(call.func) in ("get", "aget"):
            return row_found_by(node).endswith(".id")
    return False


def _insists_on(node: ast.AST) -> bool:
    """`if value is None: raise`, or `assert value`."""
    match test := parent(node):
        case ast.Assert(asserted):
            return asserted is node
        case ast.Compare(_, [ast.IsNot()], [ast.Constant(None)]):
            return isinstance(parent(test), ast.Assert)
        case ast.Compare(_, [ast.Is()], [ast.Constant(None)]) | ast.UnaryOp(ast.Not()):
            return isinstance(statement := parent(test), ast.If) and ends_in_failure(statement.body)
    return False


def logger_of(node: ast.AST) -> ast.expr | None:
    """The object whose `info` or the like gets it, and not through another call."""
    while isinstance(node := parent(node), ast.expr | ast.keyword):
        if isinstance(node, ast.Call):
            return (
                node.func.value
                if isinstance(node.func, ast.Attribute) and node.func.attr in LOGGING
                else None
            )
    return None
