"""Whether one term's values are all in another, by comparing the two part by part.

It looks only at what differs, and at a shared definition once. Its yes is a proof, and its no says nothing.
"""

from collections.abc import Hashable, Iterator
from functools import lru_cache

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.facts import Facts, listed_by
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.precheck import overlapping, tagging
from jobcompat.values import Json, thaw

_MOST_STEPS = 20_000
_ABOUT: dict[type, t.Kind] = {t.Props: "object", t.Required: "object", t.Each: "object", t.Items: "array"}


@lru_cache(maxsize=512)
def implies(known: t.Term, wanted: t.Term) -> bool:
    try:
        return _Comparison().follows(known, wanted)
    except RecursionError:
        return False


class _Comparison:
    def __init__(self) -> None:
        self._answers: dict[Hashable, bool] = {}

    def follows(self, known: t.Term, wanted: t.Term) -> bool:
        if known == wanted or wanted == t.TRUE or known == t.FALSE:
            return True
        if (answer := self._answers.get((known, wanted))) is None:
            # So it stays while it is being asked: recursive types are left to the search.
            self._answers[known, wanted] = False
            answer = len(self._answers) < _MOST_STEPS and self._holds(Facts.of(known), wanted, known)
            self._answers[known, wanted] = answer
        return answer

    def _holds(self, facts: Facts, wanted: t.Term, known: t.Term) -> bool:
        if not facts.kinds or self._outright(facts, wanted, known):
            return True
        # The later ones say more, as the cases of a producer's closed objects do.
        unions = (each for each in reversed(facts.choices) if type(each) is t.AnyOf)
        undecided = next((union for union in unions if facts.atoms.isdisjoint(union.parts)), None)
        if undecided is None:
            return False
        rest = t.all_of(*(atom for atom in t.conjuncts(known) if not _is_about(atom, undecided)))
        return all(self.follows(t.all_of(rest, part), wanted) for part in undecided.parts)

    def _outright(self, facts: Facts, wanted: t.Term, known: t.Term) -> bool:
        if wanted in facts.atoms or isinstance(wanted, t.Note):
            return True
        if (kind := _ABOUT.get(type(wanted))) and kind not in facts.kinds:
            return True
        match wanted:
            case t.Ref():
                return self._outright(facts, wanted.target, known)
            case t.AllOf(parts):
                further = (part for part in parts if part not in facts.atoms)
                return all(self._outright(facts, part, known) for part in further)
            case t.Props(fields):
                have, names = facts.fields, facts.names
                differing = [
                    (name, field)
                    for name, field in fields
                    if field not in have.get(name, ()) and (names is None or name in names)
                ]
                return all(self.follows(facts.field(name), field) for name, field in differing)
            case t.Each():
                return self._each(facts, wanted)
            case t.Items(prefix):
                positions = range(max(len(prefix), facts.longest_prefix) + 1)
                return all(self.follows(facts.item(index), wanted.at(index) or t.TRUE) for index in positions)
            case t.If(condition, then, otherwise):
                is_else_met = self.follows(known, otherwise) or self._outright(facts, condition, known)
                return is_else_met and (then == t.TRUE or self.follows(t.all_of(known, condition), then))
            case t.AnyOf(parts) if parts:
                return any(self._outright(facts, part, known) for part in _likely(facts, parts))
            case t.AtMostOne(parts):
                tagged = tagging(parts)
                return bool(tagged and tagged.name in facts.required) or not any(overlapping(parts))
            case t.Size("array", most, True) if facts.item(most) == t.FALSE and facts.longest_prefix <= most:
                return True
            case t.Kinds(kinds) if facts.kinds <= kinds:
                return True
            case t.Refusal() | t.AnyOf():
                is_object = facts.kinds == {"object"}
                return is_object and any(self.follows(facts.field(name), t.FALSE) for name in facts.required)
        if (listed := _listed(facts)) is not None:
            return all(holds(wanted, value) for value in listed)
        return any(_is_tighter(other, wanted) for other in facts.others)

    def _each(self, facts: Facts, wanted: t.Each) -> bool:
        if wanted.value == t.TRUE:
            return True
        if (names := facts.names) is not None:
            ruled = (str(name) for name in names - (listed_by(wanted) or set()) if holds(wanted.key, name))
            return all(self.follows(facts.field(name), wanted.value) for name in ruled)
        alike = (rule.value for rule in facts.rules if rule.key in (wanted.key, t.TRUE))
        return self.follows(t.all_of(*alike), wanted.value)


def _is_about(atom: t.Term, union: t.AnyOf) -> bool:
    """The union itself, and large ones beside it, which would be hashed again for each of its branches."""
    return atom is union or (type(atom) in (t.AnyOf, t.AtMostOne) and len(union.parts) > 4)


def _likely(facts: Facts, branches: tuple[t.Term, ...]) -> Iterator[t.Term]:
    """Of a tagged union, only the branch with the same tag."""
    if not (tagged := tagging(branches)):
        yield from branches
        return
    for atom in Facts.of(facts.field(tagged.name)).others:
        if type(atom) is t.Values and atom.frozen and atom.frozen[0] in tagged.branches:
            yield tagged.branches[atom.frozen[0]]


def _listed(facts: Facts) -> list[Json] | None:
    """All that the value can be, where those are scalars. A listed 1 stands for 1.0 too."""
    values = next((each.frozen for each in facts.others if type(each) is t.Values), None)
    if values is None or any(isinstance(each, tuple | frozenset) for each in values):
        return None
    numbers = [each for each in values if type(each) in (int, float)]
    if any(abs(each) >= 2**53 for each in numbers):  # type: ignore[arg-type]
        return None
    return [*map(thaw, values), *(float(thaw(each)) for each in numbers if "whole" in facts.kinds)]


def _is_tighter(known: t.Term, wanted: t.Term) -> bool:
    match known, wanted:
        case t.Size(kind, ours, upper), t.Size(their_kind, theirs, their_upper):
            return (kind, upper) == (their_kind, their_upper) and (
                ours <= theirs if upper else ours >= theirs
            )
        case t.Bound(ours, upper), t.Bound(theirs, their_upper):
            return upper == their_upper and (ours < theirs if upper else ours > theirs)
    return False
