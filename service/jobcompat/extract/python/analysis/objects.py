"""Where an object comes from, through the app's variables, attributes and factories."""

import ast
from collections.abc import Callable
from typing import TypeVar

from jobcompat.extract.python.analysis.calls import passed, results, running
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.instances import annotated, callee, class_of
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    assigned,
    dotted,
    is_read,
    last_word,
    lineage,
    only,
    outside,
    values,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent
from jobcompat.values import MISSING

T = TypeVar("T")
_DEEPEST = 12


def traced(node: ast.AST, read: Callable[[Value], list[T]], seen: Seen = frozenset()) -> list[T]:
    """What `read` gives for each source of the object: most often a call, or a name from outside the app.

    It runs while the factories on the way have their arguments.
    """
    unseen = [value for value in values(node) if value not in seen] if len(seen) < _DEEPEST else []
    return [each for value in unseen for each in _traced(value, read, seen | {value})]


def sources_of(node: ast.AST) -> list[Value]:
    return list(dict.fromkeys(traced(node, lambda value: [value])))


def _traced(value: Value, read: Callable[[Value], list[T]], seen: Seen) -> list[T]:
    def each_of(nodes: list[ast.expr | None]) -> list[T]:
        return [each for node in nodes if node for each in traced(node, read, seen)]

    match value:
        case ast.Call(function, [_, inner]) if outside(function) == "typing.cast":
            return each_of([inner])
        case ast.Call() if (found := callee(value)) and found[0].name != "__init__":
            with running(found[0], passed(*found)):
                return each_of(results(found[0])) or each_of([found[0].returns])
        case ast.Call(ast.Attribute(owner, method)) if method.startswith("with_"):
            return each_of([owner])
        case ast.Subscript(table, key) if isinstance(found_table := only(table), ast.Dict):
            wanted, pairs = constant(key), zip(found_table.keys, found_table.values, strict=True)
            return each_of([item for name, item in pairs if name and wanted in (MISSING, constant(name))])
        case ast.Attribute(owner, name) if cls := class_of(owner):
            return each_of(_held(cls, name)) or read(value)
        case ast.arg(annotation=ast.expr() as annotation):
            return read(annotated(annotation) or value)
        case ast.Constant(None):
            return []
    return read(value)


def _held(cls: ast.ClassDef, name: str) -> list[ast.expr | None]:
    """What the class, its methods or its property give the attribute."""
    project, classes = module_of(cls).project, set(lineage(cls))
    stores = (each for each in project.mentions(name) if isinstance(each, ast.Attribute | ast.Name))
    found = [assigned(each) for each in stores if not is_read(each) and _is_member(each, classes)]
    properties = (each for each in project.definitions(name) if parent(each) in classes)
    return [*found, *(result for each in properties for result in results(each))]


def _is_member(store: ast.AST, classes: set[ast.ClassDef | str]) -> bool:
    if isinstance(store, ast.Attribute):
        return class_of(store.value) in classes
    return next(enclosing(store), None) in classes


def class_names(source: Value) -> list[str]:
    """The dotted names of the classes from outside the app that it is an object of, or else its own."""
    made = values(source.func) if isinstance(source, ast.Call) else [source]
    found = (each for cls in made for each in (lineage(cls) if isinstance(cls, ast.ClassDef) else [cls]))
    return [each for each in found if isinstance(each, str)]


def own_class(source: Value) -> ast.ClassDef | None:
    cls = only(source.func) if isinstance(source, ast.Call) else source
    return cls if isinstance(cls, ast.ClassDef) else None


def decorated_alike(decorator: ast.Attribute) -> list[Function]:
    """The functions with this decorator, of what is by all signs the same object."""

    def owner(node: ast.Attribute) -> set[str]:
        return {dotted(each) or last_word(node.value) for each in values(node.value)}

    found = []
    for node in module_of(decorator).project.mentions(decorator.attr):
        use = parent(node) if isinstance(parent(node), ast.Call) else node
        function = parent(use)
        if isinstance(node, ast.Attribute) and isinstance(function, Function):
            found += [function] if use in function.decorator_list and owner(node) == owner(decorator) else []
    return found
