"""The first-parent commits of a branch, and the release that each of them has. The newest has the index 0."""

import os
import re
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.contracts.files import Loaded, NoContracts
from jobcompat.loading.git import Repository
from jobcompat.loading.release import read
from jobcompat.loading.snapshot import Snapshot

# The user's own configuration must not change what is printed.
_LOG = ("-c", "core.quotePath=false", "log", "--first-parent", "--no-show-signature", "--no-color")
_DIFFS = ("-m", "--root", "--no-renames", "--no-ext-diff", "--no-textconv", "--format=%x00%H")


class Commit(NamedTuple):
    """`at` is when it became the branch's newest, which is never before its parent did."""

    id: str
    at: datetime
    subject: str

    @property
    def short(self) -> str:
        return self.id[:7]


class Branch:
    """`place` is where the release is at `tip`. Each is read with the settings of `like`."""

    def __init__(self, repository: Repository, tip: str, place: File, like: Loaded) -> None:
        self.repository, self.tip, self.place, self._like = repository, tip, place, like

    @cached_property
    def commits(self) -> list[Commit]:
        found, latest = [], 0
        for line in self.repository.ask(*_LOG, "--reverse", "--format=%H %ct %s", self.tip, "--").split("\n"):
            id, seconds, subject = line.split(" ", 2)
            latest = max(latest, int(seconds))
            found.append(Commit(id, datetime.fromtimestamp(latest, UTC), subject))
        return found[::-1]

    def oldest_current_after(self, moment: datetime | None) -> int:
        """A commit is current until the next one comes."""
        is_later = (moment is None or commit.at > moment for commit in self.commits[:-1])
        return sum(is_later)

    def files_changed(self, end: int, start: int = 0) -> dict[int, list[str]]:
        """For each commit from `start` and before `end`, from the top of the repository."""
        return {
            index: text.split("\n")
            for index, text in self._log(end, "--name-only", "--", start=start).items()
        }

    def definitions_changed(self, end: int, start: int = 0) -> dict[int, str]:
        """Likewise, a patch with the whole of each function or class that it changes, but for tests."""
        paths = ("*.py", ":(exclude,glob)**/tests/**", ":(exclude,glob)**/test/**")
        return self._log(end, "--patch", "--function-context", "--", *paths, start=start)

    def _log(self, end: int, *arguments: str, start: int = 0) -> dict[int, str]:
        indexes = {commit.id: index for index, commit in enumerate(self.commits[:end])}
        span = f"{self.commits[end].id}..{self.commits[start].id}"
        entries = (
            each.partition("\n") for each in self.repository.ask(*_LOG, *_DIFFS, span, *arguments).split("\0")
        )
        return {indexes[id]: text.strip("\n") for id, _, text in entries if id in indexes}

    def release(self, index: int) -> Loaded:
        """It has no contracts where the commit has none. Raises InvalidInput."""
        commit = self.commits[index]
        with ExitStack() as stack:
            tree = Snapshot(self.repository, commit.id, commit.short, stack)
            path = tree.root / self.place
            if not tree.holds(path):
                path = tree.root / self._place_at(commit)
            try:
                return read(path, tree, self._like) if tree.holds(path) else Loaded()
            except NoContracts:
                return Loaded()

    def _place_at(self, commit: Commit) -> File:
        """Where the release was before it was moved."""
        moves = self.repository.ask("diff-tree", "-r", "-z", "-M", "--diff-filter=R", commit.id, self.tip)
        for old, new in re.findall(r":[^\0]+\0([^\0]+)\0([^\0]+)\0", moves):
            within = os.path.relpath(new, self.place)
            if within == "." or f"/{old}".endswith(f"/{within}"):
                return File(old if within == "." else old.removesuffix(within))
        return self.place
