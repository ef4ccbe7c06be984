"""The files that contracts and schemas are read from, and places in them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path as File
from typing import NamedTuple
from weakref import WeakValueDictionary

from jobcompat.contracts.documents import Malformed, Node, decode, json_nodes, json_value
from jobcompat.contracts.parser import check_json
from jobcompat.contracts.scalars import model_value, schema_value
from jobcompat.errors import InvalidInput, JobcompatError, dotted
from jobcompat.values import Json, Path

_JSON_SUFFIXES = (".json", ".avsc")
_LONGEST_PLACE = 12


class Location(NamedTuple):
    """With a git `ref`, the file is one of that commit, from the top of its repository."""

    file: File
    line: int
    ref: str = ""

    def __str__(self) -> str:
        return f"{self.name}:{self.line}"

    @property
    def name(self) -> str:
        return f"{self.ref}:{self.file.as_posix()}" if self.ref else shown(self.file)

    def blame(self, cause: str, place: Path = ()) -> str:
        """The message for a fault here. The place helps where much stands on one line."""
        return f"{self}: {cause}" + (f" (at {dotted(place)})" if 1 < len(place) <= _LONGEST_PLACE else "")


class Located(JobcompatError):
    """A fault whose message has its file and line already: unlike InvalidInput, it passes every `inside`."""


def shown(file: File) -> str:
    """From the working folder where the file is below it, so that editors and CI can link to it."""
    absolute = File(os.path.normpath(file.absolute()))
    below = absolute.is_relative_to(File.cwd())
    return str(absolute.relative_to(File.cwd())) if below else os.path.normpath(file)


class Tree:
    """Where files are read from: the disk as it is. A git commit puts each there when it is asked for."""

    def fetch(self, file: File) -> None:
        """Call this before looking at a file."""

    def fetch_beside(self, file: File, ending: str) -> None:
        """Fetch the files with such a name in the same folder."""

    def gather(self, folder: File, endings: tuple[str, ...]) -> None:
        """Fetch the files with such names at any depth, but for hidden ones and installed packages."""

    def holds(self, file: File) -> bool:
        """Whether there is such a file or folder. It is fetched."""
        return os.path.exists(file)  # noqa: PTH110 (Path.exists raises on some errors)

    def lacking(self) -> tuple[str, ...]:
        """The names of the files whose content could not be gathered. Each is empty, and `fetch` raises."""
        return ()

    def identity(self, folder: File) -> str | None:
        """What a reading of the folder depends on, besides the files that it asks the disk for."""
        place = folder.absolute()
        tops = [(each / ".git").exists() for each in (place, *place.parents)]
        return repr((place, File.cwd(), tops))

    def location(self, file: File, line: int) -> Location:
        return Location(file, line)

    def shown(self, file: File) -> str:
        return self.location(file, 1).name


DISK = Tree()


class Source:
    """One file: JSON, or YAML with any number of documents."""

    def __init__(self, file: File, tree: Tree = DISK) -> None:
        """Raises InvalidInput where the file cannot be read: the fault of whatever named it."""
        self.file, self.tree = file, tree
        tree.fetch(file)
        try:
            data = file.read_bytes()
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else None
            raise InvalidInput(f"cannot read {tree.shown(file)}: {(reason or str(error)).lower()}") from None
        with self.blaming():
            self._content = _content(decode(data), file.suffix.lower() in _JSON_SUFFIXES)

    @property
    def documents(self) -> list[Node]:
        return self._content.documents

    def entries(self, model: type) -> list[tuple[Path, Json]]:
        """What is to be parsed as `model`, with its place. Each document is one entry, or a list of them."""
        with self.blaming():
            return self._content.entries(model)

    def schema(self) -> Json:
        """A new copy each time, since bundling changes it."""
        with self.blaming():
            return self._content.schema()

    def node(self, place: Path) -> Node:
        """The first step of `place` is the document's index."""
        return Node(self.documents, 1).nearest(place)

    @contextmanager
    def blaming(self, place: Path = (0,)) -> Iterator[None]:
        """Give an error raised within the line that its place, from `place` on, leads to."""
        try:
            yield
        except Malformed as error:
            raise Located(self.tree.location(self.file, error.line).blame(error.cause)) from None
        except InvalidInput as error:
            location = self.tree.location(self.file, self.node((*place, *error.place)).line)
            raise Located(location.blame(error.cause, error.place)) from None


class _Content:
    """A text, which is parsed once however many files hold it: most are the same in both releases."""

    def __init__(self, text: str, is_json: bool) -> None:
        self._text, self._is_json, self._is_checked = text, is_json, False

    @cached_property
    def documents(self) -> list[Node]:
        if self._is_json:
            return [json_nodes(self._text)]
        # Importing the YAML parser takes longer than reading most files.
        from jobcompat.contracts.yaml_parser import yaml_nodes

        return yaml_nodes(self._text)

    def entries(self, model: type) -> list[tuple[Path, Json]]:
        if self._is_json:
            value = json_value(self._text)
            return [((0, i), v) for i, v in enumerate(value)] if isinstance(value, list) else [((0,), value)]
        nodes: list[tuple[Path, Node]] = []
        for index, document in enumerate(self.documents):
            if isinstance(document.value, list):
                nodes += (((index, i), node) for i, node in enumerate(document.value))
            else:
                nodes.append(((index,), document))
        return [(place, model_value(node, model)) for place, node in nodes]

    def schema(self) -> Json:
        if not self._is_json and len(self.documents) != 1:
            line = self.documents[1].line if self.documents else 1
            raise Malformed(f"a schema file holds one document, and this has {len(self.documents)}", line)
        schema = json_value(self._text) if self._is_json else schema_value(self.documents[0])
        if not self._is_checked:
            check_json(schema)
            self._is_checked = True
        return schema


_IN_USE: WeakValueDictionary[tuple[str, bool], _Content] = WeakValueDictionary()


def _content(text: str, is_json: bool) -> _Content:
    return _IN_USE.setdefault((text, is_json), _Content(text, is_json))
