"""A plain value of a sort that the body cannot work on, as bytes where it needs a text."""

from collections.abc import Iterable, Iterator

from jobcompat.checks.calls.pair import CallPair
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.solver import terms as t

_TAKE_BOTH = "Have the task test the type, and take both forms. Callers can switch one release later."
_IN_JSON = {"text": t.STRING, "number": t.NUMBER, "list": t.ARRAY, "dict": t.OBJECT}


def in_call(pair: CallPair) -> Iterator[Problem]:
    for place in pair.places:
        needed = place.reader.uses.works_on
        for sent in place.sent if needed else ():
            if (sort := sent.value.sort) and sort not in needed:
                detail = f"{place.shown} is {either([sort])}, and the task's body needs {either(needed)}"
                problem = Problem(PAYLOAD_REJECTED, place.path, detail, (place.name, sort), help=_TAKE_BOTH)
                # An example in plain JSON could not show a UUID or bytes.
                yield (
                    pair.shown(problem, sent, t.at(place.path, _IN_JSON[sort]))
                    if sort in _IN_JSON
                    else problem
                )


def between_releases(pair: CallPair) -> Iterator[Problem]:
    """A value that is not known suits its own release."""
    is_pickled = any("pickle" in each for each in pair.written.serializers)
    for place in pair.places:
        sides = place.own.uses, place.reader.uses
        meant, needed = (each.asked_later.works_on or each.works_on for each in sides)
        if is_pickled and meant | needed != {"text", "bytes"}:
            continue  # It may be any object, such as a query with `count` and `values`.
        unknown = [each for each in place.sent if not each.value.sort]
        if unknown and meant and needed and meant.isdisjoint(needed):
            both = f"{either(meant)} for the release that writes it, and {either(needed)} for the other"
            identity = (place.name, sorted([sorted(meant), sorted(needed)]))
            problem = Problem(UNPROVEN, place.path, f"{place.shown} is {both}", identity, help=_TAKE_BOTH)
            yield pair.shown(problem, unknown[0], t.at(place.path))


def either(sorts: Iterable[str]) -> str:
    return " or ".join(each if each == "bytes" else f"a {each}" for each in sorted(sorts))
