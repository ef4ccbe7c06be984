"""How an app encodes Dramatiq's messages."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.names import only, outside, reads, values
from jobcompat.extract.python.analysis.project import Project
from jobcompat.extract.python.code_digests import digest, digest_of

_OWN = {"dramatiq.JSONEncoder": "json", "dramatiq.PickleEncoder": "pickle"}


class Encoding(NamedTuple):
    serializers: frozenset[str]
    stand_ins: tuple[str, ...]


def encoding_of(project: Project) -> Encoding:
    calls = filter(None, map(call_of, reads(project, "set_encoder")))
    given = (value for call in calls if (made := argument(call, 0, "encoder")) for value in values(made))
    names: set[str] = set()
    stand_ins: list[str] = []
    for node in (getattr(value, "func", value) for value in given if isinstance(value, ast.AST)):
        if isinstance(cls := only(node), ast.ClassDef):
            names.add("pickle" if "pickle" in ast.unparse(cls).lower() else "json")
            stand_ins += _stand_ins(cls)
        else:
            names.add(_OWN.get(outside(node)) or str(stand_in(node)))
    return Encoding(frozenset(names or ["json"]), tuple(stand_ins))


def _stand_ins(cls: ast.ClassDef) -> Iterator[str]:
    """Any JSON is read alike, however it was made. So of `encode`, only its other libraries count."""
    if decode := method(cls, "decode"):
        yield f"decode #{digest(decode, cls=cls)}"
    if encode := method(cls, "encode"):
        called = {outside(node.func) for node in ast.walk(encode) if isinstance(node, ast.Call)}
        if others := sorted(name for name in called if name and not _leaves_json(name)):
            yield f"encode #{digest_of(others)}"


def _leaves_json(function: str) -> bool:
    package = function.partition(".")[0]
    return package.endswith("json") or package in ("builtins", "dramatiq", "typing", "logging", "copy")
