"""The dict that `asdict`, `model_dump` and their like make of an object that the source constructs."""

import ast

from jobcompat.extract.python.analysis.classes import own_classes
from jobcompat.extract.python.analysis.names import last_word, only


def dumped_fields(call: ast.Call) -> dict[str, ast.expr]:
    """Those that it is given, or has a plain default for. Empty for any other call."""
    made = only(subject) if (subject := _subject(call)) else None
    if not isinstance(made, ast.Call) or not isinstance(cls := only(made.func), ast.ClassDef):
        return {}
    statements = (each for owner in reversed(own_classes(cls)) for each in owner.body)
    stated = {last_word(each.target): each.value for each in statements if isinstance(each, ast.AnnAssign)}
    given = dict(zip(stated, made.args, strict=False)) | {each.arg: each.value for each in made.keywords}
    defaults = {name: value for name, value in stated.items() if not isinstance(value, ast.Call)}
    return {name: value for name in stated if (value := given.get(name) or defaults.get(name))}


def _subject(call: ast.Call) -> ast.expr | None:
    match call:
        case ast.Call(ast.Attribute(subject, "model_dump" | "dict" | "_asdict"), [], []):
            return subject
        case ast.Call(function, [subject], []) if last_word(function) in ("asdict", "vars"):
            return subject
    return None
