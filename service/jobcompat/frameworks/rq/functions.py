"""All that a worker would import and run, whether or not anything enqueues it."""

import ast
import re
from collections.abc import Collection, Iterator

from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.names import bound, is_read, lineage, member
from jobcompat.extract.python.analysis.project import Function, Module, Project, opened, parent
from jobcompat.extract.python.analysis.reaching import family, is_marked, is_property
from jobcompat.frameworks.rq.targets import Target, is_there_at_run_time, of_method

_FOR_JOBS = {"tasks", "jobs", "worker", "workers"}
_ABOUT_QUEUES = re.compile(r"rq\b|\.enqueue")


def importable(project: Project, jobs: Collection[Target]) -> Iterator[Target]:
    """Most methods of objects are left out, and so are the imports of what is no job and is used there."""
    functions = {job.function for job in jobs if job.function}
    for module in project.modules:
        yield from _of_module(module, functions)
    for job in jobs:
        if not (job.cls and job.function):
            continue
        roots = [each for each in lineage(job.cls) if isinstance(each, ast.ClassDef)]
        root = [each for each in roots if job.function.name in opened(each).bindings][-1]
        yield from _methods(job.cls, has_jobs=True)
        for cls in family(root):
            yield from (of_method(cls, each) for each in [method(cls, job.function.name)] if each)


def _of_module(module: Module, jobs: Collection[Function]) -> Iterator[Target]:
    is_for_jobs = not _FOR_JOBS.isdisjoint(module.name.split(".")) or _ABOUT_QUEUES.search(module.text)
    for name, bindings in module.scope.bindings.items():
        if not (bindings := list(filter(is_there_at_run_time, bindings))):
            continue
        if name == "*":
            yield from _starred(module, jobs)
        elif isinstance(last := bindings[-1], ast.ClassDef):
            yield from _methods(last, bool(is_for_jobs))
        elif isinstance(last, Function):
            yield Target(f"{module.name}.{name}", last)
        else:
            is_kept_for_others = isinstance(last, ast.Name) or not any(map(is_read, module.mentions(name)))
            for function in _functions(module, name):
                if function in jobs or (is_kept_for_others and module.file.stem != "__init__"):
                    yield Target(f"{module.name}.{name}", function)


def _functions(module: Module, name: str) -> list[Function]:
    found = (value for origin in member(module, name, module.project) for value in bound(origin))
    return [each for each in found if isinstance(each, Function) and not _is_in_a_class(each)][-1:]


def _is_in_a_class(function: Function) -> bool:
    return isinstance(parent(function), ast.ClassDef)


def _starred(module: Module, jobs: Collection[Function]) -> Iterator[Target]:
    for name in sorted({function.name for function in jobs} - module.scope.bindings.keys()):
        yield from (Target(f"{module.name}.{name}", function) for function in _functions(module, name))


def _methods(cls: ast.ClassDef, has_jobs: bool) -> Iterator[Target]:
    for each in cls.body:
        if not isinstance(each, Function) or is_property(each):
            continue
        needs_no_object = is_marked(each, "staticmethod") or is_marked(each, "classmethod")
        if each.name == "__call__" or (not each.name.startswith("__") and (has_jobs or needs_no_object)):
            yield of_method(cls, each)
