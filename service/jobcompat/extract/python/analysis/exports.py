"""What a module has once a worker has imported it."""

import ast
import re

from jobcompat.extract.python.analysis.names import Value, bound, is_read, member, only
from jobcompat.extract.python.analysis.project import Module, Project, parent

_NEVER = re.compile(r"(\w+\.)?TYPE_CHECKING|__name__ == '__main__'")


def members(owner: Value, name: str, project: Project) -> list[Value]:
    if isinstance(owner, Module) and is_gone(owner, name):
        return []
    if isinstance(owner, ast.Call) and isinstance(cls := only(owner.func), ast.ClassDef):
        owner = cls
    return [value for origin in member(owner, name, project) for value in bound(origin)]


def is_gone(module: Module, name: str) -> bool:
    """The module binds it only for other readers than a worker, or ends with `del f` or `f = None`."""
    if not (bindings := module.scope.bindings.get(name)):
        return False
    if not (lines := [getattr(each, "lineno", 0) for each in bindings if is_there_at_run_time(each)]):
        return True
    return any(_clears(node) and getattr(node, "lineno", 0) >= max(lines) for node in module.mentions(name))


def _clears(node: ast.AST) -> bool:
    match statement := parent(node):
        case ast.Delete(targets) | ast.Assign(targets, ast.Constant()):
            return (
                isinstance(node, ast.Name) and node in targets and isinstance(parent(statement), ast.Module)
            )
    return False


def is_for_others(module: Module, name: str, binding: ast.AST) -> bool:
    """An assignment, or an import that its module does not use."""
    return isinstance(binding, ast.Name) or not any(map(is_read, module.mentions(name)))


def is_there_at_run_time(binding: ast.AST) -> bool:
    """In a worker, which imports the module."""
    node = binding
    while not isinstance(above := parent(node), ast.Module):
        if isinstance(above, ast.If) and node in above.body and _NEVER.fullmatch(ast.unparse(above.test)):
            return False
        node = above
    return True
