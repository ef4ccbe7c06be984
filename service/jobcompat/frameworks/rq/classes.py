"""The classes that a worker finds when it loads a pickle, and those that a call puts in one."""

import ast
from collections.abc import Iterator
from functools import cache

from jobcompat.extract.model import Definition
from jobcompat.extract.python.analysis.calls import passed, results
from jobcompat.extract.python.analysis.constants import is_enum
from jobcompat.extract.python.analysis.instances import bound_method, class_of
from jobcompat.extract.python.analysis.names import last_word, only, outside, references, values
from jobcompat.extract.python.analysis.project import Function, Module, Project, module_of, parent
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.class_fields import kind_of
from jobcompat.extract.python.class_notes import pickling
from jobcompat.extract.python.missing_tasks import LONGEST_ID
from jobcompat.formats.call.outline import STAND_IN
from jobcompat.formats.call.pickles import objects_in
from jobcompat.frameworks.rq.paths import is_for_others, is_there_at_run_time, members
from jobcompat.values import Json

_OPTIONS = ("Meta", "Config", "Media")
_COLLECTIONS = ("builtins.dict", "builtins.list", "builtins.tuple")
_MOST_VALUES = 200


def loadable(project: Project, jobs: list[Definition]) -> dict[str, Json]:
    """An import that its module has for its own use counts only for the classes that these jobs hold."""
    schema, sent = cache(_schema), _names_in(jobs)
    found = (each for module in project.modules for each in _of_module(module, sent))
    return {path: schema(cls) for path, cls in found if len(path) <= LONGEST_ID and schema(cls)}


def _names_in(jobs: list[Definition]) -> set[str]:
    schemas: list[Json] = []
    for job in jobs:
        schemas += ([*call.args, call.kwargs] for site in job.sites for call in site.calls)
        schemas += (parameter.type for parameter in job.parameters)
        schemas += ({STAND_IN: each} for each in job.pickled)
    return {each.path.rpartition(".")[2] for each in objects_in(schemas)}


def _of_module(module: Module, sent: set[str]) -> Iterator[tuple[str, ast.ClassDef]]:
    bindings = module.scope.bindings
    for name in (*bindings, *(sorted(sent - bindings.keys()) if "*" in bindings else ())):
        own = list(filter(is_there_at_run_time, bindings.get(name, ())))
        is_defined = any(isinstance(each, ast.ClassDef) for each in own)
        if is_defined or name in sent or (own and name[0].isupper() and is_for_others(module, name, own[-1])):
            classes = [
                each for each in members(module, name, module.project) if isinstance(each, ast.ClassDef)
            ]
            yield from _with_inner(f"{module.name}.{name}", classes[-1]) if classes else ()


def _with_inner(path: str, cls: ast.ClassDef) -> Iterator[tuple[str, ast.ClassDef]]:
    yield path, cls
    for inner in cls.body:
        if isinstance(inner, ast.ClassDef) and inner.name not in _OPTIONS:
            yield from _with_inner(f"{path}.{inner.name}", inner)


def held_in(call: ast.Call, meta: ast.expr | None = None) -> frozenset[str]:
    """The stand-ins of the app's classes whose objects are among the arguments, or within them."""
    seen: set[ast.AST] = set()
    classes = {cls for node in filter(None, [*_arguments(call), meta]) for cls in _classes_in(node, seen)}
    for cls in classes:
        module_of(cls).project.footprint.defined.add(cls.name)
    return frozenset(schema[STAND_IN] for schema in map(_schema, classes) if schema)


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(each.value for each in call.keywords)]


def _classes_in(node: ast.AST, seen: set[ast.AST]) -> Iterator[ast.ClassDef]:
    """`reaching` would find more, and takes far too long for every argument of a large app."""
    for value in values(node):
        if not isinstance(value, ast.expr | ast.arg) or value in seen or len(seen) > _MOST_VALUES:
            continue
        seen.add(value)
        if cls := _class_of(value):
            yield cls
        for part in _parts(value, cls):
            yield from _classes_in(part, seen)


def _class_of(value: ast.AST) -> ast.ClassDef | None:
    match value:
        case ast.Call(function, [model, *_]) if last_word(function).endswith("get_object_or_404"):
            return class_of(model)
        case ast.Call(ast.Attribute(owner)) if (made := bound_method(value)) and _is_a_factory(made[0]):
            return class_of(owner)
    return class_of(value)


def _is_a_factory(function: Function) -> bool:
    return any(isinstance(each, ast.Call) and last_word(each.func) == "cls" for each in results(function))


def _parts(value: ast.AST, cls: ast.ClassDef | None) -> list[ast.AST]:
    match value:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(_, items):
            return [*items]
        case ast.ListComp(item) | ast.SetComp(item) | ast.DictComp(_, item) | ast.Starred(item):
            return [item]
        case ast.Call(function) if outside(function) in _COLLECTIONS or (
            cls and only(function) is cls and kind_of(cls)
        ):
            return [*_arguments(value)]
        case ast.Call(function) if cls and only(function) is cls and (made := bound_method(value)):
            given = passed(*made).items()
            return [
                node
                for each, node in given
                if any(isinstance(parent(use), ast.Assign) for use in references(each))
            ]
    return []


def _schema(cls: ast.ClassDef) -> Json:
    """Empty for one that has no objects of its own, as a TypedDict."""
    schema: Json = {STAND_IN: "; ".join(notes)} if (notes := pickling(cls)) else {}
    listed = schema_of(cls, Codec()).get("enum") if is_enum(cls) else None
    return schema | {"enum": listed} if listed else schema
