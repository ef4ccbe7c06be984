"""The stand-in for a pickled object, which starts with the path of its class."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.formats.call.outline import STAND_IN
from jobcompat.values import Json

_TEXT = re.compile(r"(type\[)?(\w+(?:\.\w+)+)(.*)")


class Pickled(NamedTuple):
    stand_in: str
    path: str
    state: str | None  # What its objects must have. None where the class itself is sent.
    members: list[Json]  # The values, where it is an enum.

    @classmethod
    def of(cls, schema: Json) -> "Pickled | None":
        if not isinstance(schema, dict) or not (found := _TEXT.fullmatch(str(schema.get(STAND_IN)))):
            return None
        members = [schema["const"]] if "const" in schema else schema.get("enum")
        return cls(
            found[0], found[2], None if found[1] else found[3], members if isinstance(members, list) else []
        )

    def fits(self, had: "Pickled | None") -> bool:
        """Whether workers that have this under its path load it as it was meant."""
        return had is not None and self.state in (None, had.state)


def objects_in(schema: Json) -> Iterator[Pickled]:
    if found := Pickled.of(schema):
        yield found
    parts = schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ()
    for part in parts:
        yield from objects_in(part)
