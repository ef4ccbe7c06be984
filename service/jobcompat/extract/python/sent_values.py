"""What is known of one value that a caller sends, as a JSON Schema. `{}` is nothing."""

import ast

from jobcompat.extract.python.analysis.calls import (
    as_dict,
    own_method,
    passed,
    plain_function,
    results,
    running,
)
from jobcompat.extract.python.analysis.constants import constant, constants, is_enum
from jobcompat.extract.python.analysis.containers import changes
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    last_word,
    only,
    origins,
    outside,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, parent
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.dumps import dumped
from jobcompat.formats.call.outline import STAND_IN
from jobcompat.values import MISSING, Json

_DUMPING_METHODS = ("model_dump", "dict", "_asdict")
_DUMPING = ("dataclasses.asdict", "attrs.asdict", "attr.asdict", "msgspec.to_builtins", "msgspec.asdict")
_DEEPEST = 8


def known(node: ast.AST, seen: Seen = frozenset()) -> Json:
    if node in seen or len(seen) > _DEEPEST:
        return {}
    if not isinstance(node, ast.Dict) and (fixed := _constant(node)):
        return fixed | _pickled(node.value) if isinstance(node, ast.Attribute) else fixed
    schema = either([_made(value, seen | {node}) for value in values(node)])
    return _as_changed(schema, node, seen) if "properties" in schema or "items" in schema else schema


def returned_by(function: Function, seen: Seen = frozenset()) -> Json:
    """Nothing is known of a function that may end without a `return`, or is a generator."""
    found = results(function)
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
    if is_generator or isinstance(function.body[-1], ast.Expr | ast.Pass | ast.Assign | ast.For):
        return {}
    return either([known(result, seen) if result else {} for result in found])


def either(schemas: list[Json]) -> Json:
    """One schema for a value that may be any of these."""
    if all(each == schemas[0] for each in schemas):
        return schemas[0] if schemas else {}
    if not all("properties" in each for each in schemas):
        return {}
    names = {name for each in schemas for name in each["properties"]}
    fields = {
        name: either([s["properties"][name] for s in schemas if name in s["properties"]]) for name in names
    }
    required = set.intersection(*(set(each.get("required", ())) for each in schemas))
    return _object(fields, required, all(map(_is_closed, schemas)))


def _constant(node: ast.AST) -> Json:
    options = constants(node)
    # A list or a dict in a variable may have changed since.
    has_variables = any(isinstance(part, ast.Name) for part in ast.walk(node))
    is_shared = has_variables or not isinstance(node, ast.List | ast.Tuple)
    if any(each is MISSING or (is_shared and isinstance(each, list | dict)) for each in options):
        return {}
    if any(isinstance(part, ast.Dict) for part in ast.walk(node)):
        return {}  # Its keys say more than its value does.
    distinct = [each for _, each in sorted({repr(each): each for each in options}.items())]
    return {"const": distinct[0]} if len(distinct) == 1 else {"enum": distinct}


def _made(value: Value, seen: Seen) -> Json:
    match value:
        case ast.Dict(keys, items):
            parts = (
                _entry(key, item, seen) if key else known(item, seen)
                for key, item in zip(keys, items, strict=True)
            )
            return _merged(list(parts))
        case ast.BinOp(left, ast.BitOr(), right) if "properties" in (first := known(left, seen)):
            return _merged([first, known(right, seen)])
        case ast.List(items) | ast.Tuple(items) if items:
            return _array(either([known(item, seen) for item in items]))
        case ast.ListComp(item):
            return _array(known(item, seen))
        case ast.Await(inner):
            return known(inner, seen)
        case ast.Call():
            return _called(value, seen)
    return {}


def _called(call: ast.Call, seen: Seen) -> Json:
    name, function = outside(call.func), call.func
    if name == "builtins.dict":
        return _merged([*(known(arg, seen) for arg in call.args), known(as_dict(call.keywords, call), seen)])
    if name == "json.dumps" and call.args:
        return _text(known(call.args[0], seen))
    if name in _DUMPING and call.args:
        return _dump(call.args[0], call)
    if isinstance(function, ast.Attribute) and function.attr in _DUMPING_METHODS:
        return _dump(function.value, call)
    if isinstance(function, ast.Attribute) and function.attr == "model_dump_json":
        return _text(_dump(function.value, call))
    if isinstance(only(function), ast.ClassDef):
        is_dict = (
            "properties" in (typed := schema_of(function, Codec(pickles=True))) and STAND_IN not in typed
        )
        return known(as_dict(call.keywords, call), seen) if is_dict and not call.args else _pickled(function)
    own = plain_function(function)
    callee = (own, call) if own else own_method(call)
    if not callee or callee[0].decorator_list:
        return {}
    with running(callee[0], passed(*callee)):
        return returned_by(callee[0], seen)


