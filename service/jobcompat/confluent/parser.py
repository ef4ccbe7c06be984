"""From the text that a client sends to a contract, and to what tells that schema from others.

This runs in a checker, so it knows no database. A format is imported when it is first used.
"""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Final, NamedTuple

import msgspec

from jobcompat.checks.validation import validate
from jobcompat.confluent.model import SchemaType
from jobcompat.contracts.documents import decode, json_value, read_json
from jobcompat.contracts.model import Contract, Shape
from jobcompat.contracts.parser import check_json
from jobcompat.errors import InvalidInput
from jobcompat.formats import haste
from jobcompat.values import Json, canonical, digest

_BASE64: Final = re.compile(r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


class Spelling(NamedTuple):
    """`digest` is blind to white space and the like, and `normal_digest` also to order that means nothing.

    Stored schemas are found by these, so they can never be computed in another way. They do not tell an
    entry with `option map_entry` from a plain message: with `needs_option`, the stored text must.
    """

    digest: str
    normal_digest: str
    needs_option: bool = False


@dataclass(frozen=True)
class Reading:
    """The first of `spellings` is that of `text`. The others are the same schema, written otherwise."""

    contract: Contract
    text: str
    spellings: list[Spelling]
    serialized: str | None = None


def read(subject: str, type: SchemaType, text: str, documents: Mapping[str, str], normalize: bool) -> Reading:
    """`documents` are the texts of all that it refers to, by name. Raises InvalidInput."""
    if type == "PROTOBUF":
        return _protobuf(subject, text, documents, normalize)
    contract, schema = contract_of(subject, type, text, documents), json_value(decode(text.encode()))
    if type == "AVRO":
        from jobcompat.formats.avro.references import respelt

        exact, normal = (digest(_compact(respelt(schema, sort))) for sort in (False, True))
    else:
        exact, normal = digest(_compact(schema)), _hash(canonical(schema))
    return Reading(contract, _compact(schema), [Spelling(exact, normal)])


def contract_of(subject: str, type: SchemaType, text: str, documents: Mapping[str, str]) -> Contract:
    """As `read`, for a schema that is only checked."""
    if type == "PROTOBUF":
        return _proto_contract(subject, _proto_source(text, documents).source)
    haste.admit(type, "".join([text, *documents.values()]).encode())
    schema = read_json(text.encode())
    shape = _avro(schema, documents) if type == "AVRO" else _json_schema(schema, documents)
    if shape.schema is not schema:
        check_json(shape.schema)
    return _validated(Contract(subject, input=shape))


def _validated(contract: Contract) -> Contract:
    try:
        validate(contract)
    except InvalidInput as error:
        raise InvalidInput(error.cause, error.place[2:]) from None
    return contract


def first_equal_avro(offered: Contract, contracts: Mapping[int, str]) -> int | None:
    """The number of the first of these stored contracts that has the offered one's schema."""
    from jobcompat.formats.avro.references import comparable

    wanted = offered.input and comparable(offered.input.schema)
    for number, text in contracts.items():
        if comparable(msgspec.json.decode(text)["input"]["schema"]) == wanted:
            return number
    return None


def _avro(schema: Json, documents: Mapping[str, str]) -> Shape:
    from jobcompat.formats.avro.references import link

    return Shape(link(schema, map(msgspec.json.decode, documents.values())), "avro")


def _json_schema(schema: Json, documents: Mapping[str, str]) -> Shape:
    from jobcompat.formats.jsonschema.bundle import link

    if not isinstance(schema, dict | bool):
        raise InvalidInput("a JSON Schema is an object or a boolean")
    return Shape(link(schema, {name: msgspec.json.decode(text) for name, text in documents.items()}))


def _protobuf(subject: str, text: str, documents: Mapping[str, str], normalize: bool) -> Reading:
    from jobcompat.formats.protobuf import maps
    from jobcompat.formats.protobuf.compiler import compile_source
    from jobcompat.formats.protobuf.printer import described

    text, imports, source = _proto_source(text, documents)
    spellings = [_proto_spelling(maps.without_option(text, imports))]
    file = compile_source(source)
    if not maps.shifts_an_index(file):
        if source != (spelt_out := maps.without_maps(source)):
            spellings += [_proto_spelling(source), _proto_spelling(spelt_out)._replace(needs_option=True)]
    elif normalize and maps.plain(text) != text:
        # Java's payloads then count no entry in their index, so the text that it is looked up in has none.
        text, spellings = maps.text_of(source), [_proto_spelling(source), *spellings]
    proto = described(file)
    proto.name = "default"
    serialized = base64.b64encode(proto.SerializeToString(deterministic=True)).decode()
    return Reading(_proto_contract(subject, source), text, spellings, serialized)


class _ProtoSource(NamedTuple):
    text: str
    imports: dict[str, str]
    source: Json


def _proto_source(text: str, documents: Mapping[str, str]) -> _ProtoSource:
    haste.leave_to_a_checker()
    from jobcompat.formats.protobuf import descriptors, maps
    from jobcompat.formats.protobuf.bundle import imported_by

    if not text.strip() or "\0" in text:
        raise InvalidInput("a Protobuf schema is not blank, and has no U+0000")
    if _BASE64.fullmatch(text):
        given = descriptors.parse_descriptor(base64.b64decode(text))
        imports = _imports(map(str, given.dependency), documents)
        text = descriptors.as_text(given, {name: maps.plain(other) for name, other in imports.items()})
    imports = _imports(imported_by(text), documents)
    return _ProtoSource(text, imports, maps.with_maps(text, imports))


def _proto_contract(subject: str, source: Json) -> Contract:
    from jobcompat.formats.protobuf.compiler import compile_source
    from jobcompat.formats.protobuf.descriptors import indexed_messages

    # A file of only enums or options is no payload. It is judged within the schemas that import it.
    first = indexed_messages(compile_source(source)).get((0,))
    return _validated(Contract(subject, input=Shape(source, "protobuf", first) if first else None))


def _proto_spelling(source: Json) -> Spelling:
    from jobcompat.formats.protobuf.compiler import compile_source
    from jobcompat.formats.protobuf.descriptors import in_normal_order
    from jobcompat.formats.protobuf.printer import printed

    file = compile_source(source)
    return Spelling(digest(printed(file)), _hash(in_normal_order(file)))


def _imports(names: Iterable[str], documents: Mapping[str, str]) -> dict[str, str]:
    from jobcompat.confluent.well_known_protos import known_import
    from jobcompat.formats.protobuf.bundle import imported_by

    imports: dict[str, str] = {}
    todo = list(names)
    for name in todo:
        if name not in imports and (text := documents.get(name) or known_import(name)):
            imports[name] = text
            todo += imported_by(text)
    return dict(sorted(imports.items()))


def _compact(value: Json) -> str:
    return msgspec.json.encode(value).decode()


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
