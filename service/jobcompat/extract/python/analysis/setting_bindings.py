"""Where the settings bind a name that the app reads: in Django's modules, or in a class of settings."""

import ast

from jobcompat.extract.python.analysis.deployments import in_force
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    member,
    origins,
    values,
)
from jobcompat.extract.python.analysis.project import (
    Function,
    module_of,
    parent,
)


def bindings_of(node: ast.AST) -> list[Value]:
    """As `origins`, and on into the settings."""
    return [each for origin in origins(node) or [node] for each in in_settings(origin, node) or [origin]]


def given_in_settings(node: ast.AST) -> list[ast.expr]:
    """What is in force for it, if it reads one of Django's settings or gets one by `getattr`."""
    read = [each for each in origins(node) or [node] if isinstance(each, str | ast.Call)]
    found = nodes_among([each for origin in read for each in in_settings(origin, node)])
    given = (assigned(each) if isinstance(each, ast.Name) else each for each in found)
    return [each for each in given if isinstance(each, ast.expr)]


def in_settings(value: Value, asked: ast.AST) -> list[Value]:
    """Where Django's settings or a class of settings bind it."""
    match value:
        case str(path) if path.startswith("django.conf.settings."):
            return _in_djangos(path.rpartition(".")[2], asked)
        case ast.Attribute(owner, name):
            return _in_a_class(owner, name)
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *default]):
            if "django.conf.settings" not in values(owner):
                return _in_a_class(owner, name)
            # Where the settings are out of sight, they may have it.
            unset = values(default[0]) if default and module_of(asked).project.django_settings else []
            return _in_djangos(name, asked) or unset
    return []


def _in_djangos(name: str, asked: ast.AST) -> list[Value]:
    project = module_of(asked).project
    found = [origin for owner in project.django_settings for origin in member(owner, name, project)]
    # Stored contracts have the values of all files in a parameter's default.
    if isinstance(parent(asked), ast.arguments):
        return found
    kept = in_force(dict.fromkeys(nodes_among(found)))
    return [each for each in found if each in kept or not isinstance(each, ast.AST)]


def _in_a_class(instance: ast.expr, name: str) -> list[Value]:
    return [origin for cls in classes_of(instance) for origin in member(cls, name, module_of(cls).project)]


def classes_of(settings: ast.expr) -> list[ast.ClassDef]:
    return [cls for call in values(settings) for cls in _makers(call) if isinstance(cls, ast.ClassDef)]


def _makers(made: Value, depth: int = 0) -> list[Value]:
    """What is called for an object, past a function such as `get_settings` that only returns one."""
    found: list[Value] = []
    for maker in values(made.func) if isinstance(made, ast.Call) and depth < 2 else ():
        last = maker.body[-1] if isinstance(maker, Function) else None
        results = values(last.value) if isinstance(last, ast.Return) and last.value else []
        found += [each for result in results for each in _makers(result, depth + 1)] or [maker]
    return found


def nodes_among(found: list[Value]) -> list[ast.AST]:
    return [value for value in found if isinstance(value, ast.AST)]
