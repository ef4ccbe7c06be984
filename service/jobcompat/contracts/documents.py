"""From bytes to JSON values, and to nodes that know their line. Nothing is dropped or guessed on the way."""

import json
import re
from dataclasses import dataclass

from jobcompat.contracts.parser import TOO_DEEP, check_json
from jobcompat.errors import InvalidInput
from jobcompat.values import Json, Path, Step

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[][{}\n]|[^][{}\s,:"]+')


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


def read_json(data: bytes) -> Json:
    """Raises InvalidInput, also for a duplicate key, NaN and deep nesting."""
    value = json_value(decode(data))
    check_json(value)
    return value


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Malformed("this text is not UTF-8: save it in that encoding", line) from None


def json_value(text: str) -> Json:
    def unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            json_nodes(text)  # Raises, and knows the place.
        return mapping

    try:
        return json.loads(text, object_pairs_hook=unique, parse_int=integer)
    except json.JSONDecodeError as error:
        what = f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')}"
        cause = f"this is not JSON: {what} at line {error.lineno}, column {error.colno}"
        raise Malformed(cause + _hint(text, error.pos), error.lineno) from None
    except RecursionError:
        raise Malformed(TOO_DEEP, 1) from None


def _hint(text: str, position: int) -> str:
    if text.startswith(("//", "/*", "#"), position):
        return "; JSON has no comments"
    if text.startswith(("]", "}"), position) and text[:position].rstrip().endswith(","):
        return "; remove the comma before it"
    return ""


def integer(digits: str) -> int | float:
    """`int` raises on thousands of digits. As infinity, the number is refused later, with its place."""
    return int(digits) if len(digits) < 1000 else float(digits)


def json_nodes(text: str) -> Node:
    """The lines of a JSON text, which Python's parser does not keep. That parser must have read it."""
    top: list[Node] = []
    parents: list[tuple[Step, list[Node] | dict[str, Node]]] = [(0, top)]
    line = 1
    key: tuple[str, int] | None = None
    for match in _TOKEN.finditer(text):
        token, parent = match[0], parents[-1][1]
        if token == "\n":
            line += 1
        elif token in ("]", "}"):
            parents.pop()
        elif isinstance(parent, dict) and key is None:
            key = json.loads(token), line
            if first := parent.get(key[0]):
                raise duplicate(key[0], first, line, tuple(step for step, _ in parents[2:]))
        else:
            value = _opened(token)
            step = key[0] if key else len(parent)
            if isinstance(parent, list):
                parent.append(Node(value, line))
            elif key:
                parent[key[0]], key = Node(value, key[1]), None
            if not isinstance(value, str):
                parents.append((step, value))
    return top[0]


def _opened(token: str) -> str | list[Node] | dict[str, Node]:
    if token in ("{", "["):
        return {} if token == "{" else []
    return json.loads(token) if token[0] == '"' else token
