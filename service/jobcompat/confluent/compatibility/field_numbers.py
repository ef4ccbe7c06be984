"""A Protobuf field that keeps its name and changes its number. On the wire, that is a drop and an add."""

from collections.abc import Iterator

from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import DescriptorProto

from jobcompat.formats.protobuf.compiler import compile_source
from jobcompat.values import Json


def renumbered(written: Json, read: Json, names: list[tuple[str, str]]) -> Iterator[tuple[str, int, int]]:
    """Each such field, with its number as written and as read. `names` are the messages that meet."""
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
    found: Descriptor = file.pool.FindMessageTypeByName(f"{file.package}.{name}".lstrip("."))
    return found


def _reserves(message: Descriptor, number: int) -> bool:
    proto = DescriptorProto()
    message.CopyToProto(proto)
    return any(span.start <= number < span.end for span in proto.reserved_range)
