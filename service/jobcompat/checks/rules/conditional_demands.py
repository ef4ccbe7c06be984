"""What the body asks of a value under a condition that does not tell kinds of job apart, such as a lock."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Sent
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.plain_values import either
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import NOT_NONE, OR_NONE, Outline
from jobcompat.formats.solver import terms as t

_TASK_FIRST = (
    "Release a task that takes both the old and the new value. Callers can switch one release later."
)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    """A fault that the older release had with itself is not this change's."""
    for place in pair.places:
        uses = place.reader.uses
        if not uses.asked_later.schema:
            continue
        calls, workers = (place.sent, place.own.uses) if pair.is_reader_newer else (place.expected, uses)
        earlier = {fault for each in calls for fault in _faults(each, workers)}
        for sent in place.sent:
            for fault in sorted({*_faults(sent, uses)} - earlier):
                detail = f"{place.shown} {fault}, on which the task's body may fail"
                problem = Problem(UNPROVEN, place.path, detail, (place.name, fault), help=_TASK_FIRST)
                yield pair.shown(problem, sent, t.at(place.path))


def _faults(sent: Sent, uses: Outline) -> Iterator[str]:
    value, asked = sent.value, uses.asked_later
    if asked.is_closed:
        yield from (f"has the key `{key}`" for key in value.keys.keys() - uses.keys.keys())
    if value.sort and asked.works_on and value.sort not in asked.works_on:
        yield f"is {either([value.sort])}"
    if value.schema.get("maxItems", float("inf")) < asked.fewest_items:
        yield f"has only {value.schema['maxItems']} items"
    if NOT_NONE in asked.schema and (
        OR_NONE in value.schema or (None in value.listed and not sent.is_declared)
    ):
        yield "may be None"
