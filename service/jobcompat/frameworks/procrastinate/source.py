"""How Procrastinate makes and names a task."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from jobcompat.extract.model import Remark, Unknown, queue_name
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument, positional
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import Value, values
from jobcompat.extract.python.analysis.project import Function, Vocabulary, location, parent
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.code_digests import digest
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.encodings import codec_digest
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.injections import context_of, through_context
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import Names
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.frameworks.addresses import stand_ins_at
from jobcompat.frameworks.procrastinate.blueprints import Blueprints, holders, is_app, is_blueprint
from jobcompat.frameworks.procrastinate.connectors import addresses
from jobcompat.frameworks.procrastinate.reach import find_reach, stated_queues, too_late
from jobcompat.frameworks.procrastinate.senders import ProcrastinateUsage

# A new way to write JSON concerns no queued job. A new way to read it does.
_HOOKS: dict[str, Carried] = {"json_dumps": "perhaps sent", "json_loads": "sent"}


class Source(PythonFramework):
    name = "procrastinate"
    marks = ("procrastinate", r"\.defer_async\b")
    vocabulary = Vocabulary(
        packages=("procrastinate",),
        exports=("procrastinate.App", "procrastinate.Blueprint", "procrastinate.contrib.django.app"),
        packing=("configure", "configure_task", "periodic", "batch_defer", "batch_defer_async"),
        id_attributes=("name",),
        built_in_ids=("builtin:", "procrastinate.builtin_tasks."),
    )
    usage = ProcrastinateUsage
    decorators = ("task",)
    senders = ("configure_task", "add_tasks_from", "add_task_alias", "periodic")
    options: ClassVar = {word: word for word in ("name", "queue", "aliases", "pass_context")}

    @cached_property
    def _blueprints(self) -> Blueprints:
        return Blueprints(self.project)

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        match value:
            case str() if value.endswith(".task") and is_app(value.removesuffix(".task")):
                return replace(self.bare, owner=node)
            case ast.Attribute(owner, "task") if found := holders(owner):
                return replace(self.bare, owner=owner, options={"holders": found})
        return None

    def likely_maker(self, use: ast.AST, function: Function) -> Maker | None:
        """`@app.task` of an app that cannot be found."""
        if not ProcrastinateUsage.confirms(use):
            return None
        return self.bare.given(use) if isinstance(use, ast.Call) else self.bare

    def task(self, function: Function, names: Names, maker: Maker) -> Task | None:
        options, found = maker.options, maker.options.get("holders", [])
        is_wrapped = len(function.decorator_list) > 1 or maker.through
        if options.get("pass_context") is True and not (is_wrapped or _has_a_place(function)):
            message = f"Procrastinate cannot run `{function.name}`: it must take the context by position"
            self.remarks.append(Remark(location(function), message))
            return None
        prefixes = sorted({each for holder in found for each in self._blueprints.prefixes(holder)})
        prefix, name = next(iter(prefixes), ""), options.get("name") or f"{names.module}.{names.name}"
        holding = (each for each in maker.written.get("aliases", ()) if isinstance(each, ast.AST))
        aliases = [prefix + str(stand_in(item)) for holder in holding for item in listed(holder)]
        task = Task(
            framework=self.name,
            function=function,
            id=prefix + name if isinstance(name, str) else name,
            is_named=bool(options.get("name") or prefix),
            queue=queue_name(options.get("queue") or "default"),
            only_keywords=True,
            injected=context_of(function, maker.wrapper) if options.get("pass_context") else (),
            options=options | {"aliases": aliases, "is_adrift": bool(found) and not prefixes},
        )
        task.needed = _needed_through_context(task)
        hooks = tuple(self._hooks(task))
        task.stand_ins = (*self._namespaces(task, prefixes), *hooks, *self._database)
        task.is_decoded_plainly = not hooks
        self._schedule_of_decorator(task, maker)
        return task

    def _namespaces(self, task: Task, prefixes: list[str]) -> Iterator[str]:
        """For a blueprint whose namespace is in doubt."""
        if len(prefixes) > 1:
            yield f"add_tasks_from #{' or '.join(prefixes)}"
        if task.options["is_adrift"]:
            for call in self._blueprints.unread:
                message = "what this adds cannot be found, so the ids of a blueprint may lack their namespace"
                self.remarks.append(
                    Remark(location(call), message, 'jobs."PATH".id = "NAMESPACE:NAME"', hides_tasks=True)
                )
                yield f"add_tasks_from #{digest(_with_its_loops(call))}"

    @cached_property
    def _database(self) -> tuple[str, ...]:
        return stand_ins_at("the database", addresses(self.project))

    @cached_property
    def _codecs(self) -> dict[str, str]:
        found = {}
        for word in _HOOKS:
            given = (node for node in self.project.mentions(word) if isinstance(node, ast.keyword))
            own = (each for each in given if "Connector" in ast.unparse(getattr(parent(each), "func", each)))
            if digests := sorted({codec_digest(*values(each.value)) for each in own}):
                found[word] = "".join(digests)
        return found

    def _hooks(self, task: Task) -> Iterator[str]:
        spec = task.function.args
        has_arguments = spec.kwarg or len([*spec.args, *spec.kwonlyargs]) > len(task.injected)
        for word, code in self._codecs.items():
            yield str(TypeHook(word, code, _HOOKS[word] if has_arguments else "never sent"))

    @staticmethod
    def _schedule_of_decorator(task: Task, maker: Maker) -> None:
        """One of the app's may put `periodic` around every task that it makes."""
        for own in maker.through:
            for node in ast.walk(own):
                if isinstance(node, ast.Attribute) and node.attr == "periodic":
                    has_room = any(each.arg == "timestamp" for each in task.declared)
                    task.options["periodic"] = task.options.get("periodic") or has_room

    def aliases(self, tasks: list[Task]) -> Iterator[Task]:
        added = AppSettings(self.project).calls("add_task_alias") if tasks else []
        for task in tasks:
            ids = list(task.options["aliases"])
            for call in added:
                named, alias = argument(call, 0, "task"), argument(call, 1, "alias")
                if named and alias and set(values(named)) & set(task.handles):
                    ids += (self._prefix_at(call) + str(stand_in(each)) for each in values(alias))
            for id in ids:
                options = {"alias_of": task.id}
                yield replace(
                    task, id=id, is_named=True, is_alias=True, handles=[], namings=(), options=options,
                    sites=[], schedules=[], other_queues=set(),
                )  # fmt: skip

    def _prefix_at(self, call: ast.Call) -> str:
        found = holders(call.func.value) if isinstance(call.func, ast.Attribute) else []
        return min((each for holder in found for each in self._blueprints.prefixes(holder)), default="")

    def find_reach(self, tasks: list[Task]) -> None:
        own = {task.id: task for task in tasks if not task.is_alias}
        find_reach(self.project, list(own.values()), self._blueprints)
        for holder in {each for task in own.values() for each in task.options.get("holders", ())}:
            if is_blueprint(holder):
                self._follow(holder, [t for t in own.values() if holder in t.options.get("holders", ())])
        for task in tasks:
            task.worker = own.get(task.options.get("alias_of"), task).worker
            task.is_queue_declared = not self._queues or task.queue in self._queues
            task.served_in = frozenset(() if self._queues else ["*"])

    def _follow(self, blueprint: Value, tasks: list[Task]) -> None:
        """Workers have its tasks only through an app."""
        additions = [each.call for each in self._blueprints.additions if blueprint in each.blueprints]
        for task in too_late(self.project, tasks, additions):
            task.worker = "not-loaded" if task.worker == "not-loaded" else "not-shown"
        is_sure = isinstance(blueprint, ast.Call) and not self._blueprints.unread
        for task in (each for each in tasks if each.options["is_adrift"]):
            task.worker = "not-loaded" if is_sure else None

    @cached_property
    def _queues(self) -> list[str | Unknown]:
        return stated_queues(self.project)

    def worker_queues(self) -> list[str | Unknown]:
        return self._queues


def _needed_through_context(task: Task) -> tuple[str, ...]:
    """The keys of `context.job.task_kwargs` that it fails without."""
    return tuple(uses_at(through_context(task, ("job", "task_kwargs"))).get("required", ()))


def _has_a_place(function: Function) -> bool:
    return bool(positional(function) or function.args.vararg)


def _with_its_loops(call: ast.Call) -> ast.AST:
    """Its statement at the top of a function or a module."""
    node: ast.AST = call
    while not isinstance(parent(node), ast.Module | Function):
        node = parent(node)
    return node
