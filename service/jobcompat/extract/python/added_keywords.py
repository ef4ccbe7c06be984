"""The keywords that a wrapper in the settings puts into each call. The settings say only what it hands on."""

import ast
from collections.abc import Iterator

from jobcompat.extract.model import Arguments
from jobcompat.extract.python.analysis.calls import call_around, passed, plain_function
from jobcompat.extract.python.analysis.key_changes import keys_put_in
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


def _other_names(use: ast.expr) -> list[ast.arg | ast.Name]:
    """The variables and the parameters that get this very dict."""
    if isinstance(above := parent(use), ast.Assign):
        return [target for target in above.targets if isinstance(target, ast.Name)]
    if not (call := call_around(use)) or not (function := plain_function(call.func)):
        return []
    return [
        each for each, value in passed(function, call).items() if value is use and isinstance(each, ast.arg)
    ]
