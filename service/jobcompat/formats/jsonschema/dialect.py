"""Which draft a schema is written in, and whether it is valid there."""

import re
from copy import deepcopy
from functools import partial

from jobcompat.errors import InvalidInput
from jobcompat.formats.jsonschema.keywords import stated_draft, walk
from jobcompat.formats.jsonschema.references import Document
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.text.languages import FORMATS, language
from jobcompat.formats.solver.text.moments import bound_named
from jobcompat.formats.solver.text.regex import strictly_written
from jobcompat.formats.validator import Formats, Validator
from jobcompat.values import Json, canonical, get, show

# TypeBox and many people leave `$schema` out, and write tuples or bounds as an older draft does.
_NEWEST_FIRST = (2020, 2019, 7, 4)
_OTHERWISE_IN_DRAFT_7 = {
    *("$ref", "$dynamicRef", "$recursiveRef", "dependencies", "dependentRequired", "dependentSchemas"),
    *("prefixItems", "minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties"),
}
_MAY_BE_OTHERWISE = re.compile(b'"(?:%s)"' % "|".join(map(re.escape, _OTHERWISE_IN_DRAFT_7)).encode())


def _has_format(name: str, text: str) -> bool:
    return language(t.Matches("format", name)).matches(text)


_FORMATS: Formats = {name: partial(_has_format, name) for name in FORMATS}


def _formats(schema: Json) -> Formats:
    names = re.findall(r'"format":"([^"]*)"', canonical(schema).decode())
    return _FORMATS | {name: partial(_has_format, name) for name in names if bound_named(name)}


def compiled(schema: Json, literal: bool) -> tuple[Json, int, Validator]:
    """The schema as the validator takes it, its draft, and that validator."""
    if not isinstance(schema, dict | bool):
        raise InvalidInput(f"a JSON Schema is an object or a boolean, not {show(schema)}")
    stated = stated_draft(schema)
    if not literal and b'"discriminator":' in canonical(schema):
        schema = _with_required_tags(schema)
    drafts = (stated,) if stated else _NEWEST_FIRST
    errors = []
    for respell in (False, True):
        source = _with_strict_patterns(schema) if respell else schema
        for draft in drafts:
            try:
                return source, draft, Validator(source, draft, None if literal else _formats(source))
            except InvalidInput as error:
                errors.append(error)
    if not errors[len(drafts)].place:
        # The library gives no place for a reference that leads nowhere.
        Document(schema, drafts[0]).check_references()
    raise errors[len(drafts)]


def as_draft_7(schema: Json) -> Json:
    """Adds the `$schema` of draft 7 where a schema names no draft, and the newest would read it otherwise."""
    if not isinstance(schema, dict) or stated_draft(schema):
        return schema
    if not _MAY_BE_OTHERWISE.search(canonical(schema)):
        return schema
    if not any(node.keys() & _OTHERWISE_IN_DRAFT_7 for _, node in walk(schema)):
        return schema
    stated = schema | {"$schema": "http://json-schema.org/draft-07/schema#"}
    try:
        compiled(stated, literal=True)
    except InvalidInput:
        return schema
    return stated


def _with_required_tags(schema: Json) -> Json:
    """pydantic refuses a payload without a union's `discriminator`, even where that field has a default."""
    schema = deepcopy(schema)
    for _, node in walk(schema):
        tag, required = get(node, ("discriminator", "propertyName")), node.get("required", [])
        is_tagged_union = isinstance(tag, str) and node.keys() & {"oneOf", "anyOf"}
        if is_tagged_union and isinstance(required, list) and tag not in required:
            node["required"] = [*required, tag]
    return schema


def _with_strict_patterns(schema: Json) -> Json:
    schema = deepcopy(schema)
    for _, node in walk(schema):
        if isinstance(node.get("pattern"), str):
            node["pattern"] = strictly_written(node["pattern"])
        if isinstance(patterns := node.get("patternProperties"), dict):
            node["patternProperties"] = {strictly_written(source): item for source, item in patterns.items()}
    return schema
