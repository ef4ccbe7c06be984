"""The keys that code may need of a value, where it is not understood what the code does with that."""

import ast
import re
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import call_of
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    assigned,
    last_word,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import enclosing, parent
from jobcompat.extract.python.class_fields import members_of

# As in a template or in SQL. Jinja's and Django's `{{ key }}` does without a key.
_PLACEHOLDER = re.compile(r"(?:\$\{?|%\(|(?<![\w:]):|(?<!\{)\{)([^\W\d]\w*)")
_OPTIONAL = re.compile(r"default|missing|initial|null|blank|read_only|auto_now|primary_key")
_DEEPEST = 4


def words_around(use: ast.AST) -> set[str]:
    """Those in the rest of its expression, and those that are read of what the expression gives."""
    words: set[str] = set()
    node = use
    while isinstance(above := parent(node), ast.expr | ast.keyword) and not isinstance(above, ast.Lambda):
        beside = (each for each in _parts(above) if each is not node)
        words.update(word for each in beside for word in _in(each, frozenset()))
        words.update(_read_of(node) if node is not use else ())
        node = above
    for variable in (each for each in getattr(above, "targets", ()) if isinstance(each, ast.Name)):
        words.update(word for each in references(variable) for word in _read_of(each))
    return words


def _parts(node: ast.AST) -> list[ast.expr]:
    """A dict's keys only name options, or what is optional."""
    parts = node.values if isinstance(node, ast.Dict) else ast.iter_child_nodes(node)
    given = (each.value if isinstance(each, ast.keyword) else each for each in parts)
    return [each for each in given if isinstance(each, ast.expr)]


def _in(node: ast.expr, seen: Seen) -> Iterator[str]:
    """In it, and in what its names stand for."""
    for value in values(node) if len(seen) <= _DEEPEST else ():
        if value not in seen:
            yield from _in_a_value(value, seen if value is node else seen | {value})


def _in_a_value(value: Value, seen: Seen) -> Iterator[str]:
    match value:
        case ast.Constant(str(text)):
            yield from [text] if text.isidentifier() else _PLACEHOLDER.findall(text)
        case ast.ClassDef():
            yield from _needed_fields(value)
        case ast.arg("cls"):
            around = (each for each in enclosing(parent(parent(value))) if isinstance(each, ast.ClassDef))
            yield from (name for cls in list(around)[:1] for name in _needed_fields(cls))
        # This looks up a key of its own, and perhaps in another dict.
        case ast.Subscript() | ast.Call(ast.Attribute(_, "get" | "pop")) | ast.Compare():
            pass
        case ast.expr():
            yield from (word for each in _parts(value) for word in _in(each, seen))


def _needed_fields(cls: ast.ClassDef) -> Iterator[str]:
    """Those of a record, a form or a model that show no way to do without."""
    for statement in (each for each in cls.body if isinstance(each, ast.AnnAssign) and not each.value):
        yield last_word(statement.target)
    for name, binding in members_of(cls).items():
        if isinstance(field := assigned(binding), ast.Call) and "Field" in last_word(field.func):
            options = {each.arg or "": getattr(each.value, "value", True) for each in field.keywords}
            is_optional = any(_OPTIONAL.search(key) and on is not False for key, on in options.items())
            yield from () if is_optional or options.get("required") is False else [name]


def _read_of(result: ast.AST) -> Iterator[str]:
    match above := parent(result):
        case ast.Attribute(_, name, ast.Load()) if not call_of(above):
            yield name
        case ast.Subscript(base, ast.Constant(str(key)), ast.Load()) if base is result:
            yield key
