"""Schemas as a schema registry's clients send them: with references, and in more than one spelling."""

from collections.abc import Hashable, Iterable
from typing import Final

from jobcompat.errors import InvalidInput
from jobcompat.formats.avro.bundle import inline, is_named, with_parts
from jobcompat.formats.avro.types import PRIMITIVES, full_name, qualified, unfit_defaults
from jobcompat.values import Json, freeze

_KINDS: Final = (*PRIMITIVES, "record", "error", "enum", "fixed", "array", "map")
_OWN_KEYS: Final = (
    *("type", "name", "namespace", "doc", "fields", "symbols", "size", "items", "values"),
    *("default", "order", "aliases"),
)


def link(root: Json, documents: Iterable[Json]) -> Json:
    """`root` with the named types of `documents` inlined, as the strict parser takes it."""
    library: dict[str, Json] = {}

    def shelved(schema: Json, namespace: str) -> Json:
        flat = with_parts(schema, namespace, shelved)
        if not is_named(flat):
            return flat
        name = full_name(flat, namespace)
        if library.setdefault(name, flat) != flat:
            raise InvalidInput(f"its references define `{name}` in two ways")
        # From within a namespace, a type that has none cannot be named.
        return flat if namespace and "." not in name else name

    for document in documents:
        shelved(respelt(document, sort=True), "")
    return _without_unfit_defaults(inline(_plain(root, ""), library.get))


def respelt(schema: Json, sort: bool, namespace: str = "") -> Json:
    """One spelling of names, primitives and Avro's own keys. With `sort`, of aliases and other keys too."""
    schema = with_parts(_bare(schema), namespace, lambda part, inner: respelt(part, sort, inner))
    if isinstance(schema, str):
        return qualified(schema, namespace)
    if is_named(schema):
        space, _, name = full_name(schema, namespace).rpartition(".")
        schema = schema | {"name": name, "namespace": space}
        if isinstance(schema.get("fields"), list):
            schema["fields"] = [_ordered(field, sort) for field in schema["fields"]]
    return _ordered(schema, sort)


def comparable(linked: Json) -> Hashable:
    """Equal for a schema and for what Java prints of it, which leaves out all that goes without saying."""

    def evened(schema: Json, namespace: str) -> Json:
        schema = with_parts(schema, namespace, evened)
        if not is_named(schema):
            return schema
        if schema["type"] in ("record", "error"):
            schema["fields"] = [{"order": "ascending"} | _filled(field, "") for field in schema["fields"]]
        return _filled(schema, schema["namespace"])

    return freeze(evened(respelt(linked, sort=False), ""))


def _filled(part: dict[str, Json], namespace: str) -> dict[str, Json]:
    aliases = {qualified(alias, namespace) for alias in part.get("aliases", ())}
    return {"doc": None} | part | {"aliases": sorted(aliases)}


def _ordered(part: Json, sort: bool) -> Json:
    if not isinstance(part, dict):
        return part
    others = [key for key in part if key not in _OWN_KEYS]
    part = {key: part[key] for key in (*_OWN_KEYS, *(sorted(others) if sort else others)) if key in part}
    if sort and isinstance(part.get("aliases"), list):
        part["aliases"] = sorted(part["aliases"], key=str)
    return part


def _bare(schema: Json) -> Json:
    """Java also takes `{"type": NAME}` for a named type, and passes over what stands beside it."""
    match schema:
        case {"type": str(name), **others} if name not in _KINDS or (name in PRIMITIVES and not others):
            return name
    return schema


def _plain(schema: Json, namespace: str) -> Json:
    return with_parts(_bare(schema), namespace, _plain)


def _without_unfit_defaults(root: Json) -> Json:
    """Drops each default that does not fit its type, such as `null` for a string: no reader can use it."""
    unfit = {(record.label, field.name) for record, field in unfit_defaults(root)}

    def cleaned(schema: Json, namespace: str) -> Json:
        schema = with_parts(schema, namespace, cleaned)
        if is_named(schema) and schema["type"] in ("record", "error"):
            for field in schema["fields"]:
                if (full_name(schema, namespace), field["name"]) in unfit:
                    del field["default"]
        return schema

    return cleaned(root, "") if unfit else root
