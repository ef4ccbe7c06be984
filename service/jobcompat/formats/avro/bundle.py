"""Inline the named types that stand in files of their own, as `<name>.avsc` beside the schema."""

from collections.abc import Callable
from pathlib import Path as File

from jobcompat.formats.avro.types import PRIMITIVES, full_name, parse, qualified
from jobcompat.formats.base import ReadDocument
from jobcompat.values import Json


def bundle(source: Json | File, beside: File, read: ReadDocument) -> Json:
    folder = (source if isinstance(source, File) else beside).parent

    def find(name: str) -> Json:
        if len(name) > 240 or not name.replace(".", "_").isidentifier():
            return None
        files = (folder / f"{stem}.avsc" for stem in (name, name.rpartition(".")[2]))
        return next(map(read, filter(File.is_file, files)), None)

    schema = inline(read(source) if isinstance(source, File) else source, find)
    if isinstance(schema, str):
        parse(schema)
    return schema


def inline(root: Json, find: Callable[[str], Json]) -> Json:
    """Define each name where it is first used. `find` gives the schema of a full name, or None."""
    defined = set(PRIMITIVES)

    def inlined(schema: Json, namespace: str) -> Json:
        if isinstance(schema, str) and (name := qualified(schema, namespace)) not in defined:
            if (found := find(name)) is not None:
                defined.add(name)
                return inlined(found, namespace)
        elif is_named(schema):
            defined.add(full_name(schema, namespace))
        return with_parts(schema, namespace, inlined)

    return inlined(root, "")


def is_named(schema: Json) -> bool:
    match schema:
        case {"type": "record" | "error" | "enum" | "fixed", "name": str()}:
            return True
    return False


def with_parts(schema: Json, namespace: str, change: Callable[[Json, str], Json]) -> Json:
    """A copy with each type directly within it changed. What is malformed is left for the parser."""
    match schema:
        case list():
            return [change(branch, namespace) for branch in schema]
        case {"type": "array", "items": items}:
            return schema | {"items": change(items, namespace)}
        case {"type": "map", "values": values}:
            return schema | {"values": change(values, namespace)}
        case {"type": "record" | "error", "name": str(), "fields": list(fields)}:
            inner = full_name(schema, namespace).rpartition(".")[0]
            changed = [
                f | {"type": change(f["type"], inner)} if isinstance(f, dict) and "type" in f else f
                for f in fields
            ]
            return schema | {"fields": changed}
    return schema
