"""The calls that start a workflow or an activity, or send a signal or an update."""

import ast
import re
from dataclasses import replace
from functools import cached_property
from itertools import product

from jobcompat.extract.python.analysis.calls import argument, call_around, calls_of
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import LOGGING
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.names import (
    last_word,
    lineage,
    only,
    outside,
    reads,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, parent
from jobcompat.extract.python.arguments import ANY_ARGS, forwarded, option
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.extract.python.usage import Usage
from jobcompat.frameworks.temporal.arguments import forms_of, nodes_of
from jobcompat.frameworks.temporal.choices import choices, takers
from jobcompat.frameworks.temporal.ids import note_start
from jobcompat.frameworks.temporal.jobs import Job, Kind
from jobcompat.frameworks.temporal.retries import ends_soon, keeps_trying
from jobcompat.frameworks.temporal.targets import Targets, defined_by
from jobcompat.frameworks.temporal.workers import queues_in
from jobcompat.values import MISSING

_VERBS = ("start", "execute")
_SCHEDULE = "ScheduleActionStartWorkflow"
_OF_ACTIVITIES = product(_VERBS, ("_activity", "_local_activity"), ("", "_method", "_class"))
# Each takes the job first, or under the name of its kind.
SENDERS: dict[str, Kind] = {
    **{f"{verb}_{what}": "workflow" for verb, what in product(_VERBS, ("workflow", "child_workflow"))},
    **dict.fromkeys((_SCHEDULE, "WithStartWorkflowOperation", "continue_as_new"), "workflow"),
    **{"".join(words): "activity" for words in _OF_ACTIVITIES},
    **{f"{verb}_update{how}": "update" for verb, how in product(_VERBS, ("", "_with_start_workflow"))},
    "signal": "signal",
}
_HANDLE = re.compile(r"handle|workflow|child|\bwf", re.IGNORECASE)
# What these are given, they do not start.
_IDLE = re.compile(rf"append|add|insert|extend|query|defn|set_\w+_handler|\w+_handle_for|{'|'.join(LOGGING)}")
_LANGUAGE = ("builtins.", "typing.", "functools.", "asyncio.", "inspect.")


class TemporalUsage(Usage):
    @cached_property
    def _targets(self) -> Targets:
        return Targets(self.log, str(self.senders.framework))

    def find_sites_by_name(self) -> None:
        for word, kind in SENDERS.items():
            for node in reads(self.project, word):
                is_a_method = not outside(node) and not isinstance(node, ast.Name)
                if is_a_method or outside(node).startswith("temporalio."):
                    self._sender(node, word, kind, frozenset())

    def variable(self, binding: ast.AST, ref: TaskRef) -> None:
        """Every workflow has a `run`, so that is found from its class, and not by its name."""
        if not (isinstance(binding, Function) and all(task.cls for task in ref.tasks)):
            super().variable(binding, ref)

    def use(self, node: ast.AST, ref: TaskRef) -> bool:
        """A function enqueues nothing where it is called or listed, but a library that is given it may."""
        if ref.kind == "name":
            return False
        node = above if isinstance(above := parent(node), ast.Attribute) else node
        call = call_around(node)
        if call and call.func is not node and call not in self.log.claimed and _may_start_it(call):
            jobs = [task for task in ref.tasks if isinstance(task, Job)]
            if any(defined_by(value, node, jobs) for value in values(node)):
                self.log.doubt(ref, node, "is handed to code that cannot be followed")
        return True

    def lose(self, node: ast.AST, ref: TaskRef) -> None:
        pass

    def _sender(self, node: ast.AST, word: str, kind: Kind, seen: frozenset[ast.AST]) -> None:
        is_the_sdks = bool(seen) or outside(node).startswith("temporalio.")
        for call in (calls := calls_of(node)):
            if is_the_sdks or _is_a_clients(call, kind, self._targets):
                self._site(call, word, kind)
        if calls or not is_the_sdks or word[0].isupper():
            return
        while isinstance(above := parent(node), ast.IfExp):
            node = above
        match above:
            case ast.Assign([ast.Name() as alias]) if alias not in seen:
                for use in references(alias):
                    self._sender(use, word, kind, seen | {alias})
            case ast.Attribute():
                pass  # `workflow.signal` is also the decorator.
            case _ if kind != "signal":
                among = self._targets.of_kind(kind)
                self._targets.each(None, kind, among, node, lambda r: self.log.send(r, [ANY_ARGS], node))

    def _site(self, call: ast.Call, word: str, kind: Kind) -> None:
        if outside(call.func) == "temporalio.signal":
            return
        self.log.claimed.add(call)
        continues = word == "continue_as_new"
        given = next(iter(option(call, *(["workflow"] if continues else [0, kind]))))
        among = self._targets.of_kind(kind, self._addressed(call) if kind in ("signal", "update") else None)

        def act(ref: TaskRef) -> None:
            self._send(ref, call, first=0 if continues else 1)
            for job in (each for each in ref.tasks if isinstance(each, Job)):
                self._note(job, call, word, ref)
            if kind == "workflow":
                self._with_start(call, ref)

        if continues and given is None and (own := self._targets.workflows_at(call)):
            act(TaskRef(tuple(own), is_sure=len(own) == 1))
        else:
            self._targets.each(None if given is MISSING else given, kind, among, call, act)

    def _send(self, ref: TaskRef, call: ast.Call, first: int | None, keyword: str = "args") -> None:
        forms = forwarded(lambda: forms_of(call, first, keyword), call)
        nodes = nodes_of(call, first, keyword)
        if ref.is_guess:
            return self.log.send(ref, forms, call)
        for task in ref.tasks:
            written = forms
            if isinstance(task, Job):
                written = [
                    replace(
                        form,
                        args=tuple(
                            task.written(index, known, nodes.get(index), is_typed=not ref.is_by_id)
                            for index, known in enumerate(form.args)
                        ),
                    )
                    for form in forms
                ]
            self.log.send(replace(ref, tasks=(task,)), written, call)
        return None

    def _note(self, job: Job, call: ast.Call, word: str, ref: TaskRef) -> None:
        if job.kind == "activity":
            job.gives_up |= "local" in word or not keeps_trying(call)
        elif job.kind == "workflow":
            job.gives_up |= ends_soon(call)
        if ref.is_guess:
            return
        if job.kind == "workflow" and word != "continue_as_new":
            note_start(job, call)
        is_from_a_workflow = job.kind == "activity" or "child" in word
        if is_from_a_workflow:
            job.awaited += (each for each in takers(call, ref.entry) if each not in job.awaited)
            job.result_types += filter(None, [argument(call, "result_type")])
        job.destinations |= queues_in(call)
        if is_from_a_workflow and option(call, "task_queue") == [None]:
            job.destinations.update(self._targets.workflows_at(call))
        timetable = argument(call, "cron_schedule")
        job.has_stored_schedule |= word == _SCHEDULE or bool(timetable and constant(timetable))

    def _with_start(self, call: ast.Call, ref: TaskRef) -> None:
        """A signal may come with the start of a workflow."""
        workflows = [each for each in ref.tasks if isinstance(each, Job)]
        for name in (each for each in option(call, "start_signal") if isinstance(each, ast.AST)):
            among = self._targets.of_kind("signal", workflows)
            self._targets.each(
                name, "signal", among, call, lambda ref: self._send(ref, call, None, "start_signal_args")
            )

    def _addressed(self, call: ast.Call) -> list[Job]:
        """The workflows whose handle gets this signal or update. Empty where that is not known."""
        handle = argument(call, "start_workflow_operation") or getattr(call.func, "value", None)
        workflows, found = self._targets.of_kind("workflow"), []
        for made in choices(handle) if handle else ():
            word = last_word(made.func) if isinstance(made, ast.Call) else ""
            is_typed = SENDERS.get(word) == "workflow" or word.endswith("handle_for")
            given = argument(made, 0, "workflow") if isinstance(made, ast.Call) and is_typed else None
            if not given:
                return []
            for value in choices(given):
                name = constant(value)
                named = [job for job in workflows if job.name == name]
                if not (jobs := defined_by(value, given, workflows) or named):
                    return []
                found += jobs
        return found


def _is_a_clients(call: ast.Call, kind: Kind, targets: Targets) -> bool:
    """Whether a method with the name of a sender is the SDK's."""
    classes = (each for each in enclosing(call) if isinstance(each, ast.ClassDef))
    is_intercepted = any("Interceptor" in str(base) for cls in classes for base in lineage(cls))
    if callee(call) or (is_intercepted and not call.keywords):
        return False
    if kind in ("workflow", "activity"):
        return option(call, "task_queue") != [None] or option(call, "id") != [None]
    given = argument(call, 0, kind)
    if not given or len(call.args) > 2:
        return False
    jobs = targets.of_kind(kind)
    names = [job.name for job in jobs if job.name]
    is_known = any(defined_by(value, given, jobs) or constant(value) in names for value in choices(given))
    owner = getattr(call.func, "value", call.func)
    spellings = (ast.unparse(each) for each in (owner, only(owner)) if isinstance(each, ast.expr | ast.arg))
    return is_known or "_with_start" in last_word(call.func) or any(map(_HANDLE.search, spellings))


def _may_start_it(call: ast.Call) -> bool:
    name, word = outside(call.func), last_word(call.func)
    if name.startswith("temporalio."):
        return "tool" in word
    return not (callee(call) or name.startswith(_LANGUAGE) or _IDLE.fullmatch(word))
