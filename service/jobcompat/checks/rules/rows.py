"""A value by which one release finds a row, and the other release a row of another kind."""

import re
from collections.abc import Iterator
from itertools import product

from jobcompat.checks.calls.pair import CallPair, Place
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.reused_positions import NEW_PARAMETER
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import BY_KIND, FIELD
from jobcompat.formats.solver import terms as t

_AN_ID = re.compile(r"(^|_)(id|pk)$|I[dD]$")


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.places:
        meant, taken = place.own.uses.rows, place.reader.uses.rows
        rivals = [rows for rows in product(sorted(meant), sorted(taken)) if _are_rivals(*rows)]
        if place.sent and rivals and meant.isdisjoint(taken) and not _is_passed_as_before(pair, place):
            detail = f"{place.shown} is written as `{rivals[0][0]}`, and looked up as `{rivals[0][1]}`"
            identity = (place.name, sorted(rivals[0]))
            problem = Problem(UNPROVEN, place.path, detail, identity, help=NEW_PARAMETER)
            yield pair.shown(problem, place.sent[0], t.at(place.path))
        elif place.sent and bool(meant) != bool(taken) and _is_a_row_or_its_id(pair, place):
            sides = f"the `{min(meant | taken)}` of a row in one release, and its data in the other"
            problem = Problem(
                UNPROVEN, place.path, f"{place.shown} is {sides}", (place.name, "row"), help=NEW_PARAMETER
            )
            yield pair.shown(problem, place.sent[0], t.at(place.path))
        elif fields := _other_fields(place):
            detail = f"{place.shown} is an object's {fields}"
            problem = Problem(UNPROVEN, place.path, detail, (place.name, "field"), help=NEW_PARAMETER)
            yield pair.shown(problem, place.sent[0], t.at(place.path))


def _other_fields(place: Place) -> str:
    """The words for two fields, of which one is `id`. Empty unless callers differ so, and that may matter."""
    own, reader = place.own.uses, place.reader.uses
    sides = [{each.value.schema.get(FIELD) for each in passed} for passed in (place.sent, place.expected)]
    names = sorted({"id" if name == "pk" else str(name) for side in sides for name in side})
    if not all(len(side) == 1 and None not in side for side in sides) or len(names) < 2 or "id" not in names:
        return ""
    # Where no release looks it up, `order.user_id` may well be `user.id`.
    is_no_id = not all(map(_AN_ID.search, names)) and BY_KIND not in (own.conversion, reader.conversion)
    if (own.rows and reader.rows) or not (own.rows or reader.rows or is_no_id):
        return ""
    return f"`{names[0]}` in one release and its `{names[1]}` in the other"


def _is_a_row_or_its_id(pair: CallPair, place: Place) -> bool:
    """One release looks the value up, and the other needs its keys, or is passed the object itself."""
    if BY_KIND in (place.own.uses.conversion, place.reader.uses.conversion):
        return False
    written, expected = pair.spellings_at(place)
    gains_id = any(
        f"{each}.id" in others - own
        for own, others in ((written, expected), (expected, written))
        for each in own - others
    )
    return gains_id or bool(place.own.uses.required or place.reader.uses.required)


def _are_rivals(one: str, other: str) -> bool:
    """`Line.order_id` may well be `Order.id`."""
    (model, field), (other_model, other_field) = one.split(".", 1), other.split(".", 1)
    return model == other_model or field == other_field == "id"


def _is_passed_as_before(pair: CallPair, place: Place) -> bool:
    """Then it is the model that has a new name."""
    if len(place.path) != 2:
        return False
    written, read = pair.written.taking(place.path[1]), pair.expected.taking(place.path[1])
    return bool(
        written and read and written.passed and (written.name, written.passed) == (read.name, read.passed)
    )
