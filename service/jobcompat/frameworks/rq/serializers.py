"""How a queue or a worker encodes its jobs."""

import ast
import re
from collections.abc import Iterator

from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import constant, evaluated
from jobcompat.extract.python.analysis.names import (
    resolved,
    values,
)
from jobcompat.extract.python.analysis.project import module_of, opened
from jobcompat.extract.python.analysis.reaching import owners_of, reaching
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.code_digests import digest

PICKLE = "pickle"
_BUILT_IN = re.compile(r"(?:rq\.serializers\.)?(json|pickle|default)(?:serializer)?")


def encodings_of(call: ast.Call) -> list[str]:
    stated = [node for node in option(call, "serializer") if isinstance(node, ast.AST)]
    for cls in (each for each in values(call.func) if isinstance(each, ast.ClassDef)):
        own = method(cls, "__init__")
        inner = ast.walk(own) if own and "serializer" not in opened(own).bindings else ()
        stated += (each.value for each in inner if isinstance(each, ast.keyword) and each.arg == "serializer")
    return [encoding for node in stated for encoding in encodings_in(node)]


def encodings_in(node: ast.AST) -> Iterator[str]:
    for value in reaching(node):
        named = value if isinstance(value, str) else constant(value)
        if isinstance(named, str) and (built_in := _BUILT_IN.fullmatch(named.lower())):
            yield "json" if built_in[1] == "json" else PICKLE
            continue
        found = resolved(module_of(node).project, named) if isinstance(named, str) else [value]
        classes = [owner.cls for each in found if isinstance(each, ast.AST) for owner in owners_of(each)]
        for cls in classes:
            code = list(filter(None, (method(cls, name) for name in ("dumps", "loads"))))
            pickles = "pickle" in ("".join(map(ast.unparse, code)) or ast.unparse(cls)).lower()
            yield f"<{'pickle' if pickles else 'code'} #{digest(*code or cls.bases, cls=cls)}>"
        if not classes:
            yield f"<{named}>" if isinstance(named, str) else str(evaluated(value))
