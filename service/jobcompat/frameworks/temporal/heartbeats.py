"""Heartbeat details, which the next attempt of an activity reads, perhaps on a worker of another release."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import calls_of
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import outside, reads, references
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent
from jobcompat.extract.python.arguments import PASSED, spread
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.labels import run_for
from jobcompat.extract.python.sent.dumps import encoded
from jobcompat.extract.python.wrappers import wrapper_of
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.values import Json, canonical


class Heartbeats:
    def __init__(self, project: Project) -> None:
        self._calls: dict[ast.AST, list[ast.Call]] = defaultdict(list)
        self._details: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        for node in reads(project, "heartbeat"):
            calls = calls_of(node) if outside(node) == "temporalio.heartbeat" else []
            for function in enclosing(node):
                self._calls[function] += (call for call in calls if call.args)
        for node in reads(project, "heartbeat_details"):
            for function in enclosing(node):
                self._details[function].append(node)

    def stand_ins(self, activity: Function) -> Iterator[str]:
        """Details that nothing reads concern no job. A first attempt has none, so the first ones are safe."""
        functions = run_for(activity, _wrappers) if any(self._calls.values()) else []
        calls = [call for each in functions for call in self._calls.get(each, ())]
        details = list(dict.fromkeys(node for each in functions for node in self._details.get(each, ())))
        carried: Carried = "perhaps sent" if details else "never sent"
        if written := sorted({canonical(each).decode() for call in calls for each in _written(call)}):
            yield str(TypeHook("what its heartbeats hold", digest_of(written), carried))
        if written and (needed := _needed(details)):
            yield str(TypeHook("what it needs of its heartbeats", digest_of(needed), carried))


def _written(call: ast.Call) -> Iterator[Json]:
    """The fields of objects, and the keys and types of other values. Of an attribute, its name."""
    fields: Json = [encoded(cls, by_alias=False) if (cls := class_of(each)) else {} for each in call.args]
    for form in spread(call):
        ways = [each.get(PASSED, "").split(" or ") for each in form.args]
        names = [sorted({way.rpartition(".")[2] for way in each if "." in way} - {""}) for each in ways]
        yield [[_shape(each) for each in form.args], names, fields]


def _shape(schema: Json) -> Json:
    if "properties" in schema:
        return {key: _shape(each) for key, each in schema["properties"].items()}
    if "items" in schema:
        return [_shape(schema["items"])]
    return schema.get("minItems")


def _needed(details: list[ast.AST]) -> Json:
    """The keys that are read in any one of them, and how many are unpacked."""
    uses = uses_at(details)
    counts = [len(each.elts) for node in details for use in _holders(node) for each in _unpacking(use)]
    keys = sorted(uses.get("items", {}).get("properties", ()))
    return [keys, sorted(counts)] if keys or counts else None


def _holders(node: ast.AST) -> list[ast.AST]:
    match parent(node):
        case ast.Assign([ast.Name() as variable]) | ast.NamedExpr(variable):
            return [*references(variable)]
    return [node]


def _unpacking(use: ast.AST) -> list[ast.Tuple]:
    return [each for each in getattr(parent(use), "targets", ()) if isinstance(each, ast.Tuple)]


def _wrappers(function: Function) -> Iterator[Function]:
    return filter(None, map(wrapper_of, function.decorator_list))
