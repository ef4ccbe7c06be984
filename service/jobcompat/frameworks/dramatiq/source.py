"""How Dramatiq names an actor, and how its messages are sent."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from jobcompat.extract.model import Arguments, Unknown
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.classes import attribute, method, own_classes, subclasses
from jobcompat.extract.python.analysis.names import (
    Value,
    bound,
    last_word,
    lineage,
    member,
    only,
    outside,
    reads,
)
from jobcompat.extract.python.analysis.project import Function, Vocabulary, module_of, opened, parent
from jobcompat.extract.python.arguments import ONE, Forms
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.guard import protected
from jobcompat.extract.python.results.search import Results
from jobcompat.extract.python.step_results import handed_on_by
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.usage import EnqueueForm, Usage
from jobcompat.extract.python.wrappers import Names
from jobcompat.frameworks.dramatiq import CALLBACKS, DEFAULT_QUEUE
from jobcompat.frameworks.dramatiq.brokers import Stores
from jobcompat.frameworks.dramatiq.encoders import Encoding, encoding_of
from jobcompat.frameworks.dramatiq.message_options import MessageOptions
from jobcompat.frameworks.dramatiq.middleware import OF_GROUPS, Middleware
from jobcompat.frameworks.dramatiq.queues import declared_queues
from jobcompat.frameworks.dramatiq.reach import find_reach
from jobcompat.frameworks.dramatiq.results import DramatiqResults
from jobcompat.frameworks.homes import tell_apart
from jobcompat.frameworks.registries import lookup_in
from jobcompat.values import Json

_EXPORTS = ("actor", "GenericActor", "Message", "group", "pipeline")


class DramatiqUsage(Usage):
    enqueues: ClassVar = {
        "send": EnqueueForm(),
        "send_with_options": EnqueueForm(is_packed=True),
        "message": EnqueueForm(is_partial=True),
        "message_with_options": EnqueueForm(is_packed=True, is_partial=True),
    }
    telling = ("send_with_options", "message_with_options")
    local = ("fn", "perform", "__wrapped__")
    idle = ("get_result", "get_results", "wait", "add_completion_callback")
    signature_methods = ("run", "copy")
    immutable = "pipe_ignore"
    chains = ("dramatiq.pipeline",)
    groups = ("dramatiq.group",)
    sending = ("enqueue", "add_completion_callback")

    def other_use(self, node: ast.AST, ref: TaskRef) -> bool:
        is_declared = isinstance(call := parent(node), ast.Call) and last_word(call.func) == "declare_actor"
        return is_declared or super().other_use(node, ref)

    def signature_method(self, call: ast.Call, ref: TaskRef) -> bool:
        if ref.method == "run":
            self.log.send(replace(ref, method=""), ref.forms, call)
        return ref.method == "run"

    def passed_to(self, call: ast.Call, node: ast.AST, ref: TaskRef) -> bool:
        for task in (
            ref.tasks if last_word(call.func) == "add_completion_callback" and not ref.is_guess else ()
        ):
            task.options = task.options | {"follows_a_group": True}
        return super().passed_to(call, node, ref)

    def fed(self, ref: TaskRef, result: Json) -> Forms:
        for task in () if ref.is_guess else ref.tasks:
            task.options = task.options | {"is_piped": True}
        # An actor can say that its result is never passed on.
        may_ignore = not ref.is_immutable and any(task.options.get("pipe_ignore") for task in self.log.tasks)
        return [*super().fed(ref, result), *(ref.forms if may_ignore else ())]

    def find_sites_by_name(self) -> None:
        for node in reads(self.project, "get_actor"):
            if call := call_of(node):
                self.look_up(argument(call, 0, "actor_name"), call)
        for node in reads(self.project, "actors"):
            if "broker" in ast.unparse(node) and (lookup := lookup_in(node)):
                self.look_up(*lookup)
        for node in reads(self.project, "Message"):
            if outside(node) == "dramatiq.Message" and (call := call_of(node)):
                self.sign_by_id(call, argument(call, 1, "actor_name"), forms_at=2)
        for node in (node for word in CALLBACKS for node in self.project.mentions(word)):
            if isinstance(node, ast.keyword):
                self._callback(node, parent(node))

    def _callback(self, option: ast.keyword, call: ast.AST) -> None:
        """It gets the message, and the result or the error."""
        own = self.senders.by_handle.get(parent(call))

        def send(ref: TaskRef) -> None:
            result = {} if option.arg != "on_success" else handed_on_by(own) if own else self.results.of(call)
            self.log.send(ref, [ONE + Arguments((result,))], call)
            self.log.call_back(ref)

        if own or last_word(getattr(call, "func", call)).endswith("_with_options"):
            self.senders.by_id(option.value, call, send)


class Source(PythonFramework):
    name = "dramatiq"
    marks = ("dramatiq", r"@actor\b")
    vocabulary = Vocabulary(
        packages=("dramatiq",),
        exports=tuple(f"dramatiq.{name}" for name in _EXPORTS),
        packing=("send_with_options", "message_with_options"),
        id_attributes=("actor_name",),
    )
    usage = DramatiqUsage
    decorators = ("actor",)
    only_named_queues = True
    options: ClassVar = {"actor_name": "name", "queue_name": "queue"}
    options.update({word: word for word in ("periodic", "pipe_ignore", "broker")})

    @cached_property
    def _encoding(self) -> Encoding:
        return encoding_of(self.project)

    @cached_property
    def _stores(self) -> Stores:
        return Stores(self.project)

    @cached_property
    def _middleware(self) -> Middleware:
        return Middleware(self.project)

    def results(self, tasks: list[Task]) -> Results:
        return DramatiqResults(self.project, tasks)

    def find_labels(self, tasks: list[Task]) -> None:
        options = MessageOptions(self.project, self._middleware)
        for task in tasks:
            task.labels = options.of(task)
            task.stand_ins += (
                self._middleware.stand_in("Pipelines", "is_piped" in task.options),
                self._middleware.stand_in("Callbacks", task.is_called_back),
                self._middleware.stand_in(OF_GROUPS, "follows_a_group" in task.options),
            )

    def _encoded(self, task: Task, brokers: list[Value]) -> Task:
        self._middleware.keywords.apply_to(task)
        store = self._stores.of(task.definition, brokers)
        names, stand_ins = self._encoding.serializers, self._encoding.stand_ins_for(task)
        return replace(
            task,
            serializers=set(names),
            accepts=set(names),
            stand_ins=(*stand_ins, *store.stand_ins, *self._stores.others(store)),
            options=task.options | {"home": store.home},
            is_decoded_plainly=not self._encoding.stand_ins,
        )

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        return self.bare if isinstance(value, str) and outside(node) == "dramatiq.actor" else None

    def task(self, function: Function, names: Names, maker: Maker) -> Task:
        name = maker.options.get("name")
        task = Task(
            framework=self.name,
            function=function,
            id=name or names.name,
            is_named=bool(name),
            # A decorator that the settings describe may pick a queue of its own.
            queue=maker.options.get("queue", None if maker.setting.framework else DEFAULT_QUEUE),
            options=maker.options,
        )
        return self._encoded(task, maker.written.get("broker", []))

    def find_reach(self, tasks: list[Task]) -> None:
        find_reach(self.project, tasks)
        tell_apart("the actor's broker", {task: task.options["home"] for task in tasks})

    def is_guarded(self, tasks: list[Task]) -> bool:
        """It must be the broker that the actors have."""
        settings = AppSettings(self.project).calls("set_broker")
        brokers = {only(given) for call in settings if (given := argument(call, 0, "broker"))}

        def is_theirs(node: ast.expr) -> bool:
            if not isinstance(made := only(node), ast.Call) or last_word(made.func) != "get_broker":
                return made is not None and brokers == {made}
            return not any(
                module_of(call) is module_of(made) and call.lineno > made.lineno for call in settings
            )

        return any(map(is_theirs, protected(self.project, self.name, tasks, map(module_of, settings))))

    def worker_queues(self) -> list[str | Unknown]:
        return [DEFAULT_QUEUE, *declared_queues(self.project)]

    def other_tasks(self) -> Iterator[Task]:
        """`GenericActor`s. Dramatiq takes only what the nearest `Meta` says itself, and none of its bases."""
        for cls in subclasses(self.project, "GenericActor", _is_generic):
            metas = [meta for meta in member(cls, "Meta", self.project) if isinstance(meta, ast.ClassDef)]
            options = {name: attribute(meta, name) for meta in metas for name in opened(meta).bindings}
            is_abstract = "Meta" in opened(cls).bindings and options.get("abstract")
            if not is_abstract and (perform := method(cls, "perform")):
                task = Task(
                    framework=self.name,
                    function=perform,
                    cls=cls,
                    handles=[cls],
                    id=options.get("actor_name") or cls.name,
                    is_named=bool(options.get("actor_name")),
                    queue=options.get("queue_name", DEFAULT_QUEUE),
                    is_bound=True,
                    options=options,
                    classes=own_classes(cls),
                )
                given = (each for meta in metas for each in opened(meta).bindings.get("broker", ()))
                yield self._encoded(task, [value for each in given for value in bound(each)])


def _is_generic(cls: ast.ClassDef) -> bool:
    bases = (base for base in lineage(cls) if isinstance(base, str))
    return any(base.startswith("dramatiq.") and base.endswith(".GenericActor") for base in bases)
