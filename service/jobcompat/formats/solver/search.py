"""Find a value in a term, or prove that there is none."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, count, islice, product, takewhile
from typing import TypeVar

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.arrays import find_array
from jobcompat.formats.solver.branch import Branch
from jobcompat.formats.solver.budget import TOO_DEEP, Budget, Exhausted, Undecided
from jobcompat.formats.solver.membership import Answers, holds, remembering
from jobcompat.formats.solver.numbers import find_number
from jobcompat.formats.solver.objects import find_object
from jobcompat.formats.solver.text.strings import find_string
from jobcompat.values import MISSING, Json, Step, freeze, put, thaw

T = TypeVar("T")


class Solver:
    """Remembers its answers, and spends one budget on all of them."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self._answers: dict[frozenset[t.Term], Json] = {}
        self._open: dict[frozenset[t.Term], bool] = {}
        self._memberships: Answers = {}
        self._empty: list[frozenset[t.Term]] = []

    def find(self, *terms: t.Term) -> Json:
        """A small value that is in all `terms`, or MISSING as proof that none is. Raises Undecided."""
        try:
            # Its values are made of those that it found before.
            with remembering(self._memberships):
                return self._find(t.all_of(*terms))
        except RecursionError:
            raise Exhausted(TOO_DEEP) from None

    def exists(self, *terms: t.Term) -> bool:
        return self.find(*terms) is not MISSING

    def find_inside(self, step: Step, *terms: t.Term) -> Json:
        """As `find`, for a part of the value that is being searched for."""
        try:
            return self._find(t.all_of(*terms))
        except Undecided as doubt:
            raise type(doubt)(doubt.reason, (step, *doubt.path)) from None

    def may_exist(self, step: Step, *terms: t.Term) -> bool:
        """False only where it is proved that there is no value. Undecided counts as True."""
        try:
            return self.find_inside(step, *terms) is not MISSING
        except Exhausted:
            raise
        except Undecided:
            return True

    def distinct(self, step: Step, term: t.Term, taken: Iterable[Json] = ()) -> Iterator[Json]:
        """The values in `term` other than `taken`, one after another."""
        seen = dict.fromkeys(map(freeze, taken))
        while (found := self.find_inside(step, term, t.negate(t.Values(tuple(seen))))) is not MISSING:
            self.budget.spend("the values that must differ", len(seen) // 10)
            # Changing the last one a little is much cheaper than another search.
            for value in chain([found], takewhile(partial(holds, term), _variations(found))):
                self.budget.spend("the values that must differ")
                if freeze(value) not in seen:
                    seen[freeze(value)] = None
                    yield value

    def first(self, candidates: Iterable[T], attempt: Callable[[T], Json]) -> Json:
        """The first value found. A doubt only matters where no other candidate gives one."""
        doubt = None
        for candidate in candidates:
            try:
                if (value := attempt(candidate)) is not MISSING:
                    return value
            except Exhausted:
                raise
            except Undecided as raised:
                doubt = doubt or raised
        if doubt:
            raise doubt
        return MISSING

    def _find(self, term: t.Term) -> Json:
        goal = frozenset(term.parts if type(term) is t.AllOf else [term])
        if goal in self._answers:
            return self._answers[goal]
        if goal in self._open:
            # Values are finite, so a smallest one never holds another of the same goal.
            self._open[goal] = True
            return MISSING
        self._open[goal] = False
        mark, empty = len(self._empty), False
        try:
            self._answers[goal] = value = self._try(Branch(), None, term)
            empty = value is MISSING
            if empty:
                self._empty.append(goal)
            return value
        finally:
            if self._open.pop(goal) and not empty:
                # Whatever was found empty since then may have relied on this goal being so.
                while len(self._empty) > mark:
                    del self._answers[self._empty.pop()]

    def _try(self, parent: Branch, chosen: t.Term | None, option: t.Term) -> Json:
        self.budget.spend("the alternatives", 1 + len(parent.facts) // 50 + len(parent.choices))
        branch = parent.narrowed(option, chosen)
        if branch is None:
            return MISSING
        if branch.having(t.Values):
            shortest = min(branch.having(t.Values), key=lambda values: len(values.frozen))
            self.budget.spend("the listed values", len(shortest.frozen) // 10)
            return branch.first_fit(_spellings(shortest, self.budget))
        example = branch.first_fit(thaw(note.frozen) for note in branch.having(t.Example))
        if example is not MISSING:
            return example
        ready = [(c, options) for c in branch.choices if (options := branch.options(c)) is not None]
        ready.sort(key=lambda entry: len(entry[1]))
        if not ready or (len(ready[0][1]) > 1 and len(branch.choices) > 1):
            # Split a union only once a value shows that it matters: most never do.
            try:
                model = self.first(t.KINDS, partial(self._of_kind, branch))
            except Exhausted:
                raise
            except Undecided:
                if not ready:
                    raise
            else:
                broken = [] if model is MISSING else [c for c in branch.choices if not holds(c, model)]
                if not broken:
                    return model
                ready = [entry for entry in ready if entry[0] in broken]
                ready = ready or [(broken[0], branch.options(broken[0], model) or [])]
        choice, options = ready[0]
        return self.first(options, partial(self._try, branch, choice))

    def _of_kind(self, branch: Branch, kind: t.Kind) -> Json:
        if kind not in branch.kinds:
            return MISSING
        match kind:
            case "object":
                return find_object(branch, self)
            case "array":
                return find_array(branch, self)
            case "string":
                return find_string(branch, self.budget)
            case "null" | "boolean":
                values = [None] if kind == "null" else [True, False]
                return next((value for value in values if not branch.excludes(freeze(value))), MISSING)
            case _:
                return find_number(branch, kind, self.budget)


def _spellings(values: t.Values, budget: Budget) -> Iterator[Json]:
    """The listed values, and then each again with 1.0 for 1 in every way."""
    yield from map(thaw, values.frozen)
    for member in values.frozen:
        for spelling in islice(_respelled(thaw(member)), 1, None):
            budget.spend("the listed values")
            yield spelling


def _respelled(value: Json) -> Iterator[Json]:
    if isinstance(value, dict):
        yield from (dict(zip(value, items, strict=True)) for items in _respelled(list(value.values())))
    elif isinstance(value, list):
        yield from map(list, product(*map(_respelled, value)))
    elif type(value) is float and value.is_integer():
        # `freeze` leaves one of 2**53 or more a float.
        yield from (value, int(value))
    else:
        yield from (value, float(value)) if type(value) is int and abs(value) < 2**53 else (value,)


def _variations(value: Json) -> Iterator[Json]:
    """Ever new values that look like `value`: its last text or number counts up."""
    if isinstance(value, dict | list) and value:
        step = list(value)[-1] if isinstance(value, dict) else len(value) - 1
        yield from (put(value, (step,), item) for item in _variations(value[step]))
    elif type(value) is str:
        yield from (value[: -len(str(number))] + str(number) for number in count(1))
    elif type(value) is int or (type(value) is float and abs(value) < 1e9):
        yield from (value + number for number in count(1))
