"""What is in a list, wherever it is put there."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import call_of, plain_function, results
from jobcompat.extract.python.analysis.deployments import ANY
from jobcompat.extract.python.analysis.names import (
    Seen,
    assigned,
    is_read,
    last_word,
    origins,
    outside,
    references,
)
from jobcompat.extract.python.analysis.project import module_of, parent, scope_of

# An item, after the variables and the calls through which it gets into a list.
Way = tuple[ast.AST, ...]


def listed(node: ast.AST) -> Iterator[ast.AST]:
    """The items of a list, with those that are added to it later. What cannot be read is given as it is."""
    return (way[-1] for way in ways_into(node))


def ways_into(node: ast.AST, seen: Seen = frozenset()) -> Iterator[Way]:
    if node in seen:
        return
    parts: list[ast.AST] = []
    match node:
        case ast.Constant(None):
            pass
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            yield from ((item,) for item in items if not isinstance(item, ast.Starred))
            parts = [item.value for item in items if isinstance(item, ast.Starred)]
        case ast.ListComp(item, [ast.comprehension(ifs=[])]):
            yield (item,)
        case ast.BinOp(first, ast.Add(), second) | ast.IfExp(_, first, second):
            parts = [first, second]
        case ast.Call(function, [inner]) if outside(function) in ("builtins.list", "builtins.tuple"):
            parts = [inner]
        case ast.Call(function) if factory := plain_function(function):
            parts = [result for result in results(factory) if result]
        case ast.Name() | ast.Attribute() if variables := _variables(node):
            for variable in variables:
                yield from ((node, *way) for way in held_by(variable, seen | {node}))
        case _:
            yield (node,)
    for part in parts:
        yield from ((node, *way) for way in ways_into(part, seen | {node}))


def _variables(node: ast.AST) -> list[ast.Name]:
    found = origins(node)
    variables = [each for each in found if isinstance(each, ast.Name)]
    if variables != found:
        return []
    earlier = [each for each in variables if _is_earlier(each, node)]
    replaced = {*earlier} - {*ANY.in_force(earlier)} if len(earlier) > 1 else set()
    return [each for each in variables if each not in replaced] or variables


def _is_earlier(variable: ast.Name, use: ast.AST) -> bool:
    last_line = getattr(parent(variable), "end_lineno", variable.lineno)
    return scope_of(variable) is scope_of(use) and last_line < getattr(use, "lineno", 0)


def held_by(variable: ast.Name, seen: Seen = frozenset()) -> Iterator[Way]:
    """The items that this binding of a list gives it, and those that are added later."""
    attributes = (
        n for n in module_of(variable).project.mentions(variable.id) if isinstance(n, ast.Attribute)
    )
    for target in (
        variable,
        *(each for each in attributes if not is_read(each) and variable in origins(each)),
    ):
        statement = parent(target)
        value = statement.value if isinstance(statement, ast.AugAssign) else assigned(target)
        yield from ways_into(value, seen) if value else [(target,)]
    for above in map(parent, references(variable)):
        call = call_of(above) if isinstance(above, ast.Attribute) else None
        if call and call.args and last_word(above) in ("append", "insert", "add"):
            yield (call.args[-1],)
        elif call and call.args and last_word(above) == "extend":
            yield from ways_into(call.args[0], seen)
        elif call and last_word(above) in ("remove", "pop", "clear"):
            yield (call,)
