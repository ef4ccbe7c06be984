"""The settings of arq's workers, and what is in their lists of functions."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.calls import argument, as_dict, call_of, plain_function, results
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import (
    Seen,
    assigned,
    is_read,
    last_word,
    only,
    origins,
    outside,
    reads,
    references,
)
from jobcompat.extract.python.analysis.project import Project, module_of, opened, parent, scope_of

_LISTS = ("functions", "cron_jobs")
_STARTERS = ("Worker", "run_worker", "create_worker")
# One of these beside `functions` shows that it is a worker's.
_OTHER_SETTINGS = {"cron_jobs", "redis_settings", "redis_pool", "queue_name", "on_startup", "max_jobs"}


class Worker(NamedTuple):
    lists: list[ast.AST]
    queue: str | Unknown


def workers(project: Project) -> Iterator[Worker]:
    """A class, a dict, or the arguments of `Worker`. arq reads a class's own attributes, and no base's."""
    holders = (_holder(node) for word in _LISTS for node in project.mentions(word))
    for holder in dict.fromkeys(filter(None, holders)):
        if isinstance(holder, ast.ClassDef):
            if holder.name != "WorkerSettings" and any(
                isinstance(parent(u), ast.ClassDef) for u in references(holder)
            ):
                continue
            name, settings = holder.name, {key: found[0] for key, found in opened(holder).bindings.items()}
        else:
            name = " ".join(map(last_word, getattr(parent(holder), "targets", ())))
            settings = dict(entries(holder)[-1].nodes)
        if re.search(r"worker|^settings$|arq", name, re.IGNORECASE) or _OTHER_SETTINGS & settings.keys():
            yield _worker(settings)
    for node in (node for word in _LISTS for node in project.mentions(word)):
        if isinstance(node, ast.Attribute) and not is_read(node) and not origins(node):
            owner, value = only(node.value), assigned(node)
            if isinstance(owner, ast.ClassDef) and value:
                yield _worker(
                    {key: found[0] for key, found in opened(owner).bindings.items()} | {node.attr: value}
                )
    for node in reads(project, *_STARTERS):
        if outside(node).startswith("arq.") and (call := call_of(node)):
            settings = dict(entries(as_dict(call.keywords, call))[-1].nodes)
            if outside(node) == "arq.Worker" and (functions := argument(call, 0)):
                settings["functions"] = functions
            yield _worker(settings)


def _holder(node: ast.AST) -> ast.AST | None:
    match above := parent(node):
        case ast.Assign() | ast.AnnAssign() if isinstance(scope_of(node).node, ast.ClassDef):
            return scope_of(node).node
        case ast.Dict(keys) if node in keys:
            return above
        case ast.Call(function) if outside(function) == "builtins.dict":
            return above
    return None


def _worker(settings: dict[str, ast.AST]) -> Worker:
    queue = evaluated(settings["queue_name"]) if "queue_name" in settings else None
    lists = [settings[key] for key in _LISTS if key in settings]
    return Worker(lists, queue if isinstance(queue, str | Unknown) else "arq:queue")


def listed(node: ast.AST, seen: Seen = frozenset()) -> Iterator[ast.AST]:
    """The items of a list, with those that are added to it later. What cannot be read is given as it is."""
    if node in seen:
        return
    parts: list[ast.AST] = []
    match node:
        case ast.Constant(None):
            pass
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            yield from (item for item in items if not isinstance(item, ast.Starred))
            parts = [item.value for item in items if isinstance(item, ast.Starred)]
        case ast.ListComp(item, [ast.comprehension(ifs=[])]):
            yield item
        case ast.BinOp(first, ast.Add(), second) | ast.IfExp(_, first, second):
            parts = [first, second]
        case ast.Call(function, [inner]) if outside(function) in ("builtins.list", "builtins.tuple"):
            parts = [inner]
        case ast.Call(function) if factory := plain_function(function):
            parts = [result for result in results(factory) if result]
        case ast.Name() | ast.Attribute() if variables := _variables(node):
            for variable in variables:
                yield from _added(variable, seen | {node})
        case _:
            yield node
    for part in parts:
        yield from listed(part, seen | {node})


def _variables(node: ast.AST) -> list[ast.Name]:
    found = origins(node)
    variables = [each for each in found if isinstance(each, ast.Name)]
    return variables if variables == found else []


def _added(variable: ast.Name, seen: Seen) -> Iterator[ast.AST]:
    attributes = (
        n for n in module_of(variable).project.mentions(variable.id) if isinstance(n, ast.Attribute)
    )
    for target in (
        variable,
        *(each for each in attributes if not is_read(each) and variable in origins(each)),
    ):
        statement = parent(target)
        value = statement.value if isinstance(statement, ast.AugAssign) else assigned(target)
        yield from listed(value, seen) if value else [target]
    for above in map(parent, references(variable)):
        call = call_of(above) if isinstance(above, ast.Attribute) else None
        if call and call.args and last_word(above) in ("append", "insert", "add"):
            yield call.args[-1]
        elif call and call.args and last_word(above) == "extend":
            yield from listed(call.args[0], seen)
        elif call and last_word(above) in ("remove", "pop", "clear"):
            yield call
