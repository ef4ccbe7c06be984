"""Whether a part of a function runs for every job, or only under a condition or a `try`."""

import ast
from collections.abc import Collection, Iterator

from jobcompat.extract.python.analysis.names import last_word, values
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


def depends_on_the_job(node: ast.AST, uses: Collection[ast.AST], others: Collection[ast.AST]) -> bool:
    """Whether what a job holds decides if the node runs. A lock, a setting or a row in a database does not.

    `uses` are those of the argument that the node works on, and `others` those of the other arguments.
    """
    own = ast.dump(node)
    for test in (part for each in _tests_before(node) for part in _parts_of(each)):
        sources = (each for name in ast.walk(test) if isinstance(name, ast.Name) for each in values(name))
        code = [test, *(each for each in sources if isinstance(each, ast.expr))]
        looks_at_it = any(part in uses for each in code for part in ast.walk(each))
        compared = [test.left, *test.comparators] if isinstance(test, ast.Compare) else [test]
        # Whether the value is there at all says nothing of its form.
        if (looks_at_it and ast.dump(test) not in own) or any(each in others for each in compared):
            return True
    return False


def _tests_before(node: ast.AST) -> Iterator[ast.AST]:
    """Of the conditions around it, and of the statements before it that may leave. A `try` is one whole."""
    while not isinstance(node, Function | ast.Module):
        above = parent(node)
        if isinstance(above, ast.BoolOp):
            yield from (each for each in above.values if each is not node)
        elif isinstance(above, ast.Try) and (
            node in above.handlers or any(map(_tries_another_way, above.handlers))
        ):
            yield from above.body
        elif _may_skip(above, node, ()):
            yield from filter(None, [getattr(above, "test", None), getattr(above, "subject", None)])
            yield from (test for loop in getattr(above, "generators", ()) for test in loop.ifs)
        for block in (each for _, each in ast.iter_fields(above) if isinstance(each, list) and node in each):
            for earlier in block[: block.index(node)]:
                if any(isinstance(each, ast.Return | ast.Continue) for each in ast.walk(earlier)):
                    yield getattr(earlier, "test", None) or getattr(earlier, "subject", None) or earlier
        node = above


def _tries_another_way(handler: ast.ExceptHandler) -> bool:
    caught = {last_word(each) for each in ast.walk(handler.type)} if handler.type else set()
    goes_on = any(isinstance(each, ast.Assign | ast.Return) and each.value for each in handler.body)
    return not ends_in_failure(handler.body) and (goes_on or bool(caught & {"AttributeError", "IndexError"}))


def _parts_of(test: ast.AST) -> list[ast.AST]:
    match test:
        case ast.BoolOp(_, parts):
            return [each for part in parts for each in _parts_of(part)]
        case ast.UnaryOp(ast.Not(), part) | ast.Compare(part, [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
            return _parts_of(part)
    return [test]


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
