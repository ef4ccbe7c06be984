"""What a call passes to a job, as far as the source shows it."""

import ast
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import chain, islice, product

from jobcompat.extract.config import Slot
from jobcompat.extract.model import ArgumentList, Arguments
from jobcompat.extract.python.analysis.calls import argument, as_dict, at_each_call
from jobcompat.extract.python.analysis.containers import MOST_FORMS, changes, entries
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    outside,
    values,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, opened
from jobcompat.extract.python.analysis.spans import as_written, span_of
from jobcompat.extract.python.sent.spellings import spelling
from jobcompat.extract.python.sent.values import known, with_its_sort
from jobcompat.extract.shapes import is_closed
from jobcompat.formats.call.outline import FIELD
from jobcompat.values import MISSING, Json

# Notes on an argument, until the task's definition is made.
PASSED = "x-passed"
WRITTEN_AS = "x-written-as"
PASSING_NOTES = {PASSED, WRITTEN_AS}
_DEEPEST = 12
_MOST_HELPERS = 3

# The forms that one call may take.
Forms = list[Arguments]
NOTHING, ONE = Arguments(), Arguments(({},))
ANY_ARGS, ANY_KWARGS = Arguments(more_args=True), Arguments(more_kwargs=True)
ANYTHING = ANY_ARGS + ANY_KWARGS


def joined(*parts: Forms) -> Forms:
    forms = [sum(choice, NOTHING) for choice in islice(product(*parts), MOST_FORMS + 1)]
    return forms if len(forms) <= MOST_FORMS else [*forms, ANYTHING]


def spread(call: ast.Call, skip: int = 0, options: Collection[Slot] = ()) -> Forms:
    """The call's own arguments, as in `delay(1, b=2)`."""
    keywords = [keyword for keyword in call.keywords if keyword.arg not in options]
    named = [
        replace(form, kwargs={name: value for name, value in form.kwargs.items() if name not in options})
        for form in by_name(as_dict(keywords, call))
    ]
    return joined(written_in(call, skip, options), _items(call.args[skip:], frozenset()), named)


def packed(call: ast.Call, args: Sequence[Slot], kwargs: Sequence[Slot]) -> Forms:
    """Those in two of its arguments, as in `apply_async((1,), {"b": 2})`."""
    parts = [written_in(call, slots=(args, kwargs))]
    for slots, read, anything in (args, by_position, ANY_ARGS), (kwargs, by_name, ANY_KWARGS):
        nodes = option(call, *slots)
        parts.append([form for node in nodes for form in ([anything] if node is MISSING else read(node))])
    return joined(*parts)


def written_in(
    node: ast.AST,
    start: int = 0,
    options: Collection[Slot] = (),
    slots: tuple[Sequence[Slot], Sequence[Slot]] | None = None,
) -> Forms:
    """No arguments, but the note of where those that follow are written."""
    # In `partial(refund.delay, 7)`, each is one place further on.
    shift = 0 if as_written(node) is node else 1
    if not (span := span_of(node)):
        return [NOTHING]
    if not slots:
        return [Arguments(lists=(ArgumentList(span, start + shift, tuple(options)),))]
    args, kwargs = (tuple(s + shift if isinstance(s, int) else s for s in each) for each in slots)
    return [Arguments(lists=(ArgumentList(span, packed=(args, kwargs)),))]


def forwarded(read: Callable[[], Forms], call: ast.Call) -> Forms:
    """What `read` gives. Where a plain function passes its own arguments on, the calls of it say which."""
    return _at_callers(read, call, _MOST_HELPERS) or read()


def _at_callers(read: Callable[[], Forms], where: ast.AST, depth: int) -> Forms:
    """Empty, unless all can be read to the end."""
    forms = read()
    if not any(form.more_args or form.more_kwargs for form in forms):
        return forms
    function = next((outer for outer in enclosing(where) if isinstance(outer, Function)), None)
    if not depth or not function or opened(function).given:
        return []
    found = at_each_call(function, lambda call: _at_callers(read, call, depth - 1))
    return list(chain(*found)) if all(found) else []


def option(call: ast.Call, *slots: Slot) -> list[Json]:
    """The nodes that may fill a slot, also through `**options`. None: it is empty. MISSING: who knows."""
    if node := argument(call, *slots):
        return [node]
    if any(isinstance(arg, ast.Starred) for arg in call.args) and any(isinstance(s, int) for s in slots):
        return [MISSING]
    found: list[Json] = []
    for form in entries(as_dict(call.keywords, call)):
        nodes = [form.nodes[slot] for slot in slots if isinstance(slot, str) and slot in form.nodes]
        found += nodes or [MISSING if form.is_open and slots else None]
    return list(dict.fromkeys(found))


def by_position(node: ast.AST | None, seen: Seen = frozenset()) -> Forms:
    if node is None:
        return [NOTHING]
    if node in seen or len(seen) > _DEEPEST:
        return [ANY_ARGS]
    forms = [form for value in values(node) for form in _sequence(value, seen | {node})]
    is_fixed = all(isinstance(value, ast.Tuple) for value in values(node))
    return forms if is_fixed or changes(node) == ([], False) else joined(forms, [ANY_ARGS])


def _sequence(value: Value, seen: Seen) -> Forms:
    match value:
        case ast.Constant(None):
            return [NOTHING]
        case ast.List(items) | ast.Tuple(items):
            return _items(items, seen)
        case ast.BinOp(left, ast.Add(), right):
            return joined(by_position(left, seen), by_position(right, seen))
        case ast.Call(function, [inner], []) if outside(function) in ("builtins.list", "builtins.tuple"):
            return by_position(inner, seen)
    return [ANY_ARGS]


def _items(items: list[ast.expr], seen: Seen) -> Forms:
    def forms(item: ast.expr) -> Forms:
        if isinstance(item, ast.Starred):
            return by_position(item.value, seen)
        return [Arguments((_argument(item),))]

    return joined(*map(forms, items))


def _argument(node: ast.AST) -> Json:
    """Its spelling says more than the field does."""
    schema = {key: value for key, value in known(node).items() if key != FIELD}
    return with_its_sort(schema, node) | {PASSED: spelling(node), WRITTEN_AS: node}


def by_name(node: ast.AST | None) -> Forms:
    is_written_out = not any(is_open for _, is_open in entries(node)) and not _spreads_a_result(node)
    whole = known(node) if node and not is_written_out else {}
    if is_closed(whole):
        # As from `model_dump()`: with only what is always there, and with all.
        fields = whole["properties"]
        return [
            Arguments((), {name: fields[name] for name in names}) for names in (whole["required"], fields)
        ]
    return [
        Arguments((), {key: {} for key in (*nodes, *whole.get("required", ()))}, more_kwargs=True)
        if is_open
        else Arguments((), {key: _argument(value) for key, value in nodes.items()})
        for nodes, is_open in entries(node)
    ]


def _spreads_a_result(node: ast.AST | None) -> bool:
    """Of a function of the app's, in which `known` tells the keys that are always set from the others."""
    found = values(node) if node else []
    for each in [value for value in found if isinstance(value, ast.Dict)]:
        spreads = (item for key, item in zip(each.keys, each.values, strict=True) if key is None)
        found += (value for item in spreads for value in values(item))
    return any(isinstance(each, ast.Call) and callee(each) for each in found)
