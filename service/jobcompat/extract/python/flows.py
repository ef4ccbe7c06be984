"""Where the app takes what an expression gives: through variables, collections and its own functions."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.callers import callers_of
from jobcompat.extract.python.analysis.calls import call_around, call_of, passed
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.names import is_read, last_word, origins, outside, references
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent
from jobcompat.extract.python.body.bindings import reaching
from jobcompat.extract.python.call_log import Position

_SAME = {"typing.cast", "asyncio.wait_for", "asyncio.create_task", "asyncio.shield", "asyncio.run"}
_COPIES = {*(f"builtins.{name}" for name in ("list", "tuple", "sorted", "reversed")), "asyncio.as_completed"}
_DEEPEST = 4


class Holder(NamedTuple):
    """An expression that gives the thing, or a collection that has it at `places`."""

    node: ast.AST
    places: tuple[Position, ...] = ()
    calls: tuple[ast.Call, ...] = ()  # Those that handed it into the function that it is in.
    is_fresh: bool = True  # False after a step that the tracer of a task's body takes too.

    def on(self, node: ast.AST) -> "Holder":
        return self._replace(node=node, is_fresh=False)

    def put(self, node: ast.AST, place: Position = None) -> "Holder":
        return self._replace(node=node, places=(place, *self.places))

    def taken(self, node: ast.AST, place: Position = None) -> list["Holder"]:
        is_there = None in (place, self.places[0]) or place == self.places[0]
        return [self._replace(node=node, places=self.places[1:], is_fresh=True)] if is_there else []


def holders_after(start: Holder) -> list[Holder]:
    """It, and each that gets the thing from it."""
    found, seen = [start], {start}
    for holder in found:
        for each in _next(holder):
            if each not in seen and max(len(each.places), len(each.calls)) <= _DEEPEST:
                seen.add(each)
                found.append(each)
    return found


def gathered(holder: Holder, call: ast.Call) -> Holder:
    """The list that a call such as `gather` makes of its arguments."""
    arguments: list[ast.AST] = [*call.args]
    is_placed = holder.node in arguments and not any(isinstance(each, ast.Starred) for each in arguments)
    return holder.put(call, arguments.index(holder.node) if is_placed else None)


def _next(holder: Holder) -> Iterator[Holder]:
    node = holder.node
    match above := parent(node):
        case ast.Await() | ast.BoolOp():
            yield holder.on(above)
        case ast.IfExp(test) if node is not test:
            yield holder.on(above)
        case ast.NamedExpr(target):
            yield holder.on(above)
            yield from _assigned(holder.on(target))
        case ast.Assign(targets):
            yield from (each for target in targets for each in _assigned(holder.on(target)))
        case ast.AnnAssign(target, value=value) if node is value:
            yield from _assigned(holder.on(target))
        case ast.List(items) | ast.Tuple(items):
            is_placed = not any(isinstance(each, ast.Starred) for each in items)
            yield holder.put(above, [*ast.iter_child_nodes(above)].index(node) if is_placed else None)
        case ast.Dict(keys, items):
            pairs = zip(keys, items, strict=True)
            yield from (holder.put(above, _place(key)) for key, item in pairs if key and item is node)
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
            yield holder.put(above)
        case ast.Return() if isinstance(function := next(enclosing(above), None), Function):
            yield from _returned(holder, function)
        case ast.Call() | ast.keyword() if (call := call_around(node)) and call.func is not node:
            yield from _passed(holder, call)
        case _ if holder.places:
            yield from _unpacked(holder)


def _unpacked(collection: Holder) -> Iterator[Holder]:
    match above := parent(collection.node):
        case ast.Starred():
            yield from collection.taken(above)
        case ast.For(target, source) | ast.comprehension(target, source) if source is collection.node:
            yield from (each for item in collection.taken(target) for each in _assigned(item))
        case ast.Subscript(_, ast.Slice()):
            yield from (each.put(above) for each in collection.taken(above))
        case ast.Subscript(base, key, ast.Load()) if base is collection.node:
            yield from collection.taken(above, _place(key))
        case ast.Attribute(_, "values") if call := call_of(above):
            yield from (each.put(call) for each in collection.taken(call))
        case ast.Attribute(_, "items") if call := call_of(above):
            yield from (each.put(call, 1).put(call) for each in collection.taken(call))
        case ast.Attribute(_, "pop") if call := call_of(above):
            yield from collection.taken(call)


def _assigned(holder: Holder) -> Iterator[Holder]:
    """Its node is the target."""
    match target := holder.node:
        case ast.Name() | ast.arg():
            yield from (holder._replace(node=use) for use in references(target) if target in reaching(use))
        case ast.Tuple(parts) | ast.List(parts) if holder.places:
            for index, part in enumerate(parts):
                yield from (each for item in holder.taken(part, index) for each in _assigned(item))
        case ast.Subscript(base, key):
            yield from _added(holder.put(base, _place(key)))
        case ast.Attribute(ast.Name("self"), name):
            uses = (each for each in module_of(target).mentions(name) if isinstance(each, ast.Attribute))
            yield from (Holder(use, holder.places) for use in uses if is_read(use))


def _added(collection: Holder) -> Iterator[Holder]:
    bindings = origins(collection.node) if isinstance(collection.node, ast.Name) else [collection.node]
    for binding in (each for each in bindings if isinstance(each, ast.AST)):
        yield from _assigned(collection._replace(node=binding))


def _returned(holder: Holder, function: Function) -> Iterator[Holder]:
    if holder.calls:
        yield Holder(holder.calls[-1], holder.places, holder.calls[:-1])
        return
    for caller in callers_of(function).seen:
        if caller.is_sure and isinstance(caller.node, ast.Call) and not caller.decorated:
            yield Holder(caller.node, holder.places)


def _passed(holder: Holder, call: ast.Call) -> Iterator[Holder]:
    name = outside(call.func)
    if name in _SAME:
        yield holder._replace(node=call, is_fresh=True)
    elif name == "asyncio.gather":
        yield gathered(holder, call)
    elif name in _COPIES and holder.places:
        yield from (each.put(call) for each in holder.taken(call))
    elif name in ("builtins.zip", "builtins.enumerate") and holder.places:
        place = gathered(holder, call).places[0] if name == "builtins.zip" else 1
        yield from (each.put(call, place).put(call) for each in holder.taken(call))
    elif isinstance(call.func, ast.Attribute) and last_word(call.func) == "append":
        yield from _added(holder.put(call.func.value))
    elif called := callee(call):
        for parameter in (each for each, value in passed(*called).items() if value is holder.node):
            yield from _assigned(holder.on(parameter)._replace(calls=(*holder.calls, call)))


def _place(key: ast.AST) -> Position:
    value = constant(key)
    return value if isinstance(value, str) or (isinstance(value, int) and value >= 0) else None
