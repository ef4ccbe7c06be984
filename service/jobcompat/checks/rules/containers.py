"""An argument that keeps its name while callers pack it otherwise, as where one id becomes a list of them."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Place, Sent
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import AND, BY_KIND
from jobcompat.formats.solver import terms as t

_TAKE_BOTH = "Have the task test the type, and take both forms. Callers can switch one release later."
_LIST, _DICT, _ONE = "a list", "a dict", "a single value"
_LOOP = "for"
_SINGLE = {"str": "a text", "int": "a number", "float": "a number", "True": "a flag", "False": "a flag"}


def between_releases(pair: CallPair) -> Iterator[Problem]:
    # JavaScript has a rule of its own, which knows more of what a value is.
    for place in pair.arguments if pair.read.binding != "javascript" else ():
        for inner in list(place.and_within())[1:]:
            yield from _lists_within(pair, inner)
        written, expected = _forms(pair, place)
        if place.reader.uses.conversion == BY_KIND or not (written and expected):
            continue
        if expected == {_LIST} and _LOOP in place.reader.uses.conversion.split(AND):
            written -= {_LIST, _DICT, ""} if _LIST in written else set()  # One such call is enough.
        if (
            written
            and "" not in written | expected
            and written.isdisjoint(expected)
            and _matters(place, written | expected)
        ):
            sides = f"{min(written)} in the release that writes it, and {min(expected)} in the other"
            identity = (place.name, sorted([min(written), min(expected)]))
            problem = Problem(UNPROVEN, place.path, f"{place.shown} is {sides}", identity, help=_TAKE_BOTH)
            yield pair.shown(problem, place.sent[0], t.at(place.path))


def _lists_within(pair: CallPair, place: Place) -> Iterator[Problem]:
    """Within a dict, only a list that is written out shows, and a loop that only its release has."""
    own, read = (_LOOP in side.uses.conversion.split(AND) for side in (place.own, place.reader))
    written, expected = ({*map(_is_a_list, passed)} for passed in (place.sent, place.expected))
    is_unsure = place.reader.uses.conversion == BY_KIND or not all(each.value.schema for each in place.sent)
    if read and not own and not is_unsure and (written, expected) == ({False}, {True}):
        detail = f"{place.shown} is a list for these workers, and is not seen to be sent as one"
        problem = Problem(UNPROVEN, place.path, detail, (place.name, [_LIST, _ONE]), help=_TAKE_BOTH)
        yield pair.shown(problem, place.sent[0], t.at(place.path))


def _is_a_list(sent: Sent) -> bool:
    return sent.value.schema.get("type") == "array"


def _forms(pair: CallPair, place: Place) -> tuple[set[str], set[str]]:
    """In the writer's calls, and in those of the reader's release."""
    if pair.read.binding == "ruby":
        return {*map(_form_in_ruby, place.sent)}, {*map(_form_in_ruby, place.expected)}
    written, expected = pair.spellings_at(place)
    return {_form(each, expected) for each in written}, {_form(each, written) for each in expected}


def _form_in_ruby(sent: Sent) -> str:
    if sent.value.schema.get("type") == "array" or sent.value.conversion in ("to_a", "ids"):
        return _LIST
    return _ONE if sent.value.conversion or sent.value.texts else ""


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
