"""Generated releases of one task, as source, and edits to them."""

import random
from dataclasses import dataclass, replace

HEAD = """\
import dataclasses, enum, msgspec, dramatiq
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple
from uuid import UUID
from celery import Celery
from pydantic import UUID4, AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, HttpUrl
from pydantic import StrictInt, field_validator
from pydantic.alias_generators import to_camel
"""
_V1, _V4 = (f"UUID('00000000-0000-{version}000-8000-000000000000')" for version in (1, 4))
# Each annotation with values of it. Those of one family are easily taken for each other.
FAMILIES = [
    {"int": ["-1", "7"], "float": ["0.5"], "int | None": ["None", "2"], "Decimal": ["Decimal('0.1')"]},
    {"str": ["'é b'", "''"], "bytes": ["b'\\xff'"], "UUID": [_V1, _V4], "Literal['a', 'b']": ["'a'", "'b'"]},
    {"date": ["date(2020, 1, 2)"], "datetime": ["datetime(2020, 1, 2, 3)"], "str": ["'soon'"]},
    {"list[int]": ["[]", "[1, 2]"], "list[str]": ["['a']"], "list[int | str]": ["[1, 'a']"]},
    {"Grade": ["min(Grade)", "max(Grade)"], "int": ["0", "1"]},
    {"Size": ["Size(width=1, height=2)"], "tuple[int, int]": ["(1, 2)"]},
]
PYDANTIC_FAMILIES = [
    {"str": ["'é b'"], "HttpUrl": ["'https://example.com/'"], "UUID": [_V1], "UUID4": [_V4]},
    {"datetime": ["datetime(2020, 1, 2)"], "AwareDatetime": ["datetime(2020, 1, 2, tzinfo=UTC)"]},
    {"dict[str, int]": ["{'a': 1}"], "dict[int, int]": ["{1: 1}"]},
    {
        r"Annotated[str, Field(pattern=r'^\w+$')]": ["'é'"],
        "Annotated[str, Field(pattern='^[A-Za-z0-9_]+$')]": ["'e'"],
    },
    {
        "int": ["-1", "9"],
        "StrictInt": ["3"],
        "Annotated[int, Field(ge=0)]": ["0"],
        "Annotated[int, AfterValidator(small)]": ["1"],
    },
]
VALUES: dict[str, list[str]] = {}
for _family in FAMILIES + PYDANTIC_FAMILIES:
    for _annotation, _values in _family.items():
        VALUES.setdefault(_annotation, []).extend(_values)
OPTIONS = {
    "model": [
        "",
        "extra='forbid'",
        "strict=True",
        "str_max_length=2",
        "frozen=True",
        "alias_generator=to_camel",
        "alias_generator=to_camel, populate_by_name=True",
    ],
    "struct": [
        "",
        "rename='camel'",
        "forbid_unknown_fields=True",
        "array_like=True",
        "tag=True",
        "frozen=True",
    ],
    "record": ["", "slots=True", "frozen=True", "slots=True, frozen=True"],
}
NAMES = ["user_id", "net_weight", "note", "due_at"]


@dataclass(frozen=True)
class Member:
    name: str
    annotation: str
    default: str = ""  # How it has one: as a `value`, or from a `factory`.


