"""The previous release, for any value of `--against`."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path as File
from typing import TYPE_CHECKING, NamedTuple

from jobcompat.contracts.files import FOREIGN, SUFFIXES, Loaded, NoContracts, load
from jobcompat.contracts.sources import shown
from jobcompat.errors import InvalidInput
from jobcompat.frameworks import SOURCE_SUFFIXES
from jobcompat.loading.release import Extracted, read

if TYPE_CHECKING:
    from jobcompat.loading.branch import Branch
    from jobcompat.loading.git import Repository
    from jobcompat.loading.snapshot import Snapshot

_ALONE = "Nothing to compare with: give --against or --url to check a change."
_TASK_LIKE = rb"@[\w.]*(task|actor|job|defn)\b|\.enqueue\w*\(|\bdef perform\b|\bbullmq\b|\bpg-boss\b"


class Previous(NamedTuple):
    """In a first release, `loaded` has no contracts. `note` tells the user what was compared.

    Where it is from git, it is the tip of `branch`.
    """

    loaded: Loaded
    note: str = ""
    branch: "Branch | None" = None


@contextmanager
def previous_release(against: str | File | None, path: File | None, new: Loaded) -> Iterator[Previous]:
    """`against` is a path, `git:REF` or `git:REF:PATH`, and `new` is what was read from `path`, if any.

    Errors within whose place starts with `previous` or `next` get their file and line.
    """
    with ExitStack() as stack:
        if against is None:
            previous = Previous(Loaded(), _ALONE)
        elif isinstance(against, str) and against.startswith("git:"):
            previous = _from_git(against, path, new, stack)
        else:
            previous = Previous(read(File(against), like=new))
        with new.blaming("next"), previous.loaded.blaming("previous"):
            yield previous


def _from_git(against: str, path: File | None, new: Loaded, stack: ExitStack) -> Previous:
    # A check of two folders is spared these imports.
    from jobcompat.loading.branch import Branch
    from jobcompat.loading.git import GitError, Repository
    from jobcompat.loading.snapshot import Snapshot

    ref, names_place, old_place = against.removeprefix("git:").partition(":")
    if not ref or (names_place and not old_place):
        raise InvalidInput(f"--against: `{against}` is neither `git:REF` nor `git:REF:PATH`")
    if path is None and not names_place:
        raise InvalidInput(f"the new contracts have no path to look for in git: give `{against}:PATH`")
    path = path or File()
    repository = stack.enter_context(Repository.holding(path))
    if ref == "HEAD" and not repository.commit(ref):
        return Previous(Loaded(), "There is no commit yet, so this is a first release.")
    base = repository.merge_base(ref)
    at = f"{ref} (merge base {base[:7]})"
    if repository.is_behind(ref) and not _has_work(path, repository):
        # The merge base would be this very commit, and deploying it takes back what `ref` has.
        base = repository.commit(ref)
        at = f"{ref} itself ({base[:7]}), as a rollback: HEAD is behind it and has no work of its own"
    tree = Snapshot(repository, base, ref, stack)

    places = [_named(old_place, repository)] if names_place else _places(path, repository)
    found = ((place, loaded) for place in places if (loaded := _read(tree.root / place, tree, new)))
    place, old = next(found, (path, None))
    if names_place and not old:
        raise GitError(f"{old_place} has no contracts at {at}; its path starts at the top of the repository")
    added = {job.id for job in new.contracts} - {job.id for job in (old.contracts if old else [])}
    gone = dict(_gone(repository, base, tree)) if added else {}
    if old:
        # A job that came here from another folder is no new job.
        for loaded in gone.values():
            old.adopt(loaded, added)
        return Previous(old, f"Compared with {at}.", Branch(repository, base, place, new, stack))

    sources = _gone_sources(repository, base) if isinstance(new, Extracted) else []
    gone = {name: each for name, each in gone.items() if _is_of_contracts(name, each)}
    if gone or sources:
        homes = [File(name).parent if name.lower().endswith(SUFFIXES) else name for name in gone] + sources
        home = File(os.path.commonpath(homes)).as_posix()
        raise GitError(
            f"{shown(path)} has no contracts at {at}, and those in {home} are gone. If they were moved, "
            f"give `--against git:{ref}:{home}`. If this is a first release, check it without --against"
        )
    # Generated files would be a first release every time.
    if repository.ignores(new.files):
        raise GitError(f"git ignores contracts in {shown(path)}: commit them, or give --against a path")
    return Previous(Loaded(), f"{shown(path)} has no contracts at {at}, so this is a first release.")


def _has_work(path: File, repository: "Repository") -> bool:
    """What a build leaves lying about, such as a report or installed packages, is no work."""
    return repository.has_edits() or any(
        file.name.lower().endswith((*SOURCE_SUFFIXES, *SUFFIXES))
        and not any(step.startswith(".") or step in FOREIGN for step in file.parts)
        for file in repository.untracked(repository.real_place(path))
    )


def _named(place: str, repository: "Repository") -> File:
    """As in git, a path starts at the top of the repository, or with `./` at the working folder."""
    is_local = place.startswith(("./", "../")) or File(place).is_absolute()
    return File(os.path.relpath(place, repository.top) if is_local else place)


def _places(path: File, repository: "Repository") -> Iterator[File]:
    """The path from the top of the repository: as it was given, and then as it really is."""
    path = path.absolute()
    for above in (path, *path.parents):
        if above.samefile(repository.top):
            yield path.relative_to(above)
            break
    yield repository.real_place(path)


def _read(path: File, tree: "Snapshot", new: Loaded) -> Loaded | None:
    try:
        return read(path, tree, new) if tree.holds(path) else None
    except NoContracts:
        return None


def _gone(repository: "Repository", base: str, tree: "Snapshot") -> Iterator[tuple[str, Loaded]]:
    """The files of contracts that were deleted since the base. Given as PATH, one may have any name."""
    for name in repository.deleted_since(base):
        if name.lower().endswith((".yaml", ".yml", ".json")):
            try:
                yield name, load(tree.root / name, tree)
            except InvalidInput:
                if name.lower().endswith(SUFFIXES):
                    yield name, Loaded()


def _is_of_contracts(name: str, loaded: Loaded) -> bool:
    """Any list of ids and names would load as some."""
    return name.lower().endswith(SUFFIXES) or any(each.reads or each.input for each in loaded.contracts)


def _gone_sources(repository: "Repository", base: str) -> list[File]:
    """The top folders of the deleted files that seem to have had tasks."""
    names = (name for name in repository.deleted_since(base) if name.endswith(SOURCE_SUFFIXES))
    had_tasks = (name for name in names if re.search(_TASK_LIKE, repository.read(f"{base}:{name}")))
    return [File(*File(name).parent.parts[:1]) for name in had_tasks]
