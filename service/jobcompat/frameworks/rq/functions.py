"""All that a worker would import and run, whether or not anything enqueues it."""

import ast
import re
from collections.abc import Collection, Iterator

from jobcompat.extract.python.analysis.classes import method, own_classes
from jobcompat.extract.python.analysis.exports import is_for_others, is_gone, is_there_at_run_time, members
from jobcompat.extract.python.analysis.names import lineage
from jobcompat.extract.python.analysis.project import Function, Module, Project, opened, parent
from jobcompat.extract.python.analysis.reaching import family, is_marked, is_property
from jobcompat.frameworks.rq.paths import Target, of_class
from jobcompat.frameworks.rq.targets import of_method

_FOR_JOBS = {"tasks", "jobs", "worker", "workers"}
# Objects with any other base of a library's, as views and forms, are hardly ever pickled.
_PLAIN_BASE = re.compile(r".*(?:Model|\.ABC|\.object|\.Generic)|\?")


def importable(project: Project, jobs: Collection[Target]) -> Iterator[Target]:
    """Left out are most inherited methods, and the imports of what is no job and is used there."""
    for module in project.modules:
        yield from _of_module(module, jobs)
    for job in jobs:
        if not (job.cls and job.function) or job.is_a_class:
            continue
        homes = [each for each in own_classes(job.cls) if job.function.name in opened(each).bindings]
        yield from _methods(job.cls, [job.cls], takes_objects=True)
        for cls in family(homes[-1]) if homes else ():
            yield from (of_method(cls, each) for each in [method(cls, job.function.name)] if each)


def _of_module(module: Module, jobs: Collection[Target]) -> Iterator[Target]:
    for name, bindings in module.scope.bindings.items():
        if is_gone(module, name):
            continue
        if name == "*":
            named = {each.name for job in jobs if (each := job.cls or job.function)}
            for starred in sorted(named - module.scope.bindings.keys()):
                yield from _under_another_name(module, starred, jobs, is_offered=False)
        elif isinstance(last := [*filter(is_there_at_run_time, bindings)][-1], ast.ClassDef):
            yield from _of_class(last, module)
        elif isinstance(last, Function):
            yield Target(f"{module.name}.{name}", last)
        else:
            yield from _under_another_name(module, name, jobs, is_for_others(module, name, last))


def _under_another_name(
    module: Module, name: str, jobs: Collection[Target], is_offered: bool
) -> Iterator[Target]:
    """An import or an assignment. One that the module has for its own use counts only for a job."""
    found = members(module, name, module.project)
    path = f"{module.name}.{name}"
    functions = [each for each in found if isinstance(each, Function)]
    for function in (each for each in functions[-1:] if not isinstance(parent(each), ast.ClassDef)):
        if is_offered or any(job.function is function for job in jobs):
            yield Target(path, function)
    for job in jobs:
        if job.function and job.cls in found:
            yield job._replace(id=path if job.is_a_class else f"{path}.{job.function.name}")


def _of_class(cls: ast.ClassDef, module: Module) -> Iterator[Target]:
    bases, is_for_jobs = lineage(cls), not _FOR_JOBS.isdisjoint(module.name.split("."))
    takes_objects = is_for_jobs or all(_PLAIN_BASE.fullmatch(base) for base in bases if isinstance(base, str))
    homes = [base for base in bases if isinstance(base, ast.ClassDef)] if is_for_jobs else [cls]
    yield from _methods(cls, homes, takes_objects)
    if takes_objects and any("__init__" in opened(each).bindings for each in homes):
        yield of_class(f"{module.name}.{cls.name}", cls)


def _methods(cls: ast.ClassDef, homes: list[ast.ClassDef], takes_objects: bool) -> Iterator[Target]:
    for each in (node for home in homes for node in home.body if isinstance(node, Function)):
        if is_property(each) or (each.name.startswith("__") and each.name != "__call__"):
            continue
        if takes_objects or is_marked(each, "staticmethod") or is_marked(each, "classmethod"):
            yield of_method(cls, each)
