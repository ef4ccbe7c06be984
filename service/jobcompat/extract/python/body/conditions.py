"""Whether a part of a function runs for every job, or only under a condition or a `try`."""

import ast
from collections.abc import Collection

from jobcompat.extract.python.analysis.names import last_word
from jobcompat.extract.python.analysis.project import COMPREHENSIONS, Function, parent

_FOR_A_MISSING_KEY = {"KeyError", "LookupError", "TypeError", "ValueError", "ValidationError"}


def always_runs(node: ast.AST, payload: Collection[ast.AST], deciding: Collection[ast.AST]) -> bool:
    """`payload` are the expressions that hold a part of the value, and a loop over one runs for each item.

    A `return` before the node matters if one of `deciding` decides it.
    """
    while not isinstance(above := parent(node), Function):
        if above is node or _may_skip(above, node, payload) or _may_leave_before(above, node, deciding):
            return False
        node = above
    return not _may_leave_before(above, node, deciding)


def is_tried(node: ast.AST) -> bool:
    """Whether a handler does without a key that is missing here."""
    while not isinstance(above := parent(node), Function | ast.Module):
        if isinstance(above, ast.Try) and node in above.body and any(map(_does_without, above.handlers)):
            return True
        if isinstance(above, ast.With) and _may_skip(above, node, ()):
            return True
        node = above
    return False


def _does_without(handler: ast.ExceptHandler) -> bool:
    """One that catches everything, and only logs or returns, drops the job."""
    caught = {last_word(each) for each in ast.walk(handler.type)} if handler.type else {"Exception"}
    if ends_in_failure(handler.body):
        return False
    if caught & _FOR_A_MISSING_KEY:
        return True
    goes_on = any(isinstance(each, ast.Assign | ast.Pass) for each in handler.body)
    return goes_on and bool(caught & {"Exception", "BaseException"})


def branch_of(node: ast.AST) -> tuple[ast.expr, bool] | None:
    """The test of the nearest condition on the node, if that is an `if`, and whether this is its `else`."""
    while not isinstance(above := parent(node), Function | ast.Module):
        if _may_skip(above, node, ()):
            return (above.test, node in above.orelse) if isinstance(above, ast.If) else None
        node = above
    return None


def ends_in_failure(block: list[ast.stmt]) -> bool:
    """It raises, or has the job tried again with the same arguments."""
    match block[-1]:
        case ast.Expr(ast.Call(function)) | ast.Return(ast.Call(function)):
            return last_word(function) == "retry"
    is_left = any(isinstance(node, ast.Return | ast.Continue) for each in block for node in ast.walk(each))
    return isinstance(block[-1], ast.Raise) and not is_left


def _may_skip(above: ast.AST, node: ast.AST, payload: Collection[ast.AST]) -> bool:
    match above:
        case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.Assert(test) | ast.Match(test):
            return node is not test
        case ast.BoolOp(_, [first, *_]):
            return node is not first
        case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
            return node in handlers or not all(ends_in_failure(handler.body) for handler in handlers)
        case ast.With(items):
            return any(last_word(getattr(item.context_expr, "func", item)) == "suppress" for item in items)
        case ast.For(_, source) | ast.AsyncFor(_, source):
            return node is not source and source not in payload
        case _ if isinstance(above, COMPREHENSIONS) and node is not above.generators[0]:
            return any(loop.ifs or loop.iter not in payload for loop in above.generators)
    return isinstance(above, ast.Lambda | ast.ClassDef)


def _may_leave_before(above: ast.AST, node: ast.AST, payload: Collection[ast.AST]) -> bool:
    statements = getattr(above, "body", None)
    if not isinstance(statements, list) or node not in statements:
        return False
    for statement in statements[: statements.index(node)]:
        test = getattr(statement, "test", None) or getattr(statement, "subject", None)
        test = statement.body[0] if isinstance(statement, ast.Try) else test
        is_decided = test is not None and any(part in payload for part in ast.walk(test))
        if is_decided and any(isinstance(part, ast.Return | ast.Continue) for part in ast.walk(statement)):
            return True
    return False
