"""arq's jobs are the functions that a worker lists, and they are sent by name."""

import ast
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from jobcompat.extract.model import Remark, Unknown, one_of
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.callers import callers_of, each_run
from jobcompat.extract.python.analysis.calls import (
    argument,
    passed,
    plain_function,
    positional,
    results,
    running,
)
from jobcompat.extract.python.analysis.constants import configured, constant, evaluated, stand_in
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import Value, bound, last_word, outside, resolved, values
from jobcompat.extract.python.analysis.project import (
    Function,
    Vocabulary,
    enclosing,
    location,
)
from jobcompat.extract.python.analysis.reaching import own_class
from jobcompat.extract.python.analysis.spans import namings
from jobcompat.extract.python.annotations import Codec
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.encodings import codec_digest
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.injections import keeps_its_first, read_inner_decorators
from jobcompat.extract.python.results.search import Results
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import Names, names_of, returned, wrapper_of
from jobcompat.frameworks.addresses import stand_ins_at
from jobcompat.frameworks.arq import guard
from jobcompat.frameworks.arq.reach import Listings, check_imports
from jobcompat.frameworks.arq.results import ArqResults
from jobcompat.frameworks.arq.senders import OPTIONS, ArqUsage
from jobcompat.frameworks.arq.workers import DEFAULT_QUEUE, addresses, as_started, pool_queues, workers
from jobcompat.values import MISSING

_CONFIGURING = ("WorkerSettings", "cron_jobs", "create_pool", "job_serializer", "job_deserializer")
_ENTRIES = ("arq.func", "arq.cron")
_UNREAD = "what this gives the worker cannot be found: of that, only functions sent by name have a contract"
_SETTING = 'decorators."NAME" = {framework = "arq"}'
_CONTEXT = re.compile(r"ctx|context|^_$", re.IGNORECASE)


def _codec(node: ast.AST) -> str:
    """A library's function by its name, and the app's own code by what it does."""
    found = values(node)
    if all(isinstance(each, str) for each in found):
        return "pickle" if outside(node).startswith("pickle.") else str(stand_in(node))
    return f"<own code #{codec_digest(*found)}>"


