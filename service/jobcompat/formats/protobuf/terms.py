"""What a Protobuf writer sends and what a reader takes of it, as terms. Only numbers are on the wire."""

from collections.abc import Iterator
from functools import lru_cache

from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field

from jobcompat.formats.protobuf import scalars
from jobcompat.formats.protobuf.payloads import entry_of, fields_of, key_text, zero
from jobcompat.formats.protobuf.scalars import SCALARS, type_name
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.phrases import Form
from jobcompat.values import Json, freeze

# The keys at which a narrower type first goes wrong.
_EDGE_KEYS: list[Json] = [True, False, 0, 1, 2, -1, 2**31, -(2**31) - 1, 2**32, 2**63]
_TIMES = {"google.protobuf.Timestamp", "google.protobuf.Duration"}
_SEVERAL = t.Size("array", 2, upper=False)
_SEVERAL_ENTRIES = t.Size("object", 2, upper=False)


def sent(message: Descriptor, schema: str) -> t.Term:
    """`schema` is a digest of the whole schema, within which a name means one type."""

    def build() -> t.Term:
        fields = fields_of(message)
        required = (t.Required(name) for name, field in fields.items() if field.is_required)
        oneofs = (_one_at_most([field.name for field in oneof.fields]) for oneof in message.oneofs)
        props = t.Props(tuple((name, _sent_field(field, schema)) for name, field in fields.items()))
        return t.all_of(t.OBJECT, props, *required, *oneofs, t.no_fields_but(fields))

    return t.lazy((schema, message.full_name), build)


def _one_at_most(names: list[str]) -> t.Term:
    return t.AtMostOne(tuple(map(t.Required, names))) if len(names) > 1 else t.TRUE


def _sent_field(field: Field, schema: str) -> t.Term:
    def one(of: Field) -> t.Term:
        return sent(of.message_type, schema) if of.message_type else scalars.sent_values(of)

    if entry := entry_of(field):
        keys = t.Each(t.negate(_keys(entry[0])), t.FALSE, "propertyNames")
        return t.all_of(t.OBJECT, t.Size("object", 1, upper=False), keys, t.Each(t.TRUE, one(entry[1])))
    if field.is_repeated:
        return t.all_of(t.ARRAY, t.Size("array", 1, upper=False), t.Items((), one(field)))
    return one(field) if field.has_presence else t.all_of(one(field), t.Not(t.one_of_values([zero(field)])))


def _keys(key: Field) -> t.Term:
    name, values = SCALARS[key.type].name, SCALARS[key.type].values
    edges = t.Values(tuple(key_text(edge) for edge in _EDGE_KEYS if holds(values, edge)))
    if name in ("string", "bool"):
        return t.TRUE if name == "string" else edges
    sign = "-?" if holds(values, -1) else ""
    digits = 17 if name.endswith("64") else 8
    return t.any_of(edges, t.Matches("pattern", rf"^{sign}[1-9]\d{{0,{digits}}}$"))


@lru_cache(maxsize=128)
def taken(written: Descriptor, read: Descriptor, pair: tuple[str, str]) -> t.Term:
    """`pair` holds the digests of the two whole schemas."""
    key = *pair, written.full_name, read.full_name
    return t.lazy(key, lambda: t.all_of(*_message(written, read, pair)))


