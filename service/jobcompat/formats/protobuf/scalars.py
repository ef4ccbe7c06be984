"""What one value decodes to where the reader gives its field another type."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from google.protobuf import message_factory
from google.protobuf.descriptor import EnumDescriptor
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import DecodeError

from jobcompat.formats.binary import BYTES, FLOAT, integers
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.phrases import Form
from jobcompat.values import Json


class Scalar(NamedTuple):
    """Types of one `encoding` write a value that they both have as the same bytes."""

    name: str
    wire: str
    encoding: str
    values: t.Term


SCALARS: Final = {
    Field.TYPE_INT32: Scalar("int32", "varint", "varint", integers(32)),
    Field.TYPE_INT64: Scalar("int64", "varint", "varint", integers(64)),
    Field.TYPE_UINT32: Scalar("uint32", "varint", "varint", integers(32, signed=False)),
    Field.TYPE_UINT64: Scalar("uint64", "varint", "varint", integers(64, signed=False)),
    Field.TYPE_BOOL: Scalar("bool", "varint", "varint", t.BOOLEAN),
    Field.TYPE_ENUM: Scalar("enum", "varint", "varint", integers(32)),
    Field.TYPE_SINT32: Scalar("sint32", "varint", "zigzag", integers(32)),
    Field.TYPE_SINT64: Scalar("sint64", "varint", "zigzag", integers(64)),
    Field.TYPE_FIXED32: Scalar("fixed32", "32 bits", "fixed", integers(32, signed=False)),
    Field.TYPE_SFIXED32: Scalar("sfixed32", "32 bits", "fixed", integers(32)),
    Field.TYPE_FLOAT: Scalar("float", "32 bits", "float", FLOAT),
    Field.TYPE_FIXED64: Scalar("fixed64", "64 bits", "fixed", integers(64, signed=False)),
    Field.TYPE_SFIXED64: Scalar("sfixed64", "64 bits", "fixed", integers(64)),
    Field.TYPE_DOUBLE: Scalar("double", "64 bits", "float", t.NUMBER),
    Field.TYPE_STRING: Scalar("string", "length", "text", t.STRING),
    Field.TYPE_BYTES: Scalar("bytes", "length", "text", BYTES),
    Field.TYPE_MESSAGE: Scalar("message", "length", "message", t.OBJECT),
    Field.TYPE_GROUP: Scalar("group", "group", "message", t.OBJECT),
}
_TAIL = r"[\x80-\xbf]"
_UTF8: Final = t.Matches(
    "pattern",
    rf"^(?:[\x00-\x7f]|[\xc2-\xdf]{_TAIL}|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef]{_TAIL}|\xed[\x80-\x9f]){_TAIL}"
    rf"|(?:\xf0[\x90-\xbf]|[\xf1-\xf3]{_TAIL}|\xf4[\x80-\x8f]){_TAIL}{{2}})*$",
)


def type_name(field: Field) -> str:
    """It goes into findings' keys, so it must not change."""
    named = field.message_type or field.enum_type
    return f"{SCALARS[field.type].name} {named.name}" if named else SCALARS[field.type].name


def sent_values(field: Field) -> t.Term:
    if field.enum_type:
        # An alias is the same value under a second name.
        symbols = {symbol.number: symbol.name for symbol in reversed(field.enum_type.values)}
        # Zero comes last: it is also what a reader makes of nothing, so it is a poor witness.
        numbers = sorted(symbols, key=lambda number: (number == 0, number))
        return t.all_of(t.STRING, t.Values(tuple(symbols[number] for number in numbers)))
    return SCALARS[field.type].values


def decoded(written: Field, read: Field) -> Iterator[t.Term]:
    """For two types of one wire type, neither of them a message."""
    source, target = SCALARS[written.type], SCALARS[read.type]
    if target.encoding == "float":
        yield t.NUMBER
    if source == target and not written.enum_type:
        return
    if source.encoding != target.encoding:
        unharmed = t.Values((0, 1) if target.name == "bool" else (0,))
        yield from (t.Converted(), misread(written, read, t.negate(_numbered(written, unharmed))))
    elif source.encoding == "text":
        yield t.Converted()
        if target.name == "string":
            refusal = t.Refusal("type", Form.MUST_BE_UTF8(), Form.SEND("bytes"))
            is_strict = refuses(read, b"\xff")
            yield t.If(_UTF8, t.TRUE, refusal) if is_strict else misread(written, read, t.Not(_UTF8))
    elif read.enum_type:
        yield from _as_symbols(written, read, read.enum_type)
    else:
        held = t.between(0, 1) if target.name == "bool" else target.values
        yield misread(written, read, t.negate(_numbered(written, held)))
        if written.enum_type or "bool" in (source.name, target.name):
            yield t.Converted()


def misread(written: Field, read: Field, when: t.Term = t.TRUE) -> t.Misread:
    return t.Misread("unit", type_name(written), Form.ANOTHER_VALUE(type_name(read)), when)


def _numbered(written: Field, numbers: t.Term) -> t.Term:
    """The writer's values whose number is in `numbers`."""
    values: dict[Json, int]
    if written.enum_type:
        values = {symbol.name: symbol.number for symbol in written.enum_type.values}
    elif written.type == Field.TYPE_BOOL:
        values = {False: 0, True: 1}
    else:
        return numbers
    return t.one_of_values(value for value, number in values.items() if holds(numbers, number))


def known_numbers(written: Field, enum: EnumDescriptor) -> t.Term:
    return _numbered(written, t.Values(tuple(enum.values_by_number)))


def _as_symbols(written: Field, read: Field, enum: EnumDescriptor) -> Iterator[t.Term]:
    unknown = t.negate(known_numbers(written, enum))
    symbols = {symbol.name: symbol.number for symbol in written.enum_type.values} if written.enum_type else {}
    lacking = [name for name, number in symbols.items() if number not in enum.values_by_number]
    written_as = Form.ANY_OF(*lacking) if lacking else type_name(written)
    if enum.is_closed:
        yield t.Misread("unit", written_as, Form.LACKING_NUMBER(enum.name), unknown)
    else:
        in_range = _numbered(written, integers(32))
        yield misread(written, read, t.negate(in_range))
        read_as = Form.NAMELESS_NUMBER(enum.name)
        yield t.Misread("lossy", written_as, read_as, t.all_of(unknown, in_range))
    for name, number in symbols.items():
        other = next((symbol.name for symbol in enum.values if symbol.number == number), None)
        kept = name in enum.values_by_name and enum.values_by_name[name].number == number
        if other != name:
            yield t.Converted()
        if not kept and (name in enum.values_by_name or symbols.get(other or "", number) != number):
            yield t.Misread("moved", name, other or Form.BARE_NUMBER(), t.Values((name,)))
            if number == written.default_value and not written.has_presence:
                yield t.Misread("moved", name, other or Form.BARE_NUMBER(), None)
    if not symbols:
        yield t.Converted()


def refuses(field: Field, content: bytes) -> bool:
    """Whether the real decoder fails on a few bytes in this length-delimited field."""
    tag, wire = field.number << 3 | 2, bytearray()
    while tag > 0x7F:
        wire.append(tag & 0x7F | 0x80)
        tag >>= 7
    assert field.containing_type
    wire.extend([tag, len(content), *content])
    try:
        message_factory.GetMessageClass(field.containing_type).FromString(bytes(wire))
    except DecodeError:
        return True
    return False
