"""What a worker gets when it imports the dotted path in a job."""

import ast
import sys
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import positional
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.exports import members
from jobcompat.extract.python.analysis.names import Value
from jobcompat.extract.python.analysis.project import (
    Function,
    Module,
    Project,
    module_of,
    parent,
)
from jobcompat.extract.python.analysis.reaching import (
    is_marked,
)
from jobcompat.extract.python.missing_tasks import open_function


class Target(NamedTuple):
    """A method's id has the class that is pickled with the job, which is `cls`."""

    id: str
    function: Function | None = None  # None where the id names no function of the app.
    cls: ast.ClassDef | None = None
    is_of_a_global: bool = False  # The path goes through an object that workers have, so none is pickled.
    is_a_class: bool = False  # A worker calls `cls` itself.


def of_class(path: str, cls: ast.ClassDef) -> Target:
    """Without an `__init__` of the app's, it is taken to accept any call."""
    module = module_of(cls)
    function = method(cls, "__init__") or open_function(module.project, module.file)
    return Target(path, function, cls, is_of_a_global=True, is_a_class=True)


def imported(project: Project, path: str) -> tuple[Value | None, list[Value]]:
    """What has the last name of the path, and what that name is. A worker takes the longest module."""
    steps = path.split(".")
    for end in range(len(steps) - 1, max(len(steps) - 3, 0), -1):
        if module := project.module(".".join(steps[:end])):
            owners = [module] if end == len(steps) - 1 else members(module, steps[end], project)
            return next(((owner, members(owner, steps[-1], project)) for owner in owners), (module, []))
    return None, []


def by_path(project: Project, path: str) -> Target:
    owner, found = imported(project, path)
    function = next((each for each in reversed(found) if isinstance(each, Function)), None)
    if not function and (classes := [each for each in found if isinstance(each, ast.ClassDef)]):
        return of_class(path, classes[-1])
    if not function or not isinstance(home := parent(function), ast.ClassDef):
        return Target(path, function)
    if is_marked(function, "staticmethod") or not positional(function):
        return Target(path, function)
    if isinstance(owner, ast.ClassDef):
        return Target(path, function, owner)
    return Target(path, function, home, is_of_a_global=True)


def may_be_imported(project: Project, id: str) -> bool:
    """A library's function, or a name that the app gives to something that cannot be read."""
    if "<" in id:
        return False
    owner, found = imported(project, id)
    if owner:
        return bool(found) or not isinstance(owner, Module) or "__getattr__" in owner.scope.bindings
    package = id.partition(".")[0]
    if any(module.name.partition(".")[0] == package for module in project.modules):
        return False
    imports = (each for text in project.texts for each in text.imports)
    libraries = {(module or plain).partition(".")[0] for module, _, plain in imports}
    return package in libraries or package in sys.stdlib_module_names
