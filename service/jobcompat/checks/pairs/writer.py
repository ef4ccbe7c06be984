"""The payloads that a writer can send: those of its schema on which its own intent holds."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice, product
from typing import TYPE_CHECKING

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.intent import tree
from jobcompat.checks.intent.tree import Failed
from jobcompat.formats.base import Rejected
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Exhausted, Undecided
from jobcompat.formats.solver.membership import holds, kind_of
from jobcompat.formats.solver.search import Solver
from jobcompat.formats.solver.view import Tags, View, tagged
from jobcompat.formats.solver.witness import resemble
from jobcompat.values import MISSING, Json, Path, get, put, put_all, same

if TYPE_CHECKING:
    from jobcompat.checks.intent.expression import Expression

_ATTEMPTS = 20
_GUESSES = 400
# Values that an expression may need in order to evaluate: not zero, or a number or a time in a text.
_LIKELY: list[Json] = [2, 0, 7, -3, 6000, None, False, "1", "1s", "2026-01-15T09:30:00Z", "a b,c-d_e@f.g/h:i"]


class Writer:
    """`limit` keeps only some of the shape's payloads. `senders` is what a message calls those who write."""

    def __init__(
        self,
        shape: CompiledShape,
        examples: tuple[Json, ...] = (),
        limit: t.Term = t.TRUE,
        senders: str = "producers",
    ) -> None:
        self.shape, self.examples, self.senders = shape, examples, senders
        self.solver = Solver()
        expressions = [e for equal in shape.intent.values() for e in equal] if shape.schema.verbatim else []
        needed = (t.at(path) for expression in expressions for path in tree.certain_reads(expression.tree))
        self._limit = t.all_of(limit, *needed)
        self.sends = (
            shape.schema.sends if self._limit == t.TRUE else t.all_of(shape.schema.sends, self._limit)
        )
        self._at_hand: list[tuple[Json, dict[t.Term, bool]]] = []

    def look_at(self, path: Path) -> None:
        """Say that the next questions are about `path`, so that they may need no search."""
        self._at_hand = [(payload, {}) for payload in self.shape.schema.specimens.at(path)]

    def _search(self, *terms: t.Term) -> Json:
        """A payload by the schema alone."""
        goal = t.all_of(*terms, self._limit)
        parts = goal.parts if type(goal) is t.AllOf else [goal]
        for payload, judged in self._at_hand:
            for part in parts:
                if part not in judged:
                    judged[part] = holds(part, payload)
                if not judged[part]:
                    break
            else:
                return payload
        return MISSING if goal == t.FALSE else self.solver.find(self.sends, *terms)

    @cached_property
    def view(self) -> View:
        """Its payloads as a reader with its own schema takes them."""
        return View.of(self.shape.takes(self.shape))

    def uses(self, expressions: Iterable["Expression"]) -> list[tree.Use]:
        return self.shape.uses(expressions, self.shape)

    def may_send(self, *terms: t.Term) -> bool:
        """False is a proof. True is by the schema alone, which is enough to go on looking."""
        return self._search(*terms) is not MISSING

    def find(self, *terms: t.Term) -> Json:
        """A payload in `terms` that the writer can send, or MISSING as proof of none. Raises Undecided."""
        goal = allowed = t.all_of(self.sends, *terms)
        for attempt in range(_ATTEMPTS):
            payload = self.solver.find(goal) if attempt else self._search(*terms)
            if payload is MISSING or (unmet := self.unmet(payload)) is None:
                return payload
            if (mended := self.meant(payload, allowed)) is not MISSING:
                return mended
            if (example := next((e for e in self.examples if holds(allowed, e)), MISSING)) is not MISSING:
                return example
            paths = [use.path for use in self.uses(self.shape.intent[unmet])]
            paths = [path[: path.index(tree.EACH)] if tree.EACH in path else path for path in paths]
            goal = t.all_of(goal, t.negate(t.all_of(*(_as_in(payload, path) for path in paths))))
            if not attempt and (guess := self._guess(allowed, paths)) is not MISSING:
                return guess
        hint = "an example would give one"
        raise Undecided(f"no payload was found on which the {self.senders}' own `{unmet}` holds; {hint}")

    def _guess(self, allowed: t.Term, paths: list[Path]) -> Json:
        """A payload with likely values at `paths` on which the intent holds, or MISSING."""
        base, pools = self.fullest(allowed, paths), {}
        for path in innermost(paths):
            if get(base, path) is not MISSING:
                fitting = (value for value in _LIKELY if holds(allowed, put(base, path, value)))
                pools[path] = [get(base, path), *fitting]
        guesses = (put_all(base, zip(pools, values, strict=True)) for values in product(*pools.values()))
        meant = (self.meant(guess, allowed) for guess in islice(guesses, _GUESSES))
        return next((payload for payload in meant if payload is not MISSING), MISSING)

    def fullest(self, payloads: t.Term, paths: list[Path]) -> Json:
        """One of `payloads`, by the schema alone, that has something other than null at most of `paths`."""
        for path in paths:
            present = (t.at(path, t.negate(t.NULL)), t.at(path))
            possible = next((term for term in present if self.may_send(payloads, term)), t.TRUE)
            payloads = t.all_of(payloads, possible)
        return self.solver.find(self.sends, payloads)

    def try_to_find(self, *terms: t.Term) -> Json:
        """As `find`, where a payload is welcome and nothing is concluded from there being none."""
        try:
            return self.find(*terms)
        except Exhausted:
            raise
        except Undecided:
            return MISSING

    def witness(self, *terms: t.Term) -> Json:
        """As `find`, and as much like an example as it can be."""
        payload = self.find(*terms)
        return payload if payload is MISSING else self.like_an_example(payload, t.all_of(*terms))

    def witnesses(
        self, term: t.Term, path: Path, reader: View, best: t.Term = t.TRUE
    ) -> Iterator[tuple[Json, Tags]]:
        """One for each branch of the reader's unions on the way to `path`, and in `best` if it can be."""
        while (witness := self.witness(term, best if self.may_send(term, best) else t.TRUE)) is not MISSING:
            yield witness, (tags := reader.tags(path, witness))
            term = t.all_of(term, t.negate(tagged(tags)))

    def like_an_example(
        self, payload: Json, term: t.Term, shows: Callable[[Json], bool] = lambda _: True
    ) -> Json:
        goal = t.all_of(self.sends, term)

        def still_shows(other: Json) -> bool:
            return holds(goal, other) and self.unmet(other) is None and shows(other)

        if (fitting := next(filter(still_shows, self.examples), MISSING)) is not MISSING:
            return fitting
        return resemble(payload, self.examples[0], still_shows) if self.examples else payload

    def values(self, payloads: t.Term, path: Path, most: int) -> list[Json] | None:
        """The values that `payloads` have at `path`. None where there are more than `most`."""
        values: list[Json] = []
        while (found := self._search(payloads, t.at(path, t.negate(t.one_of_values(values))))) is not MISSING:
            values.append(get(found, path))
            # Arrays, objects and texts that no enum lists are costly to go through, and hardly ever few.
            is_large = isinstance(values[-1], dict | list | str)
            costly = is_large and not View.of(self.shape.schema.declared, path).each(t.Values)
            if len(values) > (1 if costly else most):
                return None
        return values

    def sees(self, payload: Json) -> Json:
        seen = self.shape.sees(payload, self.shape)
        if isinstance(seen, Rejected):
            doubt = f"the {self.senders}' validator refuses a payload that their schema seems to allow"
            raise Undecided(f"{doubt}: {seen.reason}")
        return seen

    def unmet(self, payload: Json) -> str | None:
        """The first fact whose expressions fail on the payload, or differ."""
        if not self.shape.intent:
            return None
        seen = self.sees(payload)
        for fact, expressions in self.shape.intent.items():
            first, *others = results = [expression.evaluate(seen) for expression in expressions]
            fails = any(isinstance(result, Failed) for result in results)
            if fails or not all(same(first, other) for other in others):
                return fact
        return None

    def meant(self, payload: Json, allowed: t.Term) -> Json:
        """The payload, if need be with a value copied into the fields promised to equal it. Or MISSING."""
        if not holds(allowed, payload):
            return MISSING
        fact = self.unmet(payload)
        for _ in self.shape.intent:
            if fact is None:
                break
            copies = (copy for copy in self._copies(payload, self.shape.intent[fact]) if holds(allowed, copy))
            if (payload := next((copy for copy in copies if self.unmet(copy) != fact), MISSING)) is MISSING:
                return MISSING
            fact = self.unmet(payload)
        return payload if fact is None else MISSING

    def _copies(self, payload: Json, equal: tuple["Expression", ...]) -> Iterator[Json]:
        paths = [e.tree.path for e in equal if isinstance(e.tree, tree.Get)]
        fields = [path for path in paths if get(payload, path) is not MISSING]
        for expression in equal:
            if not isinstance(value := expression.evaluate(self.sees(payload)), Failed):
                copy = payload
                for path in fields:
                    copy = put(copy, path, value) if get(copy, path) is not MISSING else copy
                yield copy


def innermost(paths: Collection[Path]) -> list[Path]:
    """Those within which none of the others lies."""
    return [path for path in paths if not any(p != path and p[: len(path)] == path for p in paths)]


def _as_in(payload: Json, path: Path) -> t.Term:
    """The payloads that are as this one at `path`, or lack it as this one does."""
    while (value := get(payload, path)) is MISSING:
        if get(payload, path[:-1]) is not MISSING:
            kinds = t.Kinds(frozenset({kind_of(get(payload, path[:-1]))}))
            return t.all_of(t.at(path[:-1], kinds), t.negate(t.at(path)))
        path = path[:-1]
    return t.at(path, t.one_of_values([value]))
