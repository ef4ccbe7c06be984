"""Whether a commit is worth reading: it may touch the jobs that there are, or bring one that is new."""

import re
from pathlib import Path as File
from pathlib import PurePosixPath
from typing import NamedTuple

from jobcompat.adoption.history.changed_code import Change, ChangedCode
from jobcompat.contracts.files import Loaded
from jobcompat.frameworks import sources
from jobcompat.loading.branch import Edit
from jobcompat.loading.footprints import Footprints
from jobcompat.loading.release import Extracted

_TESTS = {"test", "tests"}


class Touch(NamedTuple):
    """The changed functions that have to do with jobs. It `is_close` where the very lines have."""

    names: set[str]
    is_close: bool


class Signs:
    """`release` is the latest that was read. A change that shows no sign is still found, if it lasts."""

    def __init__(self, release: Loaded, today: Loaded, place: File, code: ChangedCode) -> None:
        self._place, self._code = place, code
        release = release if release.contracts else today
        self._prints = Footprints(release, place, release.contracts)
        self._todays = Footprints(today, place, today.contracts)
        self._has_source = isinstance(release, Extracted) or isinstance(today, Extracted)
        self._unknown = re.compile("|".join(_patterns(release, today)), re.MULTILINE)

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
        for changes in map(self._code.of, filter(self._is_source, edits)):
            if changes is None:
                return Touch(set(), is_close=True)
            touched += (change for change in changes if self._show_in(change.whole))
        return Touch({each.name for each in touched}, any(self._show_in(each.nearby) for each in touched))

    def _show_in(self, patch: str) -> bool:
        return self._prints.are_in_patch(patch) or self._unknown.search(patch) is not None

    def _is_source(self, edit: Edit) -> bool:
        file = PurePosixPath(edit.name)
        if not (self._has_source and file.suffix == ".py" and file.is_relative_to(self._place.as_posix())):
            return False
        return _TESTS.isdisjoint(file.relative_to(self._place.as_posix()).parts)


def _acknowledges(name: str) -> bool:
    return PurePosixPath(name).stem == "acknowledged"


def _patterns(release: Loaded, today: Loaded) -> list[str]:
    """For a task, a call by id, a framework's setting and an import of tasks that no footprint has yet."""
    frameworks = sources()
    decorators = {word for framework in frameworks for word in framework.decorators}
    senders, modules = {"send_task", "enqueue_job"}, {"tasks"}
    for found in (each.extraction for each in (release, today) if isinstance(each, Extracted)):
        modules |= {place.file.stem for place in found.locations.values()} - {"__init__"}
        if found.settings:
            decorators |= {name.rpartition(".")[2] for name in found.settings.decorators}
            senders |= {name.rpartition(".")[2] for name in found.settings.wrappers}

    def either(words: set[str]) -> str:
        return f"(?:{'|'.join(map(re.escape, sorted(words)))})"

    return [
        rf"\b{either({framework.name.upper() for framework in frameworks})}(?![A-Z])|\.conf\.",
        rf"^\+\s*@(?:[\w.]*[._])?{either(decorators)}\b",
        r"^\+\s*class \w+\(.*(?:Task|Actor)\b",
        rf"\b{either(senders)}\(",
        rf"^\+(?:from \S+ import |import [\w.]*\b){either(modules)}\b",
    ]
