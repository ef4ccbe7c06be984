"""The shortest array whose items meet a branch's demands by position, by count and on repetition."""

from collections.abc import Hashable, Iterator
from itertools import combinations, islice
from typing import TYPE_CHECKING

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.branch import Branch
from jobcompat.formats.solver.budget import MOST_ITEMS, Undecided
from jobcompat.values import MISSING, Json, freeze

if TYPE_CHECKING:
    from jobcompat.formats.solver.search import Solver

# What each item must be in.
Layout = list[t.Term]


def find_array(branch: Branch, solver: "Solver") -> Json:
    return _Arrays(branch, solver).find()


class _Arrays:
    def __init__(self, branch: Branch, solver: "Solver") -> None:
        self.solver = solver
        self.rules = branch.having(t.Items)
        self.counters = [c for c in branch.having(t.Contains) if c.least or c.most is not None]
        self.unique = bool(branch.having(t.Unique))
        self.repeating = bool(branch.lacking(t.Unique))
        # A repetition takes two items.
        self.spare = 2 if self.repeating else 0
        self.least, self.most = branch.size("array")
        # From this index on, every position is like every other.
        self.tail = max([0, *(len(rule.prefix) for rule in self.rules), *(c.start for c in self.counters)])

    def find(self) -> Json:
        least = max([self.least, self.spare, *(c.start + c.least for c in self.counters if c.least)])
        # Items beyond those that some count needs can be left out, so longer arrays add nothing.
        enough = max(least, self.tail + sum(c.least for c in self.counters) + self.spare)
        lengths = range(least, (enough if self.most is None else min(enough, self.most)) + 1)
        return self.solver.first(lengths, lambda length: self.solver.first(self._layouts(length), self._fill))

    def _item(self, index: int) -> t.Term:
        return t.all_of(*(term for rule in self.rules if (term := rule.at(index)) is not None))

    def _layouts(self, length: int) -> Iterator[Layout]:
        decided = self.tail + sum(c.least + (c.most or 0) for c in self.counters) + self.spare
        decided = min(length, decided)
        uncounted = (t.negate(c.term) for c in self.counters if c.most is not None)
        padding = t.all_of(self._item(decided), *uncounted)
        if length > decided and not self.solver.may_exist(decided, padding):
            return
        for layout in self._counted(0, decided, (0,) * len(self.counters), set()):
            if length > MOST_ITEMS:
                raise Undecided(f"an array of {length} items is too large to show")
            yield layout + [padding] * (length - decided)

    def _counted(
        self, index: int, length: int, counts: tuple[int, ...], dead: set[Hashable]
    ) -> Iterator[Layout]:
        """The ways to go on from `index`, given how many items each counter has seen."""
        self.solver.budget.spend("the items of an array")
        short = any(c.least - count > length - index for c, count in zip(self.counters, counts, strict=True))
        if short or (index, counts) in dead:
            return
        if index == length:
            yield []
            return
        ways: list[tuple[t.Term, tuple[int, ...]]] = [(self._item(index), ())]
        for counter, count in zip(self.counters, counts, strict=True):
            if index < counter.start or (counter.most is None and count >= counter.least):
                ways = [(term, (*seen, count)) for term, seen in ways]
                continue
            self.solver.budget.spend("the items of an array", len(ways))
            other = t.TRUE if counter.most is None else t.negate(counter.term)
            counted = [(t.all_of(term, counter.term), (*seen, count + 1)) for term, seen in ways]
            passed = [(t.all_of(term, other), (*seen, count)) for term, seen in ways]
            ways = (counted if count != counter.most else []) + passed
            ways = [way for way in ways if self.solver.may_exist(index, way[0])]
        found = False
        for term, seen in ways:
            if self.solver.may_exist(index, term):
                for rest in self._counted(index + 1, length, seen, dead):
                    found = True
                    yield [term, *rest]
        if not found:
            dead.add((index, counts))

    def _fill(self, layout: Layout) -> Json:
        self.solver.budget.spend("the items of an array", len(layout) // 100)
        if self.unique:
            return self._all_different(layout)
        if not self.repeating:
            return self._any(layout)

        def repeat(pair: tuple[int, int]) -> Json:
            both = t.all_of(layout[pair[0]], layout[pair[1]])
            return self._any([both if index in pair else term for index, term in enumerate(layout)])

        # Two positions with each term stand for all that have it.
        firsts = {term: [i for i, other in enumerate(layout) if other == term][:2] for term in set(layout)}
        return self.solver.first(combinations(sorted(i for two in firsts.values() for i in two), 2), repeat)

    def _any(self, layout: Layout) -> Json:
        values = {term: self.solver.find_inside(layout.index(term), term) for term in dict.fromkeys(layout)}
        return MISSING if any(v is MISSING for v in values.values()) else [values[term] for term in layout]

    def _all_different(self, layout: Layout) -> Json:
        """Match positions to values. As many values for a term as there are positions always suffice."""
        offers = {
            term: list(islice(self.solver.distinct(layout.index(term), term), len(layout)))
            for term in dict.fromkeys(layout)
        }
        unused = {term: iter(values) for term, values in offers.items()}
        holder: dict[Hashable, int] = {}
        items: list[Json] = [None] * len(layout)

        def assign(index: int, tried: set[Hashable]) -> bool:
            free = next((v for v in unused[layout[index]] if freeze(v) not in holder), MISSING)
            for value in offers[layout[index]] if free is MISSING else [free]:
                self.solver.budget.spend("the items of an array")
                frozen = freeze(value)
                if frozen not in tried:
                    tried.add(frozen)
                    if frozen not in holder or assign(holder[frozen], tried):
                        holder[frozen], items[index] = index, value
                        return True
            return False

        if any(len(values) < layout.count(term) for term, values in offers.items()):
            return MISSING
        return items if all(assign(index, set()) for index in range(len(layout))) else MISSING
