"""The classes that a worker finds when it loads a pickle."""

import ast
from collections.abc import Iterator
from functools import cache

from jobcompat.extract.model import Definition
from jobcompat.extract.python.analysis.exports import is_for_others, is_there_at_run_time, members
from jobcompat.extract.python.analysis.project import Module, Project
from jobcompat.extract.python.missing_tasks import LONGEST_ID
from jobcompat.extract.python.pickles.schemas import Class, is_a_class, of_objects
from jobcompat.formats.call.outline import STAND_IN
from jobcompat.formats.call.pickles import Pickled, objects_in
from jobcompat.values import Json

_OPTIONS = ("Meta", "Config", "Media")


def loadable(project: Project, jobs: list[Definition]) -> dict[str, Json]:
    """A function, or an import that its module has for its own use, counts only if these jobs hold it."""
    schema, sent = cache(of_objects), _held_by(jobs)
    names = {each.path.rpartition(".")[2] for each in sent}
    found = (each for module in project.modules for each in _of_module(module, names))
    listed = {path: schema(cls) for path, cls in found if schema(cls)}
    listed |= {each.path: {STAND_IN: each.stand_in} for each in sent if each.is_a_function}
    return {path: each for path, each in listed.items() if len(path) <= LONGEST_ID}


def _held_by(jobs: list[Definition]) -> list[Pickled]:
    schemas: list[Json] = []
    for job in jobs:
        schemas += ([*call.args, call.kwargs] for site in job.sites for call in site.calls)
        schemas += (parameter.type for parameter in job.parameters)
        schemas += job.pickled
    return list(objects_in(schemas))


def _of_module(module: Module, sent: set[str]) -> Iterator[tuple[str, Class]]:
    bindings = module.scope.bindings
    for name in (*bindings, *(sorted(sent - bindings.keys()) if "*" in bindings else ())):
        own = list(filter(is_there_at_run_time, bindings.get(name, ())))
        is_defined = any(isinstance(each, ast.ClassDef) for each in own)
        if is_defined or name in sent or (own and name[0].isupper() and is_for_others(module, name, own[-1])):
            classes = [*filter(is_a_class, members(module, name, module.project))]
            yield from _with_inner(f"{module.name}.{name}", classes[-1]) if classes else ()


def _with_inner(path: str, cls: Class) -> Iterator[tuple[str, Class]]:
    yield path, cls
    for inner in cls.body if isinstance(cls, ast.ClassDef) else ():
        if isinstance(inner, ast.ClassDef) and inner.name not in _OPTIONS:
            yield from _with_inner(f"{path}.{inner.name}", inner)
