"""One folder of source, read with its settings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path as File

from msgspec.structs import replace

from jobcompat.contracts.model import ANY_FUNCTION
from jobcompat.contracts.sources import Location, Tree
from jobcompat.errors import InvalidInput
from jobcompat.extract.config import Overlay, ProjectConfig, nearest, settings_file
from jobcompat.extract.contracts import contract, index_of
from jobcompat.extract.language import Folder, Found, Reader
from jobcompat.extract.model import Definition, Footprint, Remark
from jobcompat.values import Json, suggestion


@dataclass(frozen=True)
class Extraction:
    """`contracts` are documents, as a file would hold them. `definitions` go by job id."""

    contracts: list[dict[str, Json]]
    definitions: dict[str, Definition]
    remarks: list[Remark]
    settings: ProjectConfig | None
    footprint: Footprint
    depth: int  # How many folders it lies below that of its settings.
    readers: list[Reader]  # Those of its languages.
    functions: dict[str, Definition]
    shows_a_framework: bool

    @property
    def endings(self) -> tuple[str, ...]:
        """Of the names of the files on which its jobs depend."""
        return tuple(ending for reader in self.readers for ending in reader.endings)

    @cached_property
    def locations(self) -> dict[str, Location]:
        """For each of its contracts."""
        named = dict(self.definitions)
        if any(each["id"] == ANY_FUNCTION for each in self.contracts):
            named[ANY_FUNCTION] = next(iter((self.functions or self.definitions).values()))
        return {id: definition.location for id, definition in named.items()}


def extract(path: File, tree: Tree, readers: Sequence[Reader], like: Extraction | None) -> Extraction:
    """Raises InvalidInput. A tree with no settings of its own is read with those of `like`."""
    path = File(os.path.abspath(path))  # noqa: PTH100 (resolving a link would change the modules' names)
    if not path.is_dir():
        raise InvalidInput(f"{tree.shown(path)} is not a folder")
    stated, home = nearest(path, tree)
    settings = stated or ProjectConfig()
    if like and like.settings and stated:
        settings = stated.with_terms_of(like.settings)
    elif like and like.settings:
        settings, home = replace(like.settings, jobs={}), [path, *path.parents][: like.depth + 1][-1]
    folder = Folder(path, tree, settings, home)
    used = showing = [reader for reader in readers if reader.shows_in(folder)]
    if not used and (stated or like):
        # Python's tasks may all come from a library of the company's, and so name no framework.
        used = [reader for reader in readers if ".py" in reader.endings]
    found = [reader.read(folder) for reader in used]
    by_id = _by_id(found)
    _check_overlays(folder, by_id)
    if like and like.settings and not stated:
        settings = replace(settings, jobs=_run_elsewhere(like.settings, by_id))
    functions = {job.id: job for each in found for job in each.functions if job.id not in by_id}
    contracts = [contract(definition, settings) for definition in by_id.values()]
    # An app may have lost the last caller of its last job. With a remark, it may have jobs out of sight.
    classes = next((each.classes for each in found if each.classes is not None), None)
    if (functions or classes is not None) and (contracts or not any(each.remarks for each in found)):
        contracts.append(index_of(functions.values(), classes, settings))
    prints = [each.footprint for each in found]
    return Extraction(
        contracts=contracts,
        definitions=by_id,
        remarks=sorted({remark for each in found for remark in each.remarks}),
        settings=stated,
        footprint=Footprint(
            defined={name for each in prints for name in each.defined},
            called={name for each in prints for name in each.called},
        ),
        depth=len(path.parts) - len(home.parts),
        readers=used,
        functions=functions,
        shows_a_framework=bool(showing),
    )


def _by_id(found: list[Found]) -> dict[str, Definition]:
    """A job that only the settings name has no encoding, and gives way to one that is defined."""
    by_id: dict[str, Definition] = {}
    for job in (job for each in found for job in each.definitions):
        other = by_id.setdefault(job.id, job)
        if other is not job and job.accepts and other.accepts:
            raise InvalidInput(
                f"{job.location}: `{job.id}` is also the id of the task at {other.location}. Check the "
                "folder of each by itself, as an app of its own"
            )
        by_id[job.id] = max(other, job, key=lambda each: (bool(each.accepts), len(each.sites)))
    return by_id


def _run_elsewhere(later: ProjectConfig, by_id: dict[str, Definition]) -> dict[str, Overlay]:
    """The app that runs a job today is taken to have run it where this one had no worker for it."""
    unserved = {id for id, job in by_id.items() if job.worker in ("none", "not-shown")}
    return {id: Overlay(worker_app=job.worker_app) for id, job in later.jobs.items() if id in unserved}


def _check_overlays(folder: Folder, by_id: dict[str, Definition]) -> None:
    known = {name for job in by_id.values() for name in (job.id, job.path)}
    for id, overlay in folder.settings.jobs.items():
        if id not in known and not overlay.worker_app:
            file = folder.tree.shown(settings_file(folder.home, folder.tree))
            hint = suggestion(id, known) or ""
            raise InvalidInput(f"{file}: `jobs` has `{id}`, which is the id of no task{hint}")
