"""From a descriptor to `.proto` text that compiles to it again."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import groupby
from typing import Any, Final

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import message_factory, text_encoding, text_format
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.message import Message

_VISIBILITY: Final = {pb.VISIBILITY_LOCAL: "local ", pb.VISIBILITY_EXPORT: "export "}


def messages_in(file: pb.FileDescriptorProto) -> Iterator[tuple[str, pb.DescriptorProto]]:
    """Every message at any depth, with its full name as in a field's `type_name`."""
    scope = f".{file.package}" if file.package else ""
    todo = [(f"{scope}.{message.name}", message) for message in file.message_type]
    for name, message in todo:
        yield name, message
        todo += [(f"{name}.{inner.name}", inner) for inner in message.nested_type]


def described(file: FileDescriptor) -> pb.FileDescriptorProto:
    """Without what depends on the tool that compiled it: its name, and JSON names that are the default."""
    proto = pb.FileDescriptorProto.FromString(file.serialized_pb)
    proto.ClearField("name")
    fields = list(proto.extension)
    for _, message in messages_in(proto):
        fields += [*message.field, *message.extension]
    for field in fields:
        first, *others = field.name.split("_")
        if field.json_name == first + "".join(word[:1].upper() + word[1:] for word in others):
            field.ClearField("json_name")
    return proto


def printed(file: FileDescriptor) -> str:
    return "".join(f"{line}\n" for line in _Printer(file).file())


def _quoted(text: str) -> str:
    return f'"{text_encoding.CEscape(text.encode(), False)}"'


def _block(head: str, lines: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in lines), "}"]


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first} to {last}"


