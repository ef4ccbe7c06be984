"""Inline the local files that a schema refers to, each as a resource of its own."""

import os
from copy import deepcopy
from pathlib import Path as File
from urllib.parse import quote, unquote, urlsplit

from jobcompat.errors import InvalidInput, inside
from jobcompat.formats.base import ReadDocument
from jobcompat.formats.jsonschema.keywords import stated_draft
from jobcompat.formats.jsonschema.references import BASE, Document
from jobcompat.values import Json, canonical


def bundle(source: Json | File, beside: File, read: ReadDocument) -> Json:
    root = read(source) if isinstance(source, File) else source
    if not isinstance(root, dict) or b'"$ref"' not in canonical(root):
        return root
    home, root = (source if isinstance(source, File) else beside).resolve(), deepcopy(root)
    draft = stated_draft(root) or 2020
    schemas = {home: root}

    def name(file: File) -> str:
        return File(os.path.relpath(file, home.parent)).as_posix()

    def address(file: File) -> str:
        """The schema's own identifier, or one made up that says nothing about this machine."""
        own = schemas[file].get("id" if draft == 4 else "$id")
        return (
            own.rstrip("#")
            if isinstance(own, str) and urlsplit(own).scheme
            else BASE + quote(name(file), safe="")
        )

    todo, referred = [home], set()
    while todo:
        file = todo.pop()
        document = Document(schemas[file], stated_draft(schemas[file]) or draft)
        for place, located in document.nodes():
            reference = located.node.get("$ref")
            if not isinstance(reference, str) or document.resolve(located, "$ref"):
                continue
            parts = urlsplit(reference)
            if parts.scheme or parts.netloc or not parts.path or not unquote(parts.path).isprintable():
                continue
            target = (file.parent / unquote(parts.path)).resolve()
            if target not in schemas:
                with inside(*((*place, "$ref") if file == home else ())):
                    schemas[target] = _as_object(read(target), parts.path)
                todo.append(target)
            referred.add(target)
            located.node["$ref"] = address(target) + (f"#{parts.fragment}" if parts.fragment else "")

    for file in sorted(referred | {home} if referred else ()):
        schema, its_draft = schemas[file], stated_draft(schemas[file]) or draft
        if its_draft <= 7 and "$ref" in schema:
            # These drafts ignore whatever stands beside a `$ref`, an identifier too.
            kept = {
                key: schema[key] for key in ("$schema", "$id", "id", "definitions", "$defs") if key in schema
            }
            kept["allOf"] = [{"$ref": schema["$ref"]}]
            schema.clear()
            schema.update(kept)
        if file in referred:
            schema.update(
                dict.fromkeys(sorted({"id" if d == 4 else "$id" for d in (draft, its_draft)}), address(file))
            )
    if inlined := {name(file): schemas[file] for file in sorted(referred - {home})}:
        keyword = "definitions" if draft <= 7 else "$defs"
        if not isinstance(root.setdefault(keyword, {}), dict):
            raise InvalidInput("this must be an object", (keyword,))
        root[keyword].update(inlined)
    return root


def _as_object(schema: Json, name: str) -> dict[str, Json]:
    if isinstance(schema, bool):
        return {"allOf": [schema]}
    if not isinstance(schema, dict):
        raise InvalidInput(f"{name} holds no JSON Schema")
    return schema
