"""The app's subclasses of a framework's class, and its objects."""

import ast
from collections.abc import Callable

from jobcompat.extract.python.analysis.calls import results
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.names import Seen, Value, aliased, bound, lineage, member, values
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
                if cls.name not in words:
                    words.append(cls.name)
    return found


def own_classes(cls: ast.ClassDef) -> list[ast.ClassDef]:
    found = [each for each in lineage(cls) if isinstance(each, ast.ClassDef)]
    module_of(cls).project.footprint.defined.update(each.name for each in found)
    return found


def is_a_django_model(cls: ast.ClassDef) -> bool:
    bases = (base for base in lineage(cls) if isinstance(base, str) and base.startswith("django."))
    return any(base.endswith(("Model", "User")) for base in bases)


def method(cls: ast.ClassDef, name: str) -> Function | None:
    found = member(cls, name, module_of(cls).project)
    return next((each for each in reversed(found) if isinstance(each, Function)), None)


def attribute(cls: ast.ClassDef, name: str) -> Json:
    """None where the class and its bases in the app do not set it, in their bodies or in `__init__`."""
    for statement in start.body if (start := method(cls, "__init__")) else ():
        match statement:
            case ast.Assign([ast.Attribute(ast.Name("self"), word)], value) if word == name:
                return evaluated(value)
    found = member(cls, name, module_of(cls).project)
    return evaluated(bound(found[-1])[0]) if found else None


def is_app(node: ast.AST, word: str, seen: Seen = frozenset()) -> bool:
    """Whether it is an app of the framework called `word`, its class, or a function that gives one."""
    return any(_is_app(value, word, seen | {value}) for value in values(node) if value not in seen)


def _is_app(value: Value, word: str, seen: Seen) -> bool:
    match value:
        case str():
            return word in value.lower()
        case ast.Call(made):
            return is_app(made, word, seen)
        case ast.ClassDef():
            return any(isinstance(base, str) and base.endswith(word.title()) for base in lineage(value))
        case ast.FunctionDef():
            return any(is_app(result, word, seen) for result in (value.returns, *results(value)) if result)
        case ast.arg(annotation=ast.expr() as annotation) if is_app(annotation, word, seen):
            return True
    return isinstance(value, ast.AST) and word in ast.unparse(value).lower()
