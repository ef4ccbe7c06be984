"""What is known of one value that a caller sends, as a JSON Schema. `{}` is nothing."""

import ast

from jobcompat.extract.python.analysis.calls import (
    argument,
    as_dict,
    at_each_call,
    passed,
    plain_function,
    results,
    running,
)
from jobcompat.extract.python.analysis.constants import constant, constants, is_enum
from jobcompat.extract.python.analysis.containers import changes
from jobcompat.extract.python.analysis.instances import bound_method, class_of
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    dotted,
    last_word,
    only,
    origins,
    outside,
    values,
)
from jobcompat.extract.python.analysis.project import (
    Function,
    enclosing,
    module_of,
    opened,
    parent,
    placed,
    scope_of,
)
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.default_hooks import branches_in
from jobcompat.extract.python.sent.codings import conversion_by, encoding_by, template_of
from jobcompat.extract.python.sent.forms import serialized, validated
from jobcompat.extract.python.sent.objects import dump
from jobcompat.extract.python.sent.variables import Options, held_at
from jobcompat.extract.shapes import EMPTY_LIST, array_of, either, entry, joined, merged, text_of
from jobcompat.formats.call.outline import CONVERSION, HOOKS, KIND, STAND_IN
from jobcompat.values import MISSING, Json

_DUMPING_METHODS = {"model_dump": "model_dump", "dict": "dict", "model_dump_json": "model_dump"}
_DUMPING = {
    **dict.fromkeys(["dataclasses.asdict", "attrs.asdict", "attr.asdict", "builtins.vars"], "asdict"),
    **dict.fromkeys(["msgspec.to_builtins", "msgspec.encode"], "to_builtins"),
    "fastapi.jsonable_encoder": "model_dump",
}
_TO_TEXT = ("model_dump_json", "encode")
_DEEPEST = 8


def known(node: ast.AST, seen: Seen = frozenset()) -> Json:
    schema = either(_options(node, seen))
    return {} if schema == EMPTY_LIST and not seen else schema


def returned_by(function: Function, seen: Seen = frozenset()) -> Json:
    return either(_results(function, seen))


def _results(function: Function, seen: Seen) -> Options:
    """Nothing is known of a function that only sometimes gives a value, or is a generator."""
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
    if not is_generator and not any(results(function)) and not _is_a_stub(function):
        return [{"const": None}]
    if is_generator or isinstance(function.body[-1], ast.Expr | ast.Pass | ast.Assign | ast.For):
        return [{}]
    return [
        each for result in results(function) for each in (_options(result, seen) if result else [{}])
    ] or [{}]


def _is_a_stub(function: Function) -> bool:
    """A subclass has the real one."""
    last = function.body[-1]
    return isinstance(last, ast.Pass | ast.Raise) or isinstance(getattr(last, "value", None), ast.Constant)


def _options(node: ast.AST, seen: Seen) -> Options:
    if node in seen or len(seen) > _DEEPEST:
        return [{}]
    if isinstance(node, ast.List) and not node.elts and seen:
        return [EMPTY_LIST]
    _note_its_definition(node)
    if fixed := _constant(node):
        return [fixed | _pickled(node.value) if isinstance(node, ast.Attribute) else fixed]
    seen |= {node}
    match node:
        case ast.IfExp(_, first, second):
            return [*_options(first, seen), *_options(second, seen)]
        case ast.Name() if (local := _local(node, seen)) is not None:
            return local
    # Any statement may change a variable that several functions share.
    found = [each for value in values(node) for each in _made(value, seen)]
    return found if changes(node) == ([], False) else [merged([each, {}]) for each in found]


def _note_its_definition(node: ast.AST) -> None:
    named = node.func if isinstance(node, ast.Call) else node
    for origin in (each for each in origins(named) if isinstance(each, ast.AST)):
        if isinstance(scope_of(origin).node, ast.Module | ast.ClassDef):
            module_of(origin).project.footprint.defined.add(
                getattr(origin, "name", None) or last_word(origin)
            )


