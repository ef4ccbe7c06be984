"""Make a witness look like a real job."""

from collections.abc import Callable

from jobcompat.values import MISSING, Json, Path, get, put, same

_MOST_FIELDS = 200


def resemble(witness: Json, example: Json, still_shows: Callable[[Json], bool]) -> Json:
    """`witness` with as much of `example` as leaves it a witness."""
    todo: list[Path] = [()]
    for _ in range(_MOST_FIELDS):
        if not todo:
            break
        path = todo.pop(0)
        ours, theirs = get(witness, path), get(example, path)
        if ours is not MISSING and same(ours, theirs):
            continue
        if still_shows(grafted := put(witness, path, theirs)):
            witness = grafted
        elif isinstance(ours, dict) and isinstance(theirs, dict):
            todo += [(*path, name) for name in theirs]
        elif isinstance(ours, list) and isinstance(theirs, list):
            todo += [(*path, index) for index in range(min(len(ours), len(theirs)))]
    return witness
