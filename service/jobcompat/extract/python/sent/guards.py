"""The conditions in a caller that may keep a None from being sent."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.names import assigned, is_read, references
from jobcompat.extract.python.analysis.project import Function, enclosing, parent


class _Condition(NamedTuple):
    test: ast.expr
    whole: set[ast.AST]  # All of the statement or the expression that has it.


def are_arguments_tested(call: ast.Call | ast.Attribute) -> bool:
    """Then its caller may have ruled out the case in which the function or the property gives None."""
    return not _names([call]).isdisjoint(_names(each.test for each in _conditions_before(call)))


def is_ruled_out(use: ast.Name, bindings: list[ast.AST]) -> bool:
    """Whether a condition on the way to this use has to do with the variable, or with how it was set."""
    values = [value for each in bindings if (value := assigned(each))]
    loops = (
        each for binding in bindings for each in _around(binding) if isinstance(each, ast.For | ast.While)
    )
    if any(loop not in _around(use) for loop in loops):
        return True  # The loop is taken to fill it.
    setting = {*bindings, *(node for each in values for node in ast.walk(each) if isinstance(node, ast.expr))}
    conditions = list(_conditions_before(use))
    deciding = [each for each in conditions if not each.whole.isdisjoint(setting)]
    others = [each.test for each in conditions if each not in deciding]
    flags = _names(
        node for each in deciding for node in each.whole if isinstance(node, ast.Name) and not is_read(node)
    )
    arguments = _names(each for each in values if isinstance(each, ast.Call | ast.Await))
    return (
        use.id in _names(each.test for each in conditions)
        or any(isinstance(parent(each), ast.Compare) for each in references(bindings[0]))
        or not (flags | arguments).isdisjoint(_names(others))
        or not _paths(each.test for each in deciding).isdisjoint(_paths(others))
    )


def _conditions_before(node: ast.expr) -> Iterator[_Condition]:
    function, around = next(enclosing(node), None), _around(node)
    for each in ast.walk(function) if isinstance(function, Function) else ():
        match each:
            case (
                ast.If(test)
                | ast.IfExp(test)
                | ast.While(test)
                | ast.Assert(test)
                | ast.Match(test)
                | ast.BoolOp(ast.And(), [test, *_])
            ) if each in around or test.lineno < node.lineno:
                yield _Condition(test, {*ast.walk(each)})


def _around(node: ast.AST) -> list[ast.AST]:
    found = []
    while not isinstance(node := parent(node), Function | ast.Module):
        found.append(node)
    return found


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def _paths(tests: Iterable[ast.expr]) -> set[str]:
    """`order.user`, and not `order`."""
    parts = (each for test in tests for each in ast.walk(test) if isinstance(each, ast.Name | ast.Attribute))
    return {ast.unparse(each) for each in parts if not isinstance(parent(each), ast.Attribute)}
