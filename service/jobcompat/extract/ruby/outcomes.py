"""What a setting comes to in each of the ways in which the tests of other settings may go."""

from collections.abc import Hashable, Iterator
from itertools import combinations, product
from math import prod
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from jobcompat.formats.call.choices import Choice
from jobcompat.values import digest

_T = TypeVar("_T", bound=Hashable)
# A test is true or false, and the key of a table picks a line.
Outcome: TypeAlias = bool | str
Assumed: TypeAlias = tuple[tuple[str, Outcome], ...]
_MOST_WAYS = 64
_MOST_PAIRED = 24  # With more outcomes, each test is tried alone.


def ways_of(tests: dict[str, tuple[Outcome, ...]]) -> Iterator[Assumed]:
    """Each way in which they may go together. Where those are too many, each way of one or two."""
    steps = [[(test, each) for each in tests[test]] for test in sorted(tests)]
    if prod(map(len, steps)) <= _MOST_WAYS:
        yield from product(*steps)
    elif sum(map(len, steps)) <= _MOST_PAIRED:
        yield from (way for count in (1, 2) for some in combinations(steps, count) for way in product(*some))


class Outcomes(NamedTuple, Generic[_T]):
    """`ways` has the values of the setting, by what is assumed."""

    ways: dict[Assumed, list[_T]]

    @property
    def values(self) -> list[_T]:
        return list(dict.fromkeys(value for each in sorted(self.ways.values(), key=str) for value in each))

    def is_sure(self, value: _T) -> bool:
        return all(value in each for each in self.ways.values())

    def choices(self, setting: str) -> set[str]:
        """As stand-ins."""
        return {
            str(Choice(setting, digest(str(value))[:8], condition))
            for value in self.values
            for condition in self.conditions(value)
        }

    def open_choices(self, setting: str) -> set[str]:
        """None where it is always the same."""
        return set() if all(map(self.is_sure, self.values)) else self.choices(setting)

    def conditions(self, value: _T) -> list[str]:
        """Digests: one for each line of a table that has the value, and one for the tests that it needs."""
        steps = {step for way in self.ways for step in way}
        barring = {s for s in steps if not any(s in way and value in v for way, v in self.ways.items())}
        tables = {test for test, outcome in barring if isinstance(outcome, str)}
        lines = [digest(step)[:8] for step in sorted(steps - barring) if step[0] in tables]
        # As under `a || b`, no one test rules these out.
        others = [way for way, found in self.ways.items() if value not in found and barring.isdisjoint(way)]
        deciding = {test for test, _ in steps if others and self._decides(test, value)}
        needs: list[object] = [*sorted(step for step in barring if step[0] not in tables)]
        needs += sorted({tuple(step for step in way if step[0] in deciding) for way in others})
        return [*lines, digest(needs)[:8]] if needs or not lines else lines

    def _decides(self, test: str, value: _T) -> bool:
        seen = {
            (tuple(step for step in way if step[0] != test), value in found)
            for way, found in self.ways.items()
        }
        return len(seen) > len({others for others, _ in seen})
