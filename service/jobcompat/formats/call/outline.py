"""A JSON Schema of the `call` format, taken apart by keys, items and branches."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, TypeVar

from jobcompat.values import MISSING, Json, Path

# Notes that validators pass over. docs/formats.md says what each means.
STAND_IN: Final = "x-stand-in"
NAMES: Final = "x-names"
HANDED_ON: Final = "x-handed-on"
CONVERSION: Final = "x-conversion"
BY_KIND: Final = "by kind"  # The conversion of a body that first asks what kind of value it has.
ID: Final = "id"  # That of a caller which passes an object's id.
OR: Final = " or "  # Between the stand-ins of the members of a union.
AND: Final = " and "  # Between the conversions of a body that has several.
CASES: Final = "x-cases"
ANY_CASE: Final = "*"
NEEDED_LATER: Final = "x-needed-later"
EITHER: Final = "x-either"
BY_NAME: Final = "x-by-name"
LOST: Final = "x-lost"
TIME_FORMAT: Final = "time as "  # So starts the conversion of `strftime` and `strptime`.
AS_A_DATE: Final = f"{TIME_FORMAT}%Y-%m-%d"
ROWS: Final = "x-rows"
KIND: Final = "x-kind"
KINDS: Final = "x-kinds"
SORT: Final = "x-sort"
WORKS_ON: Final = "x-works-on"
MAY_PARSE: Final = "x-may-parse"
ASKED_LATER: Final = "x-asked-later"
NOT_NONE: Final = "x-not-none"
HOOKS: Final = "x-hooks"
LOGGED: Final = "x-logged"
ATTRIBUTE: Final = "x-attribute"
BUILT: Final = "x-built"
FIELD: Final = "x-field"
NOT_NONE_LATER: Final = "x-not-none-later"
MAKERS: Final = "x-makers"
OR_NONE: Final = "x-or-none"
WORDS: Final = "x-words"
NAMED: Final = "x-named"
RELAYED: Final = "x-relayed"
MEMBER: Final = "x-member"
PLAIN: Final = "x-plain"
_OF_THE_USE = {
    "default",
    HANDED_ON,
    CONVERSION,
    CASES,
    BY_NAME,
    LOST,
    ROWS,
    KIND,
    KINDS,
    SORT,
    WORKS_ON,
    MAY_PARSE,
    ASKED_LATER,
    NOT_NONE,
    HOOKS,
    LOGGED,
    ATTRIBUTE,
    FIELD,
    NOT_NONE_LATER,
    MAKERS,
    OR_NONE,
    WORDS,
    NAMED,
    RELAYED,
    MEMBER,
}
NOTES: Final = {STAND_IN, NAMES, HANDED_ON, CONVERSION, BUILT, PLAIN}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems")
_OF_THE_VALUE = ("$schema", "type", "enum", "const", "format", "pattern", "minLength", "maxLength", *_BOUNDS)
_SORTS: dict[Json, str] = {"array": "list", "object": "dict", str: "text", int: "number", float: "number"}
T = TypeVar("T")


@dataclass(frozen=True)
class Outline:
    """`definitions` are the `$defs` of the schema that this is a part of."""

    schema: dict[str, Json] = field(default_factory=dict)
    definitions: dict[str, Json] = field(default_factory=dict)

    @classmethod
    def of(cls, schema: Json) -> "Outline":
        return cls(schema, _part(schema, "$defs", dict)) if isinstance(schema, dict) else cls()

    def _inner(self, schema: Json) -> "Outline":
        if isinstance(schema, dict) and "$ref" in schema:
            schema = self.definitions.get(str(schema["$ref"]).rpartition("/")[2])
        return Outline(schema if isinstance(schema, dict) else {}, self.definitions)

    def as_in(self, sent: list["Outline"]) -> "Outline":
        """A union, less the members that none of these values is of."""
        named = [each.schema.get(MEMBER) for each in sent]
        if named and all(each in range(len(self.members)) for each in named):
            kept = [each for place, each in enumerate(self.members) if place in named]
            rest = {key: value for key, value in self.schema.items() if key not in NOTES}
            return Outline(rest | {"anyOf": kept}, self.definitions)
        if named and all(isinstance(each, str) and each in self.alternatives for each in named):
            return Outline(self.schema | {STAND_IN: OR.join(sorted(set(map(str, named))))})
        return self

    @property
    def members(self) -> list[Json]:
        """Those of a union that have a schema."""
        return _part(self.schema, "anyOf", list) or _part(self.schema, PLAIN, list)

    @property
    def alternatives(self) -> set[str]:
        """The members of a union that has one stand-in for them all."""
        return set(str(self.stand_in).split(OR)) if self.stand_in else set()

    @property
    def is_blank(self) -> bool:
        return self.schema.keys() <= _OF_THE_USE

    @property
    def stand_in(self) -> Json:
        return self.schema.get(STAND_IN) or self.content.schema.get(STAND_IN)

    @property
    def conversion(self) -> str:
        return str(self.schema.get(CONVERSION, ""))

    @property
    def names(self) -> dict[str, Json]:
        return self.notes(NAMES)

    def notes(self, key: str) -> dict[str, Json]:
        return _part(self.schema, key, dict)

    @property
    def is_built(self) -> bool:
        """Whether a parser makes an object of it."""
        return any(BUILT in each.schema for each in self.branches)

    @property
    def makers(self) -> dict[str, "Outline"]:
        return {name: Outline.of(made) for name, made in _part(self._single, MAKERS, dict).items()}

    @property
    def default(self) -> Json:
        return self.schema.get("default", MISSING)

    @cached_property
    def branches(self) -> list["Outline"]:
        """The members of a union, but for null. What has a stand-in is one thing."""
        if "anyOf" in self.schema and not self.stand_in:
            return [
                inner
                for each in _part(self.schema, "anyOf", list)
                if (inner := self._inner(each)).schema.get("type") != "null"
            ]
        return [self]

    @cached_property
    def _single(self) -> dict[str, Json]:
        """Text that holds JSON has the keys and the items of that."""
        schema = self.branches[0].schema if len(self.branches) == 1 else {}
        return self._inner(schema.get("contentSchema", schema)).schema

    @cached_property
    def keys(self) -> dict[str, "Outline"]:
        return {name: self._inner(inner) for name, inner in _part(self._single, "properties", dict).items()}

    @property
    def required(self) -> set[str]:
        return set(map(str, _part(self._single, "required", list)))

    @property
    def needed_later(self) -> set[str]:
        return set(map(str, _part(self._single, NEEDED_LATER, list)))

    def missing_from(self, sent: set[str]) -> set[str]:
        """The required keys that are not sent, nor any that will do in their place."""
        others = _part(self._single, EITHER, dict)
        return {key for key in self.required if sent.isdisjoint([key, *others.get(key, ())])}

    @property
    def cases(self) -> set[str]:
        return set(map(str, _part(self.schema, CASES, list)))

    @property
    def words(self) -> set[str]:
        return set(map(str, _part(self.schema, WORDS, list)))

    @property
    def named(self) -> set[str]:
        return set(map(str, _part(self.schema, NAMED, list)))

    @property
    def rows(self) -> set[str]:
        return {row for row in map(str, _part(self.schema, ROWS, list)) if "." in row}

    @property
    def kinds(self) -> set[str]:
        return set(map(str, _part(self.schema, KINDS, list)))

    @property
    def sort(self) -> str:
        """Which sort of plain value it is, if that is known. An empty one may well be passed over."""
        listed = {_SORTS.get(type(each), "") for each in self.listed if each}
        by_type = _SORTS.get(str(self.schema.get("type")), "")
        return str(self.schema.get(SORT) or (listed.pop() if len(listed) == 1 else by_type))

    @property
    def works_on(self) -> set[str]:
        return set(map(str, _part(self.schema, WORKS_ON, list)))

    @property
    def may_parse(self) -> list["Outline"]:
        return [Outline.of(each) for each in _part(self.schema, MAY_PARSE, list)]

    @property
    def asked_later(self) -> "Outline":
        return Outline(self.notes(ASKED_LATER))

    @property
    def fewest_items(self) -> int:
        return _part(self.schema, "minItems", int)

    @property
    def content(self) -> "Outline":
        """What it holds, if it is JSON text."""
        return self._inner(self.schema.get("contentSchema"))

    @property
    def listed(self) -> list[Json]:
        """The values that it is limited to, if it is."""
        return [self.schema["const"]] if "const" in self.schema else _part(self.schema, "enum", list)

    @property
    def texts(self) -> set[str] | None:
        """All the texts that the value may be. None where it may be any."""
        return {value for value in self.listed if isinstance(value, str)} if self.listed else None

    @property
    def is_closed(self) -> bool:
        return self._single.get("additionalProperties") is False

    @property
    def is_handed_on(self) -> bool:
        return bool(self._single.get(HANDED_ON))

    def destination(self, steps: Path) -> str:
        """A digest of where the part at `steps` is sent on to as text. Empty if it is not, or not only."""
        notes = [each for each in _part(self.schema, RELAYED, list) if isinstance(each, dict)]
        places = {repr(each.get("path")): str(each.get("to", "")) for each in notes}
        starts = (repr(list(steps[:length])) for length in range(len(steps), -1, -1))
        return next((places[start] for start in starts if start in places), "")

    @property
    def items(self) -> "Outline":
        return self._inner(self._single.get("items"))

    @property
    def parts(self) -> dict[str | int, "Outline"]:
        """All that it has within it. The values of a map are under `*`."""
        places = dict(enumerate(map(self._inner, _part(self._single, "prefixItems", list))))
        others = [("*", self._inner(self._single.get("additionalProperties"))), (len(places), self.items)]
        parts: list[tuple[Json, Outline]] = [*others, *places.items(), *self.keys.items()]
        return {step: part for step, part in parts if not part.is_blank}

    def child(self, step: str | int) -> "Outline":
        return self.items if isinstance(step, int) else self.keys.get(step, Outline())

    @property
    def has_hidden_keys(self) -> bool:
        """Whether it is a union of dicts or a map of them, whose keys `keys` does not give."""
        values = self._inner(self._single.get("additionalProperties"))
        return bool(values.keys or (len(self.branches) > 1 and any(each.keys for each in self.branches)))

    @property
    def outermost(self) -> dict[str, Json]:
        """What it asks of the value itself, and not of anything within it."""
        kept = {key: self.schema[key] for key in _OF_THE_VALUE if key in self.schema}
        if branches := _part(self.schema, "anyOf", list):
            kept["anyOf"] = [Outline.of(branch).outermost for branch in branches]
        return kept


def _part(schema: dict[str, Json], key: str, kind: type[T]) -> T:
    """An older draft does not know every keyword, and so lets it have any value."""
    return value if isinstance(value := schema.get(key), kind) else kind()
