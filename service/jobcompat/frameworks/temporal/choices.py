"""What an expression may be, past tables, attributes of `self` and the callers of its function."""

import ast
from collections.abc import Callable, Iterator

from jobcompat.extract.python.analysis.calls import calls_of, passed, results, running
from jobcompat.extract.python.analysis.classes import own_classes
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.containers import changes
from jobcompat.extract.python.analysis.instances import callee, class_of, with_self
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    is_read,
    last_word,
    outside,
    reads,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, opened, parent
from jobcompat.extract.python.analysis.spans import as_written
from jobcompat.values import MISSING

# The nodes that led to a value. Some are calls of the functions in which the earlier ones stand.
Way = tuple[ast.AST, ...]
Visit = Callable[[Value, Way], None]
_LONGEST_WAY = 12
_MOST_STEPS = 2000
_MOST_HELPERS = 2
_PLAIN = {"staticmethod", "classmethod", "cache", "lru_cache"}


def visit_choices(node: ast.AST, visit: Visit) -> None:
    """While a choice is visited, each function on its way is read as that call runs it."""
    _Walk(visit).through(node, ())


def choices(node: ast.AST) -> list[Value]:
    found: list[Value] = []
    visit_choices(node, lambda value, _: found.append(value))
    return list(dict.fromkeys(found))


def callers(function: Function) -> list[ast.Call]:
    """With an argument for `self`. Empty unless all of them are in sight."""
    project, owner = module_of(function).project, parent(function)
    if any(last_word(getattr(each, "func", each)) not in _PLAIN for each in function.decorator_list):
        return []
    project.footprint.called.add(function.name)
    if not isinstance(owner, ast.ClassDef):
        uses = [calls_of(use) for use in references(function)]
        return [call for calls in uses for call in calls] if all(uses) else []
    named = references(owner) if function.name == "__init__" else reads(project, function.name)
    found = []
    for call in (call for use in named for call in calls_of(use)):
        if known := callee(call):
            found += [known[1]] if known[0] is function else []
        elif isinstance(call.func, ast.Attribute) and not outside(call.func):
            if len(project.definitions(function.name)) > 1:
                return []
            found.append(with_self(function, call)[1])
    return found


def takers(call: ast.Call, entry: ast.AST | None, depth: int = 0) -> list[ast.AST]:
    """The calls that give its result: itself, or those of a helper that returns it. `entry` is one such."""
    above, function = parent(call), next(enclosing(call), None)
    is_returned = isinstance(parent(above) if isinstance(above, ast.Await) else above, ast.Return)
    if not is_returned or not isinstance(function, Function) or depth > _MOST_HELPERS:
        return [as_written(call)]
    calls = [entry] if isinstance(entry, ast.Call) else callers(function)
    return [each for outer in calls for each in takers(outer, None, depth + 1)] or [as_written(call)]


def is_fixed(value: Value, depth: int = 0) -> bool:
    """Whether it comes from the environment or from settings, and not from a caller or from chance."""
    if not isinstance(value, ast.AST):
        return not str(value).startswith(("uuid.", "random.", "temporalio.", "socket.", "argparse."))
    if isinstance(value, ast.arg | ast.Name | ast.Await) or depth > _LONGEST_WAY:
        return False
    names = (node for node in ast.walk(value) if node is not value and is_read(node))
    found = (
        each for name in names for each in values(name) if each is not name or isinstance(name, ast.Name)
    )
    return all(isinstance(each, Function | ast.ClassDef) or is_fixed(each, depth + 1) for each in found)


class _Walk:
    def __init__(self, visit: Visit) -> None:
        self._visit, self._steps = visit, 0

    def through(self, node: ast.AST, way: Way) -> None:
        self._steps += 1
        if node in way or len(way) > _LONGEST_WAY or self._steps > _MOST_STEPS:
            return self._visit(node, way)
        for value in values(node):
            if not self._past(value, (*way, node)):
                self._visit(value, (*way, node))
        return None

    def _past(self, value: Value, way: Way) -> bool:
        match value:
            case ast.arg() if isinstance(function := parent(parent(value)), Function):
                return self._at_callers(value, function, way)
            case ast.Call(function, [_, inner]) if outside(function) == "typing.cast":
                parts = [inner]
            case ast.Await(inner):
                parts = [inner]
            case ast.Subscript(table, key):
                parts = _entries(table, key)
            case ast.Call(ast.Attribute(table, "get"), [key, *rest]) if found := _entries(table, key):
                parts = [*found, *rest]
            case ast.Call() if (own := callee(value)) and own[0].name != "__init__":
                given = [result for result in results(own[0]) if result]
                with running(own[0], passed(*own)):
                    for result in given:
                        self.through(result, way)
                return bool(given)
            case ast.Attribute(owner, name) if cls := class_of(owner):
                parts = list(_stored(cls, name))
            case _:
                return False
        for part in parts:
            self.through(part, way)
        return bool(parts)

    def _at_callers(self, parameter: ast.arg, function: Function, way: Way) -> bool:
        calls = [] if opened(function).given else callers(function)
        for call in calls:
            with running(function, given := passed(function, call)):
                if parameter in given:
                    self.through(given[parameter], (*way, call))
                else:
                    self._visit(parameter, (*way, call))
        return bool(calls)


def _entries(table: ast.expr, key: ast.expr) -> list[ast.expr]:
    """Those of a dict that the key may pick."""
    tables = [each for each in values(table) if isinstance(each, ast.Dict) and all(each.keys)]
    if tables != values(table) or changes(table)[0]:
        return []
    wanted = configured(key)
    pairs = ((name, item) for each in tables for name, item in zip(each.keys, each.values, strict=True))
    return [item for name, item in pairs if name and (wanted is MISSING or configured(name) == wanted)]


def _stored(cls: ast.ClassDef, name: str) -> Iterator[ast.expr]:
    """What its methods put in `self.name`."""
    for node in (node for each in own_classes(cls) for node in module_of(each).mentions(name)):
        is_stored = isinstance(node, ast.Attribute) and not is_read(node) and last_word(node.value) == "self"
        if is_stored and class_of(vars(node)["value"]) in own_classes(cls) and (value := assigned(node)):
            yield value
