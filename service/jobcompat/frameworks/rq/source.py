"""RQ has no list of tasks: its jobs are the functions that some call enqueues, and those with `@job`."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import ClassVar

from jobcompat.extract.model import Remark, Unknown
from jobcompat.extract.python.analysis.classes import subclasses
from jobcompat.extract.python.analysis.key_changes import keywords_set, keywords_taken
from jobcompat.extract.python.analysis.names import Value, dotted
from jobcompat.extract.python.analysis.project import Function, Project, Vocabulary, place_name
from jobcompat.extract.python.annotations import Codec
from jobcompat.extract.python.by_name import given_to_wrappers
from jobcompat.extract.python.call_log import CallLog
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.injections import needed_keywords, read_inner_decorators
from jobcompat.extract.python.missing_tasks import LONGEST_ID
from jobcompat.extract.python.results.search import Results
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.texts import Text
from jobcompat.extract.python.usage import Usage
from jobcompat.extract.python.wrappers import Names
from jobcompat.frameworks.rq import guard
from jobcompat.frameworks.rq.configuration import Queues
from jobcompat.frameworks.rq.decorators import JobMaker, maker_of, package_of
from jobcompat.frameworks.rq.forms import DECORATOR, OF_FUNCTIONS, OF_QUEUES
from jobcompat.frameworks.rq.functions import importable
from jobcompat.frameworks.rq.handlers import keywords_of_handlers
from jobcompat.frameworks.rq.labels import ANY, Sent
from jobcompat.frameworks.rq.methods import PathTask, handed_to, is_abstract, made_of_fields, pickled_object
from jobcompat.frameworks.rq.needs import Needs
from jobcompat.frameworks.rq.overrides import stand_ins_of
from jobcompat.frameworks.rq.paths import Target, by_path, may_be_imported
from jobcompat.frameworks.rq.queues import DEFAULT, PACKAGES, Queue, is_one_of
from jobcompat.frameworks.rq.readings import Send
from jobcompat.frameworks.rq.results import RQResults
from jobcompat.frameworks.rq.schedulers import Schedulers
from jobcompat.frameworks.rq.sends import Sends
from jobcompat.frameworks.rq.serializers import PICKLE
from jobcompat.frameworks.rq.servers import Servers
from jobcompat.frameworks.rq.sites import WORDS
from jobcompat.frameworks.rq.targets import Aim, aims_of, takes_an_object
from jobcompat.frameworks.rq.usage import RQUsage


class Source(PythonFramework):
    name = "rq"
    marks = (r"(?:from|import) (?:\w+, )*(?:django_|flask_)?rq(?:2|_scheduler)?\b", "RQ_QUEUES")
    vocabulary = Vocabulary(
        packages=PACKAGES,
        exports=(
            "rq.Queue",
            "rq.Callback",
            "rq.Worker",
            "django_rq.job",
            "django_rq.enqueue",
            "django_rq.get_queue",
        ),
        packing=WORDS,
    )
    usage = RQUsage
    decorators = ("job",)
    senders = (*(word for word in WORDS if word not in ("create", "register")), "cron.register", "Job.create")
    options: ClassVar = {0: "queue", "queue": "queue"}

    def __init__(self, project: Project, remarks: list[Remark]) -> None:
        super().__init__(project, remarks)
        self.bare = self._bare = JobMaker(self.name, self.options)
        self._queues, self._sends = Queues(project), Sends(project, ())
        self._made: dict[Task, JobMaker] = {}
        self._targets: dict[str, Target] = {}
        self._pickled_object = cache(pickled_object)

    @classmethod
    def shows_in(cls, texts: Iterable[Text]) -> bool:
        """The pattern is slow, and every app is asked."""
        return super().shows_in(text for text in texts if not text.words.isdisjoint((*PACKAGES, "RQ_QUEUES")))

    @cached_property
    def _is_in_use(self) -> bool:
        """An app that shows no framework is read with all."""
        stated = {each.framework for each in self.project.settings.decorators.values()}
        return self.name in stated or self.shows_in(self.project.texts)

    def decorator_words(self) -> list[str]:
        return [
            "job",
            *(cls.name for cls in subclasses(self.project, "job", lambda cls: is_one_of(cls, "job"))),
        ]

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        return maker_of(self._bare, package) if (package := package_of(value)) else None

    def task(self, function: Function, names: Names, maker: Maker) -> Task | None:
        assert isinstance(maker, JobMaker)
        task = self._task(Target(f"{names.module}.{names.qualname}", function), function)
        task.options = maker.options | {DECORATOR: maker.package if maker.package in OF_FUNCTIONS else "rq"}
        if "<locals>" in names.qualname:
            task.worker = "none"
        self._made[task] = maker
        return task

    def sent_tasks(self, tasks: list[Task]) -> list[Task]:
        own = {str(task.id): task for task in tasks if task in self._made}
        foreign = {task.function for task in tasks if task.framework != self.name}
        self._sends = Sends(self.project, foreign)
        if self._is_in_use:
            self._sends.find()
            # So that a commit is read in which a job comes or goes that this release does not have.
            self.project.footprint.called.update([*OF_QUEUES, "delay"])
        queues: dict[str, list[Queue]] = defaultdict(list)
        for id, task in own.items():
            maker = self._made[task]
            queues[id] += maker.queues
            self._servers.note([each.name for each in maker.queues], [maker.connection])
            self._sends.found += (replace(each, queues=maker.queues, labels=ANY) for each in maker.callbacks)
            self._targets[id] = Target(id, task.function)
            self._sends.find_within(task, maker.queues, maker.labels)
            _read_all_decorators(task)
        for send in (*self._sends.found, *self._stated(foreign)):
            for target in self._targets_of(send):
                self._targets.setdefault(target.id, target)
                queues[target.id] += send.queues
        made = {id: self._plain(target) for id, target in self._targets.items() if id not in own}
        found = {id: task for id, task in made.items() if task}
        for id, task in (own | found).items():
            self._place(task, queues[id])
        return list(found.values())

    def _targets_of(self, send: Send) -> list[Target]:
        """Where the function is not known, those that the known part of its path or the settings allow."""
        if send.aim.target or send.is_callback:
            return [send.aim.target] if send.aim.target and send.aim.function else []
        place, senders = f"{place_name(send.where)}.", self.project.settings.senders
        stated = [senders[name] for name in sorted(senders, key=len) if place.startswith(f"{name}.")]
        patterns = stated[-1] if stated else [send.aim.pattern]
        found = []
        for pattern in patterns:
            if "*" not in pattern:
                found.append(by_path(self.project, pattern))
            elif stated or _is_narrow(pattern):
                found += (each for each in self._public if fnmatchcase(each.id, pattern))
        return [target for target in found if target.function]

    @cached_property
    def _public(self) -> list[Target]:
        found = importable(self.project, ())
        return [each for each in found if not each.id.rpartition(".")[2].startswith("_")]

    def _stated(self, foreign: set[Function]) -> Iterator[Send]:
        """What the settings name as a job, and what their wrappers are given."""
        for node in given_to_wrappers(self.project):
            for aim in aims_of(node):
                function = aim.function
                is_plain = function and (self._is_in_use or not (function.decorator_list or foreign))
                if is_plain and function not in foreign:
                    yield Send(aim, [], node)
        for id, overlay in self.project.settings.jobs.items() if self._is_in_use else ():
            target = by_path(self.project, id)
            if target.function and target.function not in foreign and not overlay.worker_app:
                yield Send(Aim(target), [], target.function, ())

    def _task(self, target: Target, function: Function) -> Task:
        if not target.cls:
            return PathTask(framework=self.name, function=function, id=target.id, is_named=False)
        task = PathTask(framework=self.name, function=function, id=target.id, is_named=False, is_bound=True)
        if target.is_a_class:
            task.cls = target.cls
            task.stand_ins = () if function.name == "__init__" else (made_of_fields(target.cls),)
        elif handed := handed_to(function, target.cls):
            task.function, task.takes_positions = handed
            task.cls, task.entries = target.cls, (function,)
            task.kept, task.needed = (
                tuple(keywords_taken(function)),
                needed_keywords(function.args.kwarg),
            )
            task.injected_by_name = tuple(keywords_set(function))
        if takes_an_object(target):
            task.stand_ins = (self._pickled_object(target.cls),)
        return task

    def _plain(self, target: Target) -> Task | None:
        task = self._task(target, target.function) if target.function else None
        if not task or (target.cls and is_abstract(task.function)):
            return None
        if not target.cls and dotted(task.function) == target.id:
            task.handles = [task.function]
        read_inner_decorators(task)
        return task

    def _place(self, task: Task, queues: list[Queue]) -> None:
        """A decorator's queue comes first."""
        names = [queue.name for queue in queues if queue.name]
        if task not in self._made:
            names.sort(key=lambda name: (isinstance(name, Unknown), name != DEFAULT, str(name)))
        task.queue, task.other_queues = next(iter(names), None), set(names[1:])
        task.is_queue_declared = task.queue in self._queues.declared
        task.serializers = {each for queue in queues or [Queue()] for each in self._queues.encodings(queue)}
        task.accepts = self._queues.accepted or set(task.serializers)
        pickles = any(PICKLE in each for each in task.serializers)
        task.codec = Codec(revives=pickles, pickles=pickles)
        task.served_in = frozenset(self._queues.declared)
        task.stand_ins += (*self._overrides, *self._servers.stand_ins([queue.name for queue in queues]))

    def _finish(self, task: Task, calls: list[Sent]) -> None:
        """Once its calls are known. `calls` has the labels of each."""
        task.labels = self._needs.labels(task, calls)
        task.stand_ins += (*keywords_of_handlers(task), *self._schedulers.stand_ins(task, calls))

    @cached_property
    def _servers(self) -> Servers:
        return Servers(self.project, self._queues)

    def results(self, tasks: list[Task]) -> Results:
        return RQResults(self.project, tasks, self._needs)

    @cached_property
    def _schedulers(self) -> Schedulers:
        return Schedulers(self.project, self._queues)

    @cached_property
    def _needs(self) -> Needs:
        return Needs(self.project)

    @cached_property
    def _overrides(self) -> tuple[str, ...]:
        return stand_ins_of(self.project)

    def new_usage(self, log: CallLog) -> Usage:
        return RQUsage(log, self.name, self._sends, self._made, self._finish)

    def other_functions(self, tasks: list[Task]) -> Iterator[Task]:
        if not (self._is_in_use or self._targets):
            return
        ids, queues = {task.id for task in tasks}, frozenset(self.worker_queues())
        has_guard = self.is_guarded([task for task in tasks if task.framework == self.name])
        for target in importable(self.project, self._targets.values()):
            if target.id not in ids and len(target.id) <= LONGEST_ID and (task := self._plain(target)):
                ids.add(target.id)
                self._place(task, [])
                self._finish(task, [])
                task.is_guarded, task.worker_queues = has_guard, queues
                yield task

    def worker_queues(self) -> set[str | Unknown]:
        """Where it is not known which queue a call has, that may be any that the app makes."""
        is_unsure = any(not queue.name for send in self._sends.found for queue in send.queues)
        made = {queue.name for queue in self._queues.made if queue.name} if is_unsure else set()
        return self._queues.declared or {DEFAULT, *made}

    def is_guarded(self, tasks: list[Task]) -> bool:
        return guard.is_guarded(self.project, tasks)

    def limit_the_guard(self, tasks: list[Task]) -> None:
        guard.limit(tasks, self._sends.found)

    def may_have(self, id: str) -> bool:
        return may_be_imported(self.project, id)


def _is_narrow(pattern: str) -> bool:
    """Whether it has the module, or the function's name."""
    module, _, name = pattern.rpartition(".")
    return bool(module) and not ("*" in module and "*" in name)


def _read_all_decorators(task: Task) -> None:
    """A worker imports the function, and so goes through the decorators above `job` too."""
    if task.outer_decorators:
        task.outer_decorators = []
        task.injected = task.injected_by_name = task.kept = task.needed = ()
        read_inner_decorators(task)
