"""Reading an app until its source shows no more settings, and writing those."""

import os
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.adoption.setup.decorators import decorators_in
from jobcompat.adoption.setup.entries import Entry
from jobcompat.adoption.setup.pyproject import with_entry
from jobcompat.adoption.setup.wrappers import wrappers_in
from jobcompat.contracts.sources import DISK
from jobcompat.errors import InvalidInput
from jobcompat.extract.config import OWN_FILE, ProjectConfig, nearest, settings_file
from jobcompat.extract.language import Folder
from jobcompat.extract.python.cache import SourceCache
from jobcompat.extract.python.reader import Reading, read_python
from jobcompat.frameworks import sources


class Survey(NamedTuple):
    """`file` has the entries `written`. It has no place for those `left`."""

    file: File
    written: list[Entry]
    left: list[Entry]


def write_settings(folder: File) -> Survey:
    """Raises InvalidInput. Where there is nothing to add, no file is touched."""
    folder = File(os.path.abspath(folder))  # noqa: PTH100 (as `extract` does)
    if not folder.is_dir():
        raise InvalidInput(f"{DISK.shown(folder)} is not a folder")
    stated, home = nearest(folder, DISK)
    file = settings_file(home if stated else _home(folder), DISK)
    data = file.read_bytes() if file.exists() else b""
    survey = Survey(file, [], [])
    for entry in _entries(folder, stated or ProjectConfig(), file.parent):
        changed = with_entry(data, entry, is_own=file.name == OWN_FILE)
        (survey.written if changed else survey.left).append(entry)
        data = changed or data
    if survey.written:
        file.write_bytes(data)
    return survey


def _entries(folder: File, settings: ProjectConfig, home: File) -> list[Entry]:
    """One may bring tasks or calls to light that show another. A wrapper needs the tasks to be known."""
    kept, found = SourceCache(), list[Entry]()

    def read(settings: ProjectConfig) -> Reading:
        return read_python(Folder(folder, DISK, settings, home), sources(), kept)

    reading = read(settings)
    while new := list(decorators_in(reading)) or list(wrappers_in(reading)):
        for entry in new:
            settings = entry.added_to(settings)
        try:
            reading = read(settings)
        except InvalidInput as error:
            lines = " and ".join(f"`{entry.line(entry.table)}`" for entry in [*found, *new])
            raise InvalidInput(f"{error}. This is with {lines}, which is not written") from None
        found += new
    return found


def _home(folder: File) -> File:
    """That of the nearest pyproject.toml. A jobcompat.toml goes where it changes the name of no module."""
    ways = [folder, *folder.parents]
    if top := next((each for each in ways if (each / ".git").exists()), None):
        ways = ways[: ways.index(top) + 1]
    outside = next((each for each in ways if not (each / "__init__.py").exists()), ways[-1])
    # Outside a repository, one far above may be another project's.
    near = ways if top else [each for each in ways if each.is_relative_to(outside) or each == File.cwd()]
    return next((each for each in near if (each / "pyproject.toml").exists()), outside)
