"""A glance at a term, enough to tell the branches of most unions apart without a search."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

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


def _values(term: t.Term) -> Members | None:
    return next((part.members for part in t.conjuncts(term, derived=False) if type(part) is t.Values), None)
