"""Procrastinate's apps and blueprints, and the namespaces under which an app gets a blueprint's tasks."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument, at_each_call
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import Seen, Value, only, origins
from jobcompat.extract.python.analysis.objects import class_names, sources_of
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent

_APP = re.compile(r"procrastinate\.(\w+\.)*(App|DjangoApp|app|current_app)")
_BLUEPRINT = re.compile(r"procrastinate\.(\w+\.)*Blueprint")


class Addition(NamedTuple):
    """One `add_tasks_from`. It has no `blueprints` where they cannot be found."""

    call: ast.Call
    hosts: list[Value]
    blueprints: list[Value]
    namespace: str


def is_app(source: Value) -> bool:
    return any(map(_APP.fullmatch, class_names(source)))


def is_blueprint(source: Value) -> bool:
    return any(map(_BLUEPRINT.fullmatch, class_names(source)))


def holders(node: ast.AST) -> list[Value]:
    """The apps and blueprints that the expression may be."""
    return [source for source in sources_of(node) if is_app(source) or is_blueprint(source)]


class Blueprints:
    def __init__(self, project: Project) -> None:
        self._project = project
        project.footprint.called.update(["add_tasks_from", "add_task_alias"])

    @cached_property
    def additions(self) -> list[Addition]:
        calls = AppSettings(self._project).calls("add_tasks_from")
        return [addition for call in calls for addition in _additions(call)]

    @cached_property
    def unread(self) -> list[ast.Call]:
        return [addition.call for addition in self.additions if not addition.blueprints]

    def prefixes(self, holder: Value, seen: Seen = frozenset()) -> set[str]:
        """What comes before the names of its tasks. Empty where no app is seen to get them."""
        if not is_blueprint(holder):
            return {""}
        found: set[str] = set()
        for addition in self.additions if holder not in seen else ():
            if holder in addition.blueprints:
                outer = [self.prefixes(host, seen | {holder}) for host in addition.hosts] or [{""}]
                own = f"{addition.namespace}:" if addition.namespace else ""
                found.update(prefix + own for prefix in chain(*outer))
        return found


def _additions(call: ast.Call) -> list[Addition]:
    """One for each turn of a loop around it, and for each call of a function that is handed the blueprint."""
    blueprint, namespace = argument(call, 0, "blueprint"), argument(call, 1, "namespace")
    if not isinstance(call.func, ast.Attribute) or not blueprint or not namespace:
        return [Addition(call, [], [], "")]
    host = call.func.value

    def read(_: ast.Call) -> list[Addition]:
        return [
            Addition(call, holders(host), _made(each), str(stand_in(name) or ""))
            for each, name in _in_step(blueprint, namespace)
        ]

    function = next(enclosing(call), None)
    return [*chain(*(at_each_call(function, read) if isinstance(function, Function) else []))] or read(call)


def _made(node: ast.AST) -> list[Value]:
    """One from another package has no tasks here. One that is only annotated may be any."""
    sources = sources_of(node)
    is_known = all(
        is_blueprint(each) if isinstance(each, ast.Call) else isinstance(each, str) and not is_blueprint(each)
        for each in sources
    )
    return sources if is_known else []


def _in_step(first: ast.expr, second: ast.expr) -> list[tuple[ast.AST, ast.AST]]:
    """The values that the two have together, where a loop takes both from the rows of a table."""
    match origins(first), origins(second):
        case [ast.Name() as one], [ast.Name() as other] if isinstance(row := parent(one), ast.Tuple):
            if isinstance(loop := parent(row), ast.For) and other in row.elts:
                rows = list(_rows(loop.iter))
                if rows and all(len(each) == len(row.elts) for each in rows):
                    return [(each[row.elts.index(one)], each[row.elts.index(other)]) for each in rows]
    return [(first, second)]


def _rows(table: ast.expr) -> Iterator[list[ast.expr]]:
    match table:
        case ast.Call(ast.Attribute(owner, "items")) if isinstance(found := only(owner), ast.Dict):
            yield from (
                [key, item] if key else [] for key, item in zip(found.keys, found.values, strict=True)
            )
        case _:
            yield from (row.elts if isinstance(row, ast.Tuple | ast.List) else [] for row in listed(table))
