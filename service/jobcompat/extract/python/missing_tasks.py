"""Ids that a schedule or a call names, and that no task has."""

import ast
import re
from pathlib import Path as File

from jobcompat.contracts.model import NAME
from jobcompat.extract.python.analysis.names import last_word, resolved
from jobcompat.extract.python.analysis.project import Function, Module, Project, module_of, parent, scope_of
from jobcompat.extract.python.tasks import Task

LONGEST_ID = 255


def open_function(project: Project, file: File) -> Function:
    """Stands for a function that is not here. It takes any call, so that a contract can say what is sent."""
    (function,) = Module(project, file, "", "def job(*args, **kwargs): ...").scope.bindings["job"]
    assert isinstance(function, ast.FunctionDef)
    return function


def missing_task(id: str, framework: str | None, where: ast.AST) -> Task:
    function = open_function(module_of(where).project, module_of(where).file)
    return Task(framework=framework, function=function, id=id, is_named=True, worker="none")


def is_surely_missing(task: Task, project: Project, found: list[Task]) -> bool:
    """Whether it is sent, and nothing that was not taken for a task looks as if it had the id."""
    if not task.sites or not re.match(NAME, task.id) or len(task.id) > LONGEST_ID:
        return False
    known = {each.definition for each in found}
    likely = [*resolved(project, task.id), *map(_named_by, project.mentions(task.id))]
    return not any(_may_be_a_task(each) and each not in known for each in likely)


def _named_by(text: ast.AST) -> ast.AST | None:
    """The definition that has this text in a decorator, or as its `name`."""
    above = parent(text)
    if isinstance(above, ast.Assign) and last_word(above.targets[0]) == "name":
        return scope_of(above).node
    call = parent(above) if isinstance(above, ast.keyword) else above
    return parent(call) if call in getattr(parent(call), "decorator_list", ()) else None


def _may_be_a_task(value: object) -> bool:
    """A decorator or a base that is not known may make one."""
    if isinstance(value, ast.ClassDef):
        return bool(value.bases or value.decorator_list)
    return isinstance(value, Function) and bool(value.decorator_list)
