"""What is read of one value, and of the values within it."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Final, Protocol

from jobcompat.extract.python.body.conditions import branch_of, is_tried
from jobcompat.formats.call.outline import (
    AND,
    ASKED_LATER,
    ATTRIBUTE,
    CASES,
    CONVERSION,
    HANDED_ON,
    KINDS,
    LOGGED,
    MAY_PARSE,
    NAMES,
    NEEDED_LATER,
    NOT_NONE,
    NOT_NONE_LATER,
    ROWS,
    STAND_IN,
    WORKS_ON,
    Outline,
)
from jobcompat.formats.call.outline import BY_KIND as BY_KIND_OF_VALUE
from jobcompat.values import MISSING, Json, canonical

# The nodes on the way from the task's function to a read: one in each function that is entered.
Way = tuple[ast.AST | None, ...]
# On a way: it goes on only for the jobs of one kind, as into a handler from a table.
BY_KIND: Final = ast.Pass()


class Ways(Protocol):
    def is_always(self, way: Way, past_returns: bool = False) -> bool: ...

    def is_for_any_job(self, way: Way) -> bool: ...


@dataclass
class Reads:
    keys: dict[str, "Reads"] = field(default_factory=dict)
    items: "Reads | None" = None
    decoded: "Reads | None" = None  # The value is JSON text, and this is read of what it holds.
    # These fail without the key, and this one refuses any other, where the way to them is always taken.
    needs: list[tuple[str, Way]] = field(default_factory=list)
    parsers: list[tuple[Json, Way]] = field(default_factory=list)
    guarded: set[str] = field(default_factory=set)  # The body tests for these keys, or sets them.
    defaults: list[Json] = field(default_factory=list)
    conversions: set[str] = field(default_factory=set)
    cases: set[str] = field(
        default_factory=set
    )  # The texts that the value is compared with, or looked up among.
    tried: set[str] = field(default_factory=set)  # These keys are also read with `.get`, or under a `try`.
    # For each `.get` of the value, whether it has a default.
    has_a_default: set[bool] = field(default_factory=set)
    names: dict[str, int] = field(default_factory=dict)  # What the body calls the item in each place.
    indexes: list[tuple[int, Way]] = field(default_factory=list)
    rows: set[str] = field(default_factory=set)
    kinds: list[tuple[frozenset[str], Way]] = field(default_factory=list)
    sorts: list[tuple[frozenset[str], Way]] = field(default_factory=list)  # Of plain values.
    failing_on_none: list[Way] = field(default_factory=list)
    attributes: list[tuple[str, Way]] = field(default_factory=list)  # Those that no plain value has.
    hooks: set[str] = field(default_factory=set)  # The code by which `json.loads` made it.
    model: Json = None  # The value is an object of this schema, so its attributes are its keys.
    logged: set[bool] = field(default_factory=set)  # For each use, whether it goes to a logger.
    is_asked_its_type: bool = False
    is_measured: bool = False
    is_tested: bool = False
    may_test_for_none: bool = False
    is_handed_on: bool = False

    def key(self, name: str) -> "Reads":
        return self.keys.setdefault(name, Reads())

    def need(self, keys: list[str], way: Way) -> None:
        self.needs += ((key, way) for key in keys)
        self.keys |= {key: self.key(key) for key in keys}

    def schema(self, ways: Ways) -> dict[str, Json]:
        is_always = ways.is_always
        if self.decoded:
            text = {"type": "string", "contentSchema": self.decoded.schema(ways), CONVERSION: "json"}
            return text if self.may_test_for_none else text | {NOT_NONE: True}
        schema: dict[str, Json] = {}
        needs = [*self.needs, *_in_both_branches(self.needs)]
        for parsed, way in self.parsers:
            if is_always(way):
                schema |= parsed
                continue
            # An early return spares some jobs, and the model still refuses a strange key of the others.
            is_later = BY_KIND not in way and is_always(way, past_returns=True)
            is_a_type = Outline(parsed).outermost and not (self.is_measured and "minItems" in parsed)
            if "properties" in parsed or (is_a_type and _may_fail_on(way)):
                schema = _optional(parsed, stays_closed=is_later, beside=schema)
            needs += ((key, way) for key in parsed.get("required", ()))
        if self.keys:
            keys = dict(schema.get("properties", {}))
            for name, reads in self.keys.items():
                keys[name] = reads.schema(ways) | keys.get(name, {})
            schema["properties"] = dict(sorted(keys.items()))
        needed = {*schema.pop("required", ()), *(key for key, way in needs if is_always(way))}
        properties = schema.get("properties", {})
        needed.update(key for key, each in properties.items() if _fails_on_its_default(each))
        # Where these are missing, the body goes on with None.
        nones = [key for key, reads in self.keys.items() if reads.has_a_default == {False}]
        needed.update(key for key in nones if NOT_NONE in properties[key])
        if required := sorted(needed - self.guarded):
            schema = {"type": "object"} | schema | {"required": required}
            if self.is_tested and not any(is_always(way) for _, way in self.parsers):
                schema["type"] = ["object", "null"]
        later = {key for key, way in needs if _may_fail_on(way)} - self.tried
        later.update(key for key in nones if NOT_NONE_LATER in properties[key])
        if later := later - needed - self.guarded:
            schema[NEEDED_LATER] = sorted(later)
        if self.cases:
            schema[CASES] = sorted(self.cases)
        if self.items and (items := self.items.schema(ways)):
            schema["items"] = items
        schema |= self._form(is_always, least=schema.get("minItems", 0))
        if later_demands := self._asked_later(ways, schema):
            schema[ASKED_LATER] = later_demands
        if len(set(map(canonical, self.defaults))) == 1:
            schema["default"] = self.defaults[0]
        return schema | {HANDED_ON: True} if self.is_handed_on and "properties" in schema else schema

    def _form(self, is_always: Callable[[Way], bool], least: int) -> dict[str, Json]:
        """What it asks of the value itself. A body that tests the value may have a way for each form."""
        notes: dict[str, Json] = {
            CONVERSION: BY_KIND_OF_VALUE if self.is_asked_its_type else AND.join(sorted(self.conversions)),
            LOGGED: self.logged == {True},
            NAMES: self.names,
            ROWS: sorted(self.rows),
            STAND_IN: AND.join(sorted(self.hooks)),
        }
        if not self.is_tested:
            notes[KINDS], notes[WORKS_ON] = _suiting(self.kinds, is_always), _suiting(self.sorts, is_always)
            notes[ATTRIBUTE] = min((name for name, way in self.attributes if is_always(way)), default="")
            notes["minItems"] = max([least, *(index + 1 for index, way in self.indexes if is_always(way))])
        if not self.may_test_for_none:
            notes[NOT_NONE] = any(map(is_always, self.failing_on_none))
            notes[NOT_NONE_LATER] = not notes[NOT_NONE] and any(map(_may_fail_on, self.failing_on_none))
        return {key: value for key, value in notes.items() if value}

    def _asked_later(self, ways: Ways, always: dict[str, Json]) -> dict[str, Json]:
        """What it asks beyond that, on ways that any job may take."""

        def may_fail(way: Way) -> bool:
            return _may_fail_on(way) and ways.is_for_any_job(way)

        asked: dict[str, Json] = {}
        if self.parsers and all(Outline(each).is_closed and may_fail(way) for each, way in self.parsers):
            asked["additionalProperties"] = False
        if not self.is_asked_its_type and (sorts := _suiting(self.sorts, may_fail)):
            asked[WORKS_ON] = sorts
        if not self.is_measured and (places := [index for index, way in self.indexes if may_fail(way)]):
            asked["minItems"] = max(max(places) + 1, 0)
        if not self.may_test_for_none and any(map(may_fail, self.failing_on_none)):
            asked[NOT_NONE] = True
        return {key: value for key, value in asked.items() if value != always.get(key)}


def _suiting(uses: list[tuple[frozenset[str], Way]], counts: Callable[[Way], bool]) -> list[str]:
    """What suits all the uses that count."""
    suited = [each for each, way in uses if counts(way)]
    return sorted(frozenset.intersection(*suited)) if suited else []


def _fails_on_its_default(schema: Json) -> bool:
    if isinstance(default := schema.get("default", MISSING), dict):
        return not default.keys() >= set(schema.get("required", ()))
    return NOT_NONE in schema and default is None


def _may_fail_on(way: Way) -> bool:
    """Whether a job that goes this way fails, or is dropped, where a key is missing."""
    return all(node is BY_KIND or (node and not is_tried(node)) for node in way)


def _in_both_branches(needs: list[tuple[str, Way]]) -> Iterator[tuple[str, Way]]:
    """A key that the `if` and the `else` both need is needed wherever the test is reached."""
    arms: dict[tuple[str, Way], set[bool]] = {}
    for key, (*calls, read) in needs:
        if read and read is not BY_KIND and (branch := branch_of(read)):
            test, is_else = branch
            arms.setdefault((key, (*calls, test)), set()).add(is_else)
    yield from (need for need, seen in arms.items() if len(seen) == 2)


def _optional(parsed: dict[str, Json], stays_closed: bool, beside: dict[str, Json]) -> dict[str, Json]:
    """What is left of a model that may not run: the keys that it may use, their types, and its notes."""
    if "properties" not in parsed:
        asked = {key: value for key, value in parsed.items() if key != "default"}
        types = {canonical(each): each for each in (*beside.get(MAY_PARSE, ()), asked)}
        return beside | {MAY_PARSE: [types[key] for key in sorted(types)]} if asked else beside
    kept = {key: value for key, value in parsed.items() if key.startswith("x-")}
    if stays_closed and parsed.get("additionalProperties") is False:
        kept["additionalProperties"] = False
    keys = dict(beside.get("properties", {}))
    for name, inner in parsed["properties"].items():
        keys[name] = _optional(inner, stays_closed, keys.get(name, {}))
    return beside | kept | {"properties": keys}
