"""What a decoder knows of a file's messages, in a form that can be compared at once."""

from collections.abc import Hashable

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from jobcompat.formats.protobuf.payloads import fields_of


class Outline:
    """Of a message and those within it."""

    def __init__(self, root: Descriptor) -> None:
        self._root = root.full_name
        self._fields: dict[Hashable, bool] = {}
        messages, syntaxes = {root: None}, {}
        for message in (todo := [root]):
            if message.file not in syntaxes:
                message.file.CopyToProto(proto := FileDescriptorProto())
                syntaxes[message.file] = proto.syntax
            for name, field in fields_of(message).items():
                where = message.full_name, syntaxes[message.file], message.GetOptions().map_entry
                self._fields[where, name, _traits(field)] = field.is_required
                if field.message_type and field.message_type not in messages:
                    messages[field.message_type] = None
                    todo.append(field.message_type)
        # An edition's features can change what a field means, with no sign of it here.
        self._is_whole = "editions" not in syntaxes.values()

    def extends(self, written: "Outline") -> bool:
        if not (
            self._is_whole and self._root == written._root and self._fields.keys() >= written._fields.keys()
        ):
            return False
        return sum(self._fields.values()) == sum(written._fields.values())


def _traits(field: FieldDescriptor) -> Hashable:
    enum, message, oneof = field.enum_type, field.message_type, field.containing_oneof
    symbols = enum and (enum.is_closed, *((each.name, each.number) for each in enum.values))
    form = field.number, field.type, field.is_repeated, field.is_required, field.is_packed, field.has_presence
    return form, repr(field.default_value), symbols, message and message.full_name, oneof and oneof.name
