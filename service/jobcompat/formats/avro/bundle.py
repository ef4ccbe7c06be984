"""Inline the named types that stand in files of their own, as `<name>.avsc` beside the schema."""

from pathlib import Path as File

from jobcompat.formats.avro.types import PRIMITIVES, full_name, parse
from jobcompat.formats.base import ReadDocument
from jobcompat.values import Json


def bundle(source: Json | File, beside: File, read: ReadDocument) -> Json:
    folder = (source if isinstance(source, File) else beside).parent
    defined = set(PRIMITIVES)

    def inlined(schema: Json, namespace: str) -> Json:
        match schema:
            case list():
                return [inlined(branch, namespace) for branch in schema]
            case str() if (
                schema not in PRIMITIVES
                and len(namespace + schema) < 240
                and schema.replace(".", "_").isidentifier()
            ):
                name = f"{namespace}.{schema}" if namespace and "." not in schema else schema
                files = (folder / f"{stem}.avsc" for stem in (name, name.rpartition(".")[2]))
                if name not in defined and (file := next(filter(File.is_file, files), None)):
                    defined.add(name)
                    return inlined(read(file), namespace)
            case {"type": "array", "items": items}:
                return schema | {"items": inlined(items, namespace)}
            case {"type": "map", "values": values}:
                return schema | {"values": inlined(values, namespace)}
            case {"type": "record" | "error" | "enum" | "fixed", "name": str()}:
                name = full_name(schema, namespace)
                defined.add(name)
                if isinstance(schema.get("fields"), list):
                    return schema | {
                        "fields": [field(entry, name.rpartition(".")[0]) for entry in schema["fields"]]
                    }
        return schema

    def field(entry: Json, namespace: str) -> Json:
        typed = isinstance(entry, dict) and "type" in entry
        return entry | {"type": inlined(entry["type"], namespace)} if typed else entry

    schema = inlined(read(source) if isinstance(source, File) else source, "")
    if isinstance(schema, str):
        parse(schema)
    return schema
