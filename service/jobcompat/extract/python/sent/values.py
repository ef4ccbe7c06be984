"""What is known of one value that a caller sends, as a JSON Schema. `{}` is nothing."""

import ast

from jobcompat.extract.python.analysis.constants import constant, constants
from jobcompat.extract.python.analysis.containers import changes
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    dotted,
    last_word,
    origins,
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
from jobcompat.extract.python.analysis.reaching import owners_of
from jobcompat.extract.python.analysis.steps import take_a_step, with_steps
from jobcompat.extract.python.plain_values import sort_of
from jobcompat.extract.python.sent.codings import template_of
from jobcompat.extract.python.sent.forms import serialized, validated
from jobcompat.extract.python.sent.functions import arguments_for, called_in, kept_in, results_of
from jobcompat.extract.python.sent.guards import is_ruled_out
from jobcompat.extract.python.sent.libraries import made_by_a_library, pickled
from jobcompat.extract.python.sent.nones import (
    NONE,
    NONES,
    union_of,
    unsure_of_none,
    without_none,
)
from jobcompat.extract.python.sent.objects import dump, field_names_in
from jobcompat.extract.python.sent.variables import Options, held_at
from jobcompat.extract.shapes import (
    EMPTY_LIST,
    array_of,
    entry,
    joined,
    merged,
)
from jobcompat.formats.call.outline import CONVERSION, FIELD, KIND, OR_NONE, SORT, STAND_IN
from jobcompat.values import MISSING, Json

_DEEPEST = 9
_SHALLOW = 4  # Up to here steps are not counted, since a dict may be long.
_MOST_DEEP_STEPS = 400


def known(node: ast.AST, seen: Seen = frozenset()) -> Json:
    schema = union_of(_options(node, seen))
    return {} if schema == EMPTY_LIST and not seen else schema


def with_its_sort(schema: Json, node: ast.AST) -> Json:
    """Noted on an argument or a key's value alone, since it would keep other schemas from being merged."""
    is_said = schema.keys() & {"const", "enum", OR_NONE} or schema.get("type") in ("array", "object")
    return schema | {SORT: sort} if not is_said and (sort := sort_of(node)) else schema


def returned_by(function: Function, seen: Seen = frozenset()) -> Json:
    return union_of(results_of(function, _options, seen))


def _options(node: ast.AST, seen: Seen) -> Options:
    if node in seen or len(seen) > _DEEPEST:
        return [{}]
    if isinstance(node, ast.List) and not node.elts and seen:
        return [EMPTY_LIST]
    _note_its_definition(node)
    if fixed := _constant(node):
        return [fixed | pickled(node.value) if isinstance(node, ast.Attribute) else fixed]
    seen = with_steps(seen | {node}, _MOST_DEEP_STEPS)
    if len(seen) > _SHALLOW and not take_a_step(seen):
        return [{}]
    match node:
        case ast.IfExp(_, first, second):
            return [*_options(first, seen), *_options(second, seen)]
        case ast.BoolOp(ast.Or(), [*earlier, last]) if constant(last) is None or _has_a_call(earlier):
            tried = (each for option in earlier for each in _options(option, seen))
            return [*(without_none(each) for each in tried if each not in NONES), *_options(last, seen)]
        case ast.Name() if (local := _local(node, seen)) is not None:
            return local
    # Any statement may change a variable that several functions share.
    found = [each for value in values(node) for each in _made(value, seen)]
    return found if changes(node) == ([], False) else [merged([each, {}]) for each in found]


def _has_a_call(nodes: list[ast.expr]) -> bool:
    return any(isinstance(each, ast.Call) for each in nodes)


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
        items = [each.get("items", {}) for each in _options(loop.iter, seen)]
        return [*map(without_none, items)] if loop.ifs else items
    if not isinstance(function, Function) or bindings is not opened(function).bindings.get(use.id):
        return None
    start = [
        each
        for binding in bindings
        if isinstance(binding, ast.arg)
        for each in arguments_for(binding, function, _options, seen)
    ]
    held = held_at(use, function, start, lambda node: _options(node, seen))
    unsure = unsure_of_none(held)
    return unsure if unsure != held and is_ruled_out(use, bindings) else held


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
            pairs = zip(keys, (with_its_sort(known(item, seen), item) for item in items), strict=True)
            return [merged([entry(constant(key), item) if key else item for key, item in pairs])]
        case ast.BinOp(left, ast.BitOr(), right) if "properties" in (first := known(left, seen)):
            return [merged([first, known(right, seen)])]
        case ast.BinOp(left, ast.Add(), right):
            return [joined(known(left, seen), known(right, seen))]
        case ast.Tuple(items):
            return [_as_long_as(items) | {KIND: "tuple"}]
        case ast.List(items) if items:
            array = array_of(union_of([known(item, seen) for item in items]))
            array = array or ({CONVERSION: "list"} if len(items) == 1 else {})
            return [array | _as_long_as(items) | {KIND: "list"}]
        case ast.ListComp(item, loops):
            each = without_none(known(item, seen)) if loops[-1].ifs else known(item, seen)
            return [array_of(each) | {KIND: "list"}]
        case ast.GeneratorExp(item):
            return [array_of(known(item, seen))]
        case ast.Set() | ast.SetComp():
            return [{KIND: "set"}]
        case ast.JoinedStr() if template := template_of(value):
            return [{CONVERSION: template}]
        case ast.DictComp(ast.Attribute(_, "name"), _, [loop]) if names := field_names_in(loop):
            return [merged([entry(name, {}) for name in names])]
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
        case ast.Attribute(instance, "data") if keys := serialized(instance):
            return [keys]
        case ast.Attribute(instance, "validated_data" | "cleaned_data"):
            return [validated(instance)]
        case ast.Attribute(
            ast.Call(ast.Name("type"), [instance]) | ast.Attribute(instance, "__class__"), "__name__"
        ) if owners := owners_of(instance):
            return [{"const": owner.cls.name} for owner in owners]
        case ast.Attribute(_, name):
            return [each or {FIELD: name} for each in kept_in(value, _options, seen)]
        case ast.Subscript():
            return kept_in(value, _options, seen)
        case ast.Call(ast.Name("getattr" | "next"), [_, *_, ast.Constant(None)]):
            return [{}, NONE]
        case ast.Call():
            return called_in(value, _options, seen) or [
                made_by_a_library(value, lambda node: known(node, seen))
            ]
    return [{}]


def _as_long_as(items: list[ast.expr]) -> Json:
    if any(isinstance(item, ast.Starred) for item in items):
        return {}
    return {"type": "array", "minItems": len(items), "maxItems": len(items)}
