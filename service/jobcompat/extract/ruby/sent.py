"""What a call sends, as a JSON Schema for each argument."""

from typing import Final

from jobcompat.extract.model import Arguments
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.records import class_of, key_in
from jobcompat.extract.ruby.analysis.sorts import DURATION, LIST, TEXT, TIME, sort_of
from jobcompat.extract.ruby.analysis.spellings import with_its_format
from jobcompat.extract.ruby.analysis.values import (
    Array,
    Hash,
    Key,
    Literal,
    Passed,
    Result,
    Symbol,
    Text,
    Value,
    Values,
    without_nil,
)
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.shapes import array_of, either, object_of, text_of
from jobcompat.formats.call.outline import CONVERSION, SORT, STAND_IN, Outline
from jobcompat.values import Json, canonical

_CONVERSIONS = (
    *("iso8601", "to_i", "to_f", "to_json", "to_global_id", "to_gid", "to_sgid", "signed_id", "to_yaml"),
    *("dump", "attributes", "serializable_hash", "encode64", "strict_encode64", "urlsafe_encode64"),
    *("deflate", "compress", "encrypt", "encrypt_and_sign", "generate", "generate_token_for", "encode"),
    *("gzip", "to_msgpack", "pack", "escape", "to_query", "to_gid_param"),
)
_IN_JSON: dict[str | None, str | None] = {TIME: TEXT, DURATION: None}
OR_NIL: Final[Json] = {"anyOf": [{"type": "null"}, {}]}


def arguments_of(passed: Passed, encoding: Encoding, program: Program) -> list[Arguments]:
    """A keyword that is passed only sometimes makes a call with it, and one without."""
    keywords = passed.keywords
    if not (keywords and encoding.keeps_symbols):
        array = passed.gathered
        return [
            Arguments(tuple(schema_of(item, encoding, program) for item in array.items), {}, bool(array.rest))
        ]
    args = tuple(schema_of(item, encoding, program) for item in passed.positional.items)
    entries = {encoding.sent_key(key): entry for key, entry in keywords.entries.items()}
    named = {name: schema_of(entry.values, encoding, program) for name, entry in entries.items()}
    sure = {name: schema for name, schema in named.items() if entries[name].is_sure}
    more = bool(passed.positional.rest), keywords.others is not None
    return [Arguments(args, each, *more) for each in ([named] if sure == named else [named, sure])]


def schema_of(values: Values, encoding: Encoding, program: Program) -> Json:
    if len(values) > 1 and all(isinstance(each, Key) for each in values):
        fixed = (encoding.sent(each) for each in values if isinstance(each, Key))
        return {"enum": [value for _, value in sorted({canonical(each): each for each in fixed}.items())]}
    schemas = [_schema(each, encoding, program) for each in without_nil(values) or values]
    # They may be alike, though only some show their sort.
    schema = either(schemas) or either([{k: v for k, v in each.items() if k != SORT} for each in schemas])
    if Literal(None) not in values or schema == {"const": None}:
        return schema
    return {"anyOf": [{"type": "null"}, schema]} if "type" in schema else schema | OR_NIL


def holds_nil(schema: Json) -> bool:
    return None in schema.get("enum", [schema.get("const", "")]) or "anyOf" in schema


def keys_in(calls: list[Arguments]) -> dict[str, bool]:
    """At any depth, each with whether it may be nil."""
    todo = [Outline.of(each) for call in calls for each in (*call.args, *call.kwargs.values())]
    found: dict[str, bool] = {}
    for outline in todo:
        found |= {key: found.get(key) or holds_nil(each.schema) for key, each in outline.keys.items()}
        todo += outline.parts.values()
    return found


def _schema(value: Value, encoding: Encoding, program: Program) -> Json:
    match value:
        case Literal(bool(flag)):
            return {"const": flag, CONVERSION: "boolean"}
        case Literal() | Symbol():
            return {"const": encoding.sent(value)}
        case Hash():
            return _of_hash(value, encoding, program)
        case Array():
            return _of_array(value, encoding, program)
        case Text(content=[_, *_]):
            return text_of(schema_of(value.content, Encoding(keeps_symbols=False), program))
    if encoding.keeps_symbols and (record := class_of(value, program)):
        return {STAND_IN: record}
    sort = sort_of(value)
    notes = {
        CONVERSION: _conversion_of(value),
        SORT: sort if encoding.keeps_symbols else _IN_JSON.get(sort, sort),
    }
    return {name: note for name, note in notes.items() if note}


def _of_array(array: Array, encoding: Encoding, program: Program) -> Json:
    if schema := array_of(schema_of(array.members, encoding, program)):
        return schema
    count = 0 if array.rest else len(array.items)
    length = {"type": "array", "minItems": count, "maxItems": count} if count else {}
    nils = {"type": "array", "items": OR_NIL} if Literal(None) in array.members else {}
    return length | nils | {CONVERSION: key_in(array) or "to_a", SORT: LIST}


def _of_hash(hash: Hash, encoding: Encoding, program: Program) -> Json:
    fields, required = {}, set()
    for key, entry in hash.entries.items():
        for name in encoding.either_key(key) if hash.is_indifferent else [encoding.sent_key(key)]:
            fields[name] = schema_of(entry.values, encoding, program)
            required |= {name} if entry.is_sure else set()
    return object_of(fields, required, closed=hash.others is None)


def _conversion_of(value: Value) -> str | None:
    if isinstance(value, Result) and value.name in ("join", "strftime"):
        return with_its_format(value.call)
    return value.name if isinstance(value, Result) and value.name in _CONVERSIONS else key_in(value)
