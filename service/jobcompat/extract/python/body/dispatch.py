"""The texts by which a body picks what to do: `kind == "a"`, `HANDLERS[kind]`, `match kind`."""

import ast
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from jobcompat.extract.python.analysis.calls import call_of, plain_function
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import constant, text_pattern
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.instances import bound_method, class_of, with_self
from jobcompat.extract.python.analysis.names import (
    COLLECTIONS,
    last_word,
    only,
    origins,
    outside,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, parent, placed
from jobcompat.extract.python.class_fields import members_of
from jobcompat.formats.call.outline import ANY_CASE

# These find code by its name.
_FINDING = ("getattr", "import_string", "import_module", "symbol_by_name", "get_model")
_FINDING_A_FILE = ("call_command", "get_template", "render_template", "render_to_string")
# A constant that stands for a case. A bound on a count is free to change.
_NAME = re.compile(r"(?!MAX_|\w*(RETRY_LIMIT|RETRIES|ATTEMPTS|(BATCH|CHUNK|PAGE)_SIZE)$)[A-Z_][A-Z\d_]*")


def told_apart(node: ast.AST) -> Iterator[str]:
    """Those that this use of a value compares it with."""
    match parent(node):
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            yield from _texts([right if left is node else left])
        case ast.Compare(left, [ast.In() | ast.NotIn()], [table]) if left is node:
            yield from _members(table)
        case ast.Subscript(table, key, ast.Load()) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
            yield from (list(_members(table)) or _unknown(table, parent(node))) if key is node else ()
        case ast.Call(function, args) if last_word(function) in _FINDING and node in args[-2:]:
            yield ANY_CASE
        case ast.Call(function, [name, *_]) if last_word(function) in _FINDING_A_FILE and name is node:
            yield ANY_CASE
        case ast.FormattedValue() | ast.BinOp(op=ast.Add()) if _is_found_by(parent(node)):
            yield ANY_CASE
        case ast.Attribute(_, "startswith") as method if (call := call_of(method)) and call.args:
            yield from (start + ANY_CASE for start in (*_texts(call.args), *_members(call.args[0])))
        case ast.Match(subject, cases) if subject is node:
            yield from (text for case in cases for text in matched_by(case.pattern))


def numbers_told_apart(node: ast.AST) -> dict[str, int]:
    """By name, the constants as in `action == CREATE`, which may get other numbers."""
    others: list[ast.expr | None] = []
    match parent(node):
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            others = [right if left is node else left]
        case ast.Compare(left, [ast.In() | ast.NotIn()], [table]) if left is node:
            others = _written_in(table)
        case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]) if key is node:
            others = _written_in(table)
        case ast.Match(subject, cases) if subject is node:
            parts = (part for case in cases for part in ast.walk(case.pattern))
            others = [each.value for each in parts if isinstance(each, ast.MatchValue)]
    numbers = {_name_of(each): constant(each) for each in others if each}
    return {name: number for name, number in numbers.items() if _NAME.fullmatch(name) and type(number) is int}


def _written_in(table: ast.expr) -> list[ast.expr | None]:
    found = only(table)
    return found.keys if isinstance(found, ast.Dict) else [*getattr(found, "elts", ())]


def _name_of(member: ast.expr) -> str:
    return last_word(member.value if isinstance(member, ast.Attribute) and member.attr == "value" else member)


def matched_by(pattern: ast.pattern) -> Iterator[str]:
    """The texts that a pattern names, but for those within a mapping."""
    match pattern:
        case ast.MatchValue(value):
            yield from _texts([value])
        case ast.MatchOr(options):
            yield from (text for option in options for text in matched_by(option))
        case ast.MatchAs(ast.pattern() as inner):
            yield from matched_by(inner)


def _is_found_by(part: ast.AST) -> bool:
    """`getattr(self, f"on_{kind}")`."""
    name = parent(part) if isinstance(part, ast.FormattedValue) else part
    return isinstance(call := parent(name), ast.Call) and last_word(call.func) in _FINDING


def dispatched(call: ast.Call) -> list[tuple[Function, ast.Call]]:
    """The app's functions that a call may run through a table, through `getattr`, or as an object's."""
    functions = dict.fromkeys(handler for _, handler in handlers_by_key(call.func))
    found = [*((each, call) for each in functions), *filter(None, map(bound_method, classes_by_key(call)))]
    match only(call.func):
        case ast.Call(ast.Name("getattr"), [owner, name, *_]) if cls := class_of(owner):
            members = [each for key, each in members_of(cls).items() if fnmatchcase(key, text_pattern(name))]
            found += (with_self(each, call) for each in members if isinstance(each, Function))
        case ast.Call() if (cls := class_of(call.func)) and (own := method(cls, "__call__")):
            found.append(with_self(own, call))
        case ast.Attribute(signal, "send" | "send_robust" | "asend") if _is_a_signal(signal):
            named = placed(ast.Call(call.func, [], call.keywords), call)
            found += ((each, named) for each in _receivers(signal))
    return found


def _is_a_signal(node: ast.expr) -> bool:
    made = only(node)
    return isinstance(made, ast.Call) and outside(made.func) in ("django.Signal", "blinker.signal")


def _receivers(signal: ast.expr) -> Iterator[Function]:
    """By `@receiver(signal)`, `@signal.connect` or `signal.connect(function)`."""
    for use in (use for each in origins(signal) if isinstance(each, ast.Name) for use in references(each)):
        mark = parent(parent(use)) if isinstance(parent(use), COLLECTIONS) else parent(use)
        if isinstance(decorated := parent(mark), Function) and mark in decorated.decorator_list:
            yield decorated
        elif last_word(mark) == "connect" and (call := call_of(mark)):
            yield from filter(None, map(plain_function, call.args[:1]))


def handlers_by_key(looked_up: ast.expr) -> list[tuple[str, Function]]:
    """The app's functions that `TABLE[kind]` or `TABLE.get(kind)` may be."""
    match only(looked_up):
        case ast.Subscript(table) | ast.Call(ast.Attribute(table, "get")):
            pairs = dict.fromkeys(each for form in entries(table) for each in form.nodes.items())
            return [(key, found) for key, node in pairs if (found := plain_function(node))]
    return []


def classes_by_key(call: ast.Call) -> list[ast.Call]:
    """For `TABLE[kind](…)`, the same call of each of the app's classes in the table."""
    match only(call.func):
        case ast.Subscript(table) | ast.Call(ast.Attribute(table, "get")):
            nodes = dict.fromkeys(node for form in entries(table) for node in form.nodes.values())
            classes = (node for node in nodes if isinstance(only(node), ast.ClassDef))
            return [placed(ast.Call(cls, call.args, call.keywords), call) for cls in classes]
    return []


def _unknown(table: ast.expr, lookup: ast.AST) -> list[str]:
    """A table of the app's whose keys cannot be read. The `get` of a cache or a client is none."""
    is_local = any(isinstance(each, ast.AST) and any(enclosing(each)) for each in origins(table))
    is_table = isinstance(lookup, ast.Subscript) or last_word(table).isupper()
    return [ANY_CASE] if is_table and not (is_local and isinstance(table, ast.Name)) else []


def _members(table: ast.expr) -> Iterator[str]:
    for value in values(table):
        if isinstance(value, COLLECTIONS):
            yield from _texts(value.elts)
    yield from (key for form in entries(table) for key in form.nodes)


def _texts(nodes: list[ast.expr]) -> Iterator[str]:
    return (text for text in map(constant, nodes) if isinstance(text, str))
