"""Protobuf names that part from their numbers.

A message that keeps its index and changes its name has the same bytes, but Java's deserializer loads the
class that the writer's schema names. A field that keeps its name and changes its number is a drop and an add.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from google.protobuf.descriptor import Descriptor, FileDescriptor
from google.protobuf.descriptor_pb2 import DescriptorProto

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


def renumbered(written: Json, read: Json, names: list[tuple[str, str]]) -> Iterator[tuple[str, int, int]]:
    """Each field whose number changes, with that as written and as read. `names` are as for `renames`."""
    todo = [(_message(written, one), _message(read, other)) for one, other in names]
    seen = set()
    for sent, taken in todo:
        if (sent.full_name, taken.full_name) in seen:
            continue
        seen.add((sent.full_name, taken.full_name))
        for field in sent.fields:
            if same := taken.fields_by_number.get(field.number):
                if field.message_type and same.message_type:
                    todo.append((field.message_type, same.message_type))
            # Who reserves the number that is given up has dropped the field on purpose.
            elif (namesake := taken.fields_by_name.get(field.name)) and not (
                _reserves(taken, field.number) or _reserves(sent, namesake.number)
            ):
                yield field.full_name, field.number, namesake.number


def _message(source: Json, name: str) -> Descriptor:
    file = compile_source(source)
    found: Descriptor = file.pool.FindMessageTypeByName(_within(file.package, name))
    return found


def _reserves(message: Descriptor, number: int) -> bool:
    proto = DescriptorProto()
    message.CopyToProto(proto)
    return any(span.start <= number < span.end for span in proto.reserved_range)
