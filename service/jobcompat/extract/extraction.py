"""One folder of source, read with its settings."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path as File

from msgspec.structs import replace

from jobcompat.contracts.sources import Location, Tree
from jobcompat.errors import InvalidInput
from jobcompat.extract.config import ProjectConfig, nearest
from jobcompat.extract.contracts import contract
from jobcompat.extract.model import Definition, Footprint, Remark
from jobcompat.extract.python.cache import SourceCache
from jobcompat.extract.python.files import python_files
from jobcompat.extract.python.framework import Frameworks
from jobcompat.extract.python.reader import read_python
from jobcompat.values import Json


@dataclass(frozen=True)
class Extraction:
    """`contracts` are documents, as a file would hold them. `definitions` go by job id."""

    contracts: list[dict[str, Json]]
    definitions: dict[str, Definition]
    remarks: list[Remark]
    settings: ProjectConfig | None
    footprint: Footprint
    depth: int  # How many folders it lies below that of its settings.

    @cached_property
    def locations(self) -> dict[str, Location]:
        return {id: definition.location for id, definition in self.definitions.items()}


def extract(
    folder: File, tree: Tree, frameworks: Frameworks, like: Extraction | None, kept: SourceCache | None = None
) -> Extraction:
    """Raises InvalidInput. A tree with no settings of its own is read with those of `like`."""
    folder = File(os.path.abspath(folder))  # noqa: PTH100 (resolving a link would change the modules' names)
    if not folder.is_dir():
        raise InvalidInput(f"{tree.shown(folder)} is not a folder")
    stated, home = nearest(folder, tree)
    settings = stated or ProjectConfig()
    if like and like.settings and stated:
        settings = stated.with_terms_of(like.settings)
    elif like and like.settings:
        settings, home = replace(like.settings, jobs={}), [folder, *folder.parents][: like.depth + 1][-1]
    reading = read_python(folder, tree, frameworks, settings, home, kept or SourceCache())
    definitions = reading.definitions()
    contracts = [contract(definition, settings) for definition in definitions]
    by_id = {definition.id: definition for definition in definitions}
    depth = len(folder.parts) - len(home.parts)
    return Extraction(
        contracts, by_id, sorted(set(reading.remarks)), stated, reading.project.footprint, depth
    )


def has_a_framework(folder: File, tree: Tree, frameworks: Frameworks) -> bool:
    """Whether there may be tasks below the folder. Other Python need not even parse."""
    folder = File(os.path.abspath(folder))  # noqa: PTH100
    stated, home = nearest(folder, tree)
    texts = python_files(folder, stated or ProjectConfig(), home, tree, SourceCache()).values()
    return bool(stated) or any(framework.shows_in(texts) for framework in frameworks)
