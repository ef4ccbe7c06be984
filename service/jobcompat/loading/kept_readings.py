"""Readings of large apps, kept on the user's disk from one command to the next."""

import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path as File
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Final

from jobcompat.contracts.sources import DISK, Tree
from jobcompat.loading.dependencies import Dependencies, WatchedDisk

if TYPE_CHECKING:
    from jobcompat.extract.extraction import Extraction

VARIABLE: Final = "JOBCOMPAT_CACHE"
_MOST_KEPT: Final = 40
# A file's times come from a coarser clock than ours.
_CLOCK_SLACK: Final = 0.05
Read = Callable[[Tree], "Extraction | None"]


def kept_or(read: Read, folder: File, tree: Tree, like: "Extraction | None") -> "Extraction | None":
    """What `read` gives for this folder, or gave when all that it rests on was the same."""
    if not (home := _home()) or not (identity := tree.identity(folder)):
        return read(tree)
    terms = like and (like.settings, like.depth)
    file = home / hashlib.sha256(repr((_program(), identity, terms)).encode()).hexdigest()
    # Whatever is wrong with the file, the source is still there to be read.
    with suppress(Exception), file.open("rb") as opened:
        asked, state = pickle.load(opened)
        if asked.state() == state:
            found: Extraction = pickle.load(opened)
            file.touch()
            return found
    start, disk = time.time() - _CLOCK_SLACK, WatchedDisk()
    reading = read(disk if tree is DISK else tree)
    with suppress(OSError):
        if reading and (state := disk.asked.state(unchanged_since=start)):
            _keep(file, disk.asked, state, reading)
    return reading


def _keep(file: File, asked: Dependencies, state: bytes, reading: "Extraction") -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=file.parent, delete=False) as written:
        pickle.dump((asked, state), written)
        pickle.dump(reading, written)
    File(written.name).replace(file)
    for old in sorted(file.parent.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
        old.unlink()


def _home() -> File | None:
    if (named := os.environ.get(VARIABLE)) == "off":
        return None
    import platformdirs  # Small apps are spared this import.

    return (File(named) if named else platformdirs.user_cache_path("jobcompat")) / "readings"


@cache
def _program() -> tuple[str, bytes | None]:
    """Another version of jobcompat or of Python may read the same source differently."""
    own = File(__file__).parents[1]
    return sys.version, Dependencies(set(), {}, {own: {".py", ".mjs"}}).state()
