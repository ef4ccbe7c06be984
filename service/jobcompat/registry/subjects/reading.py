"""From the text that a client sends to a contract, and to what tells that schema from others.

This runs in a checker, so it knows no database. A format is imported when it is first used.
"""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Final

import msgspec

from jobcompat.checks.validation import validate
from jobcompat.contracts.documents import read_json
from jobcompat.contracts.model import Contract, Shape
from jobcompat.contracts.parsing import check_json
from jobcompat.errors import InvalidInput
from jobcompat.registry.subjects.model import SchemaType
from jobcompat.values import Json, canonical, digest

_BASE64: Final = re.compile(r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
# Java's serializer spells a map out as a message with this option, which protoc refuses. Without the option
# the bytes are the same.
_MAP_ENTRY: Final = re.compile(r"\boption\s+map_entry\s*=\s*true\s*;")


@dataclass(frozen=True)
class Reading:
    """`digest` is blind to mere spelling, and `normal_digest` also to order that means nothing."""

    contract: Contract
    text: str
    digest: str
    normal_digest: str
    serialized: str | None = None


def read(subject: str, type: SchemaType, text: str, documents: Mapping[str, str]) -> Reading:
    """`documents` are the texts of all that it refers to, by name. Raises InvalidInput."""
    reading = {"AVRO": _avro, "JSON": _json_schema, "PROTOBUF": _protobuf}[type](subject, text, documents)
    if shape := reading.contract.input:
        check_json(shape.schema)
    try:
        validate(reading.contract)
    except InvalidInput as error:
        raise InvalidInput(error.cause, error.place[2:]) from None
    return reading


def _avro(subject: str, text: str, documents: Mapping[str, str]) -> Reading:
    from jobcompat.formats.avro.linking import link, respelt

    schema = read_json(text.encode())
    shape = Shape(link(schema, map(msgspec.json.decode, documents.values())), "avro")
    exact, normal = (digest(_compact(respelt(schema, sort))) for sort in (False, True))
    return Reading(Contract(subject, input=shape), _compact(schema), exact, normal)


def _json_schema(subject: str, text: str, documents: Mapping[str, str]) -> Reading:
    from jobcompat.formats.jsonschema.bundle import link

    schema = read_json(text.encode())
    if not isinstance(schema, dict | bool):
        raise InvalidInput("a JSON Schema is an object or a boolean")
    shape = Shape(link(schema, {name: msgspec.json.decode(text) for name, text in documents.items()}))
    compact = _compact(schema)
    return Reading(Contract(subject, input=shape), compact, digest(compact), _hash(canonical(schema)))


def _protobuf(subject: str, text: str, documents: Mapping[str, str]) -> Reading:
    from jobcompat.formats.protobuf import descriptors
    from jobcompat.formats.protobuf.bundle import imported_by
    from jobcompat.formats.protobuf.compiler import compile_source
    from jobcompat.formats.protobuf.printing import described, printed

    if not text.strip() or "\0" in text:
        raise InvalidInput("a Protobuf schema is not blank, and has no U+0000")
    if _BASE64.fullmatch(text):
        given = descriptors.parse_descriptor(base64.b64decode(text))
        text = descriptors.as_text(given, _imports(map(str, given.dependency), documents))
    own, imports = _MAP_ENTRY.sub("", text), _imports(imported_by(text), documents)
    source: Json = {"source": own, "imports": imports} if imports else own
    file = compile_source(source)
    # A file of only enums or options is no payload. It is judged within the schemas that import it.
    first = descriptors.indexed_messages(file).get((0,))
    contract = Contract(subject, input=Shape(source, "protobuf", first) if first else None)
    proto = described(file)
    proto.name = "default"
    serialized = base64.b64encode(proto.SerializeToString(deterministic=True)).decode()
    return Reading(
        contract, text, digest(printed(file)), _hash(descriptors.in_normal_order(file)), serialized
    )


def _imports(names: Iterable[str], documents: Mapping[str, str]) -> dict[str, str]:
    from jobcompat.formats.protobuf.bundle import imported_by
    from jobcompat.registry.subjects.known import known_import

    imports: dict[str, str] = {}
    todo = list(names)
    for name in todo:
        if name not in imports and (text := documents.get(name) or known_import(name)):
            imports[name] = _MAP_ENTRY.sub("", text)
            todo += imported_by(text)
    return dict(sorted(imports.items()))


def _compact(value: Json) -> str:
    return msgspec.json.encode(value).decode()


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
