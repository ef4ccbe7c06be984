"""A copy of a release with some files changed, in a temporary folder. Files are copied as they are needed."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path as File

from jobcompat.contracts.files import ENVIRONMENT_MARKS, is_walked
from jobcompat.contracts.sources import Location, Tree


class Scratch(Tree):
    """`root` stands for the top of the disk, since a module's name rests on the folders above it.

    Places are given as those of the real files.
    """

    def __init__(self, root: File, folder: File, files: Mapping[str, bytes]) -> None:
        self._root, self._anchor = root, folder.anchor
        self.folder = self._copy_of(folder)
        self.folder.mkdir(parents=True)
        for name, data in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(data)
        # The search for settings ends at the top of a repository.
        for above in (folder, *folder.parents):
            if (above / ".git").exists():
                (self._copy_of(above) / ".git").touch()

    def location(self, file: File, line: int) -> Location:
        return Location(self._real(file), line)

    def identity(self, folder: File) -> None:
        """No later command has this copy, so a reading of it is not worth keeping."""

    def fetch(self, file: File) -> None:
        file = File(os.path.normpath(file))
        if not file.is_relative_to(self._root) or os.path.exists(file):  # noqa: PTH110 (as in `Tree`)
            return
        if os.path.isdir(real := self._real(file)):  # noqa: PTH112
            file.mkdir(parents=True)
        elif os.path.isfile(real):  # noqa: PTH113
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(real, file)

    def fetch_beside(self, file: File, ending: str) -> None:
        for each in self._real(file.parent).glob(f"*{ending}"):
            self.fetch(file.parent / each.name)

    def gather(self, folder: File, endings: tuple[str, ...]) -> None:
        self.fetch(folder)
        top = self._real(folder)
        for place, folders, files in os.walk(top, followlinks=True):
            here = File(place)
            is_foreign = here != top and any(mark in (*files, *folders) for mark in ENVIRONMENT_MARKS)
            folders[:] = [] if is_foreign else [name for name in folders if is_walked(here / name, top)]
            for name in [] if is_foreign else files:
                if name.lower().endswith(endings):
                    self.fetch(self._copy_of(here / name))

    def holds(self, file: File) -> bool:
        self.fetch(file)
        return file.is_relative_to(self._root) and super().holds(file)

    def _copy_of(self, real: File) -> File:
        return self._root / real.relative_to(real.anchor)

    def _real(self, file: File) -> File:
        return self._anchor / file.relative_to(self._root) if file.is_relative_to(self._root) else file
