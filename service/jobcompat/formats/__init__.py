"""Schema formats: a folder each, behind `base.Schema`. A format is imported when it is first used."""

from functools import lru_cache
from importlib import import_module
from typing import Literal, TypeAlias

import msgspec

from jobcompat.errors import InvalidInput
from jobcompat.formats import haste
from jobcompat.formats.base import Schema
from jobcompat.values import Json, suggestion

FormatName: TypeAlias = Literal["jsonschema", "avro", "protobuf", "call"]
_CLASSES = {"jsonschema": "JsonSchema", "avro": "Avro", "protobuf": "Protobuf", "call": "CallSchema"}
MOST_SCHEMA_MIB = 4
SUFFIXES: dict[str, FormatName] = {".avsc": "avro", ".proto": "protobuf"}


def schema_class(name: str) -> type[Schema]:
    if name not in _CLASSES:
        hint = suggestion(name, _CLASSES) or f": use {', '.join(_CLASSES)}"
        raise InvalidInput(f"`{name}` is not a format{hint}")
    found: type[Schema] = getattr(import_module(f"{__name__}.{name}"), _CLASSES[name])
    return found


def parse(name: str, source: Json, message: str | None = None) -> Schema:
    """Raises InvalidInput. Equal sources give the same object for as long as it is remembered."""
    text = msgspec.json.encode(source)
    if len(text) > MOST_SCHEMA_MIB * 2**20:
        raise InvalidInput(f"this schema has more than {MOST_SCHEMA_MIB} MiB, which is the limit")
    haste.admit(name, text)
    return _parse(name, text, message)


@lru_cache(maxsize=256)
def _parse(name: str, text: bytes, message: str | None) -> Schema:
    kind, source = schema_class(name), msgspec.json.decode(text)
    if isinstance(source, str) and kind.is_path(source):
        raise InvalidInput("the schema must be inline here: a path or a URL is never opened")
    return kind(source, message)
