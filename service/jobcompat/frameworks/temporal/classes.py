"""The classes that are workflows or activities, and the signals and updates of the workflows."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.model import Remark
from jobcompat.extract.python.analysis.calls import argument, call_around, call_of
from jobcompat.extract.python.analysis.classes import method, own_classes
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import Value, only, reads, references, values
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, location, parent
from jobcompat.extract.python.class_fields import members_of
from jobcompat.extract.python.decorators import Decorators, Maker
from jobcompat.frameworks.temporal.jobs import Kind
from jobcompat.values import Json

_HANDLERS: tuple[Kind, ...] = ("signal", "update")


class Declaration(NamedTuple):
    """`use` is the decorator that makes it a job. A dynamic one has None for a name."""

    kind: Kind
    function: Function
    name: Json
    is_named: bool = False
    cls: ast.ClassDef | None = None
    use: ast.AST | None = None


def is_of_sdk(node: ast.AST, name: str) -> bool:
    """Whether it names this member of the SDK, such as `workflow.run`."""
    return f"temporalio.{name}" in values(node.func if isinstance(node, ast.Call) else node)


def marked(cls: ast.ClassDef, word: str) -> list[tuple[Function, ast.expr]]:
    """Its methods, the inherited ones too, that have this decorator of `workflow`."""
    methods = (each for each in members_of(cls).values() if isinstance(each, Function))
    return [
        (each, use) for each in methods for use in each.decorator_list if is_of_sdk(use, f"workflow.{word}")
    ]


def declared_classes(project: Project, bare: Maker, remarks: list[Remark]) -> Iterator[Declaration]:
    defining = {
        kind: [node for node in reads(project, "defn") if is_of_sdk(node, f"{kind}.defn")]
        for kind in ("workflow", "activity")
    }
    runs = (parent(node) for node in reads(project, "run") if is_of_sdk(node, "workflow.run"))
    with_run = [parent(each) for each in runs if isinstance(each, Function)]
    for cls in _classes([*with_run, *map(_decorated, defining["workflow"])]):
        found = _definition(cls, _decorators(project, bare, "workflow", defining["workflow"]))
        if found and (methods := marked(cls, "run")):
            yield _declaration("workflow", methods[0][0], cls, *found)
        elif cls.decorator_list and not found:
            message = f"`{cls.name}` has a `@workflow.run`, and no decorator that is known to define it"
            remarks.append(Remark(location(cls), message, hides_tasks=True))
    for cls in _classes([*map(_decorated, defining["activity"])]):
        found = _definition(cls, _decorators(project, bare, "activity", defining["activity"]))
        if found and (call := method(cls, "__call__")):
            yield _declaration("activity", call, cls, *found)


def name_by(maker: Maker, default: str) -> Json:
    return None if maker.options.get("dynamic") else maker.options.get("name") or default


def handlers_of(cls: ast.ClassDef) -> Iterator[Declaration]:
    for kind in _HANDLERS:
        for function, use in marked(cls, kind):
            maker = Maker("", {"name": "name", "dynamic": "dynamic"})
            maker = maker.given(use) if isinstance(use, ast.Call) else maker
            yield Declaration(kind, function, name_by(maker, function.name), "name" in maker.options)
        yield from _set_at_run_time(cls, kind)


def _set_at_run_time(cls: ast.ClassDef, kind: Kind) -> Iterator[Declaration]:
    for call in (node for each in own_classes(cls) for node in ast.walk(each)):
        if isinstance(call, ast.Call) and is_of_sdk(call, f"workflow.set_{kind}_handler"):
            name, handler = argument(call, 0, "name"), argument(call, 1, "handler")
            function = only(handler) if handler else None
            if isinstance(handler, ast.Attribute) and class_of(handler.value):
                function = method(cls, handler.attr)
            if name and isinstance(text := evaluated(name), str) and isinstance(function, Function):
                yield Declaration(kind, function, text, is_named=True)


def _declaration(kind: Kind, run: Function, cls: ast.ClassDef, use: ast.AST, maker: Maker) -> Declaration:
    return Declaration(kind, run, name_by(maker, cls.name), bool(maker.options.get("name")), cls, use)


def _classes(nodes: list[ast.AST]) -> list[ast.ClassDef]:
    return list(dict.fromkeys(each for each in nodes if isinstance(each, ast.ClassDef)))


def _decorated(decorator: ast.AST) -> ast.AST:
    return parent(call_of(decorator) or decorator)


def _decorators(project: Project, bare: Maker, kind: str, defining: list[ast.AST]) -> Decorators:
    def recognise(node: ast.AST, value: Value) -> Maker | None:
        return bare if value == f"temporalio.{kind}.defn" else None

    decorators = Decorators(project, defaultdict(lambda: bare), [recognise])
    decorators.wrapping = {
        outer for node in defining for outer in enclosing(node) if isinstance(outer, Function)
    }
    return decorators


def _definition(cls: ast.ClassDef, decorators: Decorators) -> tuple[ast.AST, Maker] | None:
    """A decorator of the class, or a call that is given it."""
    calls = (call for use in references(cls) if (call := call_around(use)) and call.args[:1] == [use])
    for use in (*cls.decorator_list, *calls):
        if maker := decorators.maker(use, cls):  # type: ignore[arg-type]
            return use, maker
    return None
