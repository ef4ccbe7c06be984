"""A schema as ajv with ajv-formats reads it, said in the specification's own words."""

from collections.abc import Iterator
from copy import deepcopy

from jobcompat.formats.jsonschema.keywords import FORMAT_BOUNDS, constrains, subschemas
from jobcompat.formats.jsonschema.references import REFERENCES, Document, Located
from jobcompat.formats.solver.text.moments import bound_name
from jobcompat.values import Json

_TELLING = (b'"int32"', b'"int64"', b'"nullable"', b'"$ref"', *(word.encode() for word in FORMAT_BOUNDS))
# Like ajv's formats, these say nothing of what is not a number. It gives `int64` no range.
_INTEGERS: dict[str, dict[str, Json]] = {
    "int32": {"multipleOf": 1, "minimum": -(2**31), "maximum": 2**31 - 1},
    "int64": {"multipleOf": 1},
}


def as_ajv_reads(document: Document) -> Json:
    """The schema, rewritten. None where ajv reads it as the specification does."""
    if not any(word in document.text for word in _TELLING):
        return None
    copy = Document(deepcopy(document.root.node), document.root.draft)
    changed = [_rewrite(located.node, located.draft) for located in list(_reached(copy))]
    return copy.root.node if any(changed) else None


def _reached(document: Document) -> Iterator[Located]:
    """References are followed, since OpenAPI keeps its schemas under a keyword of its own."""
    todo, seen = [document.root], set()
    while todo:
        located = todo.pop()
        if not isinstance(located.node, dict) or id(located.node) in seen:
            continue
        seen.add(id(located.node))
        yield located
        todo += [located.entering(child) for _, child in subschemas(located.node)]
        for keyword in REFERENCES:
            target = (
                document.resolve(located, keyword) if isinstance(located.node.get(keyword), str) else None
            )
            # The drafts' own schemas are shared, and must not be rewritten.
            if target and (target.scope[-1] == document.root.scope[-1] or not _is_meta(target)):
                todo.append(target)


def _is_meta(located: Located) -> bool:
    return "://json-schema.org/" in located.scope[-1]


def _rewrite(node: dict[str, Json], draft: int) -> bool:
    """Whether it changed anything."""
    types = node.get("type", [])
    types = types if isinstance(types, list) else [types]
    gains_null = node.get("nullable") is True and bool(types) and "null" not in types
    if gains_null:
        node["type"] = [*types, "null"]
    more = list(_format_constraints(node))
    # Drafts up to 7 ignore what stands beside a `$ref`, and ajv does not.
    if draft <= 7 and "$ref" in node and any(map(constrains, node.keys() - {"$ref"})):
        more.append({"$ref": node.pop("$ref")})
    if more and isinstance(node.get("allOf", []), list):
        node["allOf"] = [*node.get("allOf", []), *more]
    return gains_null or bool(more)


def _format_constraints(node: dict[str, Json]) -> Iterator[Json]:
    if not isinstance(format := node.get("format"), str):
        return
    if format in _INTEGERS:
        yield dict(_INTEGERS[format])
    for keyword, operator in FORMAT_BOUNDS.items():
        if keyword in node:
            yield {"format": bound_name(format, operator, str(node[keyword]))}
