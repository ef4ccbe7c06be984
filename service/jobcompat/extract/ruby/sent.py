"""What a call sends, as a JSON Schema for each argument."""

from jobcompat.extract.model import Arguments
from jobcompat.extract.ruby.analysis.values import (
    Array,
    Class,
    Given,
    Hash,
    Instance,
    Key,
    Literal,
    Passed,
    Result,
    Symbol,
    Text,
    Value,
    Values,
)
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.shapes import array_of, either, object_of, text_of
from jobcompat.formats.call.outline import CONVERSION, STAND_IN
from jobcompat.values import Json, canonical

_CONVERSIONS = ("iso8601", "to_i", "to_f", "to_json", "to_global_id", "to_gid", "to_sgid", "signed_id")
_FINDERS = ("find", "find_by", "find_by!", "create", "create!", "find_or_create_by", "find_or_create_by!")


def arguments_of(passed: Passed, encoding: Encoding) -> list[Arguments]:
    """A keyword that is passed only sometimes makes a call with it, and one without."""
    keywords = passed.keywords
    if not (keywords and encoding.keeps_symbols):
        array = passed.gathered
        return [Arguments(tuple(schema_of(item, encoding) for item in array.items), {}, bool(array.rest))]
    args = tuple(schema_of(item, encoding) for item in passed.positional.items)
    entries = {encoding.sent_key(key): entry for key, entry in keywords.entries.items()}
    named = {name: schema_of(entry.values, encoding) for name, entry in entries.items()}
    sure = {name: schema for name, schema in named.items() if entries[name].is_sure}
    more = bool(passed.positional.rest), keywords.others is not None
    return [Arguments(args, each, *more) for each in ([named] if sure == named else [named, sure])]


def schema_of(values: Values, encoding: Encoding) -> Json:
    if len(values) > 1 and all(isinstance(each, Key) for each in values):
        fixed = (encoding.sent(each) for each in values if isinstance(each, Key))
        return {"enum": [value for _, value in sorted({canonical(each): each for each in fixed}.items())]}
    return either([_schema(each, encoding) for each in values])


def _schema(value: Value, encoding: Encoding) -> Json:
    match value:
        case Literal() | Symbol():
            return {"const": encoding.sent(value)}
        case Hash():
            return _of_hash(value, encoding)
        case Array():
            return array_of(schema_of(value.members, encoding)) or {CONVERSION: "to_a"}
        case Text(content=[_, *_]):
            return text_of(schema_of(value.content, Encoding(keeps_symbols=False)))
    if encoding.keeps_symbols and (record := class_of(value)):
        return {STAND_IN: record}
    return {CONVERSION: conversion} if (conversion := conversion_of(value)) else {}


def _of_hash(hash: Hash, encoding: Encoding) -> Json:
    fields, required = {}, set()
    for key, entry in hash.entries.items():
        for name in encoding.either_key(key) if hash.is_indifferent else [encoding.sent_key(key)]:
            fields[name] = schema_of(entry.values, encoding)
            required |= {name} if entry.is_sure else set()
    return object_of(fields, required, closed=hash.others is None)


def class_of(value: Value) -> str | None:
    """Of an object of the app's. The job carries that name."""
    match value:
        case Instance(cls) if cls.is_class:
            return cls.name
        case Result(Class(cls), name) if name in _FINDERS and cls.bodies:
            return cls.name
    return None


def conversion_of(value: Value) -> str | None:
    match value:
        case Result(name=name) if name in _CONVERSIONS:
            return name
        case Result(name=name):
            return _id_in(name)
        case Given(method, index):
            return _id_in(method.parameters[index].name)
    return None


def _id_in(name: str) -> str | None:
    return "id" if name == "id" or name.endswith("_id") else None
