"""What decides how an argument is written or read, and is no part of its JSON Schema."""

import re
from collections.abc import Iterator
from itertools import product

from jobcompat.checks.calls.pair import CallPair, Place
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rules.intent import INTENT_CHANGED
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import AND, BY_KIND, ID, TIME_FORMAT, Outline
from jobcompat.formats.call.pickles import Pickled
from jobcompat.formats.solver import terms as t
from jobcompat.values import Json, Path, canonical, show

CHECK_IT = (
    "Keep it as it was, or put the change behind a new parameter. If each release takes what the other "
    "sends, and reads it the same, acknowledge this."
)
_KEEP_THE_ORDER = "Give each name the value or the place that it had, and add new ones at the end."


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.arguments:
        declared = place.own.type.as_in([each.value for each in place.sent])
        for written, read in (declared, place.reader.type), (place.own.uses, place.reader.uses):
            yield from _compared(pair, place, (), written, read, set())
    for place in pair.places:
        if not place.own.type.stand_in or not place.reader.type.stand_in:
            yield from _other_objects(pair, place)
        if place.reader.uses.conversion != BY_KIND:
            yield from list(_object_or_its_id(place)) or _other_conversions(place)


def _compared(
    pair: CallPair, place: Place, steps: Path, written: Outline, read: Outline, seen: set[bytes]
) -> Iterator[Problem]:
    both = canonical([written.schema, read.schema])
    if written.is_blank or read.is_blank or both in seen:
        return
    for branch in written.branches:
        # Without one of its kind, the payload is rejected, and that is said already.
        alike = [other for other in read.branches if _may_be_one_kind(branch, other)]
        same = [other for other in alike if _unnamed(other) == _unnamed(branch) or other.is_blank]
        same += (other for other in alike if _is_a_member(branch, other))
        if pair.read.binding == "ruby":
            # There a stand-in says whose id a value is, and a body may well not show that.
            same = same or [other for other in alike if not (branch.stand_in and other.stand_in)]
        if alike and not same:
            yield _unproven(place, steps, branch.stand_in, alike[0].stand_in)
        if same:
            other = min(
                same,
                key=lambda each: (each.schema != branch.schema, len(each.parts.keys() ^ branch.parts.keys())),
            )
            yield from _moved_names(pair, place, steps, branch, other)
            for step in sorted(branch.parts.keys() & other.parts.keys(), key=str):
                inner = branch.parts[step], other.parts[step]
                yield from _compared(pair, place, (*steps, step), *inner, seen | {both})


def _is_a_member(one: Outline, union: Outline) -> bool:
    return one.alternatives < union.alternatives if one.stand_in else one.schema in union.members


def _unnamed(outline: Outline) -> str:
    """A method of the app's is known by the digest of its code, whatever it is called."""
    return re.sub(r"(^|; )\w+ #", r"\1#", str(outline.stand_in))


def _may_be_one_kind(one: Outline, other: Outline) -> bool:
    kinds = {str(each.schema.get("type")).replace("integer", "number") for each in (one, other)}
    return len(kinds) == 1 or "None" in kinds


def _moved_names(
    pair: CallPair, place: Place, steps: Path, written: Outline, read: Outline
) -> Iterator[Problem]:
    """The members of an enum, or the fields of a named tuple."""
    for name, value in written.names.items():
        taken_for = [other for other, its_value in read.names.items() if its_value == value]
        has_come = any(written.names.get(other, value) != value for other in taken_for)
        if taken_for and name not in taken_for and (name in read.names or has_come):
            path, where = (*place.path, *steps), (*place.name, *steps)
            detail = (
                f"in {named(where)}, `{name}` is written as {show(value)}, which is read as `{taken_for[0]}`"
            )
            problem = Problem(INTENT_CHANGED, path, detail, (where, "names"), help=_KEEP_THE_ORDER)
            showing = t.one_of_values([value]) if "enum" in written.schema else t.TRUE
            yield pair.shown(problem, place.sent[0], t.at(path, showing))
            return
        # Where an enum parses the value, it refuses one that it no longer has.
        if read.names.get(name, value) != value and not read.listed:
            path, where = (*place.path, *steps), (*place.name, *steps)
            sides = f"{show(value)} in the release that writes it, and {show(read.names[name])} in the other"
            detail = f"in {named(where)}, `{name}` is {sides}"
            problem = Problem(INTENT_CHANGED, path, detail, (where, "names"), help=_KEEP_THE_ORDER)
            yield pair.shown(problem, place.sent[0], t.at(path))
            return


