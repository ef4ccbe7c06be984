"""Code around a task that rewrites a job's arguments. It is not understood, so it gets a fingerprint.

A keyword that it merely adds or takes out under a constant name is understood elsewhere, and is no rewrite.
"""

import ast
from collections.abc import Iterable, Iterator

from jobcompat.extract.python.analysis.calls import call_of
from jobcompat.extract.python.analysis.constants import constant, constants
from jobcompat.extract.python.analysis.key_changes import keys_left_out
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    assigned,
    last_word,
    origins,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, parent
from jobcompat.extract.python.code_digests import digest, digest_of
from jobcompat.extract.python.job_keywords import uses_of_given
from jobcompat.formats.call.signature import ROWS_AS_IDS
from jobcompat.values import MISSING

_EDITING = ("append", "insert", "extend", "remove", "reverse", "sort", "clear")
_EDITING_KEYS = ("update", "setdefault", "pop", "popitem")
_COPIES = ("list", "tuple", "dict", "copy", "deepcopy")


def stand_ins_of(rewrites: Iterable[ast.AST]) -> tuple[str, ...]:
    found = dict.fromkeys(rewrites)
    others = [each for each in found if not _trades_a_row_for_its_id(each)]
    digests = sorted({digest(each, *_sources(each)) for each in others})
    of_code = [f"the code that rewrites its arguments #{digest_of(digests)}"] if digests else []
    return (*of_code, *([ROWS_AS_IDS] if len(others) < len(found) else []))


def _trades_a_row_for_its_id(rewrite: ast.AST) -> bool:
    """In either direction."""
    made = values(rewrite.value if isinstance(rewrite, ast.Assign) else rewrite)
    return {_is_a_row_or_an_id(each) for each in made if constant(each) is not None} == {True}


def _is_a_row_or_an_id(value: Value) -> bool:
    match value:
        case ast.Attribute(_, "id" | "pk"):
            return True
        case ast.Call(ast.Attribute(_, "get" | "aget"), [], [ast.keyword("id" | "pk")]):
            return True
    return False


def is_made_of(given: ast.expr, parameter: ast.arg) -> bool:
    """Whether it comes from this parameter, and is never just that."""
    return parameter not in values(given) and not _names_in(given).isdisjoint(references(parameter))


def edits_of(uses: Iterable[ast.expr], may_take_keywords: bool = True) -> Iterator[ast.AST]:
    """What changes the arguments in place, or something within one."""
    whole = [*uses_of_given(uses)]
    for use in whole:
        if (edit := _edit_at(use)) and not _is_a_plain_keyword(use, edit, may_take_keywords):
            yield edit
    yield from filter(None, map(_edit_at, _within(whole)))


def replacements_of(uses: Iterable[ast.expr], *parts: str | int) -> Iterator[ast.AST]:
    """What gives these attributes or items of an object another value."""
    for above in map(parent, uses):
        match above:
            case ast.Attribute(_, name, ast.Store()) if name in parts:
                yield parent(above)
            case ast.Subscript(_, key, ast.Store()) if constant(key) in parts:
                yield parent(above)


def rewrites_in(
    relay: Function, given: Iterable[ast.arg | None], handed_on: Iterable[ast.expr]
) -> list[ast.AST]:
    """Of a function that gets the arguments in these parameters, and calls on with those expressions."""
    uses = [use for parameter in filter(None, given) for use in references(parameter)]
    made = (each for node in handed_on for each in _made_anew(node, relay, frozenset()))
    return [*edits_of(uses), *(each for each in made if not _names_in(each).isdisjoint(uses))]


def spreads_in(call: ast.Call) -> list[ast.expr]:
    starred = (each.value for each in call.args if isinstance(each, ast.Starred))
    return [*starred, *(each.value for each in call.keywords if not each.arg)]


