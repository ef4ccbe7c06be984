"""An argument that keeps its name while callers pack it otherwise, as where one id becomes a list of them."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Place
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import BY_KIND
from jobcompat.formats.solver import terms as t

_TAKE_BOTH = "Have the task take both forms, with `isinstance`. Callers can switch one release later."
_LIST, _DICT, _ONE = "a list", "a dict", "a single value"
_SINGLE = {"str": "a text", "int": "a number", "float": "a number", "True": "a flag", "False": "a flag"}


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.arguments if pair.read.binding == "python" else ():
        passed = pair.spellings_at(place)
        if place.reader.uses.conversion == BY_KIND or not all(passed):
            continue
        written, expected = ({_form(each, others) for each in own} for own, others in (passed, passed[::-1]))
        if (
            "" not in written | expected
            and written.isdisjoint(expected)
            and _matters(place, written | expected)
        ):
            sides = f"{min(written)} in the release that writes it, and {min(expected)} in the other"
            identity = (place.name, sorted([min(written), min(expected)]))
            problem = Problem(UNPROVEN, place.path, f"{place.shown} is {sides}", identity, help=_TAKE_BOTH)
            yield pair.shown(problem, place.sent[0], t.at(place.path))


def _matters(place: Place, forms: set[str]) -> bool:
    """Which plain value it is matters only to a body that goes by it."""
    if not forms.isdisjoint([_LIST, _DICT]):
        return True
    return _ONE not in forms and place.own.uses.cases != place.reader.uses.cases


def _form(spelling: str, others: set[str]) -> str:
    """Empty where it does not show. What the other release puts in a list is one of its items."""
    if spelling.startswith("[") or spelling == "list":
        return _LIST
    if spelling in ("{}", "dict"):
        return _DICT
    is_single = spelling.endswith(".id") or f"[{spelling}]" in others
    return _SINGLE.get(spelling, _ONE if is_single else "")
