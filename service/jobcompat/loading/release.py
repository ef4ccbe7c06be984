"""A release from any PATH: its files of contracts, and the tasks in its source."""

import gc
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path as File
from typing import TYPE_CHECKING

from jobcompat.cli.terminal import complain, counted
from jobcompat.contracts.files import Loaded, NoContracts, load
from jobcompat.contracts.model import Acknowledgement, Contract
from jobcompat.contracts.parser import parse
from jobcompat.contracts.sources import DISK, Location, Source, Tree
from jobcompat.errors import InvalidInput
from jobcompat.values import Step

if TYPE_CHECKING:
    from jobcompat.extract import Extraction

EXTRACTED = "# Written by `jobcompat extract`."


class Extracted(Loaded):
    """Contracts whose place is a function's line. Those of files can be adopted."""

    def __init__(self, extraction: "Extraction", tree: Tree, without: Collection[str] = ()) -> None:
        super().__init__(tree)
        self.extraction = extraction
        self._lines = {job: line for job, line in extraction.locations.items() if job not in without}
        for document in extraction.contracts:
            if line := self._lines.get(document["id"]):
                try:
                    self.contracts.append(parse(document, Contract))
                except InvalidInput as error:
                    raise InvalidInput(f"{line}: {error}") from None

    @property
    def files(self) -> set[File]:
        return super().files | {line.file for line in self._lines.values()}

    def locate(self, job: str, place: str = "", path: str | None = None) -> Location | None:
        return self._lines.get(job) or super().locate(job, place, path)

    def adopt(self, other: Loaded, jobs: Collection[str]) -> None:
        super().adopt(other, set(jobs) - self._lines.keys())

    @contextmanager
    def blaming(self, side: Step) -> Iterator[None]:
        with super().blaming(side):
            try:
                yield
            except InvalidInput as error:
                match error.place:
                    case (first, int(index), *steps) if first == side and 0 <= index < len(self._lines):
                        line = self._lines[self.contracts[index].id]
                        raise InvalidInput(line.blame(error.cause, tuple(steps))) from None
                raise


def extraction(folder: File, tree: Tree = DISK, like: Loaded | None = None) -> "Extraction":
    from jobcompat.extract import extract

    # Syntax trees are millions of objects, and looking through them takes longer than making them.
    gc.disable()
    try:
        return extract(folder, tree, like.extraction.settings if isinstance(like, Extracted) else None)
    finally:
        gc.freeze()
        gc.enable()


def load_release(path: File) -> Loaded:
    """The release that a command is given."""
    loaded = read(path)
    if isinstance(loaded, Extracted) and (remarks := loaded.extraction.remarks):
        places = counted(len({remark.location for remark in remarks}), "place")
        complain(
            "warning", f"{places} in the source cannot be resolved: `jobcompat extract {path}` lists them"
        )
    return loaded


def read(path: File, tree: Tree = DISK, like: Loaded | None = None) -> Loaded:
    """`like` is the new release, where this is the previous one: its settings stand in for missing ones."""
    try:
        files, lack = load(path, tree), None
    except NoContracts as error:
        files, lack = Loaded(tree), error
    is_source = path.is_dir() and (isinstance(like, Extracted) or _may_have_tasks(path, tree))
    found = extraction(path, tree, like) if is_source else None
    if not found or not found.contracts:
        if lack:
            raise NoContracts(f"{lack}, and there is no Celery task or Dramatiq actor") if found else lack
        return files
    # What a person wrote wins over the source, and the source over what was once extracted from it.
    stale = {tree.shown(file) for file in files.files if file.read_bytes().startswith(EXTRACTED.encode())}
    written = {job.id for job in files.contracts if (at := files.locate(job.id)) and at.name not in stale}
    loaded = Extracted(found, tree, without=written)
    loaded.adopt(files, written)
    loaded.acknowledgements = _acknowledged(path, tree) if lack else files.acknowledgements
    return loaded


def _may_have_tasks(folder: File, tree: Tree) -> bool:
    """Most folders of contracts have no Python, and are spared the import."""
    tree.gather(folder, (".py",))
    if not any(folder.rglob("*.py")):
        return False
    from jobcompat.extract import has_a_framework

    return has_a_framework(folder, tree)


def _acknowledged(folder: File, tree: Tree) -> list[Acknowledgement]:
    loaded = Loaded(tree)
    for file in filter(tree.holds, (folder / "acknowledged.yaml", folder / "acknowledged.yml")):
        loaded.add_acknowledgements(Source(file, tree))
    return loaded.acknowledgements