def _message(written: Descriptor, read: Descriptor, pair: tuple[str, str]) -> Iterator[t.Term]:
    sources, targets = fields_of(written), fields_of(read)
    names = {field.number: name for name, field in sources.items()}
    fields: dict[str, t.Term] = {}
    for target_name, target in targets.items():
        name = names.get(target.number)
        notes = [t.ReadAs(target_name), *_default(target)]
        if name is None:
            unused_name = f"{target_name} = {target.number}" if target_name in sources else target_name
            fields[unused_name] = t.all_of(*notes)
        else:
            # A new name in the same place is only a rename, unless either stands elsewhere on the other side.
            if name != target_name and (name in targets or target_name in sources):
                number = Form.FIELD_NUMBER(target.number)
                notes.append(t.Misread("moved", number, Form.NAME(target_name), t.TRUE))
            fields[name] = t.all_of(*notes, *_field(sources[name], target, pair))
        if target.is_required and (name is None or not _arrives(sources[name], target)):
            sends = Form.DO_NOT_SEND() if name is None else Form.SEND_AS_THAT_NUMBER(_declared(sources[name]))
            yield t.Refusal("required", Form.REQUIRED_FIELD(target.number), sends, target_name)
        elif target.is_required and name:
            yield t.Required(name)
    yield t.Props(tuple(fields.items()))
    for oneof in read.oneofs:
        sent = [(names[field.number], field) for field in oneof.fields if field.number in names]
        rivals = [name for name, field in sent if _arrives(sources[name], field)]
        if len(rivals) > 1:
            together = Form.MESSAGE_WITH(Form.ALL_OF(*map(Form.NAME, rivals)))
            kept = Form.ONE_OF_A_ONEOF(oneof.name)
            yield t.Misread("unit", together, kept, t.Not(_one_at_most(rivals)))
    if {written.full_name, read.full_name} == _TIMES:
        yield t.Misread("unit", Form.MESSAGE(written.name), Form.MESSAGE(read.name), t.TRUE)
    if _outline(sources) != _outline(targets):
        yield t.Converted()


def _outline(fields: dict[str, Field]) -> set[tuple[str, int, bool]]:
    return {(name, field.number, field.has_presence) for name, field in fields.items()}


def _default(field: Field) -> Iterator[t.Term]:
    if not field.has_presence:
        yield t.Default(None)
    elif not field.message_type and field.default_value:
        yield t.Default(freeze(field.default_value if field.enum_type else zero(field)))


def _declared(field: Field) -> str:
    """In Protobuf's own notation. It goes into findings' keys, so it must not change."""
    if entry := entry_of(field):
        return f"map<{type_name(entry[0])}, {type_name(entry[1])}>"
    repeated = "packed repeated " if field.is_packed else "repeated "
    return (repeated if field.is_repeated else "") + type_name(field)


def _wire(field: Field) -> str:
    return "length" if field.is_packed else SCALARS[field.type].wire


def _arrives(written: Field, read: Field) -> bool:
    """A decoder passes over a field of another wire type as unknown. It takes numbers packed or not."""
    wire = SCALARS[read.type].wire
    return _wire(written) == wire or (read.is_repeated and _wire(written) == "length" and wire != "group")


def _field(written: Field, read: Field, pair: tuple[str, str]) -> Iterator[t.Term]:
    sides = _declared(written), _declared(read)
    if not _arrives(written, read):
        yield t.Converted(addressable=False)
        yield t.Misread("unit", sides[0], Form.ANOTHER_WIRE_TYPE(sides[1]), t.TRUE)
    elif SCALARS[written.type].wire != SCALARS[read.type].wire:
        yield from _garbled(written, read)
    elif (source := entry_of(written)) and read.message_type:
        yield from _map(source, read, read.message_type, pair)
    elif source and read.type == Field.TYPE_BYTES and read.is_repeated:
        yield t.Converted(addressable=False)
    elif source and read.type == Field.TYPE_BYTES:
        yield t.Converted(addressable=False)
        yield t.Misread("unit", sides[0], Form.BYTES_OF_ONE_ENTRY(), _SEVERAL_ENTRIES)
    elif source:
        yield from _garbled(written, read)
    else:
        value = t.all_of(*_value(written, read, pair))
        yield t.Items((), value) if written.is_repeated else value
        if written.is_repeated != read.is_repeated or entry_of(read):
            yield t.Converted(addressable=False)
        if (entry := entry_of(read)) and written.message_type:
            # A decoder sets an entry aside whole where it has a field that it does not know.
            others = [name for name, f in fields_of(written.message_type).items() if f.number > len(entry)]
            any_other = t.any_of(*(t.at((name,)) for name in others))
            when = t.Contains(any_other) if written.is_repeated else any_other
            yield t.Misread("unit", sides[0], Form.NO_ENTRY(sides[1]), when)
        if written.is_repeated and not read.is_repeated:
            yield t.Misread("unit", sides[0], Form.KEEPS_ONE_ITEM(sides[1]), _SEVERAL)
        elif written.is_repeated and entry_of(read):
            yield t.Misread("unit", sides[0], Form.KEEPS_ONE_FOR_A_KEY(sides[1]), t.Not(t.Unique()))
        if not written.has_presence and not written.is_repeated and read.has_presence and read.default_value:
            yield t.Misread("unit", Form.UNWRITTEN_ZERO(), Form.THE_DEFAULT(str(zero(read))), None)