def _local(use: ast.Name, seen: Seen) -> Options | None:
    """None for a variable that is not the function's own."""
    function, bindings = next(enclosing(use), None), scope_of(use).lookup(use.id)
    if len(bindings) == 1 and isinstance(loop := parent(bindings[0]), ast.comprehension):
        return [each.get("items", {}) for each in _options(loop.iter, seen)]
    if not isinstance(function, Function) or bindings is not opened(function).bindings.get(use.id):
        return None
    start = [
        each
        for binding in bindings
        if isinstance(binding, ast.arg)
        for each in _given(binding, function, seen)
    ]
    return held_at(use, function, start, lambda node: _options(node, seen))


def _given(parameter: ast.arg, function: Function, seen: Seen) -> Options:
    """What the call that is being read passes, or else what all calls of a plain function do."""

    def passed_now() -> Options:
        value = opened(function).given.get(parameter)
        return _options(value, seen) if value else [{}]

    if opened(function).given:
        return passed_now()
    return [each for options in at_each_call(function, lambda _: passed_now()) for each in options] or [
        _members(parameter)
    ]


def _members(parameter: ast.arg) -> Json:
    """A caller that is handed a member of an enum may send any."""
    cls = only(parameter.annotation) if parameter.annotation else None
    listed = schema_of(cls, Codec()).get("enum") if isinstance(cls, ast.ClassDef) and is_enum(cls) else None
    return {"enum": listed} if listed else {}


def _constant(node: ast.AST) -> Json:
    if any(isinstance(part, ast.Dict) for part in ast.walk(node)):
        return {}  # Its keys say more than its value does.
    options = constants(node)
    # A list or a dict in a variable may have changed since.
    has_variables = any(isinstance(part, ast.Name) for part in ast.walk(node))
    is_shared = has_variables or not isinstance(node, ast.List | ast.Tuple)
    if any(each is MISSING or (is_shared and isinstance(each, list | dict)) for each in options):
        return {}
    distinct = [each for _, each in sorted({repr(each): each for each in options}.items())]
    return {"const": distinct[0]} if len(distinct) == 1 else {"enum": distinct}


def _made(value: Value, seen: Seen) -> Options:
    match value:
        case ast.Dict(keys, items):
            pairs = zip(keys, (known(item, seen) for item in items), strict=True)
            return [merged([entry(constant(key), item) if key else item for key, item in pairs])]
        case ast.BinOp(left, ast.BitOr(), right) if "properties" in (first := known(left, seen)):
            return [merged([first, known(right, seen)])]
        case ast.BinOp(left, ast.Add(), right):
            return [joined(known(left, seen), known(right, seen))]
        case ast.Tuple(items):
            return [_as_long_as(items) | {KIND: "tuple"}]
        case ast.List(items) if items:
            array = array_of(either([known(item, seen) for item in items]))
            array = array or ({CONVERSION: "list"} if len(items) == 1 else {})
            return [array | _as_long_as(items) | {KIND: "list"}]
        case ast.ListComp(item):
            return [array_of(known(item, seen)) | {KIND: "list"}]
        case ast.GeneratorExp(item):
            return [array_of(known(item, seen))]
        case ast.Set() | ast.SetComp():
            return [{KIND: "set"}]
        case ast.JoinedStr() if template := template_of(value):
            return [{CONVERSION: template}]
        case ast.DictComp(_, item):
            # The values of a map are outlined as the items of a list are.
            return [{"items": each["items"]} if (each := array_of(known(item, seen))) else {}]
        case ast.Await(inner):
            return _options(inner, seen)
        case ast.ClassDef():
            return [{STAND_IN: f"type[{dotted(value)}]"}]
        case ast.Attribute(instance, "__dict__"):
            return [
                dump(
                    instance, "asdict", placed(ast.Call(value, [], []), value), lambda node: known(node, seen)
                )
            ]
        case ast.Attribute(instance, "data"):
            return [serialized(instance)]
        case ast.Attribute(instance, "validated_data" | "cleaned_data"):
            return [validated(instance)]
        case ast.Call():
            return _through_own(value, seen) or [_of_a_library(value, seen)]
    return [{}]


