"""The readers of the languages that a folder has."""

import os
from pathlib import Path as File
from typing import TYPE_CHECKING

from jobcompat.checks.attempts import starts_reading
from jobcompat.contracts.files import FOREIGN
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
        suffixes = set()
        for _, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if not name.startswith(".") and name not in FOREIGN]
            suffixes |= {name[name.rfind(".") :] for name in names}
        present = [language.name for language in LANGUAGES if suffixes.intersection(language.suffixes)]
        self._made |= {name: new_reader(name) for name in present if name not in self._made}
        return [reader for name in present if (reader := self._made[name])]


def is_large(folder: File) -> bool:
    """Whether reading its source takes longer than looking it up would."""
    count = 0
    for _, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in FOREIGN]
        if (count := count + sum(name.endswith(SOURCE_SUFFIXES) for name in names)) >= _LARGE:
            return True
    return False
