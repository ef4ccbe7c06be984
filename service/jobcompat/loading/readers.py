"""The readers of the languages that a folder has."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path as File
from typing import TYPE_CHECKING

from jobcompat.checks.attempts import starts_reading
from jobcompat.contracts.files import is_walked
from jobcompat.contracts.sources import Tree
from jobcompat.frameworks import SOURCE_SUFFIXES, new_reader
from jobcompat.frameworks.base import LANGUAGES

if TYPE_CHECKING:
    from jobcompat.extract.language import Reader

_LARGE = 300


class Readers:
    """Each is made when its language is first met, and serves for all later readings."""

    def __init__(self, keeps: bool = False) -> None:
        """With `keeps`, the readings of a large app are kept on disk."""
        self._made: dict[str, Reader | None] = {}
        self.keeps = keeps

    def without_keeping(self) -> "Readers":
        same = Readers()
        same._made = self._made
        return same

    def of(self, folder: File, tree: Tree) -> list["Reader"]:
        starts_reading()
        tree.gather(folder, SOURCE_SUFFIXES)
        suffixes = {name[name.rfind(".") :] for name in _sources(folder)}
        present = [language.name for language in LANGUAGES if suffixes.intersection(language.suffixes)]
        self._made |= {name: new_reader(name) for name in present if name not in self._made}
        return [reader for name in present if (reader := self._made[name])]


def is_large(folder: File) -> bool:
    """Whether reading its source takes longer than looking it up would."""
    return len(list(islice(_sources(folder), _LARGE))) == _LARGE


def _sources(folder: File) -> Iterator[str]:
    """The names of its source files."""
    for place, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if is_walked(File(place, name), folder)]
        yield from (name for name in names if name.endswith(SOURCE_SUFFIXES))
