"""Rewriting the calls of a task whose parameters have changed."""

import ast
from collections.abc import Collection, Mapping, Sequence

from msgspec import UNSET

from jobcompat.formats.call.signature import Parameter
from jobcompat.patching.bridge import placeholder
from jobcompat.patching.draft import Draft
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.restoration import Restorer
from jobcompat.patching.signature_change import SignatureChange, value_in, values_of
from jobcompat.patching.syntax import defaults, reads_of
from jobcompat.patching.written_call import WrittenCall


def name_what_moves(draft: Draft, change: SignatureChange) -> None:
    """Pass by name each argument that has another place while the task takes both kinds of call."""
    for call in change.calls:
        _fit(draft, call, change, change.places, {}, ())


def pass_as_before(draft: Draft, restorer: Restorer | None, change: SignatureChange, in_full: bool) -> None:
    """Make each call one that the old function takes. `in_full` also brings back what it can do without."""
    old, old_names = change.old, {new: old for old, new in change.renamed.items()}
    unknown = {each.name for each in change.added}
    if not old.variadic("var-keyword"):
        unknown |= {name for call in change.new.calls for name in call.named} - old.names - old_names.keys()
    for call in change.calls:
        _fit(draft, call, change, [each.name for each in old.positional], old_names, unknown)
    for call, passed in _passed(change).items():
        for parameter in old.parameters:
            if parameter.is_variadic or change.renamed.get(parameter.name, parameter.name) in passed:
                continue
            if parameter.default is UNSET or (in_full and parameter in change.dropped):
                value = _old_value(restorer, change, call, parameter)
                if value:
                    call.add(draft, parameter.name, value)


def _fit(
    draft: Draft,
    call: WrittenCall,
    change: SignatureChange,
    places: Sequence[str],
    names: Mapping[str, str],
    unknown: Collection[str],
) -> None:
    """For a function with these `places`, which has other `names` for some and lacks the `unknown`."""
    positional, has_moved = change.new.positional, False
    for slot in call.arguments:
        if isinstance(slot, int) and slot >= len(positional):
            continue
        name = slot if isinstance(slot, str) else positional[slot].name
        wanted = names.get(name, name)
        if isinstance(slot, int):
            has_moved = has_moved or wanted not in places[slot : slot + 1]
        if name in unknown:
            _check_is_its_own(call, change)
            _check_can_go(call, slot, change)
            call.remove(draft, slot)
        elif has_moved if isinstance(slot, int) else wanted != name:
            call.name(draft, slot, wanted)


def _check_is_its_own(call: WrittenCall, change: SignatureChange) -> None:
    """Another task would go without the argument too, and no check would mind."""
    for id, task in change.code.tasks.items():
        spans = (each.span for site in task.sites for job in site.calls for each in job.lists)
        if id != change.id and call.place.span in spans:
            raise CannotPatch(f"the call at {call.file.where(call.node)} may also send `{id}`")


def _check_can_go(call: WrittenCall, slot: int | str, change: SignatureChange) -> None:
    where = call.file.where(call.node)
    if not set(change.task.function.body).isdisjoint(call.file.around(call.node)):
        raise CannotPatch(f"the task sends itself at {where}, and without its new argument may never end")
    if any(isinstance(node, ast.NamedExpr) for node in ast.walk(call.arguments[slot].value)):
        raise CannotPatch(f"an argument at {where} sets a variable")


def _passed(change: SignatureChange) -> dict[WrittenCall, set[str]]:
    """The parameters that each job gets, by the call that has most of its arguments."""
    found: dict[WrittenCall, set[str]] = {}
    by_span = {call.place.span: call for call in change.calls}
    for site in change.code.tasks[change.id].sites:
        for job in (each for each in site.calls if each.lists):
            call = max((by_span[each.span] for each in job.lists), key=lambda each: len(each.arguments))
            names = {*job.kwargs, *(each.name for each in change.new.positional[: len(job.args)])}
            # A retry that names no argument sends those of its job again.
            if call.arguments or not site.is_in_the_job:
                found.setdefault(call, set()).update(names)
    return found


def _old_value(
    restorer: Restorer | None, change: SignatureChange, call: WrittenCall, parameter: Parameter
) -> str | None:
    """None where the call left it out."""
    name = parameter.name
    default = defaults(change.task.function).get(change.renamed.get(name, name))
    if isinstance(default, ast.Constant):
        return change.task.file.code(default)
    if not restorer or not change.old_task:
        raise CannotPatch(f"old workers need `{name}`, and only the old source shows what to pass")
    is_unread = not reads_of(name, change.old_task.function.body) and placeholder(parameter) != "..."
    earlier, later = (_beside(call, calls) for calls in (change.old_calls, change.calls))
    if len(earlier) == len(later):
        before = earlier[later.index(call)]
        if not (value := value_in(before, change.old, name)):
            return None
        try:
            restorer.provide(before.file, [value], call.file, call.node)
            return before.file.code(value)
        except CannotPatch:
            if not is_unread:
                raise
    values = values_of(change.old_calls, change.old, name)
    if len(set(map(ast.dump, values))) == 1 and isinstance(values[0], ast.Constant):
        return ast.unparse(values[0])
    if is_unread:
        return placeholder(parameter)
    if parameter.default is UNSET:
        raise CannotPatch(f"old workers need `{name}`, and {call.file.where(call.node)} has no value for it")
    return None


def _beside(call: WrittenCall, calls: list[WrittenCall]) -> list[WrittenCall]:
    """Those in the same function of the same file, from the top."""

    def place(each: WrittenCall) -> list[str]:
        return [each.file.name, *(function.name for function in each.file.functions_around(each.node))]

    alike = [each for each in calls if place(each) == place(call)]
    return sorted(alike, key=lambda each: (each.node.lineno, each.node.col_offset))
