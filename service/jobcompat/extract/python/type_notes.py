"""The notes in a schema, which say what decides how a value is written or read and no keyword can."""

from collections.abc import Iterable

from jobcompat.extract.python.code_digests import digest_of
from jobcompat.formats.call.outline import BUILT, NAMES, NOTES, OR, PLAIN, STAND_IN
from jobcompat.values import Json, canonical

NULL: Json = {"type": "null"}
_AND = "; "


def is_unknown(schema: Json) -> bool:
    return bool(schema.keys() <= NOTES)


def noted(schema: Json, notes: Iterable[str]) -> Json:
    """Each branch of a union gets them, so that one can be added without a change to the others."""
    if not (notes := [*notes]) or schema == NULL:
        return schema
    if "anyOf" in schema:
        return schema | {"anyOf": [noted(branch, notes) for branch in schema["anyOf"]]}
    return schema | {STAND_IN: _AND.join(filter(None, [schema.get(STAND_IN), *notes]))}


def built(schema: Json) -> Json:
    """With the note that a parser makes an object of it."""
    if "anyOf" in schema:
        return schema | {"anyOf": [*map(built, schema["anyOf"])]}
    return schema if schema in ({}, NULL) else schema | {BUILT: True}


def hides_notes(schema: Json) -> bool:
    """The check passes over what has no type, and looks only at what a `$ref` leads to."""
    return any(is_unknown(branch) or "$ref" in branch for branch in schema.get("anyOf", [schema]))


def union(schemas: Iterable[Json]) -> Json:
    """In one order and form, however it was written."""
    nested = (schema["anyOf"] if [*schema] == ["anyOf"] else [schema] for schema in schemas)
    branches = _distinct(branch for each in nested for branch in each)
    if {} in branches:
        return {}
    if any(map(is_unknown, branches)):
        return _unknown([branch for branch in branches if branch != NULL])
    enums = [branch for branch in branches if branch.keys() - {NAMES, BUILT} == {"enum"}]
    listed = [value for branch in enums for value in branch["enum"]]
    branches = [branch for branch in branches if branch not in enums]
    if None in listed:
        branches.append(NULL)
    if listed := _distinct(value for value in listed if value is not None):
        merged = {"enum": listed} | _names(enums)
        branches.append(built(merged) if any(BUILT in each for each in enums) else merged)
    branches = sorted(_distinct(branches), key=lambda branch: (branch == NULL, canonical(_unnoted(branch))))
    return branches[0] if len(branches) == 1 else {"anyOf": branches} if branches else {}


def _unknown(branches: list[Json]) -> Json:
    """One branch of no known type leaves the union with none, so a note stands for them all."""
    texts = sorted({branch[STAND_IN] for branch in branches if is_unknown(branch) and STAND_IN in branch})
    known = [branch for branch in branches if not is_unknown(branch)]
    if texts and known:
        texts.append(f"#{digest_of(known)}")
    schema = ({STAND_IN: OR.join(texts)} if texts else {}) | _names(branches)
    members = (each for branch in branches for each in branch.get(PLAIN, [branch]))
    if texts and (plain := _distinct(each for each in members if each.keys() == {"type"})):
        schema[PLAIN] = plain
    return built(schema) if any(BUILT in each for each in branches) else schema


def _names(branches: list[Json]) -> Json:
    names: dict[str, Json] = {}
    for branch in branches:
        for name, value in branch.get(NAMES, {}).items():
            while names.setdefault(name, value) != value:
                name += "'"
    return {NAMES: names} if names else {}


def _unnoted(schema: Json) -> Json:
    if isinstance(schema, dict):
        return {key: _unnoted(value) for key, value in schema.items() if key not in NOTES}
    return [*map(_unnoted, schema)] if isinstance(schema, list) else schema


def _distinct(items: Iterable[Json]) -> list[Json]:
    return [item for _, item in sorted({canonical(item): item for item in items}.items())]
