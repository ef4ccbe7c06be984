"""What a reading of source has asked of the disk. Readers ask their `Tree` first, as git needs them to."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.contracts.files import ENVIRONMENT_MARKS, FOREIGN
from jobcompat.contracts.sources import Tree


class Dependencies(NamedTuple):
    """Single paths; and by folder, the endings of the names that were looked for in it, or below it."""

    paths: set[File]
    beside: dict[File, set[str]]
    below: dict[File, set[str]]

    def files(self) -> list[str]:
        found = set(map(str, self.paths))
        for folder, endings in self.beside.items():
            found.update(str(folder / name) for name in _names(folder) if name.endswith(tuple(endings)))
        for folder, endings in self.below.items():
            found.update(_below(str(folder), tuple(endings), set()))
        return sorted(found)

    def state(self, unchanged_since: float | None = None) -> bytes | None:
        """A digest of all those files. None where one has changed since that time."""
        whole = hashlib.sha256()
        for name in self.files():
            file = File(name)
            is_a_file = file.is_file()
            data = file.read_bytes() if is_a_file else b""
            # A folder changes with each file that leaves it.
            if (
                unchanged_since
                and (is_a_file or name.endswith(os.sep))
                and file.stat().st_ctime >= unchanged_since
            ):
                return None
            kind = b"file" if is_a_file else b"other" if file.exists() else b"none"
            whole.update(b"%b\0%b %d\0%b" % (os.fsencode(name), kind, len(data), data))
        return whole.digest()


class WatchedDisk(Tree):
    def __init__(self) -> None:
        self.asked = Dependencies(set(), {}, {})

    def fetch(self, file: File) -> None:
        self.asked.paths.add(file.absolute())

    def fetch_beside(self, file: File, ending: str) -> None:
        self.asked.beside.setdefault(file.parent.absolute(), set()).add(ending)

    def gather(self, folder: File, endings: tuple[str, ...]) -> None:
        self.asked.below.setdefault(folder.absolute(), set()).update(endings)

    def holds(self, file: File) -> bool:
        self.fetch(file)
        return super().holds(file)


def _names(folder: File) -> list[str]:
    return [entry.name for entry in folder.iterdir()] if folder.is_dir() else []


def _below(folder: str, endings: tuple[str, ...], above: set[str]) -> Iterator[str]:
    entries, real = list(os.scandir(folder)), os.path.realpath(folder)
    if real in above or (above and any(entry.name in ENVIRONMENT_MARKS for entry in entries)):
        return
    yield folder + os.sep
    for entry in entries:
        if entry.name.startswith(".") or entry.name in (*FOREIGN, "__pycache__"):
            continue
        if entry.is_dir():
            yield from _below(entry.path, endings, above | {real})
        elif entry.name.endswith(endings):
            yield entry.path
