"""A lambda that is given to `register_task`, read as the function that it is."""

import ast
from keyword import iskeyword

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.names import only
from jobcompat.extract.python.analysis.project import Function, Module, module_of

_NAME = "_lambda"


def named_lambda(call: ast.Call) -> ast.Lambda | None:
    """Without a name, Taskiq draws another id in each process."""
    given = argument(call, 0, "func")
    found = only(given) if given and argument(call, 1, "task_name") else None
    return found if isinstance(found, ast.Lambda) else None


def as_function(given: ast.Lambda) -> Function:
    """It has the lambda's line, and the names of its module."""
    home = module_of(given)
    used = {each.id for each in ast.walk(given) if isinstance(each, ast.Name)}
    lines = [""] * (given.lineno - 1)
    lines.append(f"def {_NAME}({ast.unparse(given.args)}): return {ast.unparse(given.body)}")
    if all(each.isidentifier() and not iskeyword(each) for each in home.name.split(".")):
        lines += (f"from {home.name} import {name}" for name in sorted(used & home.scope.bindings.keys()))
    function = Module(home.project, home.file, home.name, "\n".join(lines)).scope.bindings[_NAME][0]
    assert isinstance(function, ast.FunctionDef)
    return function
