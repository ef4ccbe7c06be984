"""How a queue or a worker encodes its jobs."""

import ast
import re
from collections.abc import Iterator

from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import constant, evaluated
from jobcompat.extract.python.analysis.names import (
    assigned,
    member,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.project import Module, Project, module_of, opened
from jobcompat.extract.python.analysis.reaching import owners_of, reaching
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.code_digests import digest, digest_of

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
    project = module_of(node).project
    for value in reaching(node):
        named = value if isinstance(value, str) else constant(value)
        if isinstance(named, str) and (built_in := _BUILT_IN.fullmatch(named.lower())):
            yield "json" if built_in[1] == "json" else PICKLE
            continue
        found = resolved(project, named) if isinstance(named, str) else [value]
        classes = [owner.cls for each in found if isinstance(each, ast.AST) for owner in owners_of(each)]
        own = [_of_own(each, project) for each in classes or found if isinstance(each, ast.ClassDef | Module)]
        yield from own or [f"<{named}>" if isinstance(named, str) else str(evaluated(value))]


def _of_own(owner: ast.ClassDef | Module, project: Project) -> str:
    """RQ takes anything with a `dumps` and a `loads`, which may be assigned or imported."""
    parts = [each for name in ("dumps", "loads") for each in member(owner, name, project)]
    imported = [each for each in parts if isinstance(each, str)]
    code = [assigned(each) or each for each in parts if isinstance(each, ast.AST)]
    cls = owner if isinstance(owner, ast.ClassDef) else None
    if cls and not code:
        code = [*cls.bases]
    pickles = "pickle" in "".join([*imported, *map(ast.unparse, code)]).lower()
    return f"<{'pickle' if pickles else 'code'} #{digest_of([imported, digest(*code, cls=cls)])}>"
