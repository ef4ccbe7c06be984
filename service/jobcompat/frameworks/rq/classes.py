"""The classes that a worker finds when it loads a pickle, each under all its paths."""

import ast
from collections.abc import Iterator
from functools import cache

from jobcompat.extract.python.analysis.constants import is_enum
from jobcompat.extract.python.analysis.project import Module, Project
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.class_notes import pickling
from jobcompat.extract.python.missing_tasks import LONGEST_ID
from jobcompat.formats.call.outline import STAND_IN
from jobcompat.frameworks.rq.paths import is_for_others, is_there_at_run_time, members
from jobcompat.values import Json

_OPTIONS = ("Meta", "Config", "Media")


def loadable(project: Project, sent: set[str]) -> dict[str, Json]:
    """An import that its module has for its own use counts only for the class names that are `sent`."""
    schema = cache(_schema)
    found = (each for module in project.modules for each in _of_module(module, sent))
    return {path: schema(cls) for path, cls in found if len(path) <= LONGEST_ID and schema(cls)}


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


def _schema(cls: ast.ClassDef) -> Json:
    """Empty for one that has no objects of its own, as a TypedDict."""
    schema: Json = {STAND_IN: "; ".join(notes)} if (notes := pickling(cls)) else {}
    listed = schema_of(cls, Codec()).get("enum") if is_enum(cls) else None
    return schema | {"enum": listed} if listed else schema
