"""Whole files, as schema registry clients see them: serialized descriptors, and messages by index."""

from collections.abc import Iterator, Mapping, Sequence

from google.protobuf.descriptor import Descriptor, FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from jobcompat.errors import InvalidInput
from jobcompat.formats.protobuf.compiler import IMPORT_NAME, compile_source, compile_texts
from jobcompat.formats.protobuf.printer import described, messages_in, printed
from jobcompat.values import Json, show


def parse_descriptor(data: bytes) -> FileDescriptorProto:
    try:
        return FileDescriptorProto.FromString(data)
    except DecodeError:
        raise InvalidInput("this is neither the text of a `.proto` file nor its descriptor") from None


def as_text(proto: FileDescriptorProto, imports: Mapping[str, str]) -> str:
    """The text is compiled and held against the descriptor, so no check ever judges another schema."""
    for name in proto.dependency:
        if not isinstance(name, str) or not IMPORT_NAME.fullmatch(name):
            raise InvalidInput(f"the import {show(name)} is not a relative path")
    stub = 'syntax = "proto3";' + "".join(f'import "{name}";' for name in proto.dependency)
    # Not from the cache: this adds to the pool.
    pool = compile_texts({"source": stub, "imports": dict(imports)}).pool
    proto.name = "jobcompat_descriptor.proto"
    try:
        file = pool.AddSerializedFile(proto.SerializeToString())
        text = printed(file)
    except (TypeError, ValueError, AttributeError, DecodeError) as error:
        raise InvalidInput(f"this descriptor is not valid: {error}") from None
    if _comparable(compile_source({"source": text, "imports": dict(imports)})) != _comparable(file):
        raise InvalidInput("no `.proto` file compiles to this descriptor: send the file's text")
    return text


def _comparable(file: FileDescriptor) -> FileDescriptorProto:
    proto = described(file)
    proto.DiscardUnknownFields()
    _drop_empty_options(proto)
    return proto


def _drop_empty_options(part: Json) -> None:
    for field, value in part.ListFields():
        if field.name == "options" and not value.ListFields():
            part.ClearField("options")
        elif field.message_type and field.is_repeated:
            for child in value:
                _drop_empty_options(child)


def in_normal_order(file: FileDescriptor) -> bytes:
    """Equal for files that differ only in the order of their imports, fields and enums."""
    proto = described(file)
    public = {proto.dependency[index] for index in proto.public_dependency}
    proto.dependency.sort()
    proto.public_dependency[:] = [index for index, name in enumerate(proto.dependency) if name in public]
    proto.enum_type.sort(key=lambda enum: enum.name)
    for _, message in messages_in(proto):
        message.field.sort(key=lambda field: field.number)
        message.enum_type.sort(key=lambda enum: enum.name)
    return proto.SerializeToString(deterministic=True)


def indexed_messages(file: FileDescriptor) -> dict[tuple[int, ...], str]:
    """Each declared message by its index, with its name within the package. A map's entry is none."""

    def below(messages: Sequence[Descriptor]) -> Iterator[tuple[tuple[int, ...], Descriptor]]:
        for index, message in enumerate(m for m in messages if not m.GetOptions().map_entry):
            yield (index,), message
            yield from (((index, *steps), inner) for steps, inner in below(list(message.nested_types)))

    # The mapping of a file's messages keeps no order.
    tops = [file.message_types_by_name[message.name] for message in described(file).message_type]
    return {index: message.full_name.removeprefix(f"{file.package}.") for index, message in below(tops)}
