"""A parameter that keeps its name, while callers pass another part of the same object."""

from collections.abc import Iterator
from itertools import product

from jobcompat.checks.calls.pair import CallPair, Place
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.reused_positions import NEW_PARAMETER, difference
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import BY_KIND
from jobcompat.formats.solver import terms as t


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.arguments:
        written, expected = pair.spellings_at(place)
        own, reader = place.own.uses, place.reader.uses
        is_looked_up_alike = not own.rows.isdisjoint(reader.rows)
        if is_looked_up_alike or reader.conversion == BY_KIND or not _keeps_its_name(pair, place):
            continue
        is_looked_up_once = bool(own.rows or own.items.rows) != bool(reader.rows or reader.items.rows)
        for one, other in product(sorted(written - expected), sorted(expected - written)):
            one, other = _items_of(one, other)
            if (
                _is_an_id_for_a_field(one, other)
                or (is_looked_up_once and _are_fields(one, other))
                or (_is_within(one, other) and own.required != reader.required)
            ):
                detail = f"{place.shown} keeps its name, and callers pass {difference({one}, {other})}"
                problem = Problem(UNPROVEN, place.path, detail, (place.name, "part"), help=NEW_PARAMETER)
                yield pair.shown(problem, place.sent[0], t.at(place.path))
                break


def _keeps_its_name(pair: CallPair, place: Place) -> bool:
    written = pair.written.taking(place.path[-1])
    return written is not None and (written.name,) == place.name


def _is_an_id_for_a_field(one: str, other: str) -> bool:
    """`user.id` and `user.email`. Or two of Django's names for a model, which no app renames."""
    (owner, _, field), (other_owner, _, other_field) = one.rpartition("."), other.rpartition(".")
    return bool(owner) and owner == other_owner and ("id" in (field, other_field) or owner.endswith("._meta"))


def _are_fields(one: str, other: str) -> bool:
    """Of one object: `customer.id` and `customer.stripe_id`."""
    (owner, _, field), (other_owner, _, other_field) = one.partition("."), other.partition(".")
    return owner == other_owner and bool(field and other_field)


def _items_of(one: str, other: str) -> tuple[str, str]:
    return (one[1:-1], other[1:-1]) if one[:1] == other[:1] == "[" else (one, other)


def _is_within(one: str, other: str) -> bool:
    """`event` and `event["data"]`."""
    whole, part = sorted([one, other], key=len)
    return part.startswith((f"{whole}[", f"{whole}.")) and not part.endswith("[]")