def _dump(instance: ast.expr, call: ast.Call) -> Json:
    classes = [_class_of(value) for value in values(instance)]
    return either([dumped(cls, call) if isinstance(cls, ast.ClassDef) else {} for cls in classes])


def _class_of(value: Value) -> Value | None:
    match value:
        case ast.Call(ast.Attribute(cls, "model_validate" | "parse_obj" | "model_construct")):
            return only(cls)
        case ast.Call(function):
            own = plain_function(function)
            return only(own.returns if own and own.returns else function)
        case ast.arg(annotation=ast.expr() as annotation):
            return only(annotation)
    return None


def _pickled(cls: ast.expr) -> Json:
    """The note for an object of the app's class. It is dropped again unless the task's jobs are pickled."""
    found = only(cls)
    if not isinstance(found, ast.ClassDef) or not (is_enum(found) or isinstance(parent(cls), ast.Call)):
        return {}
    note = schema_of(cls, Codec(revives=True, pickles=True)).get(STAND_IN)
    return {STAND_IN: note} if note else {}


def _as_changed(schema: Json, node: ast.AST, seen: Seen) -> Json:
    """With what is done to the variable between its assignment and the call."""
    stores, is_open = changes(node)
    if "items" in schema:
        return {} if is_open or stores else schema
    uses = [
        use
        for origin in origins(node)
        if isinstance(origin, ast.Name | ast.arg)
        for use in references(origin)
    ]
    if any(
        last_word(parent(use)) in ("pop", "clear") or isinstance(parent(parent(use)), ast.Delete)
        for use in uses
    ):
        return {}
    fields, required = dict(schema["properties"]), set(schema.get("required", ()))
    for nodes, store_is_open in stores:
        is_open = is_open or store_is_open
        for name, value in nodes.items():
            stored = known(value, seen | {node})
            fields[name] = either([fields[name], stored]) if name in fields else stored
            required |= {name} if _comes_before(value, node) else set()
    # What is taken out of it may be changed too.
    touched = {
        constant(s.slice)
        for s in map(parent, uses)
        if isinstance(s, ast.Subscript) and isinstance(s.ctx, ast.Load) and isinstance(constant(s.slice), str)
    }
    fields = {name: {} if is_open or name in touched else value for name, value in fields.items()}
    return _object(fields, required, _is_closed(schema) and not is_open)


def _comes_before(store: ast.AST, use: ast.AST) -> bool:
    """Whether the statement with `store` has run whenever `use` is reached."""
    while not isinstance(store, ast.stmt):
        store = parent(store)
    if next(enclosing(store), None) is not next(enclosing(use), None):
        return False
    while parent(use) is not parent(store) and parent(use) is not use:
        use = parent(use)
    blocks = (block for _, block in ast.iter_fields(parent(store)) if isinstance(block, list))
    return any(store in block and use in block[block.index(store) + 1 :] for block in blocks)


def _entry(key: ast.expr, value: ast.expr, seen: Seen) -> Json:
    name = constant(key)
    return _object({name: known(value, seen)}, {name}, is_closed=True) if isinstance(name, str) else {}


def _merged(parts: list[Json]) -> Json:
    """Each part overwrites those before it. One that is not known may have any key."""
    fields: dict[str, Json] = {}
    for part in parts:
        fields = fields if _is_closed(part) else {name: {} for name in fields}
        for name, value in part.get("properties", {}).items():
            overwrites = name in part.get("required", ()) or name not in fields
            fields[name] = value if overwrites else either([fields[name], value])
    required = {name for part in parts for name in part.get("required", ())}
    return _object(fields, required, all(map(_is_closed, parts)))


def _is_closed(schema: Json) -> bool:
    return schema.get("additionalProperties") is False


def _object(fields: dict[str, Json], required: set[str], is_closed: bool) -> Json:
    if not fields and not is_closed:
        return {}
    schema = {"type": "object", "properties": dict(sorted(fields.items())), "required": sorted(required)}
    return schema | {"additionalProperties": False} if is_closed else schema


def _array(items: Json) -> Json:
    return {"type": "array", "items": items} if "properties" in items or STAND_IN in items else {}


def _text(content: Json) -> Json:
    return {"type": "string", "contentSchema": content} if "properties" in content else {}
