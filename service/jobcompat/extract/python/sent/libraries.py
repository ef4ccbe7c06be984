"""What is known of the value that a builtin, a library or a class makes of what it is given."""

import ast
from collections.abc import Callable

from jobcompat.extract.python.analysis.calls import (
    argument,
    as_dict,
)
from jobcompat.extract.python.analysis.constants import constant, is_enum
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import (
    last_word,
    only,
    outside,
)
from jobcompat.extract.python.analysis.project import (
    parent,
)
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.class_fields import has_plain_keys, kind_of
from jobcompat.extract.python.class_schemas import whole_tuple
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.default_hooks import branches_in
from jobcompat.extract.python.sent.codings import conversion_by, encoding_by
from jobcompat.extract.python.sent.forms import validated
from jobcompat.extract.python.sent.objects import dump
from jobcompat.extract.shapes import (
    array_of,
    entry,
    merged,
    text_of,
)
from jobcompat.formats.call.outline import ANY_CASE, CONVERSION, HOOKS, KIND, STAND_IN
from jobcompat.values import Json

DUMPING_METHODS = {"model_dump": "model_dump", "dict": "dict", "model_dump_json": "model_dump"}
_DUMPING = {
    **dict.fromkeys(["dataclasses.asdict", "attrs.asdict", "attr.asdict", "builtins.vars"], "asdict"),
    **dict.fromkeys(["msgspec.to_builtins", "msgspec.encode"], "to_builtins"),
    "fastapi.jsonable_encoder": "model_dump",
}
_TO_TEXT = ("model_dump_json", "encode", "to_json")


def made_by_a_library(call: ast.Call, known: Callable[[ast.AST], Json]) -> Json:
    name, function, word = outside(call.func), call.func, last_word(call.func)
    if name == "builtins.dict":
        return merged([*(known(arg) for arg in call.args), known(as_dict(call.keywords, call))])
    if name in ("builtins.list", "builtins.tuple", "builtins.set") and call.args:
        return array_of(known(call.args[0]).get("items", {})) | {KIND: word}
    if name in ("json.dumps", "orjson.dumps") and call.args:
        hooks = {branch.name: branch.digest for branch in branches_in(call)}
        return _as_json(known(call.args[0])) | _noted(hooks)
    if encoding := encoding_by(call):
        inner = known(call.args[0])
        is_pickled = encoding.endswith("pickle.dumps") and STAND_IN in inner
        hooks = {ANY_CASE: digest_of(inner[STAND_IN])} if is_pickled else inner.get(HOOKS, {})
        return text_of(inner.get("contentSchema", inner)) | {CONVERSION: encoding} | _noted(hooks)
    if isinstance(function, ast.Attribute) and word in ("encode", "decode") and not name:
        return inner if "const" not in (inner := known(function.value)) and "enum" not in inner else {}
    if isinstance(function, ast.Attribute) and word == "dump" and (keys := validated(function.value)):
        return {} if argument(call, "many") else keys
    if word == "model_to_dict" and isinstance(listed := constant(argument(call, 1, "fields") or call), list):
        return merged([{}, *(entry(key, {}) for key in listed)])
    if name == "json.loads" and call.args:
        return known(call.args[0]).get("contentSchema", {})
    if name in _DUMPING and call.args:
        schema = dump(call.args[0], _DUMPING[name], call, known)
    elif isinstance(function, ast.Attribute) and word in DUMPING_METHODS:
        schema = dump(function.value, DUMPING_METHODS[word], call, known)
    elif isinstance(function, ast.Attribute) and word == "values" and call.args:
        # The rows of a Django query.
        keys = [*map(constant, call.args), *(keyword.arg for keyword in call.keywords)]
        return array_of(merged([entry(key, {}) for key in keys]))
    elif isinstance(function, ast.Attribute) and word == "values_list" and call.args[1:]:
        return array_of({"type": "array", "minItems": len(call.args), "maxItems": len(call.args)})
    elif isinstance(function, ast.Attribute) and word in ("to_dict", "to_json") and not call.keywords:
        owner = class_of(function.value)
        schema = dump(function.value, "asdict", call, known) if owner and has_plain_keys(owner) else {}
    elif isinstance(cls := only(function), ast.ClassDef) and kind_of(cls) == "tuple":
        return whole_tuple(cls) | pickled(function)
    elif isinstance(cls, ast.ClassDef):
        is_dict = (
            "properties" in (typed := schema_of(function, Codec(pickles=True))) and STAND_IN not in typed
        )
        return known(as_dict(call.keywords, call)) if is_dict and not call.args else pickled(function)
    elif word in ("get", "create", "first", "last") and (model := class_of(call)):
        return _note(model)
    else:
        return {CONVERSION: conversion} if (conversion := conversion_by(call)) else {}
    return _as_json(schema) if word in _TO_TEXT else schema


def _noted(hooks: Json) -> Json:
    return {HOOKS: hooks} if hooks else {}


def _as_json(content: Json) -> Json:
    return text_of(content) | {CONVERSION: "json"}


def pickled(cls: ast.expr) -> Json:
    """The note for an object of the app's class. It is dropped again unless the task's jobs are pickled."""
    found = only(cls)
    if not isinstance(found, ast.ClassDef) or not (is_enum(found) or isinstance(parent(cls), ast.Call)):
        return {}
    return _note(cls)


def _note(cls: ast.AST) -> Json:
    note = schema_of(cls, Codec(revives=True, pickles=True)).get(STAND_IN)
    return {STAND_IN: note} if note else {}
