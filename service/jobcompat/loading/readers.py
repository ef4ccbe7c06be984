"""The readers of the languages that a folder has."""

import os
from pathlib import Path as File
from typing import TYPE_CHECKING

from jobcompat.contracts.files import FOREIGN
from jobcompat.contracts.sources import Tree
from jobcompat.frameworks import SOURCE_SUFFIXES, new_reader
from jobcompat.frameworks.base import LANGUAGES

if TYPE_CHECKING:
    from jobcompat.extract.language import Reader


class Readers:
    """Each is made when its language is first met, and serves for all later readings."""

    def __init__(self) -> None:
        self._made: dict[str, Reader | None] = {}

    def of(self, folder: File, tree: Tree) -> list["Reader"]:
        tree.gather(folder, SOURCE_SUFFIXES)
        suffixes = set()
        for _, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if not name.startswith(".") and name not in FOREIGN]
            suffixes |= {name[name.rfind(".") :] for name in names}
        present = [language.name for language in LANGUAGES if suffixes.intersection(language.suffixes)]
        self._made |= {name: new_reader(name) for name in present if name not in self._made}
        return [reader for name in present if (reader := self._made[name])]
