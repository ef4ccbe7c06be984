"""Just enough of a `.proto` file to know what it imports, and the line of each field. protoc judges it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path as File
from typing import NamedTuple, Self

from jobcompat.values import Path

_TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w.]+|\S|\n""", re.DOTALL)


class Field(NamedTuple):
    file: File
    line: int
    type: str


class Proto:
    """`messages` go by their full names."""

    def __init__(self, file: File, text: str) -> None:
        # Protobuf is slow to import, and most contracts have none.
        from jobcompat.formats.protobuf.bundle import imported_by

        self.imports = imported_by(text)
        self.messages: dict[str, dict[str, Field]] = {}
        self.package = ""
        # For each open brace, the message whose fields stand there. An enum or an option holds none.
        scopes: list[str | None] = [""]
        for line, words, end in _statements(text):
            scope, opened = scopes[-1], None
            match words:
                case ["package", name]:
                    self.package = name
                case ["message", name] if scope is not None:
                    opened = f"{scope}.{name}" if scope else name
                case ["oneof", _]:
                    opened = scope
                case [_, "group", name, "=", *_] | ["group", name, "=", *_] if scope and end == "{":
                    self.messages.setdefault(scope, {})[name.lower()] = Field(file, line, name)
                    opened = f"{scope}.{name}"
                case [first, *_] if scope and first != "option" and "=" in words[2:]:
                    *_, kind, name = ["", *(word for word in words[: words.index("=", 2)] if word != ">")]
                    self.messages.setdefault(scope, {})[name] = Field(file, line, kind)
            if end == "{":
                scopes.append(opened)
            elif end == "}" and len(scopes) > 1:
                scopes.pop()
        self.messages = {self.full_name(name): fields for name, fields in self.messages.items()}

    @classmethod
    def read(cls, file: File) -> Self:
        """A file that cannot be read is empty here: bundling says what is wrong with it."""
        try:
            return cls(file, file.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError):
            return cls(file, "")

    def full_name(self, name: str) -> str:
        return f"{self.package}.{name}".removeprefix(".")


def field_at(protos: Sequence[Proto], message: str | None, path: Path) -> Field | None:
    """The last field on `path` that is declared. `protos` are a schema's file, and then its imports."""
    messages = {name: fields for proto in protos for name, fields in proto.messages.items()}

    def resolved(name: str, scope: str) -> str:
        parts = scope.split(".")
        names = (".".join([*parts[:depth], name]).lstrip(".") for depth in range(len(parts), -1, -1))
        return next((full for full in names if full in messages), name.lstrip("."))

    own = protos[0].messages
    held = {to for name in own for field in own[name].values() if (to := resolved(field.type, name)) != name}
    roots = (name for name in own if name not in held and name.rpartition(".")[0] == protos[0].package)
    scope, found = resolved(message, protos[0].package) if message else next(roots, ""), None
    for step in path:
        # Any other step is an index or a map's key.
        if field := messages.get(scope, {}).get(str(step)):
            scope, found = resolved(field.type, scope), field
    return found


def _statements(text: str) -> Iterator[tuple[int, list[str], str]]:
    """The first line of each, its words, and the sign that ends it."""
    line = start = 1
    words: list[str] = []
    for token in _TOKEN.findall(text):
        if token in ("{", "}", ";"):
            yield start, words, token
            words = []
        elif not token.startswith(("//", "/*", "\n")):
            start = start if words else line
            words.append(token)
        line += token.count("\n")
