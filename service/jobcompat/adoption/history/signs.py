"""Whether a commit is worth reading: it may touch the jobs that there are, or bring one that is new."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path as File
from pathlib import PurePosixPath
from typing import NamedTuple

from jobcompat.adoption.history.changed_code import Change, ChangedCode
from jobcompat.checks.functions import with_functions
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Contract
from jobcompat.extract.config import ProjectConfig
from jobcompat.extract.extraction import Extraction
from jobcompat.extract.language import Reader
from jobcompat.loading.branch import Edit
from jobcompat.loading.footprints import Footprints
from jobcompat.loading.release import Extracted

_TESTS = {"test", "tests"}


class Touch(NamedTuple):
    """The changed functions that have to do with jobs. It `is_close` where the very lines name a job."""

    names: set[str]
    is_close: bool


class Signs:
    """`release` is the latest that was read. A change that shows no sign is still found, if it lasts."""

    def __init__(
        self, release: Loaded, today: Loaded, earlier: Iterable[Contract], place: File, code: ChangedCode
    ) -> None:
        self._place, self._code = place, code
        release = release if release.contracts else today
        self._prints = Footprints(release, place, with_functions(release.contracts, earlier))
        self._todays = Footprints(today, place, today.contracts)
        found = [each.extraction for each in (today, release) if isinstance(each, Extracted)]
        self._readers = [reader for each in found for reader in each.readers]
        self._unknown = re.compile("|".join(dict.fromkeys(_patterns(found))), re.MULTILINE)

    def may_matter(self, edits: list[Edit]) -> bool:
        """Without this, the commit has its parent's release."""
        names = [edit.name for edit in edits]
        is_read = self._prints.may_matter(names) or self._todays.may_matter(names)
        return is_read or any(map(_acknowledges, names))

    def of(self, edits: list[Edit]) -> Touch:
        names = [edit.name for edit in edits]
        if self._prints.are_in_files(names) or any(map(_acknowledges, names)):
            return Touch(set(), is_close=True)
        touched: list[Change] = []
        for edit in edits:
            changes = self._code.of(edit, reader) if (reader := self._reader_of(edit)) else []
            if changes is None:
                return Touch(set(), is_close=True)
            touched += (change for change in changes if self._show_in(change.whole))
        return Touch({each.name for each in touched}, any(self._name_a_job(each.nearby) for each in touched))

    def _show_in(self, patch: str) -> bool:
        return self._prints.are_in_patch(patch) or self._unknown.search(patch) is not None

    def _name_a_job(self, patch: str) -> bool:
        """What a job merely rests on, such as a model, changes far more often than the job does."""
        return self._prints.are_named_in(patch) or self._unknown.search(patch) is not None

    def _reader_of(self, edit: Edit) -> Reader | None:
        file, place = PurePosixPath(edit.name), self._place.as_posix()
        if not file.is_relative_to(place) or not _TESTS.isdisjoint(file.relative_to(place).parts):
            return None
        return next((reader for reader in self._readers if edit.name.endswith(reader.endings)), None)


def _acknowledges(name: str) -> bool:
    return PurePosixPath(name).stem == "acknowledged"


def _patterns(found: list[Extraction]) -> Iterator[str]:
    for each in found:
        for reader in each.readers:
            yield from reader.signs(each.settings or ProjectConfig(), list(each.definitions.values()))
