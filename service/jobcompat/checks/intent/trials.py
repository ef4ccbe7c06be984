"""Payloads on which two expressions are likely to differ, if they differ at all."""

from collections.abc import Iterator
from itertools import chain, islice, product

from jobcompat.checks.intent.tree import EACH
from jobcompat.checks.pairs.field_diff import concrete
from jobcompat.checks.pairs.writer import Writer, innermost
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Json, Path, freeze, get, put, put_all

_STOCK: list[Json] = [
    *[2, 0, 1200, 1999, -1, -1999, 86_400_001, *range(3, 102), 2**53 + 1],
    *[0.5, 1.5, 2.5, -0.5, -1.5, 0.1, 0.29, 1.005, 19.99],
    *["Ada", "b", "", " Two Words ", "a,b-c_d.e@f/g:h", "é", "12", "007", "x" * 300],
    *[True, False, None, [], {}],
]
_COMBINATIONS = 1500
_SHORT_RANGE = 400


def trials(writer: Writer, region: t.Term, paths: list[Path], literals: list[Json]) -> Iterator[Json]:
    """Payloads of `region` that vary at `paths`: in kind, and around literals and the schema's bounds."""
    places = [concrete(writer.view, path) for path in paths]
    seconds = [
        (*place[: path.index(EACH)], 1, *place[path.index(EACH) + 1 :])
        for path, place in zip(paths, places, strict=True)
        if EACH in path
    ]
    places = list(dict.fromkeys(places + seconds))
    lacking = (writer.try_to_find(region, t.omitted(place)) for place in places if place)
    yield from (payload for payload in lacking if payload is not MISSING)
    base = writer.fullest(region, places)
    goal = t.all_of(region, *(t.at(place) for place in places if get(base, place) is not MISSING))
    allowed = t.all_of(writer.sends, region)
    pools = {}
    for place in places:
        if get(base, place) is not MISSING:
            found = list(_found(writer, goal, place, get(base, place)))
            yield from found
            bounds = [float(b.limit) for _, b in View.of(writer.shape.schema.declared, place).each(t.Bound)]
            own, others = get(base, place), [get(payload, place) for payload in found]
            values = [own, *others, *_around(literals), *_STOCK, *_around(bounds), *_between(bounds)]
            unique = {freeze(value): value for value in values if value is not MISSING}
            fitting = [value for value in unique.values() if holds(allowed, put(base, place, value))]
            pools[place] = fitting or [own]
    # Where one place lies within another, varying the inner one says more.
    pools = {place: pools[place] for place in innermost(pools)}
    longest = max(map(len, pools.values()), default=0)
    staggered = (
        [pool[(turn + i) % len(pool)] for i, pool in enumerate(pools.values())] for turn in range(longest)
    )
    width = max(2, int(_COMBINATIONS ** (1 / max(len(pools), 1))))
    combined = islice(product(*(pool[:width] for pool in pools.values())), _COMBINATIONS)
    for chosen in chain(staggered, combined):
        writer.solver.budget.spend("the intent", 10)
        payload = put_all(base, zip(pools, chosen, strict=True))
        if (payload := writer.meant(payload, allowed)) is not MISSING:
            yield payload


def _found(writer: Writer, goal: t.Term, place: Path, first: Json) -> Iterator[Json]:
    """What the schema allows at `place` that no guess would hit: other values, and every kind."""
    seen = [first]
    for _ in range(4):
        payload = writer.try_to_find(goal, t.at(place, t.negate(t.one_of_values(seen))))
        if payload is MISSING:
            break
        seen.append(get(payload, place))
        yield payload
    others = [t.at(place, t.Kinds(frozenset({kind}))) for kind in t.KINDS]
    others.append(t.at(place, t.all_of(t.ARRAY, t.Size("array", 2, upper=False), t.Unique())))
    others.append(t.at(place, t.all_of(t.OBJECT, t.Size("object", 1, upper=False))))
    yield from (payload for other in others if (payload := writer.try_to_find(goal, other)) is not MISSING)


def _between(bounds: list[float]) -> range:
    """All of a short range, such as that of a percentage, so that no root of an equation is missed."""
    is_short = bounds and max(bounds) - min(bounds) <= _SHORT_RANGE
    return range(int(min(bounds)), int(max(bounds)) + 1) if is_short else range(0)


def _around(values: list[Json]) -> Iterator[Json]:
    for value in values:
        if type(value) in (int, float) and abs(value) < 1e300:
            whole = int(value)
            yield whole if whole == value else value
            yield from (whole + 1, whole - 1, value + 0.5, value - 0.5, -whole)
        elif isinstance(value, str):
            yield from (value, value + "a", "a" + value, value.swapcase())
