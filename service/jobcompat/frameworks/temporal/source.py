"""Temporal's jobs are its workflows and activities, and the signals and updates of the workflows."""

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from jobcompat.extract.python.analysis.names import Value
from jobcompat.extract.python.analysis.project import Function, Vocabulary
from jobcompat.extract.python.analysis.spans import namings
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import Names
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.temporal.classes import Declaration, declared_classes, handlers_of, marked, name_by
from jobcompat.frameworks.temporal.converters import Converters
from jobcompat.frameworks.temporal.failures import Failures
from jobcompat.frameworks.temporal.headers import headers_of
from jobcompat.frameworks.temporal.heartbeats import Heartbeats
from jobcompat.frameworks.temporal.hints import codec_of
from jobcompat.frameworks.temporal.ids import WorkflowIds
from jobcompat.frameworks.temporal.jobs import Job, own_parameter
from jobcompat.frameworks.temporal.sites import SENDERS, TemporalUsage
from jobcompat.frameworks.temporal.workers import find_workers


class Source(PythonFramework):
    name = "temporal"
    marks = (r"import temporalio\b", r"from temporalio\b")
    vocabulary = Vocabulary(packages=("temporalio",), packing=tuple(SENDERS))
    usage = TemporalUsage
    decorators = ("defn",)
    senders = (*SENDERS, "Worker")
    only_named_queues = True
    options: ClassVar = {"name": "name", "dynamic": "dynamic"}

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        return self.bare if value == "temporalio.activity.defn" else None

    def task(self, function: Function, names: Names, maker: Maker) -> Task | None:
        is_named = bool(maker.options.get("name"))
        activity = self._job(Declaration("activity", function, name_by(maker, names.name), is_named))
        self._tell_apart(activity, self._classes)
        return activity

    def other_tasks(self) -> Iterator[Task]:
        for job in self._classes:
            yield job
            if job.kind == "activity":
                self._tell_apart(job, self._classes)
            elif job.cls:
                handlers = [self._job(each, job) for each in handlers_of(job.cls)]
                for handler in (each for each in handlers if isinstance(each.id, str)):
                    if handler.kind == "update" and [each.id for each in handlers].count(handler.id) > 1:
                        handler.id += ":update"
                yield from handlers

    def find_reach(self, tasks: list[Task]) -> None:
        find_workers(self.project, [task for task in tasks if isinstance(task, Job)])

    def find_labels(self, tasks: list[Task]) -> None:
        jobs = [task for task in tasks if isinstance(task, Job)]
        ids, failures = WorkflowIds(self.project, jobs), Failures(self.project, jobs)
        for job in jobs:
            parts = job.labels, ids.labels(job), failures.labels(job)
            job.labels = Labels(
                sent=tuple(label for each in parts for label in each.sent),
                read=tuple(label for each in parts for label in each.read),
                needed=tuple(label for each in parts for label in each.needed),
            )

    @cached_property
    def _converters(self) -> Converters:
        return Converters(self.project)

    @cached_property
    def _headers(self) -> Labels:
        return headers_of(self.project)

    @cached_property
    def _heartbeats(self) -> Heartbeats:
        return Heartbeats(self.project)

    @cached_property
    def _classes(self) -> list[Job]:
        return [self._job(each) for each in declared_classes(self.project, self.bare, self.remarks)]

    def _job(self, declared: Declaration, workflow: Job | None = None) -> Job:
        kind, function, name, is_named, cls, use = declared
        id = f"dynamic {kind}" if name is None else name
        inits = marked(cls, "init") if cls else []
        return Job(
            framework=self.name,
            kind=kind,
            name=name,
            id=f"{self._stated(workflow)}.{id}" if workflow and isinstance(id, str) else id,
            is_named=is_named or name is None,
            function=function,
            cls=cls,
            workflow=workflow,
            init=inits[0][0] if inits else None,
            handles=[function, *filter(None, [cls])],
            injected=own_parameter(function),
            converters=self._converters,
            labels=self._headers,
            stand_ins=tuple(self._heartbeats.stand_ins(function) if kind == "activity" else ()),
            codec=codec_of(self._converters.uses_pydantic),
            namings=namings(use, "name") if use else (),
        )

    def _stated(self, workflow: Job) -> str:
        overlay = self.project.settings.jobs.get(workflow.path)
        return str(overlay.id if overlay and overlay.id else workflow.id)

    @staticmethod
    def _tell_apart(activity: Job, others: list[Job]) -> None:
        """Of a workflow and an activity with one name, the one that is named as such usually are keeps it."""
        for workflow in (each for each in others if each.kind == "workflow" and each.name == activity.name):
            if isinstance(activity.name, str):
                unusual = activity if activity.name[0].isupper() else workflow
                unusual.id = f"{unusual.name}:{unusual.kind}"
