"""How an app encodes Dramatiq's messages."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.classes import method, own_classes
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.names import (
    is_read,
    last_word,
    lineage,
    only,
    outside,
    reads,
    resolved,
)
from jobcompat.extract.python.analysis.objects import sources_of
from jobcompat.extract.python.analysis.project import Project
from jobcompat.extract.python.cargo import Cargo
from jobcompat.extract.python.code_digests import digest, digest_of
from jobcompat.extract.python.default_hooks import Branch, branches_of
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.type_hooks import TypeHook

_OWN = {"dramatiq.JSONEncoder": "json", "dramatiq.PickleEncoder": "pickle"}


class Encoding(NamedTuple):
    serializers: frozenset[str]
    stand_ins: tuple[str, ...]
    branches: tuple[Branch, ...]

    def stand_ins_for(self, task: Task) -> tuple[str, ...]:
        if not self.branches:
            return self.stand_ins
        cargo = Cargo(task)
        hooks = (TypeHook(f"default({name})", code, cargo.carries(cls)) for name, cls, code in self.branches)
        return (*self.stand_ins, *map(str, hooks))


def encoding_of(project: Project) -> Encoding:
    names: set[str] = set()
    stand_ins: list[str] = []
    branches: list[Branch] = []
    for encoder in _encoders(project):
        if isinstance(encoder, ast.ClassDef):
            names.add("pickle" if _pickles(encoder) else "json")
            stand_ins += _stand_ins(encoder)
            if encode := method(encoder, "encode"):
                branches += branches_of(encode, encoder)
        else:
            names.add(_OWN.get(encoder, encoder))
    return Encoding(frozenset(names or ["json"]), tuple(stand_ins), tuple(branches))


def _encoders(project: Project) -> Iterator[ast.ClassDef | str]:
    """The app's classes, and the names of any others."""
    calls = filter(None, map(call_of, reads(project, "set_encoder")))
    given = (each for call in calls if (made := argument(call, 0, "encoder")) for each in sources_of(made))
    for node in (getattr(value, "func", value) for value in given if isinstance(value, ast.AST)):
        if isinstance(cls := only(node), ast.ClassDef):
            yield cls
        else:
            yield outside(node) if outside(node) in _OWN else str(stand_in(node))
    for path in AppSettings(project).texts("DRAMATIQ_ENCODER"):
        classes = [each for each in resolved(project, path) if isinstance(each, ast.ClassDef)]
        short = path.replace("dramatiq.encoder.", "dramatiq.")
        yield from classes
        if not classes:
            yield short if short in _OWN else f"<{path}>"


def _pickles(cls: ast.ClassDef) -> bool:
    """By the names that its code uses. Its texts may say anything."""
    nodes = (node for each in own_classes(cls) for node in ast.walk(each) if is_read(node))
    return any("pickle" in (outside(node) or last_word(node)).lower() for node in nodes)


def _stand_ins(cls: ast.ClassDef) -> Iterator[str]:
    """Any JSON is read alike, however it was made. So of `encode`, only its other libraries count."""
    if decode := method(cls, "decode"):
        yield f"decode #{digest(decode, cls=cls)}"
    elif bases := [base for base in lineage(cls) if isinstance(base, str) and not _leaves_json(base)]:
        yield f"decode #{digest_of(bases)}"
    if encode := method(cls, "encode"):
        called = {outside(node.func) for node in ast.walk(encode) if isinstance(node, ast.Call)}
        if others := sorted(name for name in called if name and not _leaves_json(name)):
            yield f"encode #{digest_of(others)}"


def _leaves_json(function: str) -> bool:
    package = function.partition(".")[0]
    return package.endswith("json") or package in ("builtins", "dramatiq", "typing", "logging", "copy")
