"""A Protobuf message that keeps its index and changes its name.

The bytes are the same, but Java's deserializer loads the class that the writer's schema names.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from google.protobuf.descriptor import FileDescriptor

from jobcompat.formats.protobuf.compiler import compile_source
from jobcompat.values import Json


class Rename(NamedTuple):
    """`read` is None for a class that is named after its file."""

    kind: Literal["message", "class"]
    written: str
    read: str | None


def renames(written: Json, read: Json, names: list[tuple[str, str]]) -> Iterator[Rename]:
    """One for each cause, and none for the names that follow from it. `names` are the messages that meet."""
    sent, taken = compile_source(written), compile_source(read)
    if sent.package != taken.package:
        changed = names[:1]
    else:
        changed = [(one, other) for one, other in names if one != other and _parent(one) == _parent(other)]
    for one, other in changed:
        yield Rename("message", _within(sent.package, one), _within(taken.package, other))
    if not changed:
        one, other = names[0]
        loaded, present = _java_class(sent, one), _java_class(taken, other)
        if loaded and loaded != present:
            yield Rename("class", loaded, present)


def _java_class(file: FileDescriptor, message: str) -> str | None:
    """None where it depends on the file's name, which no schema has: then nothing is loaded by name."""
    options = file.GetOptions()
    package = options.java_package if options.HasField("java_package") else file.package
    if options.java_multiple_files:
        return _within(package, message)
    if options.java_outer_classname:
        return _within(package, f"{options.java_outer_classname}${message}")
    return None


def _parent(name: str) -> str:
    return name.rpartition(".")[0]


def _within(package: str, name: str) -> str:
    return f"{package}.{name}" if package else name
