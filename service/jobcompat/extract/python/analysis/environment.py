"""Settings that the environment gives, as `os.getenv`, django-environ and their like read them."""

import ast

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.calls import argument, as_dict
from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import only
from jobcompat.values import MISSING, Json


def unless_overridden(node: ast.AST) -> Json:
    """The default that the source has for a variable of the environment, or else that variable's name."""
    call = only(node)
    if not isinstance(call, ast.Call) or not isinstance(name := configured(argument(call, 0) or call), str):
        return evaluated(node)
    reader = only(call.func.value if isinstance(call.func, ast.Attribute) else call.func)
    scheme = entries(as_dict(reader.keywords, reader))[-1].nodes if isinstance(reader, ast.Call) else {}
    match scheme.get(name):
        case ast.Tuple([_, declared]):
            default: ast.expr | None = argument(call, "default") or declared
        case _:
            default = argument(call, "default", 1)
    value = configured(default) if default else MISSING
    return Unknown(name) if value is MISSING or value is None else value
