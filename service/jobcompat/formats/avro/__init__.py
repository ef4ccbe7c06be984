"""Avro, with fastavro as the codec."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property, lru_cache
from io import BytesIO
from typing import Any, Self

import fastavro
from fastavro.read import SchemaResolutionError
from fastavro.schema import SchemaParseException, UnknownType

from jobcompat.errors import InvalidInput
from jobcompat.formats.avro import payloads, terms, transitions, types
from jobcompat.formats.avro.bundle import bundle, with_parts
from jobcompat.formats.avro.resolution import is_extension, matches_by_short_name
from jobcompat.formats.base import Messages, Rejected, Schema
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds
from jobcompat.values import Json, digest

# The attributes of types and fields that a decoder looks at.
_NESTING = ("type", "fields", "items", "values")
_HEEDED = ("name", "namespace", "aliases", "default", "symbols", "size", "logicalType", "precision", "scale")
# Each rule asks for a pair's term, and would build its parts anew.
_taken = lru_cache(maxsize=128)(terms.taken)


class Avro(Schema):
    """`literal` reads it as the specification and fastavro do, whatever other libraries make of it."""

    format = "avro"
    rivals = "avsc or Apache's Avro"
    bundle = staticmethod(bundle)

    def __init__(self, source: Json, message: str | None = None, literal: bool = False) -> None:
        self._literal, self._strict = literal, False
        self._type = types.parse(source)
        self._named = types.named_types(self._type)
        self._digest = digest(source)
        try:
            fastavro.parse_schema(source)
        except (SchemaParseException, UnknownType) as error:
            raise InvalidInput(str(error)) from None
        self._source = source
        self.declared = terms.sent(self._type, self._digest)

    @cached_property
    def _codec(self) -> Any:
        return fastavro.parse_schema(_without_logical_types(self._source))

    @classmethod
    def is_path(cls, text: str) -> bool:
        return text not in types.PRIMITIVES

    @staticmethod
    def without_notes(source: Json) -> Json:
        if isinstance(source, list):
            return list(map(Avro.without_notes, source))
        if not isinstance(source, dict):
            return source
        nested = {key: Avro.without_notes(source[key]) for key in _NESTING if key in source}
        return nested | {key: source[key] for key in _HEEDED if key in source}

    def takes(self, writer: Self) -> t.Term:
        return _taken(writer._type, self._type, terms.Pair(writer._digest, self._digest, self._strict))

    def deliver(self, payload: Json, writer: Self) -> Json | Rejected:
        if self._strict and not holds(self.takes(writer), payload):
            return Rejected("a type has another full name, or a default is not of its union's first branch")
        wire = BytesIO()
        fastavro.schemaless_writer(wire, writer._codec, writer.native(payload))
        try:
            datum = fastavro.schemaless_reader(BytesIO(wire.getvalue()), writer._codec, self._codec)
            return payloads.from_datum(datum, payload, writer._type, self._type)
        except (SchemaResolutionError, KeyError, UnicodeDecodeError) as error:
            return Rejected(str(error))

    def extends(self, writer: Self) -> bool:
        return not self._strict and is_extension(self._type, writer._type, set())

    @cached_property
    def rival(self) -> Self:
        strict = copy(self)
        strict._strict = True
        return strict

    def is_disputed(self, writer: Self) -> bool:
        if self._literal or self._digest == writer._digest:
            return False
        renamed = (matches_by_short_name(written, read) for written in writer._named for read in self._named)
        return bool(self._late_defaults) or any(renamed)

    def load_failure(self) -> str | None:
        if not self._strict or not self._late_defaults:
            return None
        return f"the default of `{min(self._late_defaults)}` is not of its union's first branch"

    @cached_property
    def _late_defaults(self) -> list[str]:
        return [f"{of.label}.{f.name}" for of in self._named for f in of.fields if types.has_late_default(f)]

    @classmethod
    def reading_both(cls, old: Json, new: Json, messages: Messages) -> Iterator[Json]:
        yield transitions.merged(old, new)

    def admit(self, example: Json) -> Json:
        return payloads.completed(example, self._type)

    def native(self, payload: Json) -> object:
        return payloads.to_datum(payload, self._type)


def _without_logical_types(source: Json, namespace: str = "") -> Json:
    """fastavro applies the writer's logical type and ignores the reader's, which would hide a misreading."""
    source = with_parts(source, namespace, _without_logical_types)
    if not isinstance(source, dict):
        return source
    plain = {key: value for key, value in source.items() if key != "logicalType"}
    return source["type"] if source["type"] in types.PRIMITIVES else plain
