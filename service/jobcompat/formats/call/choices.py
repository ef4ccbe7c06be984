"""The stand-in for one of a setting's values, and when it is the one in force."""

import re
from typing import NamedTuple

_TEXT = re.compile(r"what chooses (.+) #(\w+), when #(\w+)")


class Choice(NamedTuple):
    """`value` and `condition` are digests. `setting` is only there to be shown."""

    setting: str
    value: str
    condition: str

    def __str__(self) -> str:
        return f"what chooses {self.setting} #{self.value}, when #{self.condition}"

    @classmethod
    def of(cls, stand_in: str) -> "Choice | None":
        return cls._make(found.groups()) if (found := _TEXT.fullmatch(stand_in)) else None
