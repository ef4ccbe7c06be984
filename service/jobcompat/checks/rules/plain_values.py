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
                detail = f"{place.shown} is {_either([sort])}, and the task's body needs {_either(needed)}"
                problem = Problem(PAYLOAD_REJECTED, place.path, detail, (place.name, sort), help=_TAKE_BOTH)
                yield pair.shown(problem, sent, t.at(place.path, _IN_JSON.get(sort, t.TRUE)))


def between_releases(pair: CallPair) -> Iterator[Problem]:
    """A value that is not known suits its own release."""
    for place in pair.places:
        meant, needed = place.own.uses.works_on, place.reader.uses.works_on
        unknown = [each for each in place.sent if not each.value.sort]
        if unknown and meant and needed and meant.isdisjoint(needed):
            sides = f"{_either(meant)} for the release that writes it, and {_either(needed)} for the other"
            identity = (place.name, sorted([sorted(meant), sorted(needed)]))
            problem = Problem(UNPROVEN, place.path, f"{place.shown} is {sides}", identity, help=_TAKE_BOTH)
            yield pair.shown(problem, unknown[0], t.at(place.path))


def _either(sorts: Iterable[str]) -> str:
    return " or ".join(each if each == "bytes" else f"a {each}" for each in sorted(sorts))
