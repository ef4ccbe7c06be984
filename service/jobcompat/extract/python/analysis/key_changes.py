"""The keys that code puts into a dict, or takes out of it."""

import ast
from collections.abc import Callable

from jobcompat.extract.python.analysis.calls import call_of
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import references
from jobcompat.extract.python.analysis.project import Function, parent


def keys_put_in(use: ast.expr) -> list[object]:
    """Into the dict itself, or into one that it is spread in."""
    match above := parent(use):
        case ast.Dict(keys, items) if (None, use) in zip(keys, items, strict=True) and not _is_logged(above):
            return [constant(key) for key in keys if key]
    return _stored(use)


def keywords_set(function: Function) -> list[str]:
    """Those that it puts in its `**kwargs`."""
    return _of_its_keywords(function, _stored)


def keywords_taken(function: Function) -> list[str]:
    """Those that it takes out of its `**kwargs`."""
    return _of_its_keywords(function, _removed)


def _of_its_keywords(function: Function, keys_at: Callable[[ast.expr], list[object]]) -> list[str]:
    uses = references(function.args.kwarg) if function.args.kwarg else []
    return list(dict.fromkeys(key for use in uses for key in keys_at(use) if isinstance(key, str)))


def _stored(use: ast.expr) -> list[object]:
    match above := parent(use):
        case ast.Subscript(base, key, ast.Store()) if base is use:
            return [constant(key)]
        case ast.Attribute(_, "setdefault") if (call := call_of(above)) and call.args:
            return [constant(call.args[0])]
        case ast.Attribute(_, "update") if call := call_of(above):
            keys = (key for arg in call.args if isinstance(arg, ast.Dict) for key in arg.keys if key)
            return [*map(constant, keys), *(keyword.arg for keyword in call.keywords)]
    return []


def _removed(use: ast.expr) -> list[object]:
    match above := parent(use):
        case ast.Subscript(_, key, ast.Del()):
            return [constant(key)]
        case ast.Attribute(_, "pop") if (call := call_of(above)) and call.args:
            return [constant(call.args[0])]
        case ast.Attribute(_, "items") if isinstance(loop := parent(parent(above)), ast.comprehension):
            return [*keys_left_out(parent(loop))] if _is_handed_on(parent(loop)) else []
    return []


def keys_left_out(copy: ast.AST) -> list[str]:
    """By `{key: value for key, value in whole.items() if key not in ("a", "b")}`."""
    match copy:
        case ast.DictComp(
            ast.Name(key),
            ast.Name(),
            [ast.comprehension(ifs=[ast.Compare(ast.Name(tested), [operator], [other])])],
        ) if tested == key and isinstance(operator, ast.NotEq | ast.NotIn):
            names = constant(other) if isinstance(operator, ast.NotIn) else [constant(other)]
            return names if isinstance(names, list) and all(isinstance(each, str) for each in names) else []
    return []


def _is_handed_on(made: ast.AST) -> bool:
    """As the keywords of a call."""
    uses = [made, *(use for target in getattr(parent(made), "targets", ()) for use in references(target))]
    return any(isinstance(above := parent(use), ast.keyword) and not above.arg for use in uses)


def _is_logged(node: ast.AST) -> bool:
    return isinstance(keyword := parent(node), ast.keyword) and keyword.arg == "extra"
