"""The branches of two unions in pairs, such that a payload in both takes one branch and its twin."""

from typing import TypeAlias

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.cases import mentions
from jobcompat.formats.solver.facts import Facts
from jobcompat.formats.solver.precheck import tagging

Twins: TypeAlias = list[tuple[t.Term, t.Term]]


def twins_of(base: Facts, other: Facts) -> Twins | None:
    """None where their choices are of another kind. Equal twins, and those of scalars, may be left out."""
    match base.choices, other.choices:
        case [t.AnyOf(ours)], [t.AnyOf(theirs)]:
            found = _by_tag(ours, theirs, base.required & other.required)
            found = _by_kind(ours, theirs) if found is None else found
        case _:
            found = _by_condition(base.choices, other.choices)
    # A default is for where there is no value, and so it holds in every branch.
    if found is None or any(type(atom) is t.Default for atom in mentions(*base.choices, *other.choices)):
        return None
    return found


def _by_tag(ours: tuple[t.Term, ...], theirs: tuple[t.Term, ...], required: set[str]) -> Twins | None:
    one, other = tagging(ours), tagging(theirs)
    if not one or not other or one.name != other.name:
        return None
    if not (one.name in required or (one.is_required and other.is_required)):
        return None
    twins = ((branch, other.branches[tag]) for tag, branch in one.branches.items() if tag in other.branches)
    return [twin for twin in twins if twin[0] != twin[1]]


def _by_kind(ours: tuple[t.Term, ...], theirs: tuple[t.Term, ...]) -> Twins | None:
    """As for a model that may also be null."""
    if any(type(atom) in (t.Misread, t.Unread) for atom in mentions(*theirs, *ours)):
        return None
    twins: Twins = []
    for kind in ("object", "array"):
        one, other = ([each for each in side if kind in Facts.of(each).kinds] for side in (ours, theirs))
        if len(one) > 1 or len(other) > 1:
            return None
        twins += zip(one, other, strict=False)
    return twins


def _by_condition(ours: list[t.AnyOf | t.If], theirs: list[t.AnyOf | t.If]) -> Twins | None:
    """Where each side has a term for each of the same kinds of value, as for an Avro union."""
    if len(ours) != len(theirs):
        return None
    twins: Twins = []
    seen: set[t.Kind] = set()
    for pair in zip(ours, theirs, strict=True):
        match pair:
            case t.If(t.Kinds(kinds), one, t.TRUE), t.If(t.Kinds(same), twin, t.TRUE) if kinds == same:
                if not seen.isdisjoint(kinds):
                    return None
                seen |= kinds
                twins.append((one, twin))
            case _:
                return None
    return twins
