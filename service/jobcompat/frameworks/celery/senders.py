"""Celery's ways to give a job by its id: `send_task`, signatures, the registry and beat's schedule."""

import ast
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import product

from jobcompat.extract.model import Arguments, EnqueueSite
from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.classes import is_app
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.containers import Entries, entries, keyword_entries, possible
from jobcompat.extract.python.analysis.names import last_word, only, outside, reads, values
from jobcompat.extract.python.analysis.project import Module, enclosing, module_of, parent
from jobcompat.extract.python.arguments import (
    ANY_ARGS,
    ANY_KWARGS,
    ANYTHING,
    NOTHING,
    Forms,
    by_name,
    by_position,
    joined,
    packed,
    written_in,
)
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.frameworks.celery.canvas import SIGNATURES, Canvas, note_options
from jobcompat.frameworks.registries import lookup_in

_CREATING = ("create", "get_or_create", "update_or_create", "acreate", "aget_or_create", "aupdate_or_create")


class CeleryUsage(Canvas):
    def find_sites_by_name(self) -> None:
        self.senders.read_method(
            "send_task", (0, "name"), lambda c: packed(c, (1, "args"), (2, "kwargs")), self._note_options
        )
        for node in reads(self.project, "signature", "subtask", "Signature"):
            is_apps = isinstance(node, ast.Attribute) and node.attr == "signature" and _is_app(node.value)
            if (is_apps or outside(node) in SIGNATURES) and (call := call_of(node)):
                self.sign_by_id(call, argument(call, 0, "task", "varies"), forms_at=1)
        for node in reads(self.project, "tasks"):
            if isinstance(node, ast.Attribute) and _is_app(node.value) and (lookup := lookup_in(node)):
                self.look_up(*lookup)
        for node in reads(self.project, "current_task"):
            if outside(node) == "celery.current_task":
                own = tuple(task for task in self.log.tasks if task.function in enclosing(node))
                self.follow(node, TaskRef(own) if own else self.senders.guess())
        for entry in map(parent, self.project.mentions("schedule")):
            match entry:
                case ast.Dict():
                    self._schedule(entry)
                case ast.Call(function) if outside(function) == "builtins.dict":
                    self._schedule(entry)
        for node in reads(self.project, "PeriodicTask"):
            match parent(node), parent(parent(node)):
                case ast.Attribute(_, "objects"), ast.Attribute(_, name) as making if name in _CREATING:
                    self._stored_schedule(call_of(making))
                case _:
                    self._stored_schedule(call_of(node))
        for call in filter(None, map(call_of, reads(self.project, "RedBeatSchedulerEntry"))):
            self._saved_entry(call)

    def finish(self) -> None:
        """A base class may take keywords out of a call, and add its own to any."""
        super().finish()
        for task in (task for task in self.senders.tasks if task.dropped):
            task.sites = [site if site.is_by_id else _without(site, task.dropped) for site in task.sites]
        for task in (task for task in self.senders.tasks if task.added):
            more = [Arguments((), {name: {} for name in names}) for names in task.added]
            for index, site in enumerate(task.sites):
                calls = filter(task.takes, (added + call for call in site.calls for added in more))
                task.sites[index] = site._replace(calls=[*site.calls, *calls])

    def _stored_schedule(self, call: ast.Call | None) -> None:
        """A row of django-celery-beat, which has its arguments as JSON."""
        if not call:
            return
        for fields, is_open in keyword_entries(call):
            defaults = (entries(fields.get(name)) for name in ("create_defaults", "defaults"))
            for first, second in product(*defaults):
                nodes = fields | first.nodes | second.nodes
                self._row(call, nodes, is_open or first.is_open or second.is_open)

    def _row(self, call: ast.Call, fields: dict[str, ast.expr], is_open: bool) -> None:
        if "task" not in fields:
            return
        args = _from_json(fields.get("args"), by_position, ANY_ARGS)
        kwargs = _from_json(fields.get("kwargs"), by_name, ANY_KWARGS)
        forms = joined(args, kwargs, [ANYTHING if is_open else NOTHING])
        # A migration stays in the source long after its row has been changed or deleted.
        may_be_stale = "migrations" in module_of(call).name.split(".")

        def act(ref: TaskRef) -> None:
            if may_be_stale:
                overlay = self.project.settings.overlay
                tasks = tuple(task for task in ref.tasks if overlay(task.id, task.path).enqueued)
                ref = replace(ref.unsure, tasks=tasks)
            # A row that is made without arguments may get them before it is saved.
            self.log.send(ref if fields.keys() & {"args", "kwargs"} else ref.unsure, forms, call)
            note_options([] if may_be_stale else [Entries(fields)], ref)
            self._outlasts(ref, call, "has a schedule in the database, where its arguments may be edited")

        self.senders.by_id(fields["task"], call, act)

    def _saved_entry(self, call: ast.Call) -> None:
        """An entry that code saves in RedBeat stays there, unlike those of `beat_schedule`."""

        def act(ref: TaskRef) -> None:
            self.log.send(ref, packed(call, (3, "args"), (4, "kwargs")), call)
            note_options(entries(argument(call, "options")), ref)
            self._outlasts(ref, call, "has an entry in RedBeat, which outlasts the code that saved it")

        self.senders.by_id(argument(call, 1, "task"), call, act)

    def _outlasts(self, ref: TaskRef, call: ast.Call, how: str) -> None:
        if not ref.is_guess:
            self.log.doubt(ref, call, how)
            for task in ref.tasks:
                task.has_stored_schedule = True

    def _schedule(self, entry: ast.Dict | ast.Call) -> None:
        forms = entries(entry)
        for task in (node for key, node in possible(forms) if key == "task"):
            self._schedule_of(task, entry, [form for form in forms if form.nodes.get("task") is task])

    def _schedule_of(self, task: ast.expr, entry: ast.Dict | ast.Call, forms: list[Entries]) -> None:
        match above := parent(entry):
            case ast.Dict(keys, items):
                label = configured(key) if (key := keys[items.index(entry)]) else None
            case ast.Assign([ast.Subscript(_, key)]):
                label = configured(key)
            case _:
                label = above.arg if isinstance(above, ast.keyword) else None

        place = written_in(entry, slots=(["args"], ["kwargs"]))

        def act(ref: TaskRef) -> None:
            for nodes, is_open in forms:
                args, kwargs = by_position(nodes.get("args")), by_name(nodes.get("kwargs"))
                calls = joined(place, args, kwargs, [ANYTHING if is_open else NOTHING])
                self.log.schedule(ref, calls, entry, label)
                note_options(entries(nodes.get("options")), ref)

        self.senders.by_id(task, entry, act)


def _from_json(node: ast.AST | None, read: Callable[[ast.AST | None], Forms], anything: Arguments) -> Forms:
    if node is None:
        return [NOTHING]
    match only(node):
        case ast.Call(function, [value, *_]) if last_word(function) == "dumps":
            return read(value)
    with suppress(TypeError, ValueError, RecursionError):
        match json.loads(configured(node)):
            case list(items) if anything.more_args:
                return [Arguments(({},) * len(items))]
            case dict(keys) if anything.more_kwargs:
                return [Arguments((), {key: {} for key in keys})]
    return [anything]


def _is_app(node: ast.AST) -> bool:
    is_called_app = last_word(node) == "app" and not any(isinstance(v, Module) for v in values(node))
    return is_called_app or is_app(node, "celery")


def _without(site: EnqueueSite, names: tuple[str, ...]) -> EnqueueSite:
    calls = (replace(c, kwargs={k: v for k, v in c.kwargs.items() if k not in names}) for c in site.calls)
    return site._replace(calls=list(calls))