@dataclass(frozen=True)
class Release:
    shape: str  # The members are `parameters`, the `keys` of a dict, or a `model`, `struct` or `record`.
    serialiser: str  # Celery's `json` or `pickle`, or `dramatiq`.
    members: tuple[Member, ...]
    option: str = ""
    cls: str = "Order"
    dump: str = ""
    is_strict: bool = False
    is_swapped: bool = False  # The enum and the named tuple list their names the other way round.
    limit: int = 5
    has_validator: bool = False
    remark: str = "An order."

    @property
    def families(self):
        return FAMILIES + PYDANTIC_FAMILIES if self.shape == "model" else FAMILIES

    def source(self) -> str:
        grades, sides = (
            pair[::-1] if self.is_swapped else pair for pair in (["A", "B"], ["width", "height"])
        )
        lines = [HEAD, "class Grade(enum.IntEnum):", *(f"    {name} = enum.auto()" for name in grades)]
        lines += ["class Size(NamedTuple):", *(f"    {name}: int" for name in sides)]
        lines += ["def small(value):", f"    assert len(str(value)) < {self.limit}", "    return value"]
        return "\n".join([*lines, *self._class(), *self._task(), ""])

    def _declared(self) -> list[str]:
        maker = {"model": "Field", "struct": "msgspec.field", "record": "dataclasses.field"}.get(self.shape)
        declared = []
        for member in sorted(self.members, key=lambda member: bool(member.default)):
            value = VALUES[member.annotation][0]
            if maker and (member.default == "factory" or value[0] in "[{"):
                value = f"{maker}(default_factory=lambda: {value})"
            declared.append(f"{member.name}: {member.annotation}" + (f" = {value}" if member.default else ""))
        return declared

    def _class(self) -> list[str]:
        if self.shape not in OPTIONS:
            return []
        head = {
            "model": f"class {self.cls}(BaseModel, {self.option}):",
            "struct": f"class {self.cls}(msgspec.Struct, {self.option}):",
            "record": f"@dataclasses.dataclass({self.option})\nclass {self.cls}:",
        }
        body, first = [repr(self.remark), *self._declared()], self.members[0].name
        if self.has_validator and self.shape == "model":
            body += [f"@field_validator({first!r})", "def check(cls, value): return small(value)"]
        elif self.has_validator:
            body += [f"def __post_init__(self): small(self.{first})"]
        return [head[self.shape], *(f"    {line}" for line in body)]

    def _task(self) -> list[str]:
        """`job` gives back what it read, by name. `run` enqueues it."""
        names = [member.name for member in self.members]
        parameters, reads = f"order: {self.cls}", [f"order.{name}" for name in names]
        sent = f"{self.cls}(**values)"
        if self.shape == "parameters":
            parameters, reads = ", ".join(self._declared()), names
            sent = ", ".join(f"{name}=values[{name!r}]" for name in names)
        elif self.shape == "keys":
            parameters = "order"
            reads = [f"order.get({m.name!r})" if m.default else f"order[{m.name!r}]" for m in self.members]
            sent = "{" + ", ".join(f"{name!r}: values[{name!r}]" for name in names) + "}"
        elif self.shape == "model" and self.dump != "whole":
            sent += f".model_dump({self.dump})"
        elif self.shape == "struct":
            sent = f"msgspec.to_builtins({sent})"
            reads = [f"msgspec.convert(order, {self.cls}).{name}" for name in names]
        if self.serialiser == "dramatiq":
            head, method = ["@dramatiq.actor"], "send"
        else:
            parses = self.shape == "model" and self.dump != "whole"
            options = f"pydantic=True, pydantic_strict={self.is_strict}" if parses else ""
            settings = f"task_serializer={self.serialiser!r}, accept_content=[{self.serialiser!r}]"
            head = ["app = Celery(set_as_current=False)", f"app.conf.update({settings})"]
            head, method = [*head, f"@app.task(shared=False, {options})"], "delay"
        found = ", ".join(f"{name!r}: {read}" for name, read in zip(names, reads, strict=True))
        body = f"    {self.remark!r}\n    return {{{found}}}"
        return [*head, f"def job({parameters}):", body, f"def run(values): job.{method}({sent})"]


def _member(rng: random.Random, families, name: str) -> Member:
    return Member(name, rng.choice([*rng.choice(families)]), rng.choice(["", "", "value", "factory"]))


def release(rng: random.Random) -> Release:
    shape = rng.choice(["parameters", "keys", "model", "model", "struct", "record"])
    serialisers = {"record": ["pickle"], "model": ["json", "json", "pickle"]}
    serialiser = rng.choice(serialisers.get(shape, ["json", "pickle", "dramatiq"]))
    dumps = ["", "mode='json'", "mode='json', by_alias=True", *(["whole"] if serialiser == "pickle" else [])]
    made = Release(shape, serialiser, (), rng.choice(OPTIONS.get(shape, [""])), dump=rng.choice(dumps))
    members = tuple(_member(rng, made.families, name) for name in rng.sample(NAMES, rng.randint(1, 2)))
    return replace(made, members=members, has_validator=rng.random() < 0.2)


def edited(rng: random.Random, old: Release) -> Release:
    first, *rest = old.members
    unused = rng.choice([name for name in NAMES if name not in {member.name for member in old.members}])
    family = rng.choice([family for family in old.families if first.annotation in family])
    retyped = {"members": (replace(first, annotation=rng.choice([*family])), *rest)}
    edits = [
        *[retyped] * 4,
        {"members": (*old.members, _member(rng, old.families, unused))},
        {"members": (*old.members, replace(_member(rng, old.families, unused), default="value"))},
        {"members": (replace(first, name=unused), *rest)},
        {"members": (replace(first, default="" if first.default else "value"), *rest)},
        {"members": tuple(rest) or old.members},
        {"members": old.members[::-1]},
        {"option": rng.choice(OPTIONS.get(old.shape, [""]))},
        {"serialiser": rng.choice(["json", "pickle"]) if old.serialiser != "dramatiq" else "dramatiq"},
        {"cls": "Purchase"},
        {"is_strict": True},
        # Nothing in the source says what type the value under a key has.
        {"is_swapped": old.shape != "keys"},
        {"limit": 2},
        {"has_validator": not old.has_validator},
        {"remark": "What was ordered."},
    ]
    while (new := replace(old, **rng.choice(edits))).source() == old.source():
        pass
    return new
