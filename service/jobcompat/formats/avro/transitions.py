"""A schema for the releases between an old one and a new one. The checks decide whether it serves."""

from jobcompat.values import Json


def merged(old: Json, new: Json) -> Json:
    """One record with the fields of both. A field that only one side has is made optional."""
    match old, new:
        case {"fields": list(before)}, {"fields": list(after)}:
            earlier, later = ({field["name"]: field for field in side} for side in (before, after))
            fields = [
                field | {"type": merged(earlier[name]["type"], field["type"])}
                if name in earlier and name in later
                else _optional(field)
                for name, field in (
                    later | {name: f for name, f in earlier.items() if name not in later}
                ).items()
            ]
            return new | {"fields": fields}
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