class Source(PythonFramework):
    name = "arq"
    marks = (r"import arq\b", r"from arq\b", r"class WorkerSettings\b")
    vocabulary = Vocabulary(
        packages=("arq",), exports=("arq.func", "arq.cron", "arq.Worker", "arq.run_worker"), reserved=OPTIONS
    )
    senders = ("enqueue_job",)
    usage = ArqUsage
    only_named_queues = True
    options: ClassVar = {"name": "name"}

    @cached_property
    def _serializers(self) -> set[str]:
        return {_codec(node) for node in self._given("job_serializer")} or {"pickle"}

    @cached_property
    def _self_listing(self) -> set[Function]:
        """Those that their decorator puts in a list."""
        return set()

    @cached_property
    def _stand_ins(self) -> tuple[str, ...]:
        codecs = {_codec(node) for node in self._given("job_deserializer")} - {"pickle"}
        servers = stand_ins_at("the Redis server or database", addresses(self.project))
        return (*sorted(f"job_deserializer #{each}" for each in codecs), *servers)

    def _given(self, setting: str) -> list[ast.AST]:
        return [each for each in AppSettings(self.project).named(setting) if constant(each) is not None]

    def task(self, function: Function, names: Names, maker: Maker) -> Task | None:
        """The context comes first, under any name. Only a wrapper may keep it from the function."""
        parameters = positional(function)
        own = 1 if parameters and own_class(parameters[0]) else 0
        is_wrapped = any(
            last_word(each) not in ("staticmethod", "classmethod") for each in function.decorator_list
        )
        context = parameters[own : own + 1]
        if not is_wrapped and not (
            isinstance(function, ast.AsyncFunctionDef) and (context or function.args.vararg)
        ):
            message = f"arq cannot run `{function.name}`: it must be async, and take the context first"
            self.remarks.append(Remark(location(function), message))
            return None
        if (
            context
            and not _CONTEXT.search(context[0].arg)
            and any(map(keeps_its_first, filter(None, map(wrapper_of, function.decorator_list))))
        ):
            context = []
        return Task(
            framework=self.name,
            function=function,
            handles=[function],
            id=maker.options.get("name") or names.qualname,
            is_named=bool(maker.options.get("name")),
            injected=tuple(parameter.arg for parameter in (*parameters[:own], *context)),
            codec=Codec(revives=True, pickles=True),
            serializers=set(self._serializers),
            accepts=self._serializers,
            stand_ins=self._stand_ins,
        )

    def other_tasks(self) -> list[Task]:
        tasks: list[Task] = []
        queues: dict[str, set[str | Unknown]] = defaultdict(set)
        found = list(workers(self.project))
        is_complete = bool(found)
        for worker in found:
            for entry in (entry for holder in worker.lists for entry in listed(holder)):
                made = self._entry(entry)
                if made is None:
                    is_complete = False
                    self.remarks.append(Remark(location(entry), _UNREAD, _SETTING, hides_tasks=True))
                for task in made or ():
                    queues[str(task.id)].add(worker.queue)
                    tasks.append(replace(task, namings=namings(entry, "name")))
        if not is_complete:
            tasks += [task for task in self._sent_by_name() if task.id not in queues]
        anywhere = {worker.queue for worker in found}
        for task in tasks:
            task.queue = one_of(queues[str(task.id)] or anywhere) if anywhere else None
        return tasks

    def find_reach(self, tasks: list[Task]) -> None:
        self.project.footprint.called.update(_CONFIGURING)
        listings = Listings(as_started(list(workers(self.project))), self._entry)
        for task in tasks:
            # A decorator from the settings may register it in ways of its own.
            is_decorated = bool(self.project.settings.decorators and task.function.decorator_list)
            task.worker = None if is_decorated else listings.reach(task.id)
            if not is_decorated:
                task.served_in = listings.only_queues(task.id)
                if task.worker == "loaded" and listings.lacks(task.id, self._sent_to(task)):
                    task.worker = "not-loaded"
        check_imports(self.project, [task for task in tasks if task.function in self._self_listing])

    def _sent_to(self, task: Task) -> set[str | Unknown]:
        """The queues that its callers surely use. Within a job, the pool has the worker's own."""
        by_default = any(
            not site.is_in_a_task and site.location not in task.options.get("routed", ())
            for site in task.sites
        )
        defaults = pool_queues(self.project) if by_default else set()
        return task.other_queues | (defaults if len(defaults) == 1 else set())

    def results(self, tasks: list[Task]) -> Results:
        return ArqResults(self.project, tasks)

    def is_guarded(self, tasks: list[Task]) -> bool:
        return guard.is_guarded(self.project, tasks)

    def limit_the_guard(self, tasks: list[Task]) -> None:
        guard.limit(self.project, tasks)

    def worker_queues(self) -> list[str | Unknown]:
        return [worker.queue for worker in as_started(list(workers(self.project)))] or [DEFAULT_QUEUE]

    def may_have(self, id: str) -> bool:
        return not as_started(list(workers(self.project)))

    def _entry(self, entry: ast.AST) -> list[Task] | None:
        """None where some of what it may be cannot be found."""
        tasks = self._read(entry)
        return self._registered(entry) if tasks is None else tasks

    def _read(self, entry: ast.AST) -> list[Task] | None:
        return _all_of([self._listed(value) for value in values(entry)])

    def _registered(self, entry: ast.AST) -> list[Task] | None:
        """What a decorator or a function of the app's adds to a list, at each use of it."""
        if not isinstance(function := next(enclosing(entry), None), Function):
            return None
        self.project.footprint.called.update(each.name for each in enclosing(entry))
        callers, found = callers_of(function), []
        for caller in callers.seen:
            found += [self._read(entry) for _ in each_run(caller.frames)]
            self._self_listing.update(filter(None, [caller.decorated]))
        # A library may call a method, or what another decorator is given.
        is_idle = not any(isinstance(each, ast.ClassDef) or each.decorator_list for each in enclosing(entry))
        return None if callers.has_others or not (callers.seen or is_idle) else _all_of(found)

    def _listed(self, value: Value) -> list[Task] | None:
        """A function, its import path, or `func` or `cron` of either."""
        if isinstance(value, Function):
            return self._through_its_decorator(value) or self._plain(value)
        if isinstance(value, ast.Call) and outside(value.func) in _ENTRIES:
            tasks = self._read(argument(value, 0, "coroutine") or value.func)
            return tasks and [_named(task, value) for task in tasks]
        if isinstance(path := configured(value), str):
            functions = [each for origin in resolved(self.project, path) for each in bound(origin)]
            tasks = [task for each in functions if isinstance(each, Function) for task in self._plain(each)]
            return [replace(task, id=path) for task in tasks] or None
        return None

    def _plain(self, function: Function) -> list[Task]:
        if task := self.task(function, names_of(function), self.bare):
            read_inner_decorators(task)
        return [task] if task else []

    def _through_its_decorator(self, function: Function) -> list[Task]:
        """A decorator of the app's may give `func(function, name=...)` in its place."""
        use = next(iter(function.decorator_list), None)
        if not use or not (own := plain_function(getattr(use, "func", use))):
            return []
        inner = returned(own) if isinstance(use, ast.Call) else own
        if not inner:
            return []
        given = passed(own, use) if isinstance(use, ast.Call) else {}
        with running(own, given), running(inner, dict.fromkeys(positional(inner)[:1], function)):
            made = (value for result in results(inner) if result for value in values(result))
            entries = [each for each in made if isinstance(each, ast.Call) and outside(each.func) in _ENTRIES]
            return [_named(task, entry) for entry in entries for task in self._plain(function)]

    def _sent_by_name(self) -> list[Task]:
        """A list that cannot be read is taken to have the async functions whose names are enqueued."""
        calls = AppSettings(self.project).calls("enqueue_job")
        ids = [configured(name) for call in calls if (name := argument(call, 0, "function"))]
        tasks = []
        for id in sorted({id for id in ids if isinstance(id, str)}):
            functions = [
                f
                for f in self.project.definitions(id.rpartition(".")[2])
                if isinstance(f, ast.AsyncFunctionDef)
            ]
            likely = [f for f in functions if any(_CONTEXT.search(p.arg) for p in positional(f)[:2])]
            tasks += [replace(task, id=id) for function in likely[:1] for task in self._plain(function)]
        return tasks


def _all_of(found: list[list[Task] | None]) -> list[Task] | None:
    return None if None in found else [task for tasks in found for task in tasks or ()]


def _named(task: Task, entry: ast.Call) -> Task:
    """The task as `func` or `cron` lists it."""
    stated = option(entry, "name")[-1]
    if outside(entry.func) == "arq.cron":
        task = replace(task, id=f"cron:{task.id}", options={"periodic": True})
    name = Unknown("name") if stated is MISSING else stated and evaluated(stated)
    return replace(task, id=name, is_named=True) if name else task
