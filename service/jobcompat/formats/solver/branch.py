"""One branch of the search: what is settled about the value, and which choices are still open."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeVar

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds, kind_of
from jobcompat.formats.solver.precheck import outline, overlapping
from jobcompat.values import MISSING, Json, freeze

T = TypeVar("T", bound=t.Term)

_SIZED = {"string": t.STRING, "array": t.ARRAY, "object": t.OBJECT}
# A constraint can only fail for the kind of value that it is about.
_ABOUT: dict[type, t.Kinds] = {
    t.MultipleOf: t.NUMBER,
    t.Matches: t.STRING,
    t.Required: t.OBJECT,
    t.Props: t.OBJECT,
    t.Each: t.OBJECT,
    t.Items: t.ARRAY,
    t.Contains: t.ARRAY,
    t.Unique: t.ARRAY,
}
# With more branches than this, it pays to rule some out by their tags before any is tried.
_FEW = 4
_CHOICES = (t.AnyOf, t.If, t.AtMostOne)
_NEGATED_CHOICES = (t.AllOf, t.If, t.AtMostOne, t.Props, t.Items, t.Contains)


class Branch:
    __slots__ = ("choices", "denied", "facts", "kinds", "stated")

    def __init__(self) -> None:
        self.facts: set[t.Term] = set()
        self.kinds = frozenset(t.KINDS)
        self.stated: dict[type, tuple[Any, ...]] = {}
        self.denied: dict[type, tuple[Any, ...]] = {}
        self.choices: list[t.Term] = []

    def having(self, atom: type[T]) -> tuple[T, ...]:
        return self.stated.get(atom, ())

    def lacking(self, atom: type[T]) -> tuple[T, ...]:
        return self.denied.get(atom, ())

    def size(self, kind: t.Kind) -> tuple[int, int | None]:
        sizes = [size for size in self.having(t.Size) if size.kind == kind]
        low = max((size.limit for size in sizes if not size.upper), default=0)
        return low, min((size.limit for size in sizes if size.upper), default=None)

    def excludes(self, frozen: Hashable) -> bool:
        return any(frozen in values.members for values in self.lacking(t.Values))

    def first_fit(self, values: Iterable[Json]) -> Json:
        for value in values:
            if (
                kind_of(value) in self.kinds
                and not any(holds(atom, value) for atoms in self.denied.values() for atom in atoms)
                and all(
                    holds(atom, value) for atoms in (*self.stated.values(), self.choices) for atom in atoms
                )
            ):
                return value
        return MISSING

    def narrowed(self, term: t.Term, chosen: t.Term | None = None) -> "Branch | None":
        """This branch with `term` added, in place of the choice `chosen`. None where that contradicts."""
        branch = Branch()
        branch.facts, branch.kinds = self.facts.copy(), self.kinds
        branch.stated, branch.denied = self.stated.copy(), self.denied.copy()
        branch.choices = [choice for choice in self.choices if choice is not chosen]
        return branch if branch._add(term) else None

    def _add(self, term: t.Term) -> bool:
        if term in self.facts:
            return True
        if (term.term if type(term) is t.Not else t.Not(term)) in self.facts:
            return False
        self.facts.add(term)
        if type(term) is t.Not:
            return self._deny(term)
        if type(term) is t.AllOf:
            # Seen here, the contradiction costs nothing: no reference has been built yet.
            for part in term.parts:
                if type(part) is t.Not and part.term in term.parts:
                    return False
            return all(map(self._add, term.parts))
        if type(term) is t.Ref:
            return self._add(term.target)
        if type(term) is t.Kinds:
            self.kinds &= term.kinds
            return bool(self.kinds)
        if isinstance(term, _CHOICES):
            self.choices.append(term)
        else:
            self.stated[type(term)] = (*self.having(type(term)), term)
        return type(term) is not t.Refusal and term != t.FALSE

    def _deny(self, negation: t.Not) -> bool:
        term = negation.term
        match term:
            case t.Not():
                return self._add(term.term)
            case t.Ref():
                return self._add(t.negate(term.target))
            case t.AnyOf():
                return all(self._add(t.negate(part)) for part in term.parts)
            case t.Kinds():
                self.kinds -= term.kinds
                return bool(self.kinds)
            case t.Bound():
                return self._add(t.NUMBER) and self._add(t.Bound(term.limit, not term.upper, not term.strict))
            case t.Size():
                limit = term.limit + 1 if term.upper else term.limit - 1
                return self._add(_SIZED[term.kind]) and self._add(t.Size(term.kind, limit, not term.upper))
            case t.Note():
                return False
            case t.Values() if any(isinstance(member, tuple | frozenset) for member in term.frozen):
                self.choices.append(negation)
        if isinstance(term, _NEGATED_CHOICES):
            self.choices.append(negation)
        else:
            self.denied[type(term)] = (*self.lacking(type(term)), term)
        return self._add(_ABOUT.get(type(term), t.TRUE))

    def options(self, choice: t.Term, model: Json = MISSING) -> list[t.Term] | None:
        """Terms of which one must hold for `choice` to. None where that takes a `model` that breaks it."""
        options: Iterator[t.Term] | tuple[t.Term, ...]
        match choice:
            case t.AnyOf(parts) if len(parts) > _FEW and self.kinds == t.OBJECT.kinds:
                known = outline(t.all_of(t.OBJECT, *self.having(t.Props), *self.having(t.Required)))
                options = tuple(part for part in known.among(parts) if not known.disjoint(outline(part)))
            case t.AnyOf(parts):
                options = parts
            case t.If(condition, then, otherwise):
                options = t.all_of(t.negate(condition), otherwise), t.all_of(condition, then)
            case t.AtMostOne(parts) if model is not MISSING:
                index = next(index for index, part in enumerate(parts) if holds(part, model))
                others = parts[:index] + parts[index + 1 :]
                options = t.negate(t.AnyOf(others)), t.all_of(t.negate(parts[index]), t.AtMostOne(others))
            case t.Not(t.Values(frozen)) if model is not MISSING:
                excluded = freeze(model)
                rest = t.Values(tuple(member for member in frozen if member != excluded))
                options = (t.all_of(t.negate(_spelled_out(model)), t.negate(rest)),)
            case t.Not(term) if type(term) is not t.Values:
                options = self._violations(term)
            case _:
                return None
        return [option for option in options if option != t.FALSE and t.negate(option) not in self.facts]

    def _violations(self, term: t.Term) -> Iterator[t.Term]:
        match term:
            case t.AllOf(parts):
                yield from (t.negate(part) for part in parts if not self._implies(part))
            case t.If(condition, then, otherwise):
                yield t.all_of(condition, t.negate(then))
                yield t.all_of(t.negate(condition), t.negate(otherwise))
            case t.AtMostOne(parts):
                for one, others in zip(parts, overlapping(parts), strict=True):
                    yield from (t.all_of(one, other) for other in others)
            case t.Props(fields):
                known = [props.by_name for props in self.having(t.Props)]
                for name, field in fields:
                    if all(by_name.get(name) != field for by_name in known):
                        yield t.at((name,), t.negate(field))
            case t.Items(prefix, rest):
                yield from (t.at((index,), t.negate(item)) for index, item in enumerate(prefix))
                if rest is not None and rest != t.TRUE:
                    yield t.Contains(t.negate(rest), start=len(prefix))
            case t.Contains(counted, least, most, start):
                if least:
                    yield t.Contains(counted, 0, least - 1, start)
                if most is not None:
                    yield t.Contains(counted, most + 1, None, start)

    def _implies(self, term: t.Term) -> bool:
        return isinstance(term, t.Note) or (type(term) is t.Kinds and self.kinds <= term.kinds)


def _spelled_out(value: Json) -> t.Term:
    """One array or object, as constraints on its parts."""
    steps = list(value) if isinstance(value, dict) else range(len(value))
    size = t.Size("object" if isinstance(value, dict) else "array", len(value), upper=True)
    parts = (t.at((step,), t.one_of_values([value[step]])) for step in steps)
    return t.all_of(_SIZED[size.kind], size, *parts)
