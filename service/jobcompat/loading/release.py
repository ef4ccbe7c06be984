"""A release from any PATH: its files of contracts, and the tasks in its source."""

import gc
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path as File
from typing import TYPE_CHECKING

from jobcompat.checks.functions import jobs_in
from jobcompat.contracts.files import Loaded, NoContracts, load
from jobcompat.contracts.model import Contract
from jobcompat.contracts.parser import parse
from jobcompat.contracts.sources import DISK, Location, Tree
from jobcompat.contracts.unread import UnreadJob
from jobcompat.errors import InvalidInput
from jobcompat.loading.readers import Readers
from jobcompat.loading.unread_jobs import sentences, unread_jobs
from jobcompat.values import Step

if TYPE_CHECKING:
    from jobcompat.extract.extraction import Extraction
    from jobcompat.extract.language import Reader

NO_TASK = "no task of a framework that jobcompat reads"
EXTRACTED = "# Written by `jobcompat extract`."


class Extracted(Loaded):
    """The contracts of the tasks in source, but for the jobs `without`. Each is located at its function."""

    def __init__(
        self,
        extraction: "Extraction",
        folder: File,
        tree: Tree,
        without: Collection[str] = (),
        readers: Readers | None = None,
    ) -> None:
        super().__init__(tree)
        self.readers = readers or Readers()
        self.extraction, self.folder, self.tree = extraction, folder, tree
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

    def merge_tasks(self) -> None:
        """Bring what the source shows into the contracts that files have for its tasks."""
        tasks = {document["id"]: document for document in self.extraction.contracts}
        for index, written in enumerate(self.contracts):
            if written.id in self._lines or written.id not in tasks:
                continue
            from jobcompat.loading.written_tasks import differs, merged

            self.contracts[index] = whole = merged(written, parse(tasks[written.id], Contract))
            if differs(written, whole):
                self.warnings.append(
                    f"{self.locate(written.id)}: the parameters or calls of `{written.id}` are not those of "
                    f"the task at {self.extraction.locations[written.id]}. What the source shows is checked "
                    "too: bring the file up to date"
                )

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


def extraction(folder: File, readers: Readers | None = None) -> "Extraction":
    return _extraction(folder, DISK, None, (readers or Readers()).of(folder, DISK))


def _extraction(folder: File, tree: Tree, like: "Extraction | None", readers: list["Reader"]) -> "Extraction":
    from jobcompat.extract.extraction import extract

    # A large app is slow to read, and each commit of a replay may lack the same file.
    _need_what_is_not_excluded(folder, tree, like)
    # Syntax trees are millions of objects, and looking through them takes longer than making them.
    if was_collecting := gc.isenabled():
        gc.disable()
    try:
        return extract(folder, tree, readers, like)
    finally:
        if was_collecting:
            gc.enable()
        # Also after an error, which may stem from a file that only seemed empty.
        _need_what_is_not_excluded(folder, tree, like)


def _need_what_is_not_excluded(folder: File, tree: Tree, like: "Extraction | None") -> None:
    """By the settings that `extract` uses."""
    from jobcompat.extract.config import ProjectConfig, nearest
    from jobcompat.extract.language import Folder

    if not tree.lacking():
        return
    folder = File(os.path.abspath(folder))  # noqa: PTH100 (as `extract` does)
    settings, home = nearest(folder, tree)
    if not settings and like and like.settings:
        settings, home = like.settings, [folder, *folder.parents][: like.depth + 1][-1]
    app = Folder(folder, tree, settings or ProjectConfig(), home)
    for file in app.files(tree.lacking(), is_foreign=lambda _: False):
        tree.fetch(file)


def readers_of(release: Loaded | None) -> Readers:
    """Most files of two releases are the same, and those of its readers have been parsed."""
    return release.readers if isinstance(release, Extracted) else Readers()


def _source(folder: File, tree: Tree, like: "Extraction | None", readers: Readers) -> "Extraction | None":
    def afresh(tree: Tree) -> "Extraction | None":
        # Most folders of contracts have no source, and are spared the import.
        present = readers.of(folder, tree)
        return _extraction(folder, tree, like, present) if present else None

    if not readers.keeps:
        return afresh(tree)
    from jobcompat.loading.kept_readings import kept_or

    return kept_or(afresh, folder, tree, like)


def unresolved_places(loaded: Loaded) -> int:
    """How many lines of the release's source could not be followed. Its caller warns of them."""
    remarks = loaded.extraction.remarks if isinstance(loaded, Extracted) else []
    return len({remark.location for remark in remarks})


def new_release(path: File, readers: Readers | None = None) -> Loaded:
    """The release that is to be checked. Only for that one does it matter what could not be read."""
    try:
        loaded = read(path, readers=readers)
    except NoContracts as error:
        raise nothing_to_check(str(error), unread_jobs(path, (), {})) from None
    tasks = loaded.extraction.locations if isinstance(loaded, Extracted) else {}
    loaded.unread = unread_jobs(path, loaded.contracts, tasks)
    if not jobs_in(loaded.contracts):
        if loaded.unread:
            raise nothing_to_check(f"{DISK.shown(path)}: there is {NO_TASK} here", loaded.unread)
        loaded.warnings.append("nothing here is seen to enqueue a job, so only earlier jobs are checked")
    return loaded


def nothing_to_check(cause: str, unread: tuple[UnreadJob, ...]) -> NoContracts:
    if not unread:
        return NoContracts(cause)
    return NoContracts(" ".join([f"{cause}.", *sentences(unread), "Write a contract file for each."]))


def read(path: File, tree: Tree = DISK, like: Loaded | None = None, readers: Readers | None = None) -> Loaded:
    """The release at `path`.

    To read a previous release, give the new one as `like`. Source that has no `[tool.jobcompat]` of its
    own is then read with that of the new release.
    """
    try:
        files, lack = load(path, tree), None
    except NoContracts as error:
        files, lack = Loaded(tree), error
    readers = readers or readers_of(like)
    later = like.extraction if isinstance(like, Extracted) else None
    found = _source(path, tree, later, readers) if path.is_dir() else None
    if lack and not (found and found.contracts):
        raise NoContracts(f"{lack}, and there is {NO_TASK}") if found else lack
    if not found or not (found.contracts or found.shows_a_framework):
        return files
    # What a person wrote is merged with the source, which wins over what was once extracted from it.
    stale = {tree.shown(file) for file in files.files if file.read_bytes().startswith(EXTRACTED.encode())}
    written = {job.id for job in files.contracts if (at := files.locate(job.id)) and at.name not in stale}
    if not found.contracts and not stale:
        return files
    if not found.contracts and not written:
        raise NoContracts(f"{min(stale)} was extracted from source in which there is now {NO_TASK}")
    loaded = Extracted(found, path, tree, without=written, readers=readers)
    loaded.adopt(files, written)
    loaded.merge_tasks()
    loaded.add_acknowledgements(path)
    return loaded
