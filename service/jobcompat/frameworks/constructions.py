"""The calls that a library's class gets, when the app makes an object of it or of a subclass."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import passed, running
from jobcompat.extract.python.analysis.classes import own_classes
from jobcompat.extract.python.analysis.containers import keyword_entries
from jobcompat.extract.python.analysis.names import last_word, only
from jobcompat.extract.python.analysis.project import Function, placed


def constructions(call: ast.Call, cls: ast.ClassDef | None) -> Iterator[ast.Call]:
    """Read each before taking the next: until then, every `__init__` on the way has its arguments."""
    bodies = (each.body for each in own_classes(cls)) if cls else ()
    starts = [
        each for body in bodies for each in body if isinstance(each, Function) and each.name == "__init__"
    ]
    return _through(starts, call, call.func)


def _through(starts: list[Function], call: ast.Call, cls: ast.expr) -> Iterator[ast.Call]:
    calls = (node for start in starts[:1] for node in ast.walk(start) if isinstance(node, ast.Call))
    inner = [each for each in calls if last_word(each.func) == "__init__"]
    for form in _forms_of(call):
        if not inner:
            yield form
            continue
        with_self = placed(ast.Call(cls, [cls, *form.args], form.keywords), call)
        with running(starts[0], passed(starts[0], with_self)):
            for each in inner:
                yield from _through(starts[1:], each, cls)


def _forms_of(call: ast.Call) -> Iterator[ast.Call]:
    """With what its spreads hold written out. One that cannot be read stays."""
    args: list[ast.expr] = []
    for arg in call.args:
        spread = only(arg.value) if isinstance(arg, ast.Starred) else None
        args += spread.elts if isinstance(spread, ast.Tuple) else [arg]
    # As in `Base.__init__(self, name)`.
    if args and last_word(call.func) == "__init__" and last_word(args[0]) == "self":
        del args[0]
    for nodes, is_open in keyword_entries(call):
        keywords = [ast.keyword(None, placed(ast.Name("?"), call))] if is_open else []
        keywords += (ast.keyword(name, node) for name, node in nodes.items())
        yield placed(ast.Call(call.func, args, [placed(each, call) for each in keywords]), call)
