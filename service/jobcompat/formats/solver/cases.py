"""Say something about a value for each way in which its unions and conditions can come out.

Which fields a schema names depends on the branches that a value takes. Both a writer's closed objects
and `unevaluatedProperties` are defined by that.
"""

from collections.abc import Callable, Hashable, Iterator

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.precheck import overlapping

Atoms = tuple[t.Term, ...]


def by_case(terms: Atoms, label: Hashable, conclude: Callable[[Atoms], t.Term]) -> t.Term:
    """`conclude` of the constraints that apply in each case. `label` names that function."""

    def then(*more: t.Term) -> t.Term:
        return by_case(more, label, conclude)

    def split() -> t.Term:
        atoms = tuple(t.conjuncts(*terms))
        choice = next((atom for atom in atoms if type(atom) in (t.AnyOf, t.If) and _matters(atom)), None)
        rest = tuple(atom for atom in atoms if atom is not choice)
        match choice:
            case t.If(condition, yes, no):
                return t.If(condition, then(*rest, condition, yes), then(*rest, t.Not(condition), no))
            case t.AnyOf((branch, t.TRUE)):
                return t.any_of(then(*rest), t.all_of(branch, then(*rest, branch)))
            case t.AnyOf(branches):
                others = [()] * len(branches) if t.AtMostOne(branches) in atoms else overlapping(branches)
                cases = zip(branches, others, strict=True)
                return t.any_of(*(t.all_of(b, then(*rest, b, *map(perhaps, later))) for b, later in cases))
        return conclude(atoms)

    return t.lazy((label, frozenset(terms)), split, derived=True)


def perhaps(term: t.Term) -> t.Term:
    """Every value; but `term` applies in the case that it holds."""
    return t.AnyOf((term, t.TRUE))


def mentions(*terms: t.Term) -> Iterator[t.Term]:
    """Every constraint on the value itself, in whichever case it applies."""
    for atom in t.conjuncts(*terms):
        match atom:
            case t.AnyOf(parts):
                yield from mentions(*parts)
            case t.If(condition, then, otherwise):
                yield from mentions(condition, then, otherwise)
            case t.Not(term):
                yield from mentions(term)
            case _:
                yield atom


def _matters(choice: t.Term) -> bool:
    structure = (t.Props, t.Each, t.Required, t.Items, t.Contains)
    return any(isinstance(atom, structure) or atom == t.INTEGER for atom in mentions(choice))
