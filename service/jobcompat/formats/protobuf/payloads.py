"""Protobuf messages as JSON payloads.

Fields have the names of the `.proto` file, enums their symbols, and bytes one character a byte. A
payload holds what is on the wire. What a worker gets also has the zeros of fields without presence.
"""

import json
import math
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field

from jobcompat.formats.binary import as_written
from jobcompat.values import Json, same


def fields_of(message: Descriptor) -> dict[str, Field]:
    extensions = sorted(message.file.pool.FindAllExtensions(message), key=lambda field: field.number)
    return {field.name: field for field in message.fields} | {f"[{f.full_name}]": f for f in extensions}


def entry_of(field: Field) -> tuple[Field, Field] | None:
    """The key and the value, where the field is a map."""
    entry = field.message_type
    is_map = entry and field.is_repeated and entry.GetOptions().map_entry
    return (entry.fields_by_number[1], entry.fields_by_number[2]) if entry and is_map else None


def zero(field: Field) -> Json:
    """What a field without presence is when it is not on the wire."""
    if field.is_repeated:
        return {} if entry_of(field) else []
    return _json(field.default_value, field)


def on_the_wire(example: Json, message: Descriptor) -> Json:
    """An example without the zeros that an encoder leaves out."""
    if not isinstance(example, dict):
        return example
    fields, payload = fields_of(message), {}
    for name, value in example.items():
        if field := fields.get(name):
            if value is None or (not field.has_presence and same(value, zero(field))):
                continue
            entry = entry_of(field)
            inner = (entry[1] if entry else field).message_type
            if inner and entry and isinstance(value, dict):
                value = {key: on_the_wire(item, inner) for key, item in value.items()}
            elif inner and isinstance(value, list):
                value = [on_the_wire(item, inner) for item in value]
            elif inner:
                value = on_the_wire(value, inner)
        payload[name] = value
    return payload


def fill(message: Any, payload: dict[str, Json]) -> None:
    message.SetInParent()
    fields = fields_of(message.DESCRIPTOR)
    for name, value in payload.items():
        field = fields[name]
        if entry := entry_of(field):
            for text, item in value.items():
                key = text if entry[0].type == Field.TYPE_STRING else json.loads(text)
                if entry[1].message_type:
                    fill(_held(message, field)[key], item)
                else:
                    _held(message, field)[key] = _native(item, entry[1])
        elif field.message_type and field.is_repeated:
            for item in value:
                fill(_held(message, field).add(), item)
        elif field.message_type:
            fill(_held(message, field), value)
        elif field.is_repeated:
            _held(message, field).extend(_native(item, field) for item in value)
        elif field.is_extension:
            message.Extensions[field] = _native(value, field)
        else:
            setattr(message, name, _native(value, field))


def read(message: Any) -> dict[str, Json]:
    present = {field for field, _ in message.ListFields()}
    payload: dict[str, Json] = {}
    for name, field in fields_of(message.DESCRIPTOR).items():
        if field.has_presence and field not in present:
            continue
        value = _held(message, field)
        if entry := entry_of(field):
            payload[name] = {key_text(key): _json(value[key], entry[1]) for key in sorted(value)}
        elif field.is_repeated:
            payload[name] = [_json(item, field) for item in value]
        else:
            payload[name] = _json(value, field)
    return payload


def key_text(key: str | bytes | int) -> str:
    if isinstance(key, bytes):
        return key.decode("latin-1")
    return key if isinstance(key, str) else json.dumps(key)


def _held(message: Any, field: Field) -> Any:
    return message.Extensions[field] if field.is_extension else getattr(message, field.name)


def _native(value: Json, field: Field) -> object:
    if field.enum_type:
        return field.enum_type.values_by_name[value].number
    if field.type == Field.TYPE_BYTES:
        return value.encode("latin-1")
    takes_floats = field.type in (Field.TYPE_FLOAT, Field.TYPE_DOUBLE)
    return int(value) if type(value) is float and not takes_floats else value


def _json(value: Any, field: Field) -> Json:
    if field.message_type:
        return read(value)
    if field.enum_type:
        return next((symbol.name for symbol in field.enum_type.values if symbol.number == value), value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, float) and field.type == Field.TYPE_FLOAT:
        return as_written(value)
    return value.decode("latin-1") if isinstance(value, bytes) else value
