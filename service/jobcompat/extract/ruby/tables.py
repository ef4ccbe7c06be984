"""Hashes and lists in which a setting is looked up."""

from typing import NamedTuple

from jobcompat.extract.ruby.analysis.syntax import Node, call_around
from jobcompat.extract.ruby.analysis.values import Array, Entry, Hash, Opaque, Value, Values, pattern_of


class Table(NamedTuple):
    """One with `others` may have more lines than these."""

    lines: dict[str, Entry]
    others: bool = False

    @classmethod
    def of(cls, value: Value) -> "Table | None":
        if isinstance(value, Hash):
            return cls({pattern_of(key): each for key, each in value.entries.items()}, bool(value.others))
        if isinstance(value, Array) and not value.rest:
            return cls({str(index): Entry(item) for index, item in enumerate(value.items)})
        return None

    def at(self, name: str) -> Values:
        return self.lines[name].values if name in self.lines else [Opaque()] if self.others else []

    def surely_has(self, name: str) -> bool:
        return name in self.lines and self.lines[name].is_sure


def has_default(key: Node) -> bool:
    """Whether the lookup of this key gives something where the table has no line for it."""
    call = call_around(key) or key
    is_fetched = call.name == "fetch" and bool(call["block"] or call.arguments[1:])
    return is_fetched or (call.role == "left" and call.parent.operator == "||")
