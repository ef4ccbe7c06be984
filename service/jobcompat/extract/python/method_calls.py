"""What a job gets where a method of the app's hands its own arguments on."""

import ast
from collections.abc import Callable

from jobcompat.extract.python.analysis.callers import callers_of, each_run
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, opened, parent
from jobcompat.extract.python.analysis.reaching import reaching
from jobcompat.extract.python.arguments import Forms
from jobcompat.extract.python.tasks import Task

_MOST_METHODS = 3


def is_open(forms: Forms) -> bool:
    return any(form.more_args or form.more_kwargs for form in forms)


def at_method_calls(read: Callable[[], Forms], call: ast.Call, task: Task) -> Forms:
    """What `read` gives as the calls of the method around `call` run it, where that sends this task."""

    def within(where: ast.AST, depth: int) -> Forms:
        function = next(enclosing(where), None)
        if not depth or not isinstance(function, Function) or opened(function).given:
            return []
        found: Forms = []
        module_of(function).project.footprint.called.add(function.name)
        for caller in (each for each in callers_of(function).seen if each.is_sure):
            for _ in each_run(caller.frames):
                if any(each in task.handles for each in [*reaching(getattr(call.func, "value", call))]):
                    found += (is_open(forms := read()) and within(caller.node, depth - 1)) or forms
        return found

    method = next(enclosing(call), None)
    return within(call, _MOST_METHODS) if method and isinstance(parent(method), ast.ClassDef) else []
