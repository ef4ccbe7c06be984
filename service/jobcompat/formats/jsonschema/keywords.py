"""JSON Schema's vocabulary: where subschemas stand, and which words are keywords."""

import re
from collections.abc import Iterator
from copy import deepcopy
from difflib import get_close_matches
from urllib.parse import unquote

from jobcompat.errors import InvalidInput
from jobcompat.values import Json, Path, canonical, show

_DIALECT = re.compile(r"https?://json-schema\.org/(?:draft-0([467])/|draft/(2019-09|2020-12)/)?schema#?")
# These apply a subschema to the value itself, and not to a part of it.
IN_PLACE = frozenset(
    {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
)
_BY_NAME = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
_APPLICATORS = (IN_PLACE | _BY_NAME).union(
    ["items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"],
    ["additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"],
)
_SINCE = {
    **dict.fromkeys(["const", "contains", "propertyNames"], 6),
    **dict.fromkeys(["if", "then", "else"], 7),
    **dict.fromkeys(["dependentRequired", "dependentSchemas", "minContains", "maxContains"], 2019),
    **dict.fromkeys(["unevaluatedItems", "unevaluatedProperties", "$recursiveRef"], 2019),
    **dict.fromkeys(["prefixItems", "$dynamicRef"], 2020),
}
_CONSTRAINTS = sorted(
    _APPLICATORS.union(
        _SINCE,
        ["$ref", "type", "enum", "required", "default", "pattern", "format", "multipleOf", "uniqueItems"],
        ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
        ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"],
    )
)
# Words of ajv-formats.
FORMAT_BOUNDS = {
    "formatMinimum": ">=",
    "formatMaximum": "<=",
    "formatExclusiveMinimum": ">",
    "formatExclusiveMaximum": "<",
}
_ANNOTATIONS = frozenset().union(
    FORMAT_BOUNDS,
    ["$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary", "$comment"],
    ["title", "description", "examples", "example", "deprecated", "readOnly", "writeOnly"],
    ["contentEncoding", "contentMediaType", "discriminator", "nullable", "enumNames", "self"],
)
_NOTES = frozenset({"$comment", "title", "description", "examples", "example", "default", "enumNames"})


def stated_draft(schema: Json) -> int | None:
    uri = schema.get("$schema") if isinstance(schema, dict) else None
    if uri is None:
        return None
    match = _DIALECT.fullmatch(uri) if isinstance(uri, str) else None
    if not match:
        raise InvalidInput(
            f"{show(uri)} is not a dialect that jobcompat knows; name one of the drafts 4, 6, 7, 2019-09 "
            "and 2020-12, or leave `$schema` out",
            ("$schema",),
        )
    return int((match[1] or match[2] or "2020")[:4])


def id_keyword(draft: int) -> str:
    return "id" if draft == 4 else "$id"


def constrains(keyword: str) -> bool:
    return keyword in _CONSTRAINTS and keyword not in ("$defs", "definitions", "default")


def in_force(node: dict[str, Json], draft: int) -> dict[str, Json]:
    """The keywords of `node` that its draft heeds."""
    if draft <= 7 and "$ref" in node:
        return {keyword: node[keyword] for keyword in ("$ref", "default") if keyword in node}
    return {keyword: value for keyword, value in node.items() if _SINCE.get(keyword, 0) <= draft}


def subschemas(node: dict[str, Json]) -> Iterator[tuple[Path, dict[str, Json]]]:
    for keyword, value in node.items():
        if keyword not in _APPLICATORS:
            continue
        if isinstance(value, list):
            yield from (((keyword, i), item) for i, item in enumerate(value) if isinstance(item, dict))
        elif isinstance(value, dict) and keyword in _BY_NAME:
            yield from (((keyword, name), item) for name, item in value.items() if isinstance(item, dict))
        elif isinstance(value, dict):
            yield (keyword,), value


def walk(node: Json, place: Path = ()) -> Iterator[tuple[Path, dict[str, Json]]]:
    if isinstance(node, dict):
        yield place, node
        for steps, child in subschemas(node):
            yield from walk(child, (*place, *steps))


def without_notes(schema: Json) -> Json:
    """What stands under a keyword of the author's own goes too, unless a reference leads into it."""
    references = re.findall(r'"\$(?:ref|dynamicRef)":"([^"]*)"', canonical(schema).decode())
    steps = {
        unquote(step).replace("~1", "/").replace("~0", "~") for path in references for step in path.split("/")
    }

    def strip(part: Json) -> None:
        for item in part if isinstance(part, list) else ():
            strip(item)
        for _, node in list(walk(part)):
            for keyword, value in list(node.items()):
                if keyword not in _NOTES and (keyword in _CONSTRAINTS or keyword in _ANNOTATIONS):
                    continue
                if keyword in steps and not isinstance(value, str):
                    strip(value)
                else:
                    del node[keyword]

    strip(schema := deepcopy(schema))
    return schema


def slips(schema: Json, draft: int) -> Iterator[tuple[Path, str]]:
    """The keywords that look like constraints and that a validator passes over, with a sentence on why."""
    by_lower_case = {keyword.lower(): keyword for keyword in _CONSTRAINTS}
    for place, node in walk(schema):
        heeded = in_force(node, draft)
        for keyword in node:
            if keyword in _CONSTRAINTS:
                if keyword not in heeded and keyword not in ("$defs", "definitions", "type"):
                    why = "ignores it beside `$ref`" if "$ref" in node and draft <= 7 else "does not have it"
                    yield (*place, keyword), f"draft {draft} {why}."
            elif keyword == "nullable" and node[keyword] is True:
                yield (*place, keyword), "only ajv and OpenAPI know it; JSON Schema has `null` in `type`"
            elif keyword in _ANNOTATIONS or keyword.startswith("x-"):
                continue
            elif near := get_close_matches(keyword.lower(), by_lower_case, n=1, cutoff=0.75):
                yield (*place, keyword), f"did you mean `{by_lower_case[near[0]]}`?"
