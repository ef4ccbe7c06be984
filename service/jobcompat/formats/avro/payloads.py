"""Avro values as JSON payloads, and as the data that fastavro writes and reads.

Bytes are text with one character a byte. A union's value stands bare where its JSON type tells the
branch, and otherwise as `{"branch": value}`, as in Avro's own JSON encoding.
"""

from fastavro.read import SchemaResolutionError

from jobcompat.formats.avro.resolution import landings, resolved
from jobcompat.formats.avro.types import Type, is_default
from jobcompat.formats.binary import as_written
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds
from jobcompat.values import MISSING, Json

JSON_KINDS = {
    "null": t.NULL,
    "boolean": t.BOOLEAN,
    **dict.fromkeys(["int", "long"], t.INTEGER),
    **dict.fromkeys(["float", "double"], t.NUMBER),
    **dict.fromkeys(["bytes", "fixed", "string", "enum"], t.STRING),
    "array": t.ARRAY,
    **dict.fromkeys(["map", "record"], t.OBJECT),
}


def is_tagged(union: Type, branch: Type) -> bool:
    if union.kind != "union" or branch.kind == "null":
        return False
    kinds = [kind for part in union.parts for kind in JSON_KINDS[part.kind].kinds]
    return len(set(kinds)) < len(kinds)


def _branch(payload: Json, of: Type) -> tuple[Type | None, Json]:
    """The type of a value, which for a union is one of its branches, and the value without its tag."""
    if of.kind != "union":
        return of, payload
    for branch in of.parts:
        if not is_tagged(of, branch):
            if holds(JSON_KINDS[branch.kind], payload):
                return branch, payload
        elif isinstance(payload, dict) and list(payload) == [branch.label]:
            return branch, payload[branch.label]
    return None, payload


def _tagged(value: Json, union: Type, branch: Type) -> Json:
    return {branch.label: value} if is_tagged(union, branch) else value


def completed(example: Json, of: Type) -> Json:
    """An example with the defaults of the fields that it leaves out, as a writer would fill them in."""
    branch, value = _branch(example, of)
    if branch is None or not holds(JSON_KINDS[branch.kind], value):
        return example
    match branch.kind:
        case "array":
            value = [completed(item, branch.parts[0]) for item in value]
        case "map":
            value = {key: completed(item, branch.parts[0]) for key, item in value.items()}
        case "record":
            given = {f.name: completed(value[f.name], f.type) for f in branch.fields if f.name in value}
            left_out = (f for f in branch.fields if f.name not in value and f.default is not MISSING)
            value = value | given | {f.name: from_default(f.default, f.type) for f in left_out}
    return _tagged(value, of, branch)


def from_default(default: Json, of: Type) -> Json:
    match of.kind:
        case "union":
            branch = next(branch for branch in of.parts if is_default(default, branch))
            return _tagged(from_default(default, branch), of, branch)
        case "array":
            return [from_default(item, of.parts[0]) for item in default]
        case "map":
            return {key: from_default(item, of.parts[0]) for key, item in default.items()}
        case "record":
            return {f.name: from_default(default.get(f.name, f.default), f.type) for f in of.fields}
    return default


def to_datum(payload: Json, of: Type) -> object:
    branch, value = _branch(payload, of)
    assert branch is not None
    match branch.kind:
        case "bytes" | "fixed":
            value = value.encode("latin-1")
        case "int" | "long":
            value = int(value)
        case "array":
            value = [to_datum(item, branch.parts[0]) for item in value]
        case "map":
            value = {key: to_datum(item, branch.parts[0]) for key, item in value.items()}
        case "record":
            value = {field.name: to_datum(value[field.name], field.type) for field in branch.fields}
    # To fastavro, bytes also pass for an array.
    mistakable = isinstance(value, bytes) and any(part.kind == "array" for part in of.parts)
    return (branch.label, value) if is_tagged(of, branch) or mistakable else value


def from_datum(datum: Json, payload: Json, writer: Type, reader: Type) -> Json:
    """What fastavro read of `payload`, as a payload of the reader's."""
    written, sent = _branch(payload, writer)
    assert written is not None
    if (read := resolved(written, reader)) is None:
        # fastavro takes an empty union for no reader's schema at all, and so reads anything with it.
        raise SchemaResolutionError(f"{written} is not {reader}")
    match read.kind:
        case "bytes" | "fixed":
            datum = datum.decode("latin-1")
        case "float" | "double" if written.kind == "float":
            datum = as_written(datum)
        case "array":
            items = zip(datum, sent, strict=True)
            datum = [from_datum(*pair, written.parts[0], read.parts[0]) for pair in items]
        case "map":
            datum = {key: from_datum(datum[key], sent[key], written.parts[0], read.parts[0]) for key in sent}
        case "record":
            landed = {
                to.name: (datum[to.name], sent[f.name], f.type, to.type) for f, to in landings(written, read)
            }
            datum = {
                f.name: from_datum(*landed[f.name]) if f.name in landed else from_default(f.default, f.type)
                for f in read.fields
            }
    return _tagged(datum, reader, read)
