"""Where two readings of a payload may differ, by their terms alone, so that a walk can pass the rest by."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Final, NamedTuple

from jobcompat.checks.pairs.twins import Twins, twins_of
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.cases import mentions
from jobcompat.formats.solver.facts import Facts
from jobcompat.values import Step

_MOST_STEPS: Final = 20_000
# For the keys of a map, and for the items past a tuple's.
_REST: Final = None


class Concern:
    """What may be so at a place, going from a base to another reading. Plain bits: `Flag` is slow."""

    LOST = 1  # Only the base reads it.
    GAINED = 2
    DEFAULT = 4  # They take its absence for different values.
    MISREAD = 8
    CHANGED = 16  # In any way.


@dataclass
class Difference:
    """`concerns` are those at a place and within it. With no `parts`, it is not known where."""

    concerns: int = 0
    parts: dict[Step | None, "Difference"] | None = field(default_factory=dict)

    def at(self, step: Step) -> "Difference":
        if self.parts is None:
            return self
        return self.parts.get(step) or self.parts.get(_REST) or NONE


NONE: Final = Difference()
ANY: Final = Difference(-1, None)
_CHANGED: Final = Difference(Concern.CHANGED)
_NOTHING: Final = Facts(t.TRUE)


class _Sides(NamedTuple):
    """What holds at a place: surely, on each side; by a choice that both have; and by one of a side's own."""

    base: t.Term
    other: t.Term
    shared: t.Term = t.TRUE
    base_may: t.Term = t.TRUE
    other_may: t.Term = t.TRUE


@lru_cache(maxsize=256)
def difference(base: t.Term, other: t.Term) -> Difference:
    """For the payloads that are in both."""
    try:
        return _Comparison().of(_Sides(base, other))
    except RecursionError:
        return ANY


class _Comparison:
    def __init__(self) -> None:
        self._known: dict[_Sides, Difference] = {}

    def of(self, sides: _Sides) -> Difference:
        if sides.base == sides.other and sides.shared == sides.base_may == sides.other_may == t.TRUE:
            return NONE
        if (found := self._known.get(sides)) is None:
            found = self._known[sides] = ANY  # So it stays for a type that holds itself.
            if len(self._known) < _MOST_STEPS:
                found = self._known[sides] = self._compared(sides)
        return found

    def _compared(self, sides: _Sides) -> Difference:
        base, other = Facts.of(sides.base), Facts.of(sides.other)
        if _restrictions(base) != _restrictions(other):
            return ANY
        if not base.kinds or not other.kinds:
            return NONE if sides.base == sides.other else ANY
        if base.choices or other.choices:
            if (twins := twins_of(base, other)) is not None:
                return self._by_twins(sides, base, other, twins)
            ours, theirs = set(base.choices), set(other.choices)
            shared = [each for each in base.choices if each in theirs]
            if shared != [each for each in other.choices if each in ours]:
                return ANY
            sides = sides._replace(
                shared=t.all_of(sides.shared, *shared),
                base_may=t.all_of(sides.base_may, *(each for each in base.choices if each not in theirs)),
                other_may=t.all_of(sides.other_may, *(each for each in other.choices if each not in ours)),
            )
        return self._part_by_part(base, other, *map(_in_any_case, sides[2:]))

    def _by_twins(self, sides: _Sides, base: Facts, other: Facts, twins: Twins) -> Difference:
        ours, theirs = t.all_of(*_beside_choices(base)), t.all_of(*_beside_choices(other))
        # Which of two defaults counts depends on their order, which the twins do not keep.
        if (base.fields or base.items) and _has_notes(ours) and _has_notes(t.all_of(*base.choices)):
            return ANY
        # The twins that were left out may name the same fields.
        unions = [each for each in base.choices if type(each) is t.AnyOf and ours != theirs]
        cases = [sides._replace(base=ours, other=theirs, shared=t.all_of(sides.shared, *unions))]
        cases += (
            sides._replace(base=t.all_of(ours, one), other=t.all_of(theirs, twin)) for one, twin in twins
        )
        return _merged([_CHANGED, *map(self.of, cases)])

    def _part_by_part(
        self, base: Facts, other: Facts, shared: Facts, base_may: Facts, other_may: Facts
    ) -> Difference:
        every = base, other, shared, base_may, other_may
        parts: dict[Step | None, Difference] = {}
        if any(_reads_by_rule(rule) for side in every for rule in side.rules):
            if not (_is_a_map(base) and _is_a_map(other) and shared is base_may is other_may):
                return ANY
            parts[_REST] = self.of(_Sides(base.rules[0].value, other.rules[0].value))
        if any(type(atom) is t.Contains for side in every for atom in side.others):
            return ANY
        names = {name for name, terms in base.fields.items() if terms != other.fields.get(name)}
        names.update(other.fields.keys() - base.fields.keys(), base.required ^ other.required)
        names.update(base_may.fields, base_may.required, other_may.fields, other_may.required)
        names.update(name for name, terms in shared.fields.items() if any(map(_has_notes, terms)))
        for name in names:
            parts[name] = self._field(name, every)
        if base.items != other.items or any(side.items for side in every[2:]):
            if _REST in parts:
                return ANY
            last = max(side.longest_prefix for side in every)
            for index in range(last + 1):
                items = [[each.at(index) or t.TRUE for each in side.items] for side in every]
                parts[index if index < last else _REST] = self.of(_sides(items))
        concerns = _at_the_place(*every)
        for part in parts.values():
            concerns |= part.concerns
        return Difference(concerns, parts)

    def _field(self, name: str, every: tuple[Facts, ...]) -> Difference:
        sides = _sides([side.fields.get(name, ()) for side in every])
        in_base, in_other, in_shared, base_may, other_may = (
            name in s.fields or name in s.required for s in every
        )
        concerns = Concern.CHANGED
        if (in_base or base_may) and not in_other:
            concerns |= Concern.LOST
        if (in_other or other_may) and not in_base:
            concerns |= Concern.GAINED
        if in_shared or ((in_base or base_may) and (in_other or other_may)):
            within = self.of(sides)
        else:
            within = _of_one_side(t.AllOf(sides), concerns)
        return Difference(within.concerns | concerns, within.parts)


