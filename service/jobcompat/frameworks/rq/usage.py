"""Putting down the calls of RQ's jobs: those that were found with the functions, and those of `delay`."""

import ast
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar

from jobcompat.extract.model import Arguments, Remark
from jobcompat.extract.python.analysis.calls import argument, call_around, call_of
from jobcompat.extract.python.analysis.names import reads
from jobcompat.extract.python.analysis.project import enclosing, location, place_name
from jobcompat.extract.python.arguments import Forms, forwarded
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.pickles.contents import arguments_of, contents_of
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.usage import EnqueueForm, Usage
from jobcompat.formats.call.type_hooks import TypeHook
from jobcompat.frameworks.rq.decorators import JobMaker
from jobcompat.frameworks.rq.forms import DECORATOR, DELAY_OPTIONS, OF_FUNCTIONS, Timing
from jobcompat.frameworks.rq.labels import Sent, in_arguments, in_meta
from jobcompat.frameworks.rq.queues import names_of
from jobcompat.frameworks.rq.readings import Send
from jobcompat.frameworks.rq.sends import Sends


class RQUsage(Usage):
    enqueues: ClassVar = dict.fromkeys(OF_FUNCTIONS["rq"], EnqueueForm(options=DELAY_OPTIONS))
    special = (*OF_FUNCTIONS["flask_rq"], *OF_FUNCTIONS["flask_rq2"])
    telling = ("delay",)

    def __init__(
        self,
        log: CallLog,
        framework: str,
        sends: Sends,
        makers: Mapping[Task, JobMaker],
        finish: Callable[[Task, list[Sent]], None],
    ) -> None:
        super().__init__(log, framework)
        self._sends, self._makers, self._finish = sends, makers, finish
        self._labels: dict[str, list[Sent]] = defaultdict(list)  # By id, those of each call.
        log.claimed |= sends.read
        log.visited |= sends.read
        if not self.senders.tasks:
            self.find_sites_by_name()

    def find_sites_by_name(self) -> None:
        guessed: dict[ast.AST, list[Send]] = defaultdict(list)
        for send in (send for send in self._sends.found if send.forms):
            if not send.aim.target:
                self._of_any_job(send)
            elif send.aim.is_guess:
                guessed[send.where].append(send)
            else:
                self._of_one_job(send, send.aim.target.id)
        for where, sends in guessed.items():
            ids = {send.aim.target.id for send in sends if send.aim.target}
            tasks = tuple(task for task in self.senders.tasks if task.id in ids)
            self.log.send(TaskRef(tasks, is_guess=True), sends[-1].forms, where)

    def finish(self) -> None:
        for task in self.senders.tasks:
            self._finish(task, self._labels[task.id])

    def _of_one_job(self, send: Send, id: str) -> None:
        if send.aim.function and not any(task.id == id for task in self.senders.tasks):
            return
        ref = replace(self.senders.with_id(id, send.where), is_sure=send.is_sure)
        # An entry that sends its own job again hands on what it was given.
        if not any(entry in enclosing(send.where) for task in ref.tasks for entry in task.entries):
            self._put(ref, send.forms, send.where, send.timing)
            self._labels[id].append(send.labels)
            for task in ref.tasks:
                task.pickled |= send.pickled
        if send.is_callback:
            self.log.call_back(ref)

    def _of_any_job(self, send: Send) -> None:
        if send.is_callback:
            return
        count, place = len(self.log.remarks), place_name(send.where)
        self.log.send(self.senders.guess(send.aim.pattern), send.forms, send.where)
        is_stated = any(f"{place}.".startswith(f"{name}.") for name in self.project.settings.senders)
        if len(self.log.remarks) == count and not is_stated:
            message = "this enqueues a function that is not known until the app runs, so it is not checked"
            setting = f'senders."{place}" = ["ID", "PATTERN*"]'
            self.log.remarks.append(Remark(location(send.where), message, setting))

    def _put(self, ref: TaskRef, forms: Forms, where: ast.AST, timing: Timing) -> None:
        for task in ref.tasks if timing == "stored" and not ref.is_guess else ():
            task.stand_ins += tuple(_saved(form, self._clears_schedules) for form in forms)
        if timing == "recurring" or (timing == "stored" and self._clears_schedules):
            self.log.schedule(ref, forms, where)
            return
        self.log.send(ref, forms, where)
        for task in ref.tasks if timing == "stored" and not ref.is_guess else ():
            task.has_stored_schedule = True

    @cached_property
    def _clears_schedules(self) -> bool:
        """Whether the app goes through the saved schedules and cancels them, as many do when they start."""
        homes = (next(enclosing(node), None) for node in reads(self.project, "get_jobs") if call_of(node))
        inner = (node for home in homes if home for node in ast.walk(home))
        return any(isinstance(node, ast.Attribute) and node.attr in ("cancel", "delete") for node in inner)

    def follow(self, node: ast.AST, ref: TaskRef) -> None:
        """Only a decorated function has methods that enqueue. All else was found from RQ's own calls."""
        if ref.kind != "name":
            super().follow(node, replace(ref, tasks=tuple(filter(_is_decorated, ref.tasks))))

    def lose(self, node: ast.AST, ref: TaskRef) -> None:
        if node not in self.log.claimed and call_around(node) not in self.log.claimed:
            super().lose(node, ref)

    def task_method(self, call: ast.Call, ref: TaskRef) -> bool:
        for package, forms in OF_FUNCTIONS.items():
            tasks = tuple(task for task in ref.tasks if task.options[DECORATOR] == package)
            if tasks and (form := forms.get(ref.method)):
                sent = forwarded(partial(form.arguments, call), call)
                self._put(replace(ref, tasks=tasks), sent, call, form.timing_of(call))
                for task in tasks:
                    task.pickled |= contents_of(arguments_of(form.as_run(call)))
                    own = in_meta(call) if "meta" in (form.options or ()) else frozenset()
                    self._note_labels(task, own | in_arguments(sent) | form.ties(call))
                for task in tasks if (queue := argument(call, *form.queue)) else ():
                    task.other_queues.update(filter(None, names_of(queue or call)))
            elif tasks:
                return False
        return True

    def _note_labels(self, task: Task, of_the_call: Sent) -> None:
        """Its decorator adds its own, and the callbacks of that get the same job."""
        maker = self._makers[task]
        for id in (task.id, *(each.aim.target.id for each in maker.callbacks if each.aim.target)):
            self._labels[id].append(maker.labels | of_the_call)


def _saved(form: Arguments, is_cleared: bool) -> str:
    """Once its code has gone, nothing shows a schedule that still runs. So the loss of that code counts."""
    arguments = ", ".join([*["_"] * len(form.args), *(f"{name}=" for name in sorted(form.kwargs))])
    name = f"the schedule with ({arguments}), which stays in Redis until it is cancelled"
    return str(TypeHook(name, "0", "never sent" if is_cleared else "perhaps sent"))


def _is_decorated(task: Task) -> bool:
    return DECORATOR in task.options
