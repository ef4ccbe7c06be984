"""From YAML nodes to JSON values. Where only text can stand, a bare scalar is the text as it was typed."""

import re
from functools import cache

from msgspec import inspect

from jobcompat.contracts.documents import Bare, Node, integer
from jobcompat.contracts.parser import options_of
from jobcompat.values import Json

# YAML 1.2's core schema, which has no dates, and takes `NO` and `12:30` for text.
_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<endless>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
    r"|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
# In a schema, what stands under these keywords is data, a mapping by name, or a type.
_DATA = {"const", "enum", "default", "example", "examples"}
_BY_NAME = {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
_TYPES = {"type", "items", "values"}
_described = cache(inspect.type_info)


def model_value(node: Node, model: type) -> Json:
    """What is to be parsed as `model`."""
    return _expecting(node, _described(model))


def schema_value(node: Node) -> Json:
    """A schema. `null` is the name of a type where a type stands, and `required` lists names."""
    is_avro_union = isinstance(node.value, list)
    return _under("type" if is_avro_union else "", node)


def _under(keyword: str, node: Node) -> Json:
    value = node.value
    if keyword in _DATA:
        return _plain(node)
    if isinstance(value, dict):
        return {key: _under("" if keyword in _BY_NAME else key, item) for key, item in value.items()}
    if isinstance(value, list):
        are_names = keyword in ("required", "symbols")
        return [str(i.value) if are_names and isinstance(i.value, str) else _under(keyword, i) for i in value]
    return "null" if keyword in _TYPES and value == "null" else _scalar(value)


def _expecting(node: Node, expected: inspect.Type) -> Json:
    for option in options_of(expected):
        match option, node.value:
            case inspect.StructType(fields=fields), dict(mapping):
                types = {field.encode_name: field.type for field in fields}
                return {
                    key: schema_value(item)
                    if key == "schema"
                    else _expecting(item, types.get(key, inspect.AnyType()))
                    for key, item in mapping.items()
                }
            case inspect.CollectionType(item_type=item_type), list(items):
                return [_expecting(item, item_type) for item in items]
            case inspect.DictType(value_type=value_type), dict(mapping):
                return {key: _expecting(item, value_type) for key, item in mapping.items()}
            case inspect.StrType(), str(text) if _scalar(text) is not None:
                return str(text)
            case inspect.StrType(pattern=None), "null":
                # CEL's literal. A name has a pattern, and there `null` means no name.
                return "null"
    return _plain(node)


def _plain(node: Node) -> Json:
    if isinstance(node.value, dict):
        return {key: _plain(item) for key, item in node.value.items()}
    return list(map(_plain, node.value)) if isinstance(node.value, list) else _scalar(node.value)


def _scalar(text: str) -> Json:
    if not isinstance(text, Bare):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if not (number := _NUMBER.fullmatch(text)):
        return str(text)
    if number["decimal"] or number["based"]:
        return integer(text) if number["decimal"] else int(text, 0)
    return float(text.replace(".", "") if number["endless"] else text)
