"""A schema for the releases between an old one and a new one. The checks decide whether it serves."""

from jobcompat.values import Json


def merged(old: Json, new: Json) -> Json:
    """One record with the fields of both. A field that only one side has is made optional."""
    match old, new:
        case {"fields": list(before)}, {"fields": list(after)}:
            earlier, later = ({field["name"]: field for field in side} for side in (before, after))
            dropped = {name: field for name, field in earlier.items() if name not in later}
            fields = {name: _optional(field) for name, field in (later | dropped).items()}
            for name in earlier.keys() & later.keys():
                fields[name] = later[name] | {"type": merged(earlier[name]["type"], later[name]["type"])}
            return new | {"fields": list(fields.values())}
        case {"items": items}, {"items": newer}:
            return new | {"items": merged(items, newer)}
        case list(), list() if len(old) == len(new):
            return list(map(merged, old, new))
    return new


def _optional(field: dict[str, Json]) -> dict[str, Json]:
    if "default" in field:
        return field
    branches = field["type"] if isinstance(field["type"], list) else [field["type"]]
    return field | {"type": ["null", *(branch for branch in branches if branch != "null")], "default": None}
