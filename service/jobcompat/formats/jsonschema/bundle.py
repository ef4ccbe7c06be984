"""Inline the local files that a schema refers to, each as a resource of its own."""

import os
from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path as File
from urllib.parse import quote, unquote, urlsplit

from jobcompat.errors import InvalidInput, inside
from jobcompat.formats.base import ReadDocument
from jobcompat.formats.jsonschema.keywords import id_keyword, stated_draft
from jobcompat.formats.jsonschema.references import BASE, Document, Located, join
from jobcompat.values import Json, canonical

_UNNAMED = "the schema itself"
_KEPT_BESIDE_A_REF = ("$schema", "$id", "id", "definitions", "$defs")


def bundle(source: Json | File, beside: File, read: ReadDocument) -> Json:
    root = read(source) if isinstance(source, File) else source
    if not has_references(root):
        return root
    home = (source if isinstance(source, File) else beside).resolve()

    def locate(within: str, _: Located, reference: str) -> str | None:
        parts = urlsplit(reference)
        if parts.scheme or parts.netloc or not parts.path or not unquote(parts.path).isprintable():
            return None
        target = ((home.parent / within).parent / unquote(parts.path)).resolve()
        return File(os.path.relpath(target, home.parent)).as_posix()

    return inline(root, home.name, locate, lambda name: read((home.parent / name).resolve()))


def has_references(schema: Json) -> bool:
    return isinstance(schema, dict) and b'"$ref"' in canonical(schema)


def inline(
    root: Json, home: str, locate: Callable[[str, Located, str], str | None], load: Callable[[str], Json]
) -> Json:
    """Documents go by name, and the root's is `home`. `locate` names the one that a reference leads to."""
    root = deepcopy(root)
    draft = stated_draft(root) or 2020
    schemas = {home: root}

    def address(file: str) -> str:
        """The schema's own identifier, or one made up that says nothing about this machine."""
        own = schemas[file].get(id_keyword(draft))
        if isinstance(own, str) and urlsplit(own).scheme:
            return own.rstrip("#")
        return BASE + quote(file, safe="")

    todo, referred = [home], set()
    while todo:
        file = todo.pop()
        document = Document(schemas[file], stated_draft(schemas[file]) or draft)
        for place, located in document.nodes():
            reference = located.node.get("$ref")
            if not isinstance(reference, str) or document.resolve(located, "$ref"):
                continue
            if (target := locate(file, located, reference)) is None:
                continue
            if target not in schemas:
                with inside(*((*place, "$ref") if file == home else ())):
                    schemas[target] = _as_object(load(target), target)
                    twins = (f for f in schemas if f != target and address(f) == address(target))
                    if twin := next(twins, None):
                        raise InvalidInput(f"{twin} and {target} have the same identifier, {address(twin)}")
                todo.append(target)
            referred.add(target)
            fragment = reference.partition("#")[2]
            located.node["$ref"] = address(target) + (f"#{fragment}" if fragment else "")

    for file in sorted(referred | {home} if referred else ()):
        schema, its_draft = schemas[file], stated_draft(schemas[file]) or draft
        if its_draft <= 7 and "$ref" in schema:
            # These drafts ignore whatever stands beside a `$ref`, an identifier too.
            kept = {key: schema[key] for key in _KEPT_BESIDE_A_REF if key in schema}
            kept["allOf"] = [{"$ref": schema["$ref"]}]
            schema.clear()
            schema.update(kept)
        if file in referred:
            schema.update(dict.fromkeys(sorted({id_keyword(draft), id_keyword(its_draft)}), address(file)))
    if inlined := sorted(referred - {home}):
        keyword = "definitions" if draft <= 7 else "$defs"
        if not isinstance(root.setdefault(keyword, {}), dict):
            raise InvalidInput("this must be an object", (keyword,))
        for file in inlined:
            key = file
            while key in root[keyword]:
                key += "_"
            root[keyword][key] = schemas[file]
    return root


def link(root: Json, documents: Mapping[str, Json]) -> Json:
    """As `bundle`, from documents that are given by name: as a `$ref` spells it, or as it resolves."""
    if not documents or not has_references(root):
        return root
    # One document under two names is inlined once.
    firsts: dict[bytes, str] = {}
    names = {name: firsts.setdefault(canonical(schema), name) for name, schema in documents.items()}
    ids = {
        Document(documents[name], stated_draft(documents[name]) or 2020).root.scope[-1]: name
        for name in firsts.values()
    }
    ids.pop(BASE, None)

    def locate(within: str, located: Located, reference: str) -> str | None:
        spelt, base = reference.partition("#")[0], located.scope[-1]
        resolved = join(base, spelt)
        found = [spelt, resolved, join(within, spelt), *(n for n in names if join(base, n) == resolved)]
        return next((names[name] for name in found if name in names), ids.get(resolved)) if spelt else None

    return inline(root, _UNNAMED, locate, lambda name: deepcopy(documents[name]))


def _as_object(schema: Json, name: str) -> dict[str, Json]:
    if isinstance(schema, bool):
        return {"allOf": [schema]}
    if not isinstance(schema, dict):
        raise InvalidInput(f"{name} holds no JSON Schema")
    return schema
