"""JSON Schemas of what is known of a value, and how they combine. `{}` is nothing."""

from jobcompat.formats.call.outline import MAKERS, SORT, STAND_IN
from jobcompat.values import Json

EMPTY_LIST: Json = {"type": "array", "maxItems": 0}
_SORTS_OF_JSON = ("text", "number", "list", "dict")
_TELLING = {"properties", "minItems", STAND_IN, MAKERS}


def either(schemas: list[Json]) -> Json:
    """One schema for a value that may be any of these."""
    if all(each == schemas[0] for each in schemas):
        return schemas[0] if schemas else {}
    if all("items" in each or each == EMPTY_LIST for each in schemas):
        return array_of(either([each["items"] for each in schemas if "items" in each]))
    if all(each.keys() in ({"const"}, {"enum"}) for each in schemas):
        listed = {repr(value): value for each in schemas for value in each.get("enum", [each.get("const")])}
        return {"enum": [listed[key] for key in sorted(listed)]}
    if not all("properties" in each for each in schemas):
        return {}
    values: dict[str, list[Json]] = {}
    for name, value in (field for each in schemas for field in each["properties"].items()):
        values.setdefault(name, []).append(value)
    required = set.intersection(*(set(each.get("required", ())) for each in schemas))
    return object_of(
        {name: either(each) for name, each in values.items()}, required, all(map(is_closed, schemas))
    )


def makers_among(schemas: list[Json]) -> Json:
    makers = {name: made for each in schemas for name, made in each.get(MAKERS, {}).items()}
    return {MAKERS: dict(sorted(makers.items()))} if makers else {}


def keys_in(schema: Json) -> Json:
    """Only the keys that it has, at any depth."""
    if "properties" in schema:
        fields = {name: keys_in(each) for name, each in schema["properties"].items()}
        return {"properties": fields} | ({"additionalProperties": False} if is_closed(schema) else {})
    if "contentSchema" in schema:
        return keys_in(schema["contentSchema"])
    return {"items": items} if "items" in schema and (items := keys_in(schema["items"])) else {}


def merged(parts: list[Json]) -> Json:
    """Each dict overwrites those before it. One that is not known may have any key."""
    fields: dict[str, Json] = {}
    for part in parts:
        fields = fields if is_closed(part) else {name: {} for name in fields}
        for name, value in part.get("properties", {}).items():
            overwrites = name in part.get("required", ()) or name not in fields
            fields[name] = value if overwrites else either([fields[name], value])
    required = {name for part in parts for name in part.get("required", ())}
    return object_of(fields, required, all(map(is_closed, parts))) | makers_among(parts)


def joined(first: Json, second: Json) -> Json:
    """Two lists, one after the other."""
    return (
        array_of(either([first, second]).get("items", {})) if "items" in first or first == EMPTY_LIST else {}
    )


def entry(name: Json, value: Json) -> Json:
    return object_of({name: value}, {name}, closed=True) if isinstance(name, str) else {}


def is_closed(schema: Json) -> bool:
    return schema.get("additionalProperties") is False


def object_of(fields: dict[str, Json], required: set[str], closed: bool) -> Json:
    if not fields and not closed:
        return {}
    schema = {"type": "object", "properties": dict(sorted(fields.items())), "required": sorted(required)}
    return schema | {"additionalProperties": False} if closed else schema


def array_of(items: Json) -> Json:
    return {"type": "array", "items": items} if items.keys() & _TELLING else {}


def text_of(content: Json) -> Json:
    is_known = content.keys() & {"properties", "items", MAKERS}
    return {"type": "string", "contentSchema": as_mere_json(content)} if is_known else {}


def as_mere_json(schema: Json) -> Json:
    """Once it is written by code that makes a text of a UUID or the like."""
    kept = {key: value for key, value in schema.items() if key != SORT or value in _SORTS_OF_JSON}
    if "properties" in kept:
        kept["properties"] = {name: as_mere_json(inner) for name, inner in kept["properties"].items()}
    return kept | ({"items": as_mere_json(kept["items"])} if "items" in kept else {})
