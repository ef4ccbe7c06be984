"""The keywords that a wrapper in the settings puts into each call. The settings say only what it hands on."""

import ast
from collections.abc import Iterator

from jobcompat.extract.model import Arguments
from jobcompat.extract.python.analysis.calls import call_around, call_of, passed, plain_function
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import references
from jobcompat.extract.python.analysis.project import parent
from jobcompat.extract.python.arguments import Forms
from jobcompat.extract.python.body.conditions import always_runs

_MOST_STEPS = 4


def added_to(keywords: ast.arg) -> Forms:
    """With those that it always adds, and with all."""
    found = [(key, is_sure) for key, is_sure in _added(keywords, _MOST_STEPS) if isinstance(key, str)]
    kinds = {tuple(sorted({key for key, is_sure in found if is_sure or with_all})) for with_all in (0, 1)}
    return [Arguments(kwargs={key: {} for key in keys}) for keys in sorted(kinds)]


def _added(variable: ast.arg | ast.Name, steps: int) -> Iterator[tuple[object, bool]]:
    for use in references(variable) if steps else ():
        is_sure = always_runs(use, (), ())
        yield from ((key, is_sure) for key in keys_put_in(use))
        for other in _other_names(use):
            yield from ((key, is_sure and always) for key, always in _added(other, steps - 1))


def keys_put_in(use: ast.expr) -> list[object]:
    match above := parent(use):
        case ast.Subscript(base, key, ast.Store()) if base is use:
            return [constant(key)]
        case ast.Attribute(_, "setdefault") if (call := call_of(above)) and call.args:
            return [constant(call.args[0])]
        case ast.Attribute(_, "update") if call := call_of(above):
            keys = (key for arg in call.args if isinstance(arg, ast.Dict) for key in arg.keys if key)
            return [*map(constant, keys), *(keyword.arg for keyword in call.keywords)]
        case ast.Dict(keys, items) if (None, use) in zip(keys, items, strict=True) and not _is_logged(above):
            return [constant(key) for key in keys if key]
    return []


def _is_logged(node: ast.AST) -> bool:
    return isinstance(keyword := parent(node), ast.keyword) and keyword.arg == "extra"


def _other_names(use: ast.expr) -> list[ast.arg | ast.Name]:
    """The variables and the parameters that get this very dict."""
    if isinstance(above := parent(use), ast.Assign):
        return [target for target in above.targets if isinstance(target, ast.Name)]
    if not (call := call_around(use)) or not (function := plain_function(call.func)):
        return []
    return [
        each for each, value in passed(function, call).items() if value is use and isinstance(each, ast.arg)
    ]