class _Printer:
    def __init__(self, file: FileDescriptor) -> None:
        self._pool = file.pool
        self._file = described(file)
        self._syntax = self._file.syntax or "proto2"

    def file(self) -> Iterator[str]:
        file = self._file
        if self._syntax == "editions":
            yield f'edition = "{pb.Edition.Name(file.edition).removeprefix("EDITION_")}";'
        else:
            yield f'syntax = "{self._syntax}";'
        if file.package:
            yield f"package {file.package};"
        for index, name in enumerate(file.dependency):
            public = "public " if index in file.public_dependency else ""
            weak = "weak " if index in file.weak_dependency else ""
            yield f"import {public}{weak}{_quoted(name)};"
        yield from self._statements(file.options)
        yield from self._members(file.package, file.message_type, (), (), file.extension)
        for enum in file.enum_type:
            yield from self._enum(enum)
        for service in file.service:
            methods = (line for method in service.method for line in self._method(method))
            yield from _block(f"service {service.name}", [*self._statements(service.options), *methods])

    def _body(self, message: pb.DescriptorProto, name: str) -> Iterator[str]:
        yield from self._statements(message.options)
        yield from self._members(
            name, message.nested_type, message.field, message.oneof_decl, message.extension
        )
        for enum in message.enum_type:
            yield from self._enum(enum)
        for span in message.extension_range:
            yield f"extensions {_span(span.start, span.end - 1)}{self._brackets(span.options)};"
        yield from self._reserved(message, exclusive=True)

    def _members(
        self,
        scope: str,
        messages: Sequence[pb.DescriptorProto],
        fields: Sequence[Field],
        oneofs: Sequence[pb.OneofDescriptorProto],
        extensions: Sequence[Field],
    ) -> Iterator[str]:
        """A map or a group declares a message where it stands. Each message must keep its index."""
        waiting = {f".{scope}.{m.name}" if scope else f".{m.name}": m for m in messages}

        def declared(until: str | None) -> Iterator[str]:
            while waiting and (name := next(iter(waiting))) != until:
                message = waiting.pop(name)
                head = f"{_VISIBILITY.get(message.visibility, '')}message {message.name}"
                yield from _block(head, self._body(message, name[1:]))

        def run(head: str | None, members: Iterable[Field]) -> Iterator[str]:
            lines = []
            for field in members:
                own = waiting.get(field.type_name)
                if own and (own.options.map_entry or field.type == Field.TYPE_GROUP):
                    yield from declared(field.type_name)
                    lines += self._field(field, waiting.pop(field.type_name))
                else:
                    lines += self._field(field, None)
            yield from _block(head, lines) if head else lines

        for (_, index), members in groupby(fields, lambda f: (0, f.oneof_index) if _shares(f) else (f, -1)):
            if index < 0:
                yield from run(None, members)
            else:
                *lines, end = run(f"oneof {oneofs[index].name}", members)
                yield from (*lines, *(f"  {line}" for line in self._statements(oneofs[index].options)), end)
        for extension in extensions:
            yield from run(f"extend {extension.extendee}", [extension])
        yield from declared(None)

    def _field(self, field: Field, own: pb.DescriptorProto | None) -> list[str]:
        """`own` is the message that the field declares."""
        given = []
        if field.HasField("default_value"):
            # A descriptor holds the default of `bytes` escaped, and that of a string as it is.
            value = field.default_value
            texts = {Field.TYPE_STRING: _quoted(value), Field.TYPE_BYTES: f'"{value}"'}
            given.append(f"default = {texts.get(field.type, value)}")
        if field.HasField("json_name"):
            given.append(f"json_name = {_quoted(field.json_name)}")
        end = f"= {field.number}{self._brackets(field.options, *given)}"
        if own and own.options.map_entry:
            return [f"map<{', '.join(map(_type, own.field))}> {field.name} {end};"]
        label = f"{Field.Label.Name(field.label).removeprefix('LABEL_').lower()} "
        is_implied = _shares(field) or (self._syntax != "proto2" and not field.proto3_optional)
        label = "" if field.label == Field.LABEL_OPTIONAL and is_implied else label
        if own:
            return _block(f"{label}group {own.name} {end}", self._body(own, field.type_name[1:]))
        return [f"{label}{_type(field)} {field.name} {end};"]

    def _enum(self, enum: pb.EnumDescriptorProto) -> list[str]:
        values = (f"{value.name} = {value.number}{self._brackets(value.options)};" for value in enum.value)
        lines = [*self._statements(enum.options), *values, *self._reserved(enum, exclusive=False)]
        return _block(f"{_VISIBILITY.get(enum.visibility, '')}enum {enum.name}", lines)

    def _reserved(self, owner: pb.DescriptorProto | pb.EnumDescriptorProto, exclusive: bool) -> Iterator[str]:
        for span in owner.reserved_range:
            yield f"reserved {_span(span.start, span.end - 1 if exclusive else span.end)};"
        for name in owner.reserved_name:
            yield f"reserved {name if self._syntax == 'editions' else _quoted(name)};"

    def _method(self, method: pb.MethodDescriptorProto) -> list[str]:
        takes = f"stream {method.input_type}" if method.client_streaming else method.input_type
        gives = f"stream {method.output_type}" if method.server_streaming else method.output_type
        head = f"rpc {method.name}({takes}) returns ({gives})"
        return _block(head, self._statements(method.options)) if method.HasField("options") else [f"{head};"]

    def _statements(self, options: Message) -> list[str]:
        return [f"option {option};" for option in self._options(options)]

    def _brackets(self, options: Message, *given: str) -> str:
        listed = [*given, *self._options(options)]
        return f" [{', '.join(listed)}]" if listed else ""

    def _options(self, options: Message) -> Iterator[str]:
        # Only the file's own pool knows its custom options.
        with suppress(KeyError):
            kind = self._pool.FindMessageTypeByName(options.DESCRIPTOR.full_name)
            options = message_factory.GetMessageClass(kind).FromString(options.SerializeToString())
        for field, value in options.ListFields():
            name = f"(.{field.full_name})" if field.is_extension else field.name
            yield from (f"{name} = {_value(field, v)}" for v in (value if field.is_repeated else [value]))


def _shares(field: Field) -> bool:
    """Whether it is in a oneof that somebody wrote: proto3's `optional` makes one of its own."""
    return field.HasField("oneof_index") and not field.proto3_optional


def _type(field: Field) -> str:
    return field.type_name or Field.Type.Name(field.type).removeprefix("TYPE_").lower()


def _value(field: Any, value: object) -> str:
    text = StringIO()
    text_format.PrintFieldValue(field, value, text, as_one_line=True)
    return text.getvalue().strip()
