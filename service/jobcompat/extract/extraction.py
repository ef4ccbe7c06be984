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

    @cached_property
    def locations(self) -> dict[str, Location]:
        return {id: definition.location for id, definition in self.definitions.items()}


def extract(folder: File, tree: Tree, frameworks: Frameworks, otherwise: ProjectConfig | None) -> Extraction:
    """Raises InvalidInput. A tree with no settings of its own is read as `otherwise` describes the code."""
    folder = File(os.path.abspath(folder))  # noqa: PTH100 (resolving a link would change the modules' names)
    if not folder.is_dir():
        raise InvalidInput(f"{tree.shown(folder)} is not a folder")
    stated, home = nearest(folder, tree)
    settings = stated or ProjectConfig()
    if otherwise:
        settings = stated.with_terms_of(otherwise) if stated else replace(otherwise, jobs={})
    definitions, remarks, footprint = read_python(folder, tree, frameworks, settings, home)
    contracts = [contract(definition, settings) for definition in definitions]
    by_id = {definition.id: definition for definition in definitions}
    return Extraction(contracts, by_id, sorted(set(remarks)), stated, footprint)


def has_a_framework(folder: File, tree: Tree, frameworks: Frameworks) -> bool:
    """Whether there may be tasks below the folder. Other Python need not even parse."""
    folder = File(os.path.abspath(folder))  # noqa: PTH100
    stated, home = nearest(folder, tree)
    texts = python_files(folder, stated or ProjectConfig(), home, tree).values()
    return bool(stated) or any(framework.shows_in(texts) for framework in frameworks)