def _made_anew(node: ast.AST, relay: Function, seen: Seen) -> Iterator[ast.AST]:
    """The parts of it that are more than a copy. What a worker puts in front is understood elsewhere."""
    is_sent = relay.name in ("delay", "apply_async")
    for value in (each for each in values(node) if each not in seen):
        parts: list[ast.expr] = []
        match value:
            case ast.List([_, _, *_]) | ast.Tuple([_, _, *_]) | ast.BinOp(_, ast.Add()) if is_sent:
                yield value
            case ast.List(items) | ast.Tuple(items):
                parts = [each.value for each in items if isinstance(each, ast.Starred)]
            case ast.Dict(keys, items):
                parts = [item for key, item in zip(keys, items, strict=True) if not key]
                pairs = zip(keys, items, strict=True)
                yield from (item for key, item in pairs if key and _is_named_in(item, constant(key), key))
            case ast.BinOp(left, _, right):
                parts = [left, right]
            case ast.Call(ast.Attribute(whole, "copy"), []):
                parts = [whole]
            case ast.Call(function, given) if last_word(function) in _COPIES:
                parts = given
            case ast.Call(function) if last_word(function) not in ("get", "pop"):
                yield value
            case ast.DictComp() if keys_left_out(value):
                pass
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                yield value
        for part in parts:
            yield from _made_anew(part, relay, seen | {value})
        if isinstance(value, ast.expr) and isinstance(parent(value), ast.Assign):
            copies = (use for each in vars(parent(value))["targets"] for use in references(each))
            yield from edits_of(copies)


def _edit_at(use: ast.expr) -> ast.AST | None:
    match above := parent(use):
        case ast.Subscript(base, _, ast.Store() | ast.Del()) if base is use:
            return parent(above)
        case ast.Attribute(_, name) if name in (*_EDITING, *_EDITING_KEYS):
            return call_of(above)
    return None


def _is_a_plain_keyword(use: ast.expr, edit: ast.AST, may_take: bool) -> bool:
    keys: list[ast.expr | None]
    match parent(use), edit:
        case ast.Subscript(_, key, context), _:
            keys, takes = [key], isinstance(context, ast.Del)
        case ast.Attribute(_, "setdefault" | "pop" as name), ast.Call(_, [key, *_]):
            keys, takes = [key], name == "pop"
        case ast.Attribute(_, "update"), ast.Call(_, given, named) if all(each.arg for each in named):
            keys, takes = [key for each in given for key in getattr(each, "keys", [None])], False
        case _:
            return False
    names = [(name, key) for key in keys for name in (constants(key) if key else [MISSING]) or [MISSING]]
    if not all(isinstance(name, str) for name, _ in names):
        return False
    return may_take if takes else not any(_is_named_in(edit, name, key) for name, key in names)


def _is_named_in(code: ast.AST, name: object, key: ast.AST | None) -> bool:
    """Whether a keyword's new value may come from its old one."""
    parts = (each for source in (code, *_values_behind(code)) for each in ast.walk(source) if each is not key)
    reads = (each for each in parts if _reads_a_key(each))
    return any(isinstance(each, ast.Constant) and each.value == name for each in reads)


def _reads_a_key(node: ast.AST) -> bool:
    match parent(node) if isinstance(node, ast.Constant) else None:
        case ast.Subscript(_, _, ast.Load()):
            return True
        case ast.Call(ast.Attribute(_, "get" | "pop"), [first, *_]):
            return first is node
    return False


def _within(uses: list[ast.expr]) -> list[ast.expr]:
    """Where it has an item of these, at any depth."""
    found = list(uses)
    for use in found:
        found += (each for each in uses_of_given(_items(use)) if each not in found)
    return found[len(uses) :]


def _items(use: ast.expr) -> list[ast.expr]:
    match above := parent(use):
        case ast.Subscript(base, key, ast.Load()) if base is use and not isinstance(key, ast.Slice):
            return [above]
        case ast.Attribute(_, "get" | "values" | "items") if call := call_of(above):
            return [call]
        case ast.For(target) if use is not target:
            names = (each for each in ast.walk(target) if isinstance(each, ast.Name))
            return [each for name in names for each in references(name)]
    return []


def _names_in(code: ast.AST) -> set[ast.AST]:
    return {each for source in (code, *_values_behind(code)) for each in ast.walk(source)}


def _sources(code: ast.AST) -> list[ast.AST]:
    """The tests and the loops around it, and the values of the variables in all these."""
    around, inner = [], code
    while not isinstance(inner, Function | ast.Module):
        outer = parent(inner)
        head = getattr(outer, "test", None) or getattr(outer, "iter", None)
        around += [head] if head and head is not inner else []
        inner = outer
    return [*around, *(each for node in (code, *around) for each in _values_behind(node))]


def _values_behind(code: ast.AST) -> list[ast.AST]:
    """What its function assigns to the variables in it."""
    found = [code]
    for node in found:
        variables = (each for name in ast.walk(node) if isinstance(name, ast.Name) for each in origins(name))
        local = (each for each in variables if isinstance(each, ast.Name) and any(enclosing(each)))
        found += (value for value in dict.fromkeys(map(assigned, local)) if value and value not in found)
    return found[1:]
