"""Schemas for the releases between an old one and a new one. The checks decide whether they serve."""

from collections.abc import Iterator

from jobcompat.values import Json, get, same


def _properties(schema: Json) -> dict[str, Json]:
    properties = get(schema, ("properties",))
    return properties if isinstance(properties, dict) else {}


def merged(old: Json, new: Json) -> Json:
    """One schema that names the fields of both, and requires only those that both do."""
    if same(old, new) or not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    result = dict(new)
    if "properties" in old and "properties" in new:
        result["required"] = [name for name in new.get("required", ()) if name in old.get("required", ())]
    elif isinstance(old.get("items"), dict) and isinstance(new.get("items"), dict):
        result["items"] = merged(old["items"], new["items"])
    elif old.get("anyOf") and len(old["anyOf"]) == len(new.get("anyOf", ())):
        result["anyOf"] = list(map(merged, old["anyOf"], new["anyOf"]))
    elif "$ref" not in new:
        return {"anyOf": [new, old]}
    for key in ("properties", "$defs", "definitions"):
        if key in old:
            parts = old[key] | new.get(key, {})
            result[key] = {name: merged(old[key].get(name, part), part) for name, part in parts.items()}
    return {key: value for key, value in result.items() if (key, value) != ("required", [])}


def only_newer(old: Json, new: Json) -> Iterator[Json]:
    """The new schema, for just the payloads that have a field which the old one lacks."""
    added = [{"required": [name]} for name in _properties(new) if name not in _properties(old)]
    if added:
        yield new | {"allOf": [*new.get("allOf", ()), added[0] if len(added) == 1 else {"anyOf": added}]}


def without_omissions(old: Json, new: Json) -> Iterator[Json]:
    """The old schema, with each field required whose default is to change."""
    if (explicit := _explicit(old, new)) != old:
        yield explicit


def _explicit(old: Json, new: Json) -> Json:
    before, after = _properties(old), _properties(new)
    shared = [name for name in before if name in after]
    if not shared:
        return old
    result = old | {"properties": before | {name: _explicit(before[name], after[name]) for name in shared}}
    changing = [name for name in shared if get(before, (name, "default")) != get(after, (name, "default"))]
    if changing:
        result["required"] = list(dict.fromkeys([*old.get("required", ()), *changing]))
    return result
