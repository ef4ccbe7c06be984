"""Loading as a command does it: it warns on the terminal, and has the garbage collector to itself."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path as File

from jobcompat.cli.terminal import complain, counted
from jobcompat.contracts.files import Loaded
from jobcompat.loading import previous, release
from jobcompat.loading.readers import Readers, is_large


@contextmanager
def uncollected() -> Iterator[None]:
    """A command soon ends, so what it loads is never searched for garbage: that would take seconds."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def validated(loaded: Loaded) -> Loaded:
    """For a command that runs no check, which would find the same faults."""
    from jobcompat.checks.validation import validate_all

    with loaded.blaming("jobs"):
        validate_all((("jobs", index), contract) for index, contract in enumerate(loaded.contracts))
    return loaded


def load_release(path: File) -> Loaded:
    with uncollected():
        loaded = release.new_release(path, Readers(keeps=is_large(path)))
    for warning in loaded.warnings:
        complain("warning", warning)
    if count := release.unresolved_places(loaded):
        hint = f"`jobcompat extract {path}` lists them"
        complain("warning", f"{counted(count, 'place')} in the source cannot be resolved: {hint}")
    return loaded


@contextmanager
def previous_release(against: str | None, path: File, new: Loaded) -> Iterator[previous.Previous]:
    with ExitStack() as stack:
        with uncollected():
            found = stack.enter_context(previous.previous_release(against, path, new))
        yield found
