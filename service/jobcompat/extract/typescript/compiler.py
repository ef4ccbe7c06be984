"""The pinned TypeScript compiler: a copy that the user names, or one that their npm fetches once."""

import base64
import hashlib
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path as File
from pathlib import PurePosixPath
from typing import Final

from jobcompat.errors import InvalidInput

VERSION: Final = "6.0.3"
VARIABLE: Final = "JOBCOMPAT_TYPESCRIPT"
_SHA512 = "y2TvuxSZPDyQakkFRPZHKFm+KKVqIisdg9/CZwm9ftvKXLP8NRWj38/ODjNbr43SsoXqNuAisEf1GdCxqWcdBw=="
_SCRIPT = "typescript.js"
_PATIENCE = 300
_OR_A_COPY = f"set {VARIABLE} to the folder of a copy of the package typescript@{VERSION}"


def library() -> File:
    """The folder with the compiler's script and its declarations. Raises InvalidInput."""
    if named := os.environ.get(VARIABLE):
        found = [each for each in (File(named, "lib"), File(named)) if (each / _SCRIPT).is_file()]
        if not found:
            raise InvalidInput(f"{VARIABLE} is {named}, which has no lib/{_SCRIPT}")
        return found[0].absolute()
    import platformdirs  # The launcher installs it when it is first imported.

    folder = platformdirs.user_cache_path("jobcompat") / f"typescript-{VERSION}"
    try:
        if not (folder / _SCRIPT).is_file():
            _fetch(folder)
    except OSError as error:
        raise InvalidInput(
            f"cannot keep the TypeScript compiler in {folder}: {error}. Or {_OR_A_COPY}"
        ) from None
    return folder


def _fetch(folder: File) -> None:
    """The folder appears whole or not at all, so runs at the same time need no lock."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        unpacked = File(scratch, "lib")
        _unpack(_download(File(scratch)), unpacked)
        try:
            unpacked.rename(folder)
        except OSError:
            if not (folder / _SCRIPT).is_file():
                raise


def _download(scratch: File) -> File:
    if not (npm := shutil.which("npm")):
        raise InvalidInput(
            f"reading TypeScript needs npm once, to fetch the compiler. Install it, or {_OR_A_COPY}"
        )
    command = [npm, "pack", f"typescript@{VERSION}", "--ignore-scripts", "--loglevel=error"]
    try:
        # Away from the project, whose .npmrc is no more to be trusted than its code.
        done = subprocess.run(command, cwd=scratch, capture_output=True, timeout=_PATIENCE, check=False)
        cause = " ".join(done.stderr.decode(errors="replace").split())[:400]
    except subprocess.TimeoutExpired:
        cause = f"it took more than {_PATIENCE} seconds"
    archive = scratch / f"typescript-{VERSION}.tgz"
    if not archive.is_file():
        raise InvalidInput(f"npm could not fetch typescript@{VERSION}: {cause}. Try again, or {_OR_A_COPY}")
    if base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode() != _SHA512:
        raise InvalidInput(f"what npm fetched as typescript@{VERSION} does not have the pinned hash")
    return archive


def _unpack(archive: File, folder: File) -> None:
    folder.mkdir()
    with tarfile.open(archive) as package:
        for member in package:
            path = PurePosixPath(member.name)
            is_needed = path.match(f"lib/{_SCRIPT}") or path.match("lib/lib*.d.ts")
            if is_needed and (content := package.extractfile(member)):
                (folder / path.name).write_bytes(content.read())
