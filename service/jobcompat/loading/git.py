"""Asking git. Only commands that read are used, so neither the index nor the work tree changes."""

import hashlib
import os
import subprocess
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path as File
from typing import Literal, NamedTuple, Self

from jobcompat.contracts.sources import shown
from jobcompat.errors import JobcompatError

EntryKind = Literal["file", "folder", "link", "submodule"]
_KINDS: dict[bytes, EntryKind] = {
    b"40000": "folder",
    b"040000": "folder",
    b"120000": "link",
    b"160000": "submodule",
}
# Git sets these for a hook. They are right only in the folder that the hook starts in.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
DEEPEN = (
    "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub "
    "or `GIT_DEPTH: 0` on GitLab"
)


class GitError(JobcompatError):
    """Git cannot give the previous release."""


class TooShallow(GitError):
    """The clone ends before the commits that are needed."""


class Entry(NamedTuple):
    kind: EntryKind
    id: str
    repository: "Repository"

    def content(self, likely: File) -> bytes:
        """Most files are as they were. A hash shows that sooner than git, which may have to fetch them."""
        with suppress(OSError):
            data = likely.read_bytes() if likely.is_file() else b""
            algorithm = "sha1" if len(self.id) == 40 else "sha256"
            if hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest() == self.id:
                return data
        return self.repository.read(self.id)


class Repository(AbstractContextManager["Repository"]):
    """The repository that `folder` is in. Leaving it ends the process that reads its objects."""

    def __init__(self, folder: File) -> None:
        answer = _run(folder, "rev-parse", "--show-toplevel")
        if answer.returncode:
            raise GitError(f"`git:` needs a git work tree, and finds none at {shown(folder)}: {_why(answer)}")
        self.top = File(_text(answer)).resolve()

    @classmethod
    def holding(cls, path: File) -> Self:
        """Seen from outside, a submodule is a part of its superproject, whose commits say where it stood."""
        found = cls(path if path.is_dir() else path.parent)
        while not File.cwd().is_relative_to(found.top):
            if not (above := found.ask("rev-parse", "--show-superproject-working-tree")):
                break
            found = cls(File(above))
        return found

    def __exit__(self, *_: object) -> None:
        if "_reader" in vars(self):
            vars(self).pop("_reader").communicate()

    def ask(self, *arguments: str) -> str:
        """The answer, which is empty where git says no."""
        answer = _run(self.top, *arguments)
        if answer.returncode > 1:
            raise GitError(f"`git {arguments[0]}` failed: {_why(answer)}")
        return _text(answer)

    def commit(self, ref: str) -> str:
        # Git would take a leading dash for an option, and no ref has one.
        if ref.startswith("-"):
            return ""
        answer = self.ask("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")
        return answer if answer.isalnum() else ""

    def merge_base(self, ref: str) -> str:
        if not (commit := self.commit(ref)):
            raise GitError(f"git knows no commit `{ref}` here. {self._hint('Check the name, or fetch it')}")
        # While a merge is being committed, the work tree descends from both of its sides.
        heads = ["HEAD", *filter(None, [self.commit("MERGE_HEAD")])]
        if not (base := self.ask("merge-base", commit, *heads)):
            hint = self._hint("Name the branch that this one started from")
            raise GitError(f"`{ref}` and HEAD have no commit in common here. {hint}")
        return base

    def is_behind(self, ref: str) -> bool:
        """Whether `ref` has all of HEAD, and more. Their merge base is then HEAD itself."""
        head = self.commit("HEAD")
        return head != self.commit(ref) and head == self.merge_base(ref) and not self.commit("MERGE_HEAD")

    def has_edits(self) -> bool:
        """Whether a tracked file differs from HEAD."""
        return bool(self.ask("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))

    def untracked(self, place: File) -> list[File]:
        """Below `place`, and from there."""
        arguments = "ls-files", "--others", "--exclude-standard", "-z", "--", place.as_posix()
        names = self.ask("--literal-pathspecs", *arguments).split("\0")[:-1]
        return [
            File(os.path.relpath(name, place.parent if name == place.as_posix() else place)) for name in names
        ]

    def deleted_since(self, commit: str) -> list[str]:
        names = self.ask("diff-index", "--name-only", "--no-renames", "--diff-filter=D", "-z", commit, "--")
        return names.split("\0")[:-1]

    def ignores(self, files: Iterable[File]) -> bool:
        names = b"".join(os.fsencode(file.resolve()) + b"\0" for file in files)
        return _run(self.top, "check-ignore", "--stdin", "-z", given=names).returncode == 0

    def real_place(self, path: File) -> File:
        """From the top, past any link, and in its true case where the file system ignores case."""
        path = path.resolve()
        folder = path if path.is_dir() else path.parent
        top, _, within = _text(_run(folder, "rev-parse", "--show-toplevel", "--show-prefix")).partition("\n")
        return File(os.path.relpath(File(top, within, path.relative_to(folder)), self.top))

    def read(self, name: str) -> bytes:
        """An object as it is stored: no attribute, such as `export-ignore`, has a say."""
        requests, answers = self._reader.stdin, self._reader.stdout
        assert requests and answers
        with suppress(BrokenPipeError):
            os.write(requests.fileno(), f"{name}\n".encode())
        match answers.readline().split():
            case [_, _, size] if len(data := answers.read(int(size) + 1)) > int(size):
                return data[:-1]
        # Git ends where it fails to fetch an object, and the next may well be here.
        self.__exit__()
        why, hint = _why(_run(self.top, "cat-file", "-t", name)), self._hint("Fetch it")
        what = name.partition(":")[2] or name[:12]
        raise GitError(f"the repository at {shown(self.top)} lacks the object {what}. {hint} ({why})")

    def entries(self, id: str) -> dict[str, Entry]:
        """What a tree or a commit holds, by name."""
        data, entries, start = self.read(f"{id}^{{tree}}"), {}, 0
        while start < len(data):
            end = data.index(b"\0", start)
            mode, _, name = data[start:end].partition(b" ")
            start = end + 1 + len(id) // 2
            entries[os.fsdecode(name)] = Entry(_KINDS.get(mode, "file"), data[end + 1 : start].hex(), self)
        return entries

    @cached_property
    def _reader(self) -> subprocess.Popen[bytes]:
        command, pipe = ["git", "cat-file", "--batch"], subprocess.PIPE
        return subprocess.Popen(
            command, cwd=self.top, env=_environment(), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )

    @property
    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def _hint(self, otherwise: str) -> str:
        return DEEPEN if self.is_shallow else otherwise


def _run(folder: File, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    command = ["git", *arguments]
    try:
        return subprocess.run(command, cwd=folder, env=_environment(), input=given, capture_output=True)
    except FileNotFoundError:
        raise GitError("`git:` needs git, which is not installed") from None


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


def _text(answer: subprocess.CompletedProcess[bytes]) -> str:
    return os.fsdecode(answer.stdout).removesuffix("\n")


def _why(answer: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(answer.stderr.decode(errors="replace").removeprefix("fatal: ").split())
