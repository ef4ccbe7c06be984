"""A value in a form that the body cannot work on: None, another kind of sequence, or text of another make."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Place, Sent
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED
from jobcompat.checks.rules.stand_ins import CHECK_IT
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import ANY_CASE, ATTRIBUTE, HOOKS, KIND, NOT_NONE, OR_NONE, Outline
from jobcompat.formats.solver import terms as t

_TAKE_BOTH = "Have the task take both forms. Callers can switch one release later."
_REBUILD = "Send plain data, such as an id or a dict, and have the task make the object from it."
_DO_WITHOUT = "Have the body test for the default, and do without the value until the old jobs have drained."


def in_call(pair: CallPair) -> Iterator[Problem]:
    yield from _left_to_a_default(pair)
    for place in pair.places:
        uses = place.reader.uses
        for sent in place.sent:
            if _is_a_fatal_none(sent, uses) and not (pair.read.binds_late and OR_NONE in sent.value.schema):
                detail = (
                    f"{place.shown} may be {sent.value.schema.get(OR_NONE)}, on which the task's body fails"
                )
                problem = Problem(PAYLOAD_REJECTED, place.path, detail, (place.name, None), help=_TAKE_BOTH)
                yield pair.shown(problem, sent, t.at(place.path, t.one_of_values([None])))
            if (kind := sent.value.schema.get(KIND)) and uses.kinds and kind not in uses.kinds:
                detail = f"{place.shown} is pickled as a {kind}, and the task needs a {min(uses.kinds)}"
                problem = Problem(PAYLOAD_REJECTED, place.path, detail, (place.name, kind), help=_TAKE_BOTH)
                yield pair.shown(problem, sent, t.at(place.path))
            if sent.call and (attribute := uses.schema.get(ATTRIBUTE)):
                detail = f"{place.shown} arrives as plain data, and the task's body reads its `.{attribute}`"
                problem = Problem(PAYLOAD_REJECTED, place.path, detail, (place.name, "object"), help=_REBUILD)
                yield pair.shown(problem, sent, t.at(place.path))
            if sent.value.keys and not sent.is_declared and (row := _row_by_id(uses)):
                detail = f"{place.shown} is a dict, and the task looks it up as `{row}`"
                problem = Problem(PAYLOAD_REJECTED, place.path, detail, (place.name, row), help=_TAKE_BOTH)
                yield pair.shown(problem, sent, t.at(place.path))


def _is_a_fatal_none(sent: Sent, uses: Outline) -> bool:
    if OR_NONE in sent.value.schema:
        return NOT_NONE in uses.schema or uses.schema.get("type") == "object"
    return NOT_NONE in uses.schema and not sent.is_declared and None in sent.value.listed


def _row_by_id(uses: Outline) -> str:
    """Where that is all that the body takes it for."""
    is_only_use = NOT_NONE in uses.schema and not uses.keys and not uses.conversion
    return min((row for row in uses.rows if is_only_use and row.endswith(".id")), default="")


def _left_to_a_default(pair: CallPair) -> Iterator[Problem]:
    """A default lets the call bind, and does not help a body that needs the value."""
    read = pair.read
    # A decorator that is out of sight may pass what the job does not.
    for parameter in (each for each in read.parameters if each.fails_on_its_default and not read.binds_late):
        for call in pair.written.calls:
            filled = [each.name for each in read.positional[: len(call.positional)]]
            if parameter.name not in (*filled, *call.kwargs):
                detail = f"`{parameter.name}` is left out, and the task's body fails on its default"
                path, identity = ("kwargs", parameter.name), (parameter.name, "unusable default")
                problem = Problem(PAYLOAD_REJECTED, path, detail, identity, help=_DO_WITHOUT)
                yield pair.shown(problem, Sent(Outline(), call), t.TRUE)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.places:
        if changed := _changed_hooks(pair, place):
            what = "objects" if ANY_CASE in changed else f"a `{min(changed)}`"
            detail = f"{place.shown} is text, in which the two releases write {what} by different code"
            yield Problem(UNPROVEN, place.path, detail, (place.name, sorted(changed)), help=CHECK_IT)


def _changed_hooks(pair: CallPair, place: Place) -> set[str]:
    """The types that a caller's `default=` wrote, and writes in another way now. `*` is all others."""
    sides = [
        {(name, code) for each in passed for name, code in each.value.notes(HOOKS).items()}
        for passed in (place.sent, place.expected)
    ]
    older, newer = sides if pair.is_reader_newer else sides[::-1]
    written_now = {name for name, _ in newer}
    return {
        name
        for name, _ in older - newer
        if newer - older and (name in written_now or ANY_CASE in (name, *written_now))
    }
