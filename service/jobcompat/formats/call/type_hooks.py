"""The stand-in for code that teaches an encoder one type, and what it says of one job."""

import re
from typing import Literal, NamedTuple

# Whether the job is seen to carry the type, may do so, or cannot.
Carried = Literal["sent", "perhaps sent", "never sent"]
_TEXT = re.compile(r"(.+) #(\w+), (sent|perhaps sent|never sent)")


class TypeHook(NamedTuple):
    name: str
    digest: str
    carried: Carried

    def __str__(self) -> str:
        return f"{self.name} #{self.digest}, {self.carried}"

    @classmethod
    def of(cls, stand_in: str) -> "TypeHook | None":
        """None for the stand-in of code that concerns all jobs."""
        return cls._make(found.groups()) if (found := _TEXT.fullmatch(stand_in)) else None
