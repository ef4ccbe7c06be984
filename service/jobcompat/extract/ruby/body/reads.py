"""What is read of one value, and of the values within it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.body.conditions import Certainty, certainty_of_any
from jobcompat.formats.call.outline import (
    ASKED_LATER,
    BY_KIND,
    CASES,
    CONVERSION,
    EITHER,
    HANDED_ON,
    LOGGED,
    NAMES,
    NEEDED_LATER,
    STAND_IN,
    WORKS_ON,
)
from jobcompat.values import Json, canonical

# The spellings under which a key may have been sent. Any of them will do.
Names = tuple[str, ...]
# The keys in any call of a release, each with whether it may be nil.
SentKeys = dict[str, bool]
NOT_NIL: Final = ["array", "boolean", "number", "object", "string"]


class Lookup(NamedTuple):
    """A query that takes the value for an id in `table`."""

    is_sure: bool
    is_by_its_own_key: bool  # Not by a foreign one.
    table: str


@dataclass
class Failure:
    """The places at which a job fails for one reason."""

    nodes: list[Node] = field(default_factory=list)
    surest: Certainty = Certainty.PERHAPS
    is_tested: bool = False
    is_averted: bool = False  # The job puts a value there itself.

    def add(self, node: Node, way: Certainty) -> None:
        if way > Certainty.PERHAPS:
            self.nodes.append(node)
            self.surest = max(self.surest, min(way, certainty_of_any(self.nodes)))

    @property
    def is_guarded(self) -> bool:
        return self.is_averted or (self.is_tested and self.surest < Certainty.AT_ONCE)

    @property
    def is_sure(self) -> bool:
        return self.surest >= Certainty.ALWAYS and not self.is_guarded

    @property
    def is_possible(self) -> bool:
        return self.surest > Certainty.PERHAPS and not self.is_guarded

    def or_else(self, other: "Failure") -> "Failure":
        """The surer of two in code that runs apart, so that a test in the one does not guard the other."""
        return max(self, other, key=lambda each: (each.is_sure, each.is_possible))


@dataclass(eq=False)
class Reads:
    keys: dict[Names, "Reads"] = field(default_factory=dict)
    items: "Reads | None" = None
    places: list["Reads"] = field(default_factory=list)  # The value is the list of a job's arguments.
    name: str = ""  # The value is picked from that list, for a variable or a method of this name.
    is_sent: bool = True  # Some call fills its place in that list.
    ends_a_call: bool = False  # The last argument of some call is there, and may be a hash.
    is_empty_if_missing: bool = False  # An empty hash takes its place.
    is_from_the_end: bool = False  # It is picked by counting from the end.
    decoded: "Reads | None" = None  # The value is JSON text, and this is read of what it holds.
    need: Failure = field(default_factory=Failure)  # Where the value is missing.
    use: Failure = field(default_factory=Failure)  # Where it is nil.
    drops_the_job: bool = False  # Where it is missing, the job ends before it has done anything.
    is_asked_for: bool = False  # By `key?`, which tells a missing value from one that is false.
    closing: Certainty = Certainty.PERHAPS  # How surely it fails on a key that is not among `keys`.
    logged: set[bool] = field(default_factory=set)  # For each use, whether it goes to a logger.
    is_handed_on: bool = False
    is_asked_its_kind: bool = False
    is_an_object: bool = False  # It has a method that plain data lacks.
    defaults: list[Json] = field(default_factory=list)
    conversions: set[str] = field(default_factory=set)
    members: dict[str, int] = field(default_factory=dict)  # The value is a list that is unpacked into these.
    length: int = 0  # The job fails if that list is shorter.
    most_items: int | None = None  # Or if it is longer.
    cases: set[str] = field(default_factory=set)
    constants: dict[str, int] = field(default_factory=dict)  # The numbers that it is compared with, by name.
    sorts: set[tuple[tuple[str, ...], Certainty]] = field(
        default_factory=set
    )  # Those that each use works on.
    lookups: set[Lookup] = field(default_factory=set)
    sent_tables: set[str] = field(default_factory=set)  # Those whose ids callers are seen to pass.

    def key(self, names: Names) -> "Reads":
        return self.keys.setdefault(names, Reads())

    def place(self, index: int | None) -> "Reads | None":
        """One that is below zero counts from the last argument that is sent."""
        places = (
            self.places if index is None or index >= 0 else [each for each in self.places if each.is_sent]
        )
        return places[index] if index is not None and -len(places) <= index < len(places) else None

    @property
    def is_demanding(self) -> bool:
        """Whether each job fails or is lost without the value, or without a key in it."""
        return (
            self.need.is_sure or self.drops_the_job or any(each.is_demanding for each in self.keys.values())
        )

    def add_needs(self, other: "Reads") -> None:
        """Those of code that runs around the job. What that tests or converts says nothing of the job."""
        self.need, self.use = self.need.or_else(other.need), self.use.or_else(other.use)
        self.drops_the_job |= other.drops_the_job
        self.logged |= other.logged
        for names, each in other.keys.items():
            self.key(names).add_needs(each)
        if other.items:
            self.items = self.items or Reads()
            self.items.add_needs(other.items)

    def and_within(self) -> Iterator["Reads"]:
        yield self
        for part in filter(None, (*self.keys.values(), self.items, self.decoded)):
            yield from part.and_within()

    def is_unpacked(self, names: list[str]) -> None:
        self.members |= {name: place for place, name in enumerate(names) if re.fullmatch(r"@?[a-z]\w*", name)}

    @property
    def works_on(self) -> set[str]:
        """Empty where uses disagree, since something then tells the sorts apart."""
        sure = [set(sorts) for sorts, way in self.sorts if way >= Certainty.PAST_A_RETURN]
        found = set.intersection(*sure) if sure and not self.is_asked_its_kind else set()
        return found if all(found.intersection(sorts) for sorts, _ in self.sorts) else set()

    @property
    def _table(self) -> str | None:
        """By its surest queries, or else by its callers. An id that may be of several is of none."""
        if (self.keys or self.items) and not self.is_asked_its_kind:
            return None
        best = [each for each in self.lookups if each[:2] == max(self.lookups)[:2]]
        tables = {each.table for each in best} or self.sent_tables
        return min(tables) if len(tables) == 1 else None

    def _alternatives(self, needed: list[str]) -> dict[str, list[str]]:
        """For each of these keys, the others that will do wherever it is needed."""
        groups = [set(names) for names, each in self.keys.items() if each.need.is_sure]
        shared = {key: set.intersection(*(each for each in groups if key in each)) for key in needed}
        return {key: sorted(names - {key}) for key, names in shared.items() if len(names) > 1}

    def _as_a_key(self, names: Names, sent: SentKeys) -> dict[str, Json]:
        """Where its own release sends nil, a condition is taken to spare those jobs."""
        fails = self.use.is_sure if any(map(sent.get, names)) else self.use.is_possible
        return self._within(fails, sent) | ({LOGGED: True} if self.logged == {True} else {})

    def _within(self, fails_on_nil: bool, sent: SentKeys) -> dict[str, Json]:
        schema = self.schema(sent)
        is_plain = not (self.keys or self.items or self.decoded)
        return schema | {"type": NOT_NIL} if is_plain and fails_on_nil else schema

    @property
    def _conversion(self) -> str:
        """A body that asks for the kind, and converts nothing, only tells objects apart."""
        if found := min(self.conversions, default="[]" if self.keys else "each" if self.items else ""):
            return BY_KIND if self.is_asked_its_kind else found
        return "object" if self.is_an_object else "==" if self.cases else ""

    def schema(self, sent: SentKeys) -> dict[str, Json]:
        """Of two spellings, the one that is needed is the one that the release has `sent`."""
        if self.decoded and not self.is_asked_its_kind:
            return {"type": "string", "contentSchema": self.decoded.schema(sent), CONVERSION: "JSON.parse"}
        if self.decoded:
            return {"contentSchema": self.decoded.schema(sent), CONVERSION: BY_KIND}

        def spelled(keys: Iterable[Names]) -> set[str]:
            return {next((name for name in names if name in sent), names[0]) for names in keys}

        tested = {name for names, each in self.keys.items() if each.need.is_guarded for name in names}
        required = spelled(names for names, each in self.keys.items() if each.need.is_sure) - tested
        needed = spelled(names for names, each in self.keys.items() if each.need.is_possible) - tested
        needed |= spelled(
            names for names, each in self.keys.items() if each.drops_the_job and not each.need.is_averted
        )
        within = [(names, each._as_a_key(names, sent)) for names, each in self.keys.items()]
        defaults = {canonical(each): each for each in self.defaults}
        schema = {
            "properties": dict(sorted({name: each for names, each in within for name in names}.items())),
            "required": sorted(required),
            EITHER: self._alternatives(sorted(required)),
            NEEDED_LATER: sorted(needed - required),
            "items": self.items and self.items._within(self.items.use.is_sure, sent),
            STAND_IN: self._table and f"id of {self._table}",
            NAMES: self.members or self.constants,
            ASKED_LATER: self.works_on and {WORKS_ON: sorted(self.works_on)},
            "minItems": 0 if self.is_asked_its_kind else self.length,
            "maxItems": None if self.is_asked_its_kind else self.most_items,
            CASES: sorted(self.cases),
            CONVERSION: self._conversion,
            HANDED_ON: self.is_handed_on and bool(self.keys),
        }
        schema = {key: value for key, value in schema.items() if value}
        schema |= {"type": "object"} if "required" in schema and not self.is_asked_its_kind else {}
        schema |= {"additionalProperties": False} if self.closing >= Certainty.ALWAYS else {}
        return schema | {"default": self.defaults[0]} if len(defaults) == 1 else schema
