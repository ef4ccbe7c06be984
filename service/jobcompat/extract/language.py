"""What the reader of one language is given, and what it gives back."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path as File
from typing import Any, ClassVar

from jobcompat.contracts.files import ENVIRONMENT_MARKS, is_walked
from jobcompat.contracts.sources import Tree
from jobcompat.errors import InvalidInput
from jobcompat.extract.config import ProjectConfig
from jobcompat.extract.model import Definition, Footprint, Remark
from jobcompat.values import Json


@dataclass(frozen=True)
class Folder:
    """An app's source. `home` is the folder of its settings, where their paths start."""

    path: File
    tree: Tree
    settings: ProjectConfig
    home: File

    def excludes(self, path: File) -> bool:
        return self._is_listed(path, self.settings.exclude)

    def includes(self, path: File) -> bool:
        """Whether it is to be read though it looks like a test."""
        return self._is_listed(path, self.settings.include)

    def _is_listed(self, path: File, patterns: tuple[str, ...]) -> bool:
        folders = (pattern.removeprefix("./").rstrip("/") for pattern in patterns)
        return any(fnmatchcase(f"{path.relative_to(self.home).as_posix()}/", f"{each}/*") for each in folders)

    def files(self, endings: tuple[str, ...], is_foreign: Callable[[File], bool]) -> Iterator[File]:
        """Those with such names. `is_foreign` tells the files and folders of tests, builds and libraries."""

        def below(current: File, is_left_out: bool) -> Iterator[File]:
            for found in sorted(os.scandir(current), key=lambda each: os.path.normcase(each.name)):
                is_folder = found.is_dir()
                if found.name.startswith(".") or not (is_folder or found.name.endswith(endings)):
                    continue
                if self.excludes(entry := current / found.name):
                    continue
                is_other = is_left_out or is_foreign(entry)
                if not is_folder:
                    if found.is_file() and (not is_other or self.includes(entry)):
                        yield entry
                elif (not is_other or self.settings.include) and self.may_enter(entry):
                    yield from below(entry, is_other)

        self.tree.gather(self.path, endings)
        return below(self.path, False)

    def may_enter(self, folder: File) -> bool:
        """Not installed packages, and not a link to a folder that is read anyway, or that it is in."""
        return is_walked(folder, self.path) and not any(
            (folder / mark).exists() for mark in ENVIRONMENT_MARKS
        )

    def bytes_of(self, file: File) -> bytes:
        try:
            return file.read_bytes()
        except OSError as error:
            raise InvalidInput(
                f"cannot read {self.tree.shown(file)}: {str(error.strerror).lower()}"
            ) from None


@dataclass
class Found:
    """`functions` are no jobs in this release, and its workers would run them if a job named them.

    `classes` has, by path, a schema for each class that those workers could load from a pickle.
    """

    definitions: list[Definition] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    footprint: Footprint = field(default_factory=Footprint)
    functions: list[Definition] = field(default_factory=list)
    classes: dict[str, Json] | None = None


class Reader:
    """One may read many commits of an app, and so keeps what follows from the bytes of a file alone."""

    # Of the names of all files on which a release depends. Git is asked about no others.
    endings: ClassVar[tuple[str, ...]]

    def __init__(self, frameworks: Sequence[Any]) -> None:
        """`frameworks` are the classes `Source` of those in this language."""
        self.frameworks = frameworks

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process has kept nothing."""
        return type(self), (self.frameworks,)

    def shows_in(self, folder: Folder) -> bool:
        """Whether there may be jobs. Every app with such files is asked, so this parses nothing."""
        raise NotImplementedError

    def read(self, folder: Folder) -> Found:
        """Raises InvalidInput."""
        raise NotImplementedError

    def parts(self, name: str, data: bytes) -> dict[str, list[str]] | None:
        """The lines of each definition in a file, by its name. None where that cannot be told."""
        return None

    def signs(self, settings: ProjectConfig, jobs: Sequence[Definition]) -> list[str]:
        """Patterns for lines that may bring a job or a call that is not known yet. Each starts with `+`."""
        return []
