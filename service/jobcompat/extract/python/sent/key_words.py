"""The words that may become keys in the code that leads up to a call, however that builds its dicts."""

import ast
from collections import deque
from collections.abc import Iterator

from jobcompat.extract.python.analysis.callers import callers_of
from jobcompat.extract.python.analysis.calls import call_around, call_of
from jobcompat.extract.python.analysis.containers import LOGGING
from jobcompat.extract.python.analysis.methods import methods_at
from jobcompat.extract.python.analysis.names import last_word, lineage, origins, references
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent, scope_of

_MOST_HOPS = 2
_LOOKING_UP = ("get", "pop", *LOGGING)
_SIGNALLING = ("send", "send_robust")


def words_before(call: ast.AST, task: ast.AST) -> list[str]:
    """Only code that the call's values come from is read, and never the task itself."""
    words: set[str] = set()
    seen: set[ast.AST] = set()
    todo = deque([(_statement_of(call), 0)])
    while todo:
        code, hops = todo.popleft()
        if code in seen or hops > _MOST_HOPS:
            continue
        seen.add(code)
        for node in ast.walk(code):
            words.update(filter(None, [_word_in(node)]))
            for other, is_a_hop in _sources(node, task):
                (todo.append if is_a_hop else todo.appendleft)((other, hops + is_a_hop))
    return sorted(words)


def _word_in(node: ast.AST) -> str:
    """A key that is only looked up, or logged, is made elsewhere."""
    match node:
        case ast.keyword(str(name)) if last_word(getattr(parent(node), "func", node)) not in LOGGING:
            return name
        case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
            return name if isinstance(parent(node), ast.ClassDef) else ""
        case ast.Constant(str(text)) if text.replace("-", "_").isidentifier():
            above, call = parent(node), call_around(node)
            is_read = isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Load)
            is_asked = isinstance(above, ast.Compare) or (call and last_word(call.func) in _LOOKING_UP)
            return "" if is_read or is_asked else text
    return ""


def _sources(node: ast.AST, task: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
    """The code that has a say in what it is, and whether that is in another function."""
    if not isinstance(node, ast.Name | ast.Attribute) or _gives_a_field(node):
        return
    found = [each for each in origins(node) if isinstance(each, ast.AST)]
    if not found and isinstance(node, ast.Attribute):
        found += methods_at(node, is_called=bool(call_of(node)), is_choosy=True).functions
    for origin in (each for each in found if each is not task):
        if isinstance(origin, ast.ClassDef | Function):
            module_of(origin).project.footprint.defined.add(origin.name)
            yield from ((each, True) for each in _within(origin))
        elif isinstance(origin, ast.Name | ast.arg):
            is_local = isinstance(scope_of(origin).node, Function) or isinstance(origin, ast.arg)
            uses = (use for use in references(origin) if not _gives_a_field(use)) if is_local else ()
            yield from ((_statement_of(each), False) for each in (origin, *uses))
        if isinstance(origin, ast.arg) and isinstance(function := parent(parent(origin)), Function):
            yield from ((_statement_of(each), True) for each in _callers(function, origin))


def _gives_a_field(node: ast.expr) -> bool:
    """`order.id` is no dict that the code around `order` builds."""
    above = parent(node)
    return isinstance(above, ast.Attribute) and not call_of(above) and not origins(above)


def _within(definition: ast.ClassDef | Function) -> list[ast.stmt]:
    if isinstance(definition, Function):
        return definition.body
    classes = (each for each in lineage(definition) if isinstance(each, ast.ClassDef))
    return [each for cls in classes for each in cls.body if not isinstance(each, Function)]


def _callers(function: Function, parameter: ast.arg) -> Iterator[ast.AST]:
    """Also those that enqueue it, or send a signal that it receives."""
    yield from (each.node for each in callers_of(function).seen if each.is_sure)
    if function.decorator_list and not any(enclosing(function)):
        yield from references(function)
        for keyword in module_of(function).project.mentions(parameter.arg):
            if (
                isinstance(keyword, ast.keyword)
                and last_word(getattr(parent(keyword), "func", keyword)) in _SIGNALLING
            ):
                yield keyword


def _statement_of(node: ast.AST) -> ast.AST:
    """Of a statement with a body, only the part that holds the node. For a loop's variable, its source."""
    while not isinstance(above := parent(node), ast.stmt | ast.Module | ast.arguments):
        node = above
    if isinstance(above, ast.For | ast.AsyncFor):
        return above.iter
    return (
        node
        if isinstance(above, ast.arguments) or hasattr(above, "body") or hasattr(above, "cases")
        else above
    )
