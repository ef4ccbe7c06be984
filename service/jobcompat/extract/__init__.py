"""Contracts from an app's source, which is read and never imported or run."""

import os
from dataclasses import dataclass
from pathlib import Path as File

from msgspec.structs import replace

from jobcompat.contracts.sources import Location, Tree
from jobcompat.errors import InvalidInput
from jobcompat.extract.config import ProjectConfig, nearest
from jobcompat.extract.contracts import contract
from jobcompat.extract.model import Remark
from jobcompat.extract.python.files import python_files
from jobcompat.extract.python.framework import Frameworks
from jobcompat.extract.python.reader import read_python
from jobcompat.values import Json


@dataclass(frozen=True)
class Extraction:
    """`contracts` are documents, as a file would hold them. `locations` go by job id."""

    contracts: list[dict[str, Json]]
    locations: dict[str, Location]
    remarks: list[Remark]
    settings: ProjectConfig | None


def extract(folder: File, tree: Tree, frameworks: Frameworks, otherwise: ProjectConfig | None) -> Extraction:
    """Raises InvalidInput. A tree with no settings of its own is read as `otherwise` describes the code."""
    folder = File(os.path.abspath(folder))  # noqa: PTH100 (resolving a link would change the modules' names)
    if not folder.is_dir():
        raise InvalidInput(f"{tree.shown(folder)} is not a folder")
    stated, home = nearest(folder, tree)
    settings = stated or (replace(otherwise, jobs={}) if otherwise else ProjectConfig())
    definitions, remarks = read_python(folder, tree, frameworks, settings, home)
    contracts = [contract(definition, settings) for definition in definitions]
    locations = {definition.id: definition.location for definition in definitions}
    return Extraction(contracts, locations, sorted(set(remarks)), stated)


def has_a_framework(folder: File, tree: Tree, frameworks: Frameworks) -> bool:
    """Whether there may be tasks below the folder. Other Python need not even parse."""
    folder = File(os.path.abspath(folder))  # noqa: PTH100
    stated, home = nearest(folder, tree)
    texts = python_files(folder, stated or ProjectConfig(), home, tree).values()
    return bool(stated) or any(framework.shows_in(texts) for framework in frameworks)
