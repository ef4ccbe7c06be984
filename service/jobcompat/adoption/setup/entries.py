"""An entry of `[tool.jobcompat]` that the source shows to be right."""

import json
from typing import Literal, NamedTuple

import msgspec

from jobcompat.contracts.sources import Location
from jobcompat.extract.config import Decorator, ProjectConfig, Wrapper
from jobcompat.values import Json


class Entry(NamedTuple):
    """`location` is that of the function that it describes."""

    name: str
    value: Decorator | Wrapper
    location: Location

    @property
    def table(self) -> Literal["decorators", "wrappers"]:
        return "decorators" if isinstance(self.value, Decorator) else "wrappers"

    @property
    def keys(self) -> dict[str, Json]:
        """Without the defaults, but for a wrapper's `job`."""
        stated, empty = (msgspec.to_builtins(each) for each in (self.value, type(self.value)()))
        kept = {key: value for key, value in stated.items() if key == "job" or value != empty[key]}
        return {key: list(value) if isinstance(value, tuple) else value for key, value in kept.items()}

    def line(self, *tables: str) -> str:
        """As TOML, with these tables before its name."""
        keys = ", ".join(f"{key} = {_toml(value)}" for key, value in self.keys.items())
        return f"{'.'.join([*tables, _toml(self.name)])} = {{{keys}}}"

    def added_to(self, settings: ProjectConfig) -> ProjectConfig:
        entries = getattr(settings, self.table) | {self.name: self.value}
        return msgspec.structs.replace(settings, **{self.table: entries})


def _toml(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
