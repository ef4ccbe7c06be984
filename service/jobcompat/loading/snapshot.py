"""The files of one commit, each copied to a temporary folder when it is first needed."""

import os
import shutil
from contextlib import ExitStack
from copy import copy
from pathlib import Path as File
from pathlib import PurePosixPath
from tempfile import TemporaryDirectory

from jobcompat.contracts.files import ENVIRONMENT_MARKS, FOREIGN
from jobcompat.contracts.sources import Location, Tree
from jobcompat.errors import InvalidInput
from jobcompat.frameworks import SOURCE_SUFFIXES
from jobcompat.loading.git import Entry, GitError, Repository

# A path from the top of the repository, with no link on the way.
TreePath = tuple[str, ...]
_MOST_LINKS = 40


class Outside(InvalidInput):
    """Today's file in its place would hide a change."""

    def __init__(self, name: object) -> None:
        super().__init__(f"{name} leads out of the repository, so git cannot tell what it was")


class _NotCheckedOut(GitError):
    pass


class Snapshot(Tree):
    """`root` stands for the top of the repository, until `stack` is closed.

    With `skipped`, a submodule that has no checkout today is passed over, and its path is put there.
    """

    def __init__(
        self, repository: Repository, commit: str, ref: str, stack: ExitStack, skipped: set[str] | None = None
    ) -> None:
        self._skipped = skipped
        self.root = File(stack.enter_context(TemporaryDirectory(prefix="jobcompat-"))).resolve()
        self._top, self._ref, self._stack = repository.top, ref, stack
        self._folders: dict[TreePath, dict[str, Entry]] = {(): repository.entries(commit)}
        self._copied: set[TreePath] = set()
        self._lacking: dict[TreePath, str] = {}  # What git said of each.
        # For each folder, the endings whose files it has been given. The value is its inner folders.
        self._gathered: dict[TreePath, dict[tuple[str, ...], list[TreePath]]] = {}

    def moved_to(self, repository: Repository, commit: str, ref: str) -> "Snapshot":
        """That of another commit, which keeps the files that are the same. This one can only name places."""
        entries, moved = repository.entries(commit), copy(self)
        moved._ref = ref
        moved._change((), entries)
        return moved

    def _change(self, place: TreePath, entries: dict[str, Entry]) -> None:
        before, self._folders[place] = self._folders[place], entries
        self._gathered.pop(place, None)
        for name, old in before.items():
            new, inner = entries.get(name), (*place, name)
            if new and (new.kind, new.id) == (old.kind, old.id):
                continue
            if new and new.kind == old.kind == "folder" and inner in self._folders:
                self._change(inner, new.repository.entries(new.id))
            else:
                self._forget(inner)

    def _forget(self, place: TreePath) -> None:
        file = self.root.joinpath(*place)
        if place in self._copied:
            if file.is_dir() and not file.is_symlink():
                shutil.rmtree(file)
            else:
                file.unlink(missing_ok=True)
        todo = [place]
        for each in todo:
            self._copied.discard(each)
            self._lacking.pop(each, None)
            self._gathered.pop(each, None)
            todo += ((*each, name) for name in self._folders.pop(each, ()))

    def location(self, file: File, line: int) -> Location:
        return Location(File(os.path.relpath(file, self.root)), line, self._ref)

    def identity(self, folder: File) -> str | None:
        # What a submodule gives depends on whether it is checked out.
        if ".gitmodules" in (top := self._folders[()]):
            return None
        return repr(([(name, entry.id) for name, entry in top.items()], self.location(folder, 1)))

    def lacking(self) -> tuple[str, ...]:
        return tuple(place[-1] for place in self._lacking)

    def fetch(self, file: File) -> None:
        if (place := self._reach(file)) in self._lacking:
            raise GitError(f"cannot read {self.shown(file)}: {self._lacking[place]}")

    def gather(self, folder: File, endings: tuple[str, ...]) -> None:
        todo, seen = [self._reach(folder)], set()
        while todo:
            place = todo.pop()
            if place is None or place in seen:
                continue
            seen.add(place)
            entries = self._entries(place)
            marks = [mark for mark in ENVIRONMENT_MARKS if mark in entries and len(seen) > 1]
            if not marks:
                todo += self._gather_in(place, endings)
            elif any((*place, name) in self._copied for name in entries):
                # Those are from a commit in which it was no environment.
                self._copy((*place, marks[0]), entries[marks[0]])

    def _gather_in(self, place: TreePath, endings: tuple[str, ...]) -> list[TreePath]:
        """Gives the folders that it holds or links to."""
        if (known := self._gathered.get(place, {}).get(endings)) is not None:
            return known
        entries, found = self._entries(place), list[TreePath | None]()
        for name, entry in entries.items():
            if name.startswith(".") or name in FOREIGN or File(name).name != name:
                continue
            if name.lower().endswith(endings):
                reached = self._follow(place, (name,))
                if entry.kind == "link":
                    # Its name is not among those that are `lacking`.
                    self.fetch(self.root.joinpath(*place, name))
                found.append(None if entry.kind == "file" else reached)
            elif entry.kind == "link":
                found.append(self._linked_folder(place, name))
            elif entry.kind == "folder" or (entry.kind == "submodule" and not self._is_empty(*place, name)):
                found.append((*place, name))
        inner = [each for each in found if each is not None]
        # What a link leads to may change while its own folder does not.
        if not any(entry.kind == "link" for entry in entries.values()):
            self._gathered.setdefault(place, {})[endings] = inner
        return inner

    def fetch_beside(self, file: File, ending: str) -> None:
        if (folder := self._reach(file.parent)) is not None:
            for name in self._entries(folder):
                if name.endswith(ending):
                    self._follow(folder, (name,))

    def holds(self, file: File) -> bool:
        if not file.is_relative_to(self.root):
            return False
        # Source is read only once it is gathered, and an excluded module may be asked after.
        if not file.name.endswith(SOURCE_SUFFIXES):
            self.fetch(file)
        return self._reach(file) is not None

    def _reach(self, file: File) -> TreePath | None:
        if not file.is_relative_to(self.root):
            raise Outside(f"the path of {file.name}")
        return self._follow((), file.relative_to(self.root).parts)

    def _follow(self, place: TreePath, steps: TreePath) -> TreePath | None:
        """Where the steps lead, if anywhere, with all on the way copied."""
        todo, links, asked = list(steps), 0, self.root.joinpath(*place, *steps)
        while todo:
            step = todo.pop(0)
            if step.startswith("/") or (step == ".." and not place):
                raise Outside(self.shown(asked))
            if step == "..":
                place = place[:-1]
                continue
            if not (entry := self._entries(place).get(step)) or links > _MOST_LINKS:
                return None
            self._copy((*place, step), entry)
            if entry.kind == "link":
                todo[:0] = PurePosixPath(os.fsdecode(entry.repository.read(entry.id))).parts
                links += 1
            else:
                place = (*place, step)
        return place

    def _linked_folder(self, place: TreePath, name: str) -> TreePath | None:
        try:
            return self._follow(place, (name,))
        except (Outside, _NotCheckedOut):
            if self._top.joinpath(*place, name).is_dir():
                raise
            self._forget((*place, name))
            return None

    def _copy(self, place: TreePath, entry: Entry) -> None:
        if place in self._copied:
            return
        file = self.root.joinpath(*place)
        if place[:-1]:
            self._copy(place[:-1], self._folders[place[:-2]][place[-2]])
        # Each of these fails on a name that is taken, as where the file system ignores case.
        if entry.kind == "file":
            with file.open("xb") as written:
                try:
                    written.write(entry.content(likely=self._top.joinpath(*place)))
                except GitError as error:
                    self._lacking[place] = str(error)
        elif entry.kind == "link":
            try:
                file.symlink_to(os.fsdecode(entry.repository.read(entry.id)))
            except GitError as error:
                raise GitError(f"cannot read {self.shown(file)}: {error}") from None
        else:
            file.mkdir()
        self._copied.add(place)

    def _entries(self, place: TreePath) -> dict[str, Entry]:
        if place not in self._folders:
            kind, id, repository = self._folders[place[:-1]][place[-1]]
            if kind == "submodule":
                repository = self._submodule(place)
            self._folders[place] = {} if kind == "file" else repository.entries(id)
        return self._folders[place]

    def _submodule(self, place: TreePath) -> Repository:
        if not self._top.joinpath(*place, ".git").exists():
            raise _NotCheckedOut(
                f"{self.shown(self.root.joinpath(*place))} is a submodule that is not checked out: run "
                "`git submodule update --init`, or give --against a checkout of that commit"
            )
        return self._stack.enter_context(Repository(self._top.joinpath(*place)))

    def _is_empty(self, *place: str) -> bool:
        """A submodule that was never checked out is no part of today's release either."""
        folder = self._top.joinpath(*place)
        if self._skipped is not None and not (folder / ".git").exists():
            self._skipped.add("/".join(place))
            return True
        return folder.is_dir() and not any(folder.iterdir())
