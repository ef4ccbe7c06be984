"""A plan on disk: a folder for each release, and for source a patch. Only an untouched plan is replaced."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain, count
from pathlib import Path as File

import msgspec

from jobcompat.checks.planning.plan import Plan, Release
from jobcompat.cli.commands.plan.contract_file import as_yaml, contract_file
from jobcompat.contracts.model import Acknowledgement
from jobcompat.errors import InvalidInput

# Lists what was written, as `sha256sum` would.
_MANIFEST = ".jobcompat-plan"
_LONGEST_REASON = 2000


def release_folder(folder: File, release: Release) -> File:
    return folder / f"release-{release.number}"


def patch_file(folder: File, release: Release) -> File:
    return folder / f"release-{release.number}.patch"


def write(
    plan: Plan, folder: File, acknowledge: Sequence[Acknowledgement], renew: bool, patches: Sequence[bytes]
) -> None:
    """Each release gets `acknowledge`, since it was checked with them.

    An entry that the release before had does not count, so `renew` gives it a reason of its own in each.
    That is only safe where all of `acknowledge` are known to count, which a registry does not tell.
    """
    files = {
        release_folder(folder, release) / name: text.encode()
        for release in plan.releases
        for name, text in _files(release, _renewed(acknowledge, release) if renew else acknowledge)
    }
    files.update(zip((patch_file(folder, release) for release in plan.releases), patches, strict=False))
    for entry in _earlier_plan(folder):
        entry.rmdir() if entry.is_dir() else entry.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    # First, so that a plan whose writing is cut short can still be replaced.
    (folder / _MANIFEST).write_bytes(b"\n".join(_line(folder, *entry) for entry in files.items()) + b"\n")
    for file, data in files.items():
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data)


def check_apart(folder: File, contracts: File) -> None:
    """Below the contracts, a plan's files would be loaded with them."""
    if folder.resolve().is_relative_to(contracts.resolve()):
        steps = folder.resolve().relative_to(contracts.resolve()).parts
        if not any(step.startswith(".") for step in steps):
            raise InvalidInput(
                f"--output: {folder} is among the contracts: name a folder outside {contracts}"
            )


def _renewed(acknowledge: Sequence[Acknowledgement], release: Release) -> Sequence[Acknowledgement]:
    if release.number == 1:
        return acknowledge
    ending = f" (release {release.number} of the plan)"
    return [
        Acknowledgement(each.key, each.reason[: _LONGEST_REASON - len(ending)] + ending)
        for each in acknowledge
    ]


def _files(release: Release, acknowledge: Sequence[Acknowledgement]) -> Iterator[tuple[str, str]]:
    taken: set[str] = set()
    for document in release.contracts:
        # An id can have any character, and some file systems ignore case.
        stem = re.sub(r"[^\w.-]+", "_", document.get("id", document["name"]), flags=re.ASCII)
        stem = stem.strip(".")[:100] or "job"
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        name = next(name for name in names if name.lower() not in taken)
        taken.add(name.lower())
        suffix, text = contract_file(document)
        yield name + suffix, text
    if acknowledge:
        yield "acknowledged.yaml", as_yaml(msgspec.to_builtins(list(acknowledge)))


def _earlier_plan(folder: File) -> list[File]:
    """What must go, each file before its folder. Raises where anything there is not a plan's own."""
    if not folder.exists():
        return []
    if not folder.is_dir():
        raise InvalidInput(f"--output: {folder} is not a folder")
    manifest = folder / _MANIFEST
    has_manifest = manifest.is_file() and not manifest.is_symlink()
    written = set(manifest.read_bytes().splitlines()) if has_manifest else set()
    entries = []
    for entry in folder.rglob("*"):
        if has_manifest and entry == manifest:
            continue
        if not has_manifest or not _is_written(folder, entry, written):
            raise InvalidInput(
                f"--output: {entry} is not as `jobcompat plan` wrote it, so nothing is written: "
                "name a new or empty folder"
            )
        entries.append(entry)
    return sorted(entries, reverse=True)


def _is_written(folder: File, entry: File, written: set[bytes]) -> bool:
    if entry.is_symlink():
        return False
    if entry.is_dir():
        return entry.parent == folder and bool(re.fullmatch(r"release-\d+", entry.name))
    return entry.is_file() and _line(folder, entry, entry.read_bytes()) in written


def _line(folder: File, file: File, data: bytes) -> bytes:
    return f"{sha256(data).hexdigest()}  {file.relative_to(folder).as_posix()}".encode(errors="replace")