def _other_objects(pair: CallPair, place: Place) -> Iterator[Problem]:
    """Objects that callers are seen to pass, whatever the annotation says."""
    sent, expected = (
        {
            str(each.value.stand_in): each.value
            for each in passed
            if each.value.stand_in and not each.is_declared
        }
        for passed in (place.sent, place.expected)
    )
    loaded = set()
    for stand_in, value in list(sent.items()):
        if (found := Pickled.of(value.schema)) and found.path in pair.read.classes:
            if not (had := Pickled.of(pair.read.classes[found.path])) or not found.fits(had):
                return  # That is the matter of another rule.
            del sent[stand_in]
            loaded.add(stand_in.replace(found.path, had.path, 1))
    other, gone = (sent.keys() | loaded) - expected.keys(), expected.keys() - sent.keys() - loaded
    # That a call has merely gone says nothing of its class. In Ruby, workers load a record of any model.
    may_be_unknown = not pair.is_reader_newer and pair.read.binding != "ruby"
    if expected and other and (gone or (other - loaded and may_be_unknown)):
        yield _unproven(place, (), min(other), min(gone or expected))


def _object_or_its_id(place: Place) -> Iterator[Problem]:
    """One release passes an object where the other passes an id. What the task then does need not show."""
    sent, expected = (
        {str(each.value.stand_in or each.value.conversion) for each in passed} - {""}
        for passed in (place.sent, place.expected)
    )
    objects = {str(each.value.stand_in) for each in (*place.sent, *place.expected)}
    for written, read in product(sorted(sent - expected), sorted(expected - sent)):
        if ID in (written, read) and not objects.isdisjoint([written, read]):
            yield _unproven(place, (), written, read)
            return


def _other_conversions(place: Place) -> Iterator[Problem]:
    """Callers convert a value in another way, as a date to text, and so does the task."""
    sent, expected = ({each.value.conversion for each in passed} for passed in (place.sent, place.expected))
    meant, taken = place.own.uses.conversion, place.reader.uses.conversion
    if not sent or meant == taken:
        return
    if expected and sent.isdisjoint(expected):
        yield _unproven(place, (), _spoken(max(sent)), _spoken(max(expected)))
    elif (
        all(each.startswith(TIME_FORMAT) and AND not in each for each in (meant, taken)) and taken not in sent
    ):
        yield _unproven(place, (), meant, taken)


def _spoken(conversion: str) -> str:
    return f"{conversion}()" if re.fullmatch(r"[\w.]+", conversion) else conversion


def _unproven(place: Place, steps: Path, written: Json, read: Json) -> Problem:
    where, sides = (*place.name, *steps), [f"`{each}`" if each else "plain data" for each in (written, read)]
    if all(" #" in side for side in sides):
        fingerprints = " and ".join(sorted(sides))
        detail = f"the code that handles {named(where)} differs, as its fingerprints show: {fingerprints}"
    else:
        words = [f"handled by code with the fingerprint {side}" if " #" in side else side for side in sides]
        detail = f"{named(where)} is {words[0]} in the release that writes it, and {words[1]} in the other"
    return Problem(UNPROVEN, (*place.path, *steps), detail, (where, sorted(sides)), help=CHECK_IT)
