"""A glance at a term, enough to tell the branches of most unions apart without a search."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from jobcompat.formats.solver import terms as t

Members = frozenset[Hashable]


@dataclass(frozen=True)
class Outline:
    kinds: frozenset[t.Kind]
    values: Members | None
    required: frozenset[str]
    tags: dict[str, Members]

    def disjoint(self, other: "Outline") -> bool:
        """True only where no value is in both. False says nothing."""
        shared = self.kinds & other.kinds
        if self.values is not None and other.values is not None and self.values.isdisjoint(other.values):
            return True
        return not shared or (
            shared == {"object"}
            and any(
                members.isdisjoint(other.tags[name])
                for name, members in self.tags.items()
                if name in other.tags and (name in self.required or name in other.required)
            )
        )

    def among(self, branches: tuple[t.Term, ...]) -> tuple[t.Term, ...]:
        """Those that an object of this outline may be in: by its tag, where it has one."""
        tagged = tagging(branches)
        if not tagged or not (tagged.is_required or tagged.name in self.required):
            return branches
        if len(tags := self.tags.get(tagged.name, ())) != 1:
            return branches
        return tuple(tagged.branches[tag] for tag in tags if tag in tagged.branches)


@lru_cache(maxsize=2048)
def outline(term: t.Term) -> Outline:
    kinds, required = frozenset(t.KINDS), set()
    tags: dict[str, Members] = {}
    for part in t.conjuncts(term, derived=False):
        match part:
            case t.Kinds():
                kinds &= part.kinds
            case t.Required(name):
                required.add(name)
            case t.Props(fields):
                tags |= {name: members for name, field in fields if (members := _values(field)) is not None}
    return Outline(kinds, _values(term), frozenset(required), tags)


class Tagging(NamedTuple):
    """A field whose value tells the branches of a union apart, in the objects that have it."""

    name: str
    branches: dict[Hashable, t.Term]
    is_required: bool


@lru_cache(maxsize=256)
def tagging(branches: tuple[t.Term, ...]) -> Tagging | None:
    outlines = list(map(outline, branches))
    if not outlines or any(each.kinds != {"object"} for each in outlines):
        return None
    for name in outlines[0].tags:
        if all(name in each.tags for each in outlines):
            tags = [each.tags[name] for each in outlines]
            by_tag = {tag: branch for branch, own in zip(branches, tags, strict=True) for tag in own}
            if len(by_tag) == sum(map(len, tags)):
                return Tagging(name, by_tag, all(name in each.required for each in outlines))
    return None


def overlapping(branches: tuple[t.Term, ...]) -> list[tuple[t.Term, ...]]:
    """For each branch, the later ones that may hold along with it."""
    if (tagged := tagging(branches)) and tagged.is_required:
        return [()] * len(branches)
    outlines = list(map(outline, branches))
    return [
        tuple(branches[later] for later in range(i + 1, len(branches)) if not its.disjoint(outlines[later]))
        for i, its in enumerate(outlines)
    ]


def _values(term: t.Term) -> Members | None:
    return next((part.members for part in t.conjuncts(term, derived=False) if type(part) is t.Values), None)