def _map(
    source: tuple[Field, Field], read: Field, entry: Descriptor, pair: tuple[str, str]
) -> Iterator[t.Term]:
    """On the wire, a map is a repeated message with the key as field 1 and the value as field 2."""
    key, value = (entry.fields_by_number.get(number) for number in (1, 2))
    is_plain = not any(field.is_required and field.number > 2 for field in entry.fields) and not entry.oneofs
    if not (key and value and is_plain and read.is_repeated) or key.is_repeated or value.is_repeated:
        yield t.Misread("unit", Form.MAP(), Form.LOSES_ENTRIES(_declared(read)), _SEVERAL_ENTRIES)
        yield t.Converted(addressable=False)
        return
    yield t.Each(t.TRUE, t.all_of(*_always_written(source[1], value, pair)))
    edges = [edge for edge in [*_EDGE_KEYS, "example"] if holds(SCALARS[source[0].type].values, edge)]
    for note in t.conjuncts(*_always_written(source[0], key, pair)):
        if type(note) is t.Misread and note.when is not None:
            keys = t.Values(tuple(key_text(edge) for edge in edges if holds(note.when, edge)))
            yield t.Misread(note.kind, Form.KEYS_OF(note.written), note.read, t.Not(t.Each(keys, t.FALSE)))
        elif type(note) is t.Converted:
            yield t.Converted(addressable=False)
    if not entry_of(read):
        yield t.Converted(addressable=False)


def _always_written(written: Field, read: Field, pair: tuple[str, str]) -> Iterator[t.Term]:
    """A part of a map's entry: its zero is a value like any other."""
    terms = _field(written, read, pair)
    return (term for term in terms if type(term) is not t.Misread or term.when is not None)


def _value(written: Field, read: Field, pair: tuple[str, str]) -> Iterator[t.Term]:
    if written.message_type and read.message_type:
        yield taken(written.message_type, read.message_type, pair)
    elif written.message_type and read.type == Field.TYPE_BYTES:
        yield t.Converted(addressable=False)
    elif written.message_type or read.message_type:
        yield from _garbled(written, read, each=True)
    else:
        yield from scalars.decoded(written, read)
        if read.enum_type and read.enum_type.is_closed and read.is_required:
            refusal = t.Refusal("enum", Form.MUST_BE_IN_ENUM(read.enum_type.name), Form.SEND_OTHERS())
            yield t.If(scalars.known_numbers(written, read.enum_type), t.TRUE, refusal)


def _garbled(written: Field, read: Field, each: bool = False) -> Iterator[t.Term]:
    """Bytes of one kind are parsed as another: some fail, and the others give nonsense."""
    yield t.Converted(addressable=False)
    yield t.Misread("unit", _declared(written), _declared(read), t.TRUE)
    if SCALARS[written.type].encoding == "text" and (each or not written.is_repeated):
        encoding = "latin-1" if written.type == Field.TYPE_BYTES else "utf-8"
        failing = tuple(text for text in ("example", "\xff") if scalars.refuses(read, text.encode(encoding)))
        refusal = t.Refusal("type", Form.MUST_BE(_declared(read)), Form.SEND(_declared(written)))
        yield t.If(t.Values(failing), refusal, t.TRUE)