def _as_long_as(items: list[ast.expr]) -> Json:
    if any(isinstance(item, ast.Starred) for item in items):
        return {}
    return {"type": "array", "minItems": len(items), "maxItems": len(items)}


def _through_own(call: ast.Call, seen: Seen) -> Options | None:
    own = plain_function(call.func)
    callee = (own, call) if own else bound_method(call)
    if (
        not callee
        or callee[0].name == "__init__"
        or any(last_word(each) != "staticmethod" for each in callee[0].decorator_list)
    ):
        return None
    with running(callee[0], passed(*callee)):
        return _results(callee[0], seen)


def _of_a_library(call: ast.Call, seen: Seen) -> Json:
    name, function, word = outside(call.func), call.func, last_word(call.func)
    if name == "builtins.dict":
        return merged([*(known(arg, seen) for arg in call.args), known(as_dict(call.keywords, call), seen)])
    if name in ("builtins.list", "builtins.tuple", "builtins.set") and call.args:
        return array_of(known(call.args[0], seen).get("items", {})) | {KIND: word}
    if name in ("json.dumps", "orjson.dumps") and call.args:
        hooks = {branch.name: branch.digest for branch in branches_in(call)}
        return _as_json(known(call.args[0], seen)) | ({HOOKS: hooks} if hooks else {})
    if encoding := encoding_by(call):
        inner = known(call.args[0], seen)
        return text_of(inner.get("contentSchema", inner)) | {CONVERSION: encoding}
    if isinstance(function, ast.Attribute) and word in ("encode", "decode") and not name:
        return inner if "const" not in (inner := known(function.value, seen)) and "enum" not in inner else {}
    if isinstance(function, ast.Attribute) and word == "dump" and (keys := validated(function.value)):
        return {} if argument(call, "many") else keys
    if word == "model_to_dict" and isinstance(listed := constant(argument(call, 1, "fields") or call), list):
        return merged([{}, *(entry(key, {}) for key in listed)])
    if name == "json.loads" and call.args:
        return known(call.args[0], seen).get("contentSchema", {})
    if name in _DUMPING and call.args:
        schema = dump(call.args[0], _DUMPING[name], call, lambda node: known(node, seen))
    elif isinstance(function, ast.Attribute) and word in _DUMPING_METHODS:
        schema = dump(function.value, _DUMPING_METHODS[word], call, lambda node: known(node, seen))
    elif isinstance(function, ast.Attribute) and word == "values" and call.args:
        # The rows of a Django query.
        keys = [*map(constant, call.args), *(keyword.arg for keyword in call.keywords)]
        return array_of(merged([entry(key, {}) for key in keys]))
    elif isinstance(only(function), ast.ClassDef):
        is_dict = (
            "properties" in (typed := schema_of(function, Codec(pickles=True))) and STAND_IN not in typed
        )
        return known(as_dict(call.keywords, call), seen) if is_dict and not call.args else _pickled(function)
    elif word in ("get", "create", "first", "last") and (model := class_of(call)):
        return _note(model)
    else:
        return {CONVERSION: conversion} if (conversion := conversion_by(call)) else {}
    return _as_json(schema) if word in _TO_TEXT else schema


def _as_json(content: Json) -> Json:
    return text_of(content) | {CONVERSION: "json"}


def _pickled(cls: ast.expr) -> Json:
    """The note for an object of the app's class. It is dropped again unless the task's jobs are pickled."""
    found = only(cls)
    if not isinstance(found, ast.ClassDef) or not (is_enum(found) or isinstance(parent(cls), ast.Call)):
        return {}
    return _note(cls)


def _note(cls: ast.AST) -> Json:
    note = schema_of(cls, Codec(revives=True, pickles=True)).get(STAND_IN)
    return {STAND_IN: note} if note else {}
