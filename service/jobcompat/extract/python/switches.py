"""Keywords such as `sync=True`, with which the app's own code runs a task on the spot and sends nothing."""

import ast

from jobcompat.extract.python.analysis.calls import plain_function
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import only, origins
from jobcompat.extract.python.analysis.project import Function, enclosing, parent

_ENQUEUING: tuple[str, ...] = (
    "delay",
    "delay_on_commit",
    "apply_async",
    "send_task",
    "send",
    "send_with_options",
    "enqueue",
)
_ENQUEUING += ("aenqueue", "kiq", "defer", "defer_async")


def switches_at(site: ast.AST) -> set[str]:
    """Those among the keywords that this line hands on. One that its function names may be the job's own."""
    function = next(enclosing(site), None)
    if not isinstance(function, Function) or not function.args.kwarg or not (found := _keeping_from(site)):
        return set()
    for node in ast.walk(function):
        match node:
            case (
                ast.keyword(str(name))
                | ast.arg(name)
                | ast.Subscript(_, ast.Constant(str(name)), ast.Store())
            ):
                found.discard(name)
            case ast.Dict(keys):
                found -= {str(constant(key)) for key in keys if key}
    return found


def switches_of(wrapper: Function) -> set[str]:
    sites = [
        node for node in ast.walk(wrapper) if isinstance(node, ast.Attribute) and node.attr in _ENQUEUING
    ]
    return set.intersection(*map(_keeping_from, sites)) if sites else set()


def _keeping_from(site: ast.AST) -> set[str]:
    """Those that, when true, keep its function from coming to this line."""
    found: set[str] = set()
    while not isinstance(above := parent(site), Function | ast.Module):
        if isinstance(above, ast.If) and site is not above.test:
            found |= _decided_by(above.test, site in above.orelse)
        site = above
    for earlier in above.body[: above.body.index(site)] if site in above.body else ():
        if isinstance(earlier, ast.If) and isinstance(earlier.body[-1], ast.Return):
            found |= _decided_by(earlier.test, True)
    return found


def _decided_by(test: ast.expr, outcome: bool, may_enter: bool = True) -> set[str]:
    """The keywords that give the test this outcome when they are true."""
    match only(test) if isinstance(test, ast.Name) else test:
        case ast.UnaryOp(ast.Not(), inner):
            return _decided_by(inner, not outcome, may_enter)
        case ast.BoolOp(operator, parts) if isinstance(operator, ast.Or) == outcome:
            return {name for part in parts for name in _decided_by(part, outcome, may_enter)}
        case ast.Call(ast.Attribute(keywords, "get" | "pop"), [key, *_]) if outcome and _are_keywords(
            keywords
        ):
            return {str(constant(key))}
        case ast.arg(name) if outcome:
            return {name}
        case ast.Call(function) as call if may_enter and any(each.arg is None for each in call.keywords):
            own = plain_function(function)
            return _answered_by(own, outcome) if own else set()
    return set()


def _answered_by(function: Function, outcome: bool) -> set[str]:
    """The keywords that make it return this, before anything else can return."""
    found: set[str] = set()
    for statement in function.body:
        returns = [node for node in ast.walk(statement) if isinstance(node, ast.Return)]
        match statement:
            case ast.Return(ast.expr() as result):
                return found | _decided_by(result, outcome, may_enter=False)
            case ast.If(test, [*_, ast.Return(ast.Constant(result))]) if (
                result is outcome and len(returns) == 1
            ):
                found |= _decided_by(test, True, may_enter=False)
            case _ if returns:
                break
    return found


def _are_keywords(node: ast.expr) -> bool:
    function = next(enclosing(node), None)
    return isinstance(function, Function) and origins(node) == [function.args.kwarg]
