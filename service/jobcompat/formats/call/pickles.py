"""The stand-in for a pickled object, which starts with the path of its class."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.formats.call.outline import NAMES, STAND_IN
from jobcompat.values import Json, show

_TEXT = re.compile(r"(type\[|function\[)?(\w+(?:\.\w+)+)(.*)")


class Pickled(NamedTuple):
    stand_in: str
    path: str
    state: str | None  # What its objects must have. None where a class itself, or a function, is sent.
    members: list[Json]  # The values, where it is an enum.
    names: dict[str, Json]  # The value of each member of an enum, or the place of each field of a tuple.
    least: int  # How many of those fields have no default.

    @classmethod
    def of(cls, schema: Json) -> "Pickled | None":
        if not isinstance(schema, dict) or not (found := _TEXT.fullmatch(str(schema.get(STAND_IN)))):
            return None
        members = [schema["const"]] if "const" in schema else schema.get("enum")
        members, names = members if isinstance(members, list) else [], schema.get(NAMES)
        names, least = names if isinstance(names, dict) else {}, schema.get("minItems")
        state = None if found[1] else found[3]
        return cls(found[0], found[2], state, members, names, least if isinstance(least, int) else len(names))

    @property
    def is_a_function(self) -> bool:
        return self.stand_in.startswith("function[")

    def fits(self, had: "Pickled") -> bool:
        """Whether its objects have the attributes that workers need, where `had` is their class."""
        return self.state in (None, had.state)

    def lack(self, had: "Pickled | None") -> str | None:
        """What keeps those workers from loading it as it was meant."""
        if not had and self.is_a_function:
            return f"the function `{self.path}`, which these workers are not known to have"
        if not had:
            return f"the class `{self.path}`, which these workers lack"
        if not self.fits(had):
            return f"a `{self.stand_in}`, and the class of these workers is `{had.stand_in}`"
        if had.members and (unknown := [each for each in self.members if each not in had.members]):
            return f"the value {show(unknown[0])} of `{self.path}`, which these workers lack"
        if (
            self.names
            and had.names
            and not had.members
            and not had.least <= len(self.names) <= len(had.names)
        ):
            return (
                f"a `{self.path}` of {len(self.names)} fields, and that of these workers has {len(had.names)}"
            )
        if moved := [name for name, value in self.names.items() if had.names.get(name, value) != value]:
            return f"a `{self.path}` whose `{moved[0]}` has another value or place for these workers"
        return None


def objects_in(schema: Json) -> Iterator[Pickled]:
    if found := Pickled.of(schema):
        yield found
    parts = schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ()
    for part in parts:
        yield from objects_in(part)
