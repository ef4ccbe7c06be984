"""Classes with fields as JSON Schemas: pydantic, dataclasses, attrs, TypedDict, NamedTuple and msgspec."""

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from jobcompat.extract.python import class_fields
from jobcompat.extract.python.analysis.classes import own_classes
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import entries, joined
from jobcompat.extract.python.analysis.names import only
from jobcompat.extract.python.analysis.project import module_of
from jobcompat.extract.python.class_fields import Field, Options, kind_of
from jobcompat.formats.call.outline import NAMES
from jobcompat.values import MISSING, Json

# Gives the schema of an annotation.
Typer = Callable[[ast.AST], Json]


class _Key(NamedTuple):
    """It may come under any of its `names`."""

    names: list[str]
    schema: Json
    is_required: bool


def schema(cls: ast.ClassDef, types: dict[Field, Json], typed_as: Typer, is_built: bool) -> Json:
    """`types` has its fields. An object that `is_built` comes from data, and not out of a pickle."""
    kind, config = kind_of(cls), class_fields.config_of(cls)
    is_struct = is_built and class_fields.is_struct(cls)
    keys = {}
    for field, typed in types.items():
        if kind == "model" or (is_built and class_fields.is_pydantic(cls)):
            names = field.read_as(config)
        else:
            names = [(is_struct and field.renamed) or field.name]
        keys[field.name] = _key(field, names, typed, kind)
    if kind == "root":
        bases = (base for each in own_classes(cls)[::-1] for base in each.bases)
        roots = [base.slice for base in bases if isinstance(base, ast.Subscript)]
        return keys["root"].schema if "root" in keys else typed_as(roots[0]) if roots else {}
    is_closed = is_struct and _is_true(config, "forbid_unknown_fields")
    if kind == "tuple" or (is_struct and _is_true(config, "array_like")):
        return _array(keys, is_closed=is_closed or kind == "tuple")
    extra = "forbid" if is_closed else class_fields.extra_of(config)
    others = {"additionalProperties": extra == "allow"} if extra in ("allow", "forbid") else {}
    return _object([*keys.values()]) | others


def _is_true(config: Options, name: str) -> bool:
    return name in config and constant(config[name]) is True


def _key(field: Field, names: list[str], typed: Json, kind: str | None) -> _Key:
    if kind == "dict":
        return _Key([field.name], typed, _is_key_required(field.statement.annotation, field.owner.keywords))
    if field.default is MISSING:
        return _Key(names, typed, is_required=True)
    return _Key(names, typed | {"default": field.default}, is_required=False)


def typed_dict(call: ast.Call, typed_as: Typer) -> Json:
    """`TypedDict("Name", {...})`."""
    fields = joined(entries(call.args[1])).nodes.items()
    keys = [_Key([name], typed_as(node), _is_key_required(node, call.keywords)) for name, node in fields]
    return _object(keys)


def listed_names(listing: ast.expr, first: int) -> Json:
    """The places of the names in `namedtuple("Name", "a b")` and its like."""
    found = only(listing)
    items = found.elts if isinstance(found, ast.List | ast.Tuple) else [listing]
    words = [constant(item.elts[0] if isinstance(item, ast.Tuple) and item.elts else item) for item in items]
    if not all(isinstance(word, str) for word in words):
        return {}
    names = " ".join(words).replace(",", " ").split()
    return {NAMES: {name: place for place, name in enumerate(names, first)}}


def whole_tuple(cls: ast.ClassDef) -> Json:
    """An object of a `NamedTuple` has an item for each field, whatever the defaults."""
    count = len(class_fields.fields_of(cls))
    return {"type": "array", "minItems": count, "maxItems": count}


def _array(keys: dict[str, _Key], is_closed: bool) -> Json:
    array: Json = {"type": "array", "minItems": sum(key.is_required for key in keys.values())}
    if is_closed:
        array["maxItems"] = len(keys)
    if keys:
        array["prefixItems"] = [key.schema for key in keys.values()]
        array[NAMES] = {name: place for place, name in enumerate(keys)}
    return array


def _object(fields: list[_Key]) -> Json:
    fields = sorted(fields, key=lambda field: field.names)
    required = [field.names for field in fields if field.is_required]
    either = [{"anyOf": [{"required": [name]} for name in names]} for names in required if len(names) > 1]
    parts = {"required": [names[0] for names in required if len(names) == 1], "allOf": either}
    properties = {name: field.schema for field in fields for name in field.names}
    return {"type": "object", "properties": properties} | {key: part for key, part in parts.items() if part}


def _is_key_required(annotation: ast.expr, keywords: list[ast.keyword]) -> bool:
    if mark := re.search(r"\b(Not)?Required\[", ast.unparse(annotation)):
        return not mark[1]
    return not any(keyword.arg == "total" and constant(keyword.value) is False for keyword in keywords)


def type_variables(generic: ast.expr) -> list[str]:
    """The `T` of `class Page(Generic[T])` or `class Page[T]`, which is read from the text."""
    cls = only(generic)
    if not isinstance(cls, ast.ClassDef):
        return []
    header = "\n".join(module_of(cls).text.split("\n")[cls.lineno - 1 : cls.body[0].lineno])
    listed = re.search(rf"\b(?:class {cls.name}|Generic)\[(.*?)\]\s*[(:,)]", header, re.DOTALL)
    return re.findall(r"(?:^|,)\s*(\w+)", re.sub(r"\[.*?\]|\(.*?\)", "", listed[1])) if listed else []
