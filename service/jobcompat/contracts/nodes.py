"""A document as it was written: each value with its line."""

from dataclasses import dataclass

from jobcompat.errors import InvalidInput
from jobcompat.values import Path, Step


class Bare(str):
    """A scalar without quotes. Whether it is text depends on where it stands."""


@dataclass(slots=True)
class Node:
    """The line of a value in a mapping is that of its key."""

    value: "str | list[Node] | dict[str, Node]"
    line: int

    def child(self, step: Step) -> "Node | None":
        if isinstance(self.value, dict):
            return self.value.get(str(step))
        if isinstance(self.value, list) and str(step).isdecimal() and int(step) < len(self.value):
            return self.value[int(step)]
        return None

    def text(self, key: str) -> str:
        """What stands under `key`, where that is a scalar."""
        child = self.child(key)
        return child.value if child and isinstance(child.value, str) else ""

    def nearest(self, path: Path) -> "Node":
        """The node at `path`, or the last one on the way there."""
        child = self.child(path[0]) if path else None
        return child.nearest(path[1:]) if child else self


class Malformed(InvalidInput):
    """A text that holds no document."""

    def __init__(self, cause: str, line: int, place: Path = ()) -> None:
        super().__init__(cause, place)
        self.line = line


def duplicate(key: str, first: Node, line: int, place: Path = ()) -> Malformed:
    also = f"; it is on line {first.line} too" if first.line != line else ""
    return Malformed(f"duplicate key `{key.encode(errors='replace').decode()}`{also}", line, place)