def _sides(terms: Sequence[Sequence[t.Term]]) -> _Sides:
    """That one case allows no value must not hide what the others say."""
    cases = (t.all_of(*(term for term in each if term != t.FALSE)) for each in terms[2:])
    return _Sides(t.all_of(*terms[0]), t.all_of(*terms[1]), *cases)


def _at_the_place(base: Facts, other: Facts, shared: Facts, base_may: Facts, other_may: Facts) -> int:
    concerns = Concern.CHANGED
    # A new condition may rule out a field.
    if base_may is not other_may:
        concerns |= Concern.GAINED
    if not (base.notes or other.notes or base_may.notes or other_may.notes):
        return concerns
    if _notes(t.Misread, other, other_may):
        concerns |= Concern.MISREAD
    defaults = _notes(t.Default, base)
    if defaults != _notes(t.Default, other) or _notes(t.Default, base_may, other_may):
        concerns |= Concern.DEFAULT
    if defaults and _notes(t.Default, shared):
        concerns |= Concern.DEFAULT
    if _notes(t.Unread, base) != _notes(t.Unread, other) or _notes(t.Unread, base_may, other_may):
        concerns |= Concern.LOST | Concern.GAINED | Concern.DEFAULT
    return concerns


def _of_one_side(term: t.Term, concerns: int) -> Difference:
    """A default for a field that only one side reads is no matter. All items count as read."""
    return ANY if _has_notes(term, defaults=False) else Difference(concerns, None)


def _has_notes(term: t.Term, defaults: bool = True) -> bool:
    """Whether a note at any depth matters to a rule about fields. The defaults of items always do."""
    seen, todo = set(), [(term, defaults)]
    while todo:
        if (entry := todo.pop()) in seen:
            continue
        seen.add(entry)
        for atom in mentions(entry[0]):
            if type(atom) in (t.Misread, t.Unread) or (entry[1] and type(atom) is t.Default):
                return True
            todo += ((part, defaults or type(atom) is t.Items) for part in _within(atom))
    return False


def _in_any_case(term: t.Term) -> Facts:
    return _NOTHING if term == t.TRUE else Facts(t.AllOf(tuple(mentions(term))))


def _notes(kind: type[t.Note], *sides: Facts) -> list[t.Note]:
    return [note for side in sides for note in side.notes if type(note) is kind]


def _restrictions(facts: Facts) -> set[t.Term]:
    """What else may rule a field out."""
    found: set[t.Term] = {rule for rule in facts.rules if rule.keyword == "propertyNames"}
    for atom in facts.others:
        is_of_objects = (type(atom) is t.Size and atom.kind == "object") or (
            type(atom) is t.Values and any(isinstance(each, tuple | frozenset) for each in atom.frozen)
        )
        if is_of_objects or type(atom) is t.Not:
            found.add(atom)
    return found


def _reads_by_rule(rule: t.Each) -> bool:
    return rule.value not in (t.TRUE, t.FALSE) or rule.keyword == "patternProperties"


def _is_a_map(facts: Facts) -> bool:
    is_typed = len(facts.rules) == 1 and facts.rules[0].value not in (t.TRUE, t.FALSE)
    return is_typed and facts.rules[0].key == t.TRUE and not (facts.fields or facts.required)


def _beside_choices(facts: Facts) -> Iterator[t.Term]:
    yield from (t.Props(((name, term),)) for name, terms in facts.fields.items() for term in terms)
    yield from (*map(t.Required, sorted(facts.required)), *facts.rules, *facts.items, *facts.notes)
    yield from (atom for atom in facts.others if type(atom) is t.Contains)


def _within(atom: t.Term) -> Iterable[t.Term]:
    match atom:
        case t.Props(fields):
            return (term for _, term in fields)
        case t.Items(prefix, rest):
            return (*prefix, rest or t.TRUE)
        case t.Each(_, term) | t.Contains(term):
            return (term,)
    return ()


def _merged(differences: Iterable[Difference]) -> Difference:
    found = [each for each in differences if each.concerns]
    if len(found) < 2:
        return found[0] if found else NONE
    concerns = 0
    for each in found:
        concerns |= each.concerns
    steps = [step for each in found for step in each.parts or ()]
    if any(each.parts is None for each in found) or _REST in steps or len(set(steps)) < len(steps):
        return Difference(concerns, None)
    return Difference(concerns, {step: part for each in found for step, part in (each.parts or {}).items()})
