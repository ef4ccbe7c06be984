"""Settings that the environment gives, as `os.getenv`, django-environ and their like read them."""

import ast

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.containers import Entries, keyword_entries
from jobcompat.extract.python.analysis.names import only
from jobcompat.extract.python.analysis.project import note_setting
from jobcompat.values import MISSING, Json


def unless_overridden(node: ast.AST) -> Json:
    """The default that the source has for a variable of the environment, or else that variable's name."""
    found = defaults_of(node)
    return found[0] if len(found) == 1 else Unknown(" or ".join(sorted(map(repr, found))))


def defaults_of(node: ast.AST) -> list[Json]:
    """There are several where the variable is declared under a condition."""
    note_setting(node)
    call = only(node)
    if not isinstance(call, ast.Call) or not isinstance(name := configured(argument(call, 0) or call), str):
        return [evaluated(node)]
    reader = only(call.func.value if isinstance(call.func, ast.Attribute) else call.func)
    schemes = keyword_entries(reader) if isinstance(reader, ast.Call) else [Entries({})]
    found = (_default(call, name, scheme) for scheme in schemes)
    return list({repr(each): each for each in found}.values())


def _default(call: ast.Call, name: str, scheme: Entries) -> Json:
    match scheme.nodes.get(name):
        case ast.Tuple([_, declared]):
            default: ast.expr | None = argument(call, "default") or declared
        case _:
            default = argument(call, "default", 1)
    value = configured(default) if default else MISSING
    return Unknown(name) if value is MISSING or value is None else value
