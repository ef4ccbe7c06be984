"""The functions and statements that a commit changes. Git's own context would be the whole of a class."""

from difflib import unified_diff
from functools import lru_cache
from typing import NamedTuple

from jobcompat.extract.language import Reader
from jobcompat.loading.branch import Edit
from jobcompat.loading.git import GitError, Repository

# A file's new version is the old one of the next commit that changes it.
_MOST_FILES = 2000


class Change(NamedTuple):
    """A function, or the statements of a class or a module that set one name, before and after."""

    name: str
    old: list[str]
    new: list[str]

    @property
    def whole(self) -> str:
        """As the lines of a patch."""
        return "\n".join(f"+{line}" for line in (*self.old, *self.new))

    @property
    def nearby(self) -> str:
        """Only the lines that differ, and those around them."""
        return "\n".join(f"+{line[1:]}" for line in unified_diff(self.old, self.new, n=3, lineterm=""))


class ChangedCode:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._parts = lru_cache(_MOST_FILES)(self._parts_of)

    def of(self, edit: Edit, reader: Reader) -> list[Change] | None:
        """None where the file cannot be read, before or after."""
        old, new = (self._parts(reader, edit.name, blob) for blob in (edit.old, edit.new))
        if old is None or new is None:
            return None
        changes = (Change(name, old.get(name, []), new.get(name, [])) for name in old | new)
        return [change for change in changes if change.old != change.new]

    def _parts_of(self, reader: Reader, name: str, blob: str) -> dict[str, list[str]] | None:
        try:
            return reader.parts(name, self._repository.read(blob)) if blob else {}
        except GitError:
            return None
