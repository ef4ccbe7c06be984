"""The first-parent commits of a branch, and the release that each of them has. The newest has the index 0."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.contracts.files import Loaded, NoContracts
from jobcompat.frameworks import SOURCE_SUFFIXES
from jobcompat.loading.git import GitError, Repository
from jobcompat.loading.release import Extracted, read, readers_of
from jobcompat.loading.snapshot import Snapshot

# The user's own configuration must not change what is printed.
_LOG = ("-c", "core.quotePath=false", "log", "--first-parent", "--no-show-signature", "--no-color")
_DIFFS = ("-m", "--root", "--no-renames", "--no-ext-diff", "--no-textconv", "--format=%x00%H")
_WITHOUT_TESTS = (":(exclude,glob)**/tests/**", ":(exclude,glob)**/test/**")


class Commit(NamedTuple):
    """`at` is when it became the branch's newest, which is never before its parent did."""

    id: str
    at: datetime
    subject: str

    @property
    def short(self) -> str:
        return self.id[:7]


class Edit(NamedTuple):
    """A file of a commit, from the top of the repository. An object's id is empty where there is no file."""

    name: str
    old: str
    new: str


class Branch:
    """`place` is where the release is at `tip`. Each is read with the settings of `like`.

    Readings share a temporary folder, which goes when `stack` is closed, and the modules that they parse.
    `skipped` is as for a `Snapshot`.
    """

    def __init__(
        self,
        repository: Repository,
        tip: str,
        place: File,
        like: Loaded,
        stack: ExitStack,
        skipped: set[str] | None = None,
    ) -> None:
        self.repository, self.tip, self.place, self._like = repository, tip, place, like
        self._stack, self._skipped = stack, skipped
        self._readers = readers_of(like).without_keeping()
        self._tree: Snapshot | None = None
        self._logs: dict[tuple[str, ...], dict[int, str]] = {}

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

    def files_changed(self, end: int, start: int) -> dict[int, list[str]]:
        return {index: [edit.name for edit in edits] for index, edits in self.edits(end, start).items()}

    def edits(self, end: int, start: int) -> dict[int, list[Edit]]:
        """For each commit from `start` and before `end`. A link or a submodule counts as no file."""

        def edit(line: str) -> Edit:
            header, _, name = line.partition("\t")
            old_mode, new_mode, old, new, _ = header.removeprefix(":").split(" ")
            is_old, is_new = old_mode.startswith("100"), new_mode.startswith("100")
            return Edit(name.strip('"'), old if is_old else "", new if is_new else "")

        found = self._log(end, "--raw", "--no-abbrev", "--", start=start)
        return {index: [edit(line) for line in text.split("\n") if line] for index, text in found.items()}

    def definitions_changed(self, end: int, start: int) -> Mapping[int, str | None]:
        """Likewise, a patch with the whole of each function or class that it changes, but for tests.

        It is None where git lacks one of the files.
        """
        endings = self._like.extraction.endings if isinstance(self._like, Extracted) else SOURCE_SUFFIXES
        paths = (*(f"*{ending}" for ending in endings), *_WITHOUT_TESTS)
        try:
            return self._log(end, "--patch", "--function-context", "--", *paths, start=start)
        except GitError:
            if (middle := (start + end) // 2) == start:
                return {start: None}
        return {**self.definitions_changed(middle, start), **self.definitions_changed(end, middle)}

    def _log(self, end: int, *arguments: str, start: int) -> dict[int, str]:
        """Git is asked about each commit once."""
        known = self._logs.setdefault(arguments, {})
        if indexes := {self.commits[i].id: i for i in range(start, end) if i not in known}:
            first, last = min(indexes.values()), max(indexes.values())
            span = self.commits[first].id, *(f"^{each.id}" for each in self.commits[last + 1 : last + 2])
            answer = self.repository.ask(*_LOG, *_DIFFS, *span, *arguments)
            entries = (each.partition("\n") for each in answer.split("\0"))
            known |= dict.fromkeys(indexes.values(), "")
            known |= {indexes[id]: text.strip("\n") for id, _, text in entries if id in indexes}
        return {index: known[index] for index in range(start, end) if known[index]}

    def release(self, index: int) -> Loaded:
        """It has no contracts where the commit has none. Raises InvalidInput."""
        commit = self.commits[index]
        tree = self._snapshot(commit)
        path = tree.root / self.place
        if not tree.holds(path):
            path = tree.root / self._place_at(commit)
        try:
            loaded = read(path, tree, self._like, self._readers) if tree.holds(path) else Loaded()
        except NoContracts:
            return Loaded()
        # All commits are read in one folder, and their acknowledgements must not be taken for one file's.
        loaded.acknowledged_in = {folder / commit.id for folder in loaded.acknowledged_in}
        return loaded

    def _snapshot(self, commit: Commit) -> Snapshot:
        # One that fails halfway through a move is not used again.
        earlier, self._tree = self._tree, None
        if earlier:
            self._tree = earlier.moved_to(self.repository, commit.id, commit.short)
        else:
            self._tree = Snapshot(self.repository, commit.id, commit.short, self._stack, self._skipped)
        return self._tree

    def _place_at(self, commit: Commit) -> File:
        """Where the release was before it was moved."""
        moves = self.repository.ask("diff-tree", "-r", "-z", "-M", "--diff-filter=R", commit.id, self.tip)
        for old, new in re.findall(r":[^\0]+\0([^\0]+)\0([^\0]+)\0", moves):
            within = os.path.relpath(new, self.place)
            if within == "." or f"/{old}".endswith(f"/{within}"):
                return File(old if within == "." else old.removesuffix(within))
        return self.place
