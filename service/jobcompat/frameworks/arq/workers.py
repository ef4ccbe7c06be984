"""The settings of arq's workers, and what is in their lists of functions."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.containers import keyword_entries, later_entries
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    is_read,
    last_word,
    only,
    origins,
    outside,
    reads,
    references,
)
from jobcompat.extract.python.analysis.project import Project, opened, parent, scope_of
from jobcompat.extract.python.arguments import option
from jobcompat.frameworks.addresses import LOCAL, addresses_of

DEFAULT_QUEUE = "arq:queue"
_LISTS = ("functions", "cron_jobs")
_STARTERS = ("Worker", "run_worker", "create_worker")
# One of these beside `functions` shows that it is a worker's.
_OTHER_SETTINGS = {"cron_jobs", "redis_settings", "redis_pool", "queue_name", "on_startup", "max_jobs"}


class Worker(NamedTuple):
    """`holder` is the class, the dict or the call that has the settings. A call's override its `base`."""

    settings: dict[str, ast.AST]
    holder: ast.AST
    base: Value | None = None

    @property
    def lists(self) -> list[ast.AST]:
        return [self.settings[key] for key in _LISTS if key in self.settings]

    @property
    def queue(self) -> str | Unknown:
        queue = evaluated(self.settings["queue_name"]) if "queue_name" in self.settings else None
        return queue if isinstance(queue, str | Unknown) else DEFAULT_QUEUE


def workers(project: Project) -> Iterator[Worker]:
    """A class, a dict, or the arguments of `Worker`. arq reads a class's own attributes, and no base's."""
    holders = (_holder(node) for word in _LISTS for node in project.mentions(word))
    for holder in dict.fromkeys(filter(None, holders)):
        if isinstance(holder, ast.ClassDef):
            if holder.name != "WorkerSettings" and any(
                isinstance(parent(u), ast.ClassDef) for u in references(holder)
            ):
                continue
            name, forms = holder.name, [{key: found[0] for key, found in opened(holder).bindings.items()}]
        else:
            name = " ".join(map(last_word, getattr(parent(holder), "targets", ())))
            forms = [dict(form.nodes) for form in later_entries(holder)]
        is_named_so = re.search(r"worker|^settings$|arq", name, re.IGNORECASE)
        if is_named_so or any(_OTHER_SETTINGS & settings.keys() for settings in forms):
            yield from (Worker(settings, holder) for settings in forms)
    for node in (node for word in _LISTS for node in project.mentions(word)):
        if isinstance(node, ast.Attribute) and not is_read(node) and not origins(node):
            owner, value = only(node.value), assigned(node)
            if isinstance(owner, ast.ClassDef) and value:
                yield Worker(
                    {key: found[0] for key, found in opened(owner).bindings.items()} | {node.attr: value},
                    owner,
                )
    for node in reads(project, *_STARTERS):
        if outside(node).startswith("arq.") and (call := call_of(node)):
            functions = argument(call, 0) if outside(node) == "arq.Worker" else None
            base = None if outside(node) == "arq.Worker" else argument(call, 0, "settings_cls")
            for form in keyword_entries(call):
                nodes = form.nodes | ({"functions": functions} if functions else {})
                yield Worker(dict(nodes), call, only(base) if base else None)


def _holder(node: ast.AST) -> ast.AST | None:
    match above := parent(node):
        case ast.Assign() | ast.AnnAssign() if isinstance(scope_of(node).node, ast.ClassDef):
            return scope_of(node).node
        case ast.Dict(keys) if node in keys:
            return above
        case ast.Call(function) if outside(function) == "builtins.dict":
            return above
    return None


def as_started(found: list[Worker]) -> list[Worker]:
    """Settings that the source starts a worker with count only as that call overrides them."""
    bases = {worker.base for worker in found}
    started: list[Worker] = []
    for worker in found:
        inherited = [base.settings for base in found if base.holder is worker.base] or [{}]
        if worker.holder not in bases:
            started += (worker._replace(settings=settings | worker.settings) for settings in inherited)
    return [worker for worker in started if worker.lists]


def addresses(project: Project) -> set[str]:
    """Those of the workers and of the pools. A worker without any uses the local server."""
    found: set[str] = set()
    for worker in as_started(list(workers(project))):
        given = worker.settings.get("redis_pool") or worker.settings.get("redis_settings")
        found |= addresses_of(given) if given else {LOCAL}
    for node in reads(project, "create_pool"):
        if outside(node).startswith("arq.") and (call := call_of(node)):
            stated = argument(call, 0, "settings_")
            found |= addresses_of(stated) if stated else set()
    return found


def pool_queues(project: Project) -> set[str | Unknown]:
    """The queue that each pool in sight sends to, unless a call names another."""
    found: set[str | Unknown] = set()
    for node in reads(project, "create_pool", "ArqRedis"):
        if outside(node).startswith("arq.") and (call := call_of(node)):
            for stated in option(call, "default_queue_name"):
                queue = evaluated(stated) if isinstance(stated, ast.AST) else stated
                found.add(
                    DEFAULT_QUEUE if queue is None else queue if isinstance(queue, str) else Unknown("queue")
                )
    return found
