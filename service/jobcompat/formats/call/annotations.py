"""Annotations as JSON Schemas. Where either side has none, at any depth, the type never blocks."""

from msgspec import UNSET

from jobcompat import formats
from jobcompat.errors import InvalidInput
from jobcompat.formats.call.outline import NOTES
from jobcompat.formats.call.signature import Parameter
from jobcompat.formats.jsonschema import JsonSchema
from jobcompat.values import Json

_WITHIN = ("items", "additionalProperties")


def schema_of(source: Json) -> JsonSchema:
    if not isinstance(source, dict | bool):
        raise InvalidInput("a type is a JSON Schema, such as `{type: integer}`")
    schema = formats.parse("jsonschema", source)
    assert isinstance(schema, JsonSchema)
    return schema


def demanded(reader: Parameter | None, writer: Parameter | None) -> Json:
    """What the reader's parameter asks of an argument that was written for the writer's."""
    if reader is None or writer is None or reader.type is UNSET or writer.type is UNSET:
        return True
    return _where_known(reader.type, writer.type)


def _where_known(asked: Json, known: Json) -> Json:
    if known is True or (isinstance(known, dict) and known.keys() <= NOTES):
        return True
    if not isinstance(asked, dict) or not isinstance(known, dict):
        return asked
    if "anyOf" in asked:
        return asked | {"anyOf": [_where_known(branch, known) for branch in asked["anyOf"]]}
    branches = (branch for branch in known.get("anyOf", ()) if isinstance(branch, dict))
    alike = [branch for branch in branches if branch.get("type") == asked.get("type")]
    known = alike[0] if len(alike) == 1 else known
    if "type" not in known or known["type"] != asked.get("type"):
        return asked
    if not known.keys() & {*_WITHIN, "properties", "prefixItems"} and known["type"] in ("object", "array"):
        # A bare `dict` or `list`, which says nothing of what is in it.
        return {"type": known["type"]}
    result = asked | {
        key: _where_known(asked[key], known[key])
        for key in _WITHIN
        if key in asked and key in known and asked[key] is not False
    }
    if asked["type"] == "object" and not asked.keys() & {"properties", "additionalProperties"}:
        # A dict of anything reads every entry that the writer has.
        return result | {
            key: known[key] for key in ("additionalProperties",) if isinstance(known.get(key), dict)
        }
    if "properties" in asked:
        fields = known.get("properties", {})
        result["properties"] = {
            name: _field(field, fields[name]) if name in fields else field
            for name, field in asked["properties"].items()
        }
    return result


def _field(asked: Json, known: Json) -> Json:
    """A field keeps its default, whatever is known of its type."""
    default = {"default": asked["default"]} if isinstance(asked, dict) and "default" in asked else {}
    if isinstance(known, dict):
        known = {key: value for key, value in known.items() if key != "default"}
    return default if (result := _where_known(asked, known)) is True else result
