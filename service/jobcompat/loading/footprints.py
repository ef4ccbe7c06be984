"""Which commits may have changed some jobs, told without reading their releases."""

import re
from collections.abc import Collection
from pathlib import Path as File

from jobcompat.checks.functions import jobs_in
from jobcompat.contracts.files import SUFFIXES, Loaded
from jobcompat.contracts.model import Contract
from jobcompat.extract.config import SETTINGS_FILES
from jobcompat.loading.release import Extracted

_DOCUMENTS = (".yaml", ".yml", ".json", ".avsc", ".proto")
_WORD = re.compile(r"\w+")


class Footprints:
    """Of `jobs`, which are those of a `release` at `place`."""

    def __init__(self, release: Loaded, place: File, jobs: Collection[Contract]) -> None:
        self._place, jobs = place, jobs_in(jobs)
        found = release.extraction if isinstance(release, Extracted) else None
        self._has_source = found is not None
        self._endings = found.endings if found else ()
        read = {*found.definitions, *found.functions} if found else set()
        self._has_files = not found or any(job.id not in read or not job.is_from_source for job in jobs)
        names = "|".join(re.escape(name) for job in jobs for name in (job.id, job.name))
        self._names = re.compile(rf"(?<!\w)(?:{names})(?!\w)")
        self._called = found.footprint.called if found else set()
        self._defined = found.footprint.defined if found else set()

    def may_matter(self, names: list[str]) -> bool:
        """Whether the release can differ at all where these files do."""
        # The release may have been elsewhere, and a name with no suffix may be a link's or a submodule's.
        is_read = self._has_source and any(n.endswith(self._endings) or not File(n).suffix for n in names)
        return is_read or self.are_in_files(names) or any(name.endswith(SETTINGS_FILES) for name in names)

    def are_in_files(self, names: list[str]) -> bool:
        """A contract file's schemas may be anywhere."""
        endings = _DOCUMENTS if self._has_files else SUFFIXES
        return any(name.lower().endswith(endings) or File(name) == self._place for name in names)

    def are_in_patch(self, patch: str | None) -> bool:
        """None is for a patch that is not known."""
        if patch is None or self.are_named_in(patch):
            return True
        return not (
            self._called.isdisjoint(_WORD.findall(patch)) and self._defined.isdisjoint(_definitions(patch))
        )

    def are_named_in(self, patch: str | None) -> bool:
        return self._has_source and (patch is None or self._names.search(patch) is not None)


def _definitions(patch: str) -> list[str]:
    """The functions and classes in it, and the variables at the top of a module."""
    in_python = r"\s*(?:async )?def |\s*class |(?=\w+\s*[:=])"
    modifiers = r"(?:(?:export|default|declare|abstract|public|private|protected|static|readonly|async) )"
    in_scripts = (
        rf"{modifiers}*(?:function|const enum|const|let|var|interface|type|enum|class) |\s*{modifiers}+"
    )
    return re.findall(rf"^.(?:{in_python}|{in_scripts}|(?=\w+\())(\w+)", patch, re.MULTILINE)
