"""Walk two readings of a writer's payloads side by side, through the places where they differ."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.intent.tree import ANY_KEY, EACH
from jobcompat.checks.pairs.differences import ANY, Concern, Difference, difference
from jobcompat.checks.pairs.first_fit import Landing
from jobcompat.checks.pairs.writer import Writer
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Path, Step, get

# Endless paths lead to a recursive type, so it is looked into on this many of them.
_VISITS = 20


@dataclass(frozen=True)
class FieldDiff:
    """Each `*_reads` is the payloads in which that side reads this place, given that it reads the parent.

    `holder` is the base's view of the object or array that the place is in.
    """

    base: View
    other: View
    base_reads: t.Term
    other_reads: t.Term
    parent: "FieldDiff | None"
    holder: View

    @property
    def path(self) -> Path:
        return self.base.path

    def repeats(self, outer: "FieldDiff") -> bool:
        """Whether this is the field `outer` again, further down in a recursive type."""
        within = self.path[: len(outer.holder.path)] == outer.holder.path and self.path != outer.path
        if not within or self.path[-1] != outer.path[-1]:
            return False
        return any(isinstance(atom, t.Props) for atom in self.holder.constraints & outer.holder.constraints)


def places(
    writer: Writer,
    payloads: t.Term,
    base: View,
    other: View,
    among: Difference = ANY,
    concerns: int = Concern.CHANGED,
    once: bool = False,
) -> Iterator[FieldDiff]:
    """The places below the one of `base` and `other`, each before those within it.

    Only those where `among` has one of the `concerns`. With `once`, a shared definition only where it is
    first met.
    """
    visits: Counter[Hashable] = Counter()
    recursive: set[Hashable] = set()

    def below(
        sent: View,
        base: View,
        other: View,
        among: Difference,
        parent: FieldDiff | None,
        route: frozenset[Hashable],
    ) -> Iterator[FieldDiff]:
        if base.sources == other.sources or not any(view.has_parts for view in (base, other)):
            return
        state = tuple(view.constraints for view in (sent, base, other))
        if state in route:
            recursive.add(state)
        if state in route or (state in recursive and visits[state] >= _VISITS):
            return
        # A model is the same one where it may also be null.
        definition = tuple(frozenset(fields for _, fields in view.each(t.Props)) for view in (base, other))
        if once and any(definition) and visits[definition]:
            return
        steps = [s for s in _steps(writer, payloads, (sent, base, other)) if among.at(s).concerns & concerns]
        if not steps or not writer.may_send(payloads, t.at(base.path, t.any_of(t.OBJECT, t.ARRAY))):
            return
        visits.update([state, definition])
        writer.solver.budget.spend("the fields", 5 * len(steps))
        for step in steps:
            is_named = step in base.names or step in other.names
            ours, theirs = base.child(step), other.child(step)
            reads = base.reading(step, is_named), other.reading(step, is_named)
            if ours.sources != theirs.sources or reads[0] != reads[1]:
                yield (place := FieldDiff(ours, theirs, *reads, parent, base))
                yield from below(sent.child(step), ours, theirs, among.at(step), place, route | {state})

    if not among.concerns & concerns:
        return iter(())
    return below(View.of(writer.shape.schema.declared, base.path), base, other, among, None, frozenset())


def between(base: View, other: View) -> Difference:
    """Of two views of whole payloads."""
    return difference(base.term, other.term)


def concrete(view: View, path: Path) -> Path:
    """`path` with a stand-in for each item or entry that a macro runs over."""
    for step in path:
        is_map = not view.each(t.Items) and view.each(t.Each)
        stand_in = ANY_KEY if is_map else 0
        view = view.child(stand_in if step == EACH else step)
    return view.path


def _steps(writer: Writer, payloads: t.Term, views: tuple[View, ...]) -> list[Step]:
    """Each named field and tuple position, and one stand-in for each kind of map key and for other items."""
    names = list(dict.fromkeys(name for view in views for name in view.names))
    prefixes = [len(items.prefix) for view in views for _, items in view.each(t.Items)]
    steps: list[Step] = [*names, *range(max(prefixes, default=-1) + 1)]
    path = views[0].path
    rules = (rule for view in views for _, rule in view.each(t.Each) if rule.value not in (t.TRUE, t.FALSE))
    for key in dict.fromkeys(rule.key for rule in rules):
        unnamed = t.all_of(key, t.negate(t.Values(tuple(names))))
        payload = writer.solver.find(writer.sends, payloads, t.at(path, t.Not(t.Each(unnamed, t.FALSE))))
        if payload is not MISSING:
            steps.append(next(name for name in get(payload, path) if holds(unnamed, name)))
    return list(dict.fromkeys(steps))


@dataclass(frozen=True)
class Reading:
    """What a rule about pairs is handed: the payloads of a `writer` that land in one of the reader's shapes.

    `own` is how the writer's own workers take them. `since` is None where the reader is the newer release.
    Otherwise it holds the inputs from the reader's release up to the writer's.
    """

    writer: Writer
    landing: Landing
    own: Sequence[Landing]
    since: Sequence[CompiledShape] | None

    def differences(self, concerns: int, once: bool = False) -> Iterator[tuple[t.Term, list[FieldDiff]]]:
        """For each shape of the own workers: the payloads that land in both, and where the two differ."""
        for workers, among in zip(self.own, self._differences, strict=True):
            if among.concerns & concerns:
                payloads, views = (
                    t.all_of(workers.payloads, self.landing.payloads),
                    (workers.view, self.landing.view),
                )
                yield payloads, list(places(self.writer, payloads, *views, among, concerns, once))

    @cached_property
    def _differences(self) -> list[Difference]:
        return [between(workers.view, self.landing.view) for workers in self.own]
