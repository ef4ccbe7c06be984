"""The app's subclasses of a framework's class."""

import ast
from collections.abc import Callable

from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.names import aliased, bound, lineage, member
from jobcompat.extract.python.analysis.project import Function, Project, module_of, parent
from jobcompat.values import Json


def subclasses(project: Project, word: str, is_base: Callable[[ast.ClassDef], bool]) -> list[ast.ClassDef]:
    """The classes below one that is called `word`, at any depth."""
    found: list[ast.ClassDef] = []
    words = [word]
    for name in words:
        for node in aliased(project, [name]):
            cls = parent(parent(node)) if isinstance(parent(node), ast.Subscript) else parent(node)
            if isinstance(cls, ast.ClassDef) and cls not in found and is_base(cls):
                found.append(cls)
                words += [cls.name] * (cls.name not in words)
    return found


def own_classes(cls: ast.ClassDef) -> list[ast.ClassDef]:
    return [each for each in lineage(cls) if isinstance(each, ast.ClassDef)]


def method(cls: ast.ClassDef, name: str) -> Function | None:
    found = member(cls, name, module_of(cls).project)
    return next((each for each in reversed(found) if isinstance(each, Function)), None)


def attribute(cls: ast.ClassDef, name: str) -> Json:
    """None where the class and its bases in the app do not set it."""
    found = member(cls, name, module_of(cls).project)
    return stand_in(bound(found[-1])[0]) if found else None
