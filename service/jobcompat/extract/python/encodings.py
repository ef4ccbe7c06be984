"""Stand-ins for the code that encodes an app's jobs, and for the kind of store that holds them."""

import ast
from collections.abc import Iterable

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.classes import own_classes
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.names import Value, dotted, is_read, last_word, values
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.code_digests import digest, digest_of
from jobcompat.formats.call.type_hooks import TypeHook

_MOST_PARTS = 40
_EDITING = ("pop", "update", "setdefault", "append", "insert", "extend", "clear")


def codec_digest(*given: Value) -> str:
    """Of these, with the methods of the app's classes that they use, such as a `JSONEncoder`."""
    todo = [each for each in given if isinstance(each, ast.AST)]
    forms = [dotted(each) for each in given if not isinstance(each, ast.AST)]
    for part in todo:
        if isinstance(part, ast.ClassDef):
            methods = [each for cls in own_classes(part) for each in cls.body if isinstance(each, Function)]
            forms += sorted(digest(each, cls=part) for each in methods)
        elif part in given:
            forms.append(digest(part))
        used = (value for node in _calls_and_arguments(part) for value in values(node))
        for each in used:
            if isinstance(each, ast.ClassDef | Function | ast.Call) and each not in todo:
                todo += [each] if len(todo) < _MOST_PARTS else []
    return digest_of(forms)


def _calls_and_arguments(code: ast.AST) -> list[ast.expr]:
    """What it calls or names as a codec's option. A class that it only tests for encodes nothing."""
    calls = [node for node in ast.walk(code) if isinstance(node, ast.Call)]
    return [each for call in calls for each in (call.func, *(keyword.value for keyword in call.keywords))]


def stored_in(what: str, kinds: Iterable[str]) -> tuple[str, ...]:
    """In a store of another kind, no worker finds the queued jobs. A first one strands nothing."""
    known = sorted(set(kinds))
    return (str(TypeHook(what, digest_of(known), "perhaps sent")),) if known else ()


def editing_hooks(hooks: Iterable[Function]) -> tuple[str, ...]:
    """A stand-in for each of these that edits a job's name or arguments."""
    editing = ((hook, parent(hook)) for hook in hooks if any(map(_is_edited, ast.walk(hook))))
    return tuple(
        f"{hook.name} #{digest(hook, cls=cls)}"
        if isinstance(cls, ast.ClassDef)
        else f"a hook #{digest(hook)}"
        for hook, cls in editing
    )


def _is_edited(node: ast.AST) -> bool:
    if not isinstance(node, ast.Attribute) or node.attr not in ("args", "kwargs", "task_name"):
        return False
    above = parent(node)
    is_item = isinstance(above, ast.Subscript) and above.value is node and not isinstance(above.ctx, ast.Load)
    return is_item or not is_read(node) or last_word(above) in _EDITING


def salt_of(call: ast.Call) -> str:
    """What Django and itsdangerous sign with one salt cannot be read with another."""
    return f" with the salt #{digest_of(stand_in(salt))}" if (salt := argument(call, "salt")) else ""
