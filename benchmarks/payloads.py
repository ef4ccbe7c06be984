"""Schemas of twenty fields, in each format."""

from collections.abc import Sequence
from typing import Any

_JSON = [
    {"type": "string", "maxLength": 200},
    {"type": "integer", "minimum": 0},
    {"type": "boolean"},
    {"enum": ["a", "b", "c"]},
    {"type": "array", "items": {"type": "string"}},
]
_AVRO = ["string", "long", "boolean", "double", {"type": "array", "items": "string"}]
_PROTOBUF = ["string", "int64", "bool", "double", "repeated string"]
_PYTHON = [{"type": "string"}, {"type": "integer"}, {"type": "boolean"}, {"type": "number"}, _JSON[4]]
_NAMES = [f"field{n}" for n in range(20)]


def contract(name: str, revision: int) -> dict[str, Any]:
    """Each revision sends another value in one field, and reads any."""
    fields = {field: _JSON[n % 5] for n, field in enumerate(_NAMES[:19])}
    schema = {"type": "object", "required": [*_NAMES[:8], "revision"]}
    sent, read = (
        schema | {"properties": fields | {"revision": each}} for each in ({"const": revision}, _JSON[1])
    )
    return {
        "name": name,
        "input": {"schema": sent},
        "reads": [{"schema": read | {"title": f"Revision {revision}"}}],
    }


def schema(format: str, added: Sequence[int] = ()) -> Any:
    """With a further, optional field for each number in `added`."""
    extra = [f"added{number}" for number in added]
    match format:
        case "avro":
            fields = [{"name": name, "type": _AVRO[n % 5]} for n, name in enumerate(_NAMES)]
            fields += ({"name": name, "type": ["null", "string"], "default": None} for name in extra)
            return {"type": "record", "name": "Job", "fields": fields}
        case "protobuf":
            lines = [f"{_PROTOBUF[n % 5]} {name} = {n + 1};" for n, name in enumerate(_NAMES)]
            lines += (f"optional string {name} = {n + 21};" for n, name in enumerate(extra))
            return 'syntax = "proto3";\nmessage Job {\n  ' + "\n  ".join(lines) + "\n}\n"
        case "call":
            parameters = [{"name": name, "type": _PYTHON[n % 5]} for n, name in enumerate(_NAMES)]
            parameters += ({"name": name, "default": None} for name in extra)
            return {"parameters": parameters, "calls": [{"args": len(_NAMES)}], "traced": True}
    properties = {name: _JSON[n % 5] for n, name in enumerate(_NAMES)} | dict.fromkeys(extra, _JSON[0])
    return {"type": "object", "required": _NAMES[:8], "properties": properties, "additionalProperties": False}
