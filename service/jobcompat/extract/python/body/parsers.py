"""The models and enums that a body gives a value to."""

import ast
import re

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.classes import method, own_classes
from jobcompat.extract.python.analysis.constants import constant, enum_members, is_enum
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import last_word, only, outside
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.body.serializers import declared_keys, loaded_keys
from jobcompat.extract.python.class_fields import fields_of, has_plain_keys, kind_of
from jobcompat.extract.python.class_schemas import whole_tuple
from jobcompat.extract.python.code_digests import digest, digest_of
from jobcompat.formats.call.outline import NAMES, STAND_IN
from jobcompat.values import MISSING, Json

_VALIDATING = ("model_validate", "parse_obj", "model_validate_json", "parse_raw")
_ADAPTING = ("validate_python", "validate_json")
_FROM_TEXT = ("model_validate_json", "parse_raw", "validate_json", "decode", "from_json")
# Where each function of a library has the type.
_CONVERTING = {
    "msgspec.convert": (1, "type"),
    "msgspec.decode": (None, "type"),
    "cattrs.structure": (1, "cl"),
    "cattr.structure": (1, "cl"),
    "dacite.from_dict": (0, "data_class"),
    "pydantic.parse_obj_as": (0, "type_"),
}


def parses_text(call: ast.Call) -> bool:
    return last_word(call.func) in _FROM_TEXT


def parser_of(call: ast.Call, node: ast.AST) -> Json:
    """The schema that the call holds its argument `node` to, or None."""
    function, cls = call.func, only(call.func)
    is_strict = (stated := argument(call, "strict")) is not None and getattr(stated, "value", True) is True
    parsing = Codec(revives=True, validates=True, is_strict=is_strict)
    if isinstance(cls, ast.ClassDef):
        if is_enum(cls):
            return _without_references(schema_of(function, Codec()))
        if argument(call, "data") is node:
            return declared_keys(cls)
        is_spread = isinstance(above := parent(node), ast.keyword) and above.arg is None
        return _constructed(cls, call, parsing) if is_spread else None
    model: ast.expr | None = None
    if isinstance(function, ast.Attribute) and function.attr == "_make":
        return whole_tuple(cls) if isinstance(cls := only(function.value), ast.ClassDef) else None
    if isinstance(function, ast.Attribute) and function.attr == "load":
        return loaded_keys(call, function.value)
    if isinstance(function, ast.Attribute) and function.attr in ("from_dict", "from_json"):
        return _of_a_library(function)
    if isinstance(function, ast.Attribute) and function.attr in _VALIDATING:
        model = function.value
    elif isinstance(function, ast.Attribute) and function.attr in _ADAPTING:
        adapter = only(function.value)
        model = argument(adapter, 0) if isinstance(adapter, ast.Call) else None
    elif outside(function) in _CONVERTING:
        model = argument(call, *_CONVERTING[outside(function)])
    return _without_references(schema_of(model, parsing)) or None if model else None


def filled_by_position(call: ast.Call) -> Json:
    """What `Record(*value)` asks of the value, or None."""
    cls = only(call.func)
    if (
        not isinstance(cls, ast.ClassDef)
        or kind_of(cls) not in ("tuple", "record")
        or call.args[1:]
        or call.keywords
    ):
        return None
    fields = fields_of(cls)
    names = {field.name: place for place, field in enumerate(fields)}
    return {
        "minItems": sum(each.default is MISSING for each in fields),
        "maxItems": len(fields),
        NAMES: names,
    }


def looked_up_by(call: ast.Call, node: ast.AST | None = None) -> list[str]:
    """The keys that `"{a}".format(**node)` or `itemgetter("a")(node)` needs."""
    match only(call.func):
        case ast.Call(getter, keys) if outside(getter) == "operator.itemgetter":
            return [key for key in map(constant, keys) if isinstance(key, str)]
        case ast.Attribute(template, "format") if isinstance(text := constant(template), str):
            fields = re.findall(r"(?<!\{)\{([^\W\d]\w*)", text)
            is_spread = [(keyword.arg, keyword.value) for keyword in call.keywords] == [(None, node)]
            return fields if is_spread else []
    return []


def formatted_by(template: ast.expr) -> list[str]:
    """The keys that `"%(a)s" % value` needs."""
    return re.findall(r"(?<!%)%\((\w+)\)", text) if isinstance(text := constant(template), str) else []


def member_names(node: ast.AST) -> Json:
    """For `Pace[name]`: the schema of the name, or None."""
    if not isinstance(cls := only(node), ast.ClassDef) or not is_enum(cls):
        return None
    return {"enum": sorted(last_word(binding) for binding in enum_members(cls))}


def _constructed(cls: ast.ClassDef, call: ast.Call, parsing: Codec) -> Json:
    """`Model(**value)`. Only pydantic checks the types, and only pydantic passes over an unknown key."""
    kind = kind_of(cls)
    # Any other class takes the names of its attributes, as a pickle has them.
    codec = parsing if kind == "model" else Codec(pickles=True)
    schema = _without_references(schema_of(call.func, codec)) if kind in ("model", "record") else {}
    if "properties" not in schema:
        return None
    given = {*(keyword.arg for keyword in call.keywords), *(schema["properties"] if call.args else ())}
    schema["required"] = [name for name in schema.get("required", ()) if name not in given]
    return schema if kind == "model" else keys_of(schema, is_deep=False) | {"additionalProperties": False}


def _of_a_library(parser: ast.Attribute) -> Json:
    """`Record.from_dict(value)`, where the app has no such method."""
    cls = class_of(parser.value)
    if not cls or kind_of(cls) != "record" or method(cls, parser.attr):
        return None
    if has_plain_keys(cls):
        return keys_of(_without_references(schema_of(parser.value, Codec(pickles=True))), is_deep=False)
    fields = (each for own in own_classes(cls) for each in own.body if not isinstance(each, Function))
    names = sorted(field.name for field in fields_of(cls))
    return {STAND_IN: f"{parser.attr} #{digest_of([names, digest(*cls.decorator_list, *fields)])}"}


def is_model(schema: Json) -> bool:
    return isinstance(schema, dict) and bool(schema.get("properties"))


def is_open(schema: Json) -> bool:
    """Whether a field may hold a dict with any keys."""
    branches = [each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"]
    return all(
        each.keys() <= {"type", "default"} and each.get("type", "object") == "object" for each in branches
    )


def keys_of(schema: Json, is_deep: bool = True) -> Json:
    """A model's schema, less what it asks of the values."""
    fields = schema.get("properties", {})
    inner: Json = {name: keys_of(field) if is_deep else {} for name, field in fields.items()}
    is_closed = schema.get("additionalProperties", MISSING) is False
    kept = {"properties": inner, "required": schema.get("required")}
    return {key: value for key, value in kept.items() if value} | (
        {"additionalProperties": False} if is_closed else {}
    )


def _without_references(schema: Json) -> Json:
    """It becomes a part of another schema. What contains itself is described by its outermost level."""
    if isinstance(schema, list):
        return [_without_references(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: _without_references(value) for key, value in schema.items() if key not in ("$ref", "$defs")}
