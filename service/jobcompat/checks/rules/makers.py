"""A dict that one of several methods may make, where the source does not show which."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from jobcompat.checks.calls.pair import CallPair, Place, Sent
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import Outline

_TAKE_BOTH = (
    "Have the task take both forms, and change the dict one release later. If this code makes none of the "
    "task's jobs, annotate the caller's variable with its class, or acknowledge this."
)


class _Made(NamedTuple):
    by: str
    value: Outline

    @property
    def keys(self) -> set[str]:
        return set(self.value.keys)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.places:
        written, expected = _made(place.sent), _made(place.expected)
        gone = [each for each in written if each not in expected]
        new = [each for each in expected if each not in written]
        for one, other in product(gone, new):
            # Where only one differs, it may have a new name too.
            is_one_maker = one.by == other.by or len(gone) == len(new) == 1
            # Its own task needs what it has lost, and another still gives that.
            needed = place.own.uses.required
            is_another = not needed <= one.keys and any(
                needed <= each.keys for each in written if each in expected
            )
            if (
                is_one_maker
                and not is_another
                and _may_be_the_maker(place, one.keys | other.keys, [*written, *expected])
            ):
                yield from _lacking(pair, place, _spoken(min(one.by, other.by)), one.value, other.value)


def _made(passed: list[Sent]) -> list[_Made]:
    found = [_Made(name, value) for each in passed for name, value in each.value.makers.items()]
    return [each for index, each in enumerate(found) if each not in found[:index]]


def _may_be_the_maker(place: Place, keys: set[str], rivals: list[_Made]) -> bool:
    """Whether it gives all that a release of the task needs, or as much of what it reads as any does."""
    if any(set() < side.uses.required <= keys for side in (place.own, place.reader)):
        return True
    read = place.own.keys | place.reader.keys
    return not read or len(keys & read) >= max(1, *(len(each.keys & read) for each in rivals))


def _lacking(
    pair: CallPair, place: Place, maker: str, written: Outline, expected: Outline
) -> Iterator[Problem]:
    """The keys that it gives only in the reader's release."""
    reader = place.reader
    if expected.is_closed and not written.is_closed:
        return  # They may have moved to code that is not followed.
    is_renamed = bool((written.keys.keys() - expected.keys.keys()) & (place.own.keys - reader.keys))
    is_hidden = not pair.is_reader_newer and not place.sees_all(reader)
    for key in sorted(expected.keys.keys() - written.keys.keys()):
        is_added = all(key in each.value.required for each in place.sent)
        is_missed = key in reader.uses.required | reader.type.required or (
            is_renamed if key in reader.keys else is_hidden
        )
        if is_missed and not is_added:
            name = (*place.name, key)
            detail = f"{named(name)} may come from {maker}, which gives it in only one of the releases"
            yield Problem(UNPROVEN, (*place.path, key), detail, (name, "maker"), help=_TAKE_BOTH)
    steps: list[str | int] = [*sorted(written.keys.keys() & expected.keys.keys())]
    for step in [*steps, 0] if written.items.keys else steps:
        inner = written.child(step), expected.child(step)
        if all(each.is_closed or each.items.keys for each in inner):
            yield from _lacking(pair, place.child(step), maker, *inner)


def _spoken(maker: str) -> str:
    return maker if " " in maker else f"`{maker}`"
