"""A text that picks what a task does, and that only one of two releases knows."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Place, Sent
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import ANY_CASE
from jobcompat.formats.solver import terms as t
from jobcompat.values import show

_KNOW_BOTH = (
    "Have the task handle a new text one release before callers send it, and an old one until its jobs have "
    "drained."
)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.places:
        for text in sorted(_unknown_to_the_reader(place)):
            if sent := next((each for each in place.sent if text in (each.value.texts or ())), None):
                detail = f"{place.shown} may be {show(text)}, for which their task is not seen to have a case"
                problem = Problem(UNPROVEN, place.path, detail, (place.name, text), help=_KNOW_BOTH)
                yield pair.shown(problem, sent, t.at(place.path, t.one_of_values([text])))


def _unknown_to_the_reader(place: Place) -> set[str]:
    """What its own callers send too may be meant for its `else`."""
    own, read = place.own.uses.cases, place.reader.uses.cases
    sent, expected = _texts(place.sent), _texts(place.expected)
    # Of a table that cannot be read, a text that gives way to another is all that shows.
    is_renamed = ANY_CASE in read and ANY_CASE in own and bool(expected - sent)
    handled = {text for text in sent if _has_a_case(own, text)} if read - {ANY_CASE} else set()
    return {text for text in (sent if is_renamed else handled) - expected if not _has_a_case(read, text)}


def _has_a_case(cases: set[str], text: str) -> bool:
    starts = tuple(case.removesuffix(ANY_CASE) for case in cases - {ANY_CASE} if case.endswith(ANY_CASE))
    return text in cases or text.startswith(starts)


def _texts(passed: list[Sent]) -> set[str]:
    return {text for each in passed for text in each.value.texts or ()}
