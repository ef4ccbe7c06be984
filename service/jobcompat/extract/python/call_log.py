"""Putting calls, and doubts about calls, down to the tasks that they concern."""

import ast
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal

from jobcompat.extract.model import Arguments, EnqueueSite, Remark
from jobcompat.extract.python.analysis.project import Project, code_of, enclosing, location, place_name
from jobcompat.extract.python.analysis.spans import span_of
from jobcompat.extract.python.arguments import ANYTHING, NOTHING, Forms
from jobcompat.extract.python.switches import switches_at
from jobcompat.extract.python.tasks import Task

# An index or a key, where it is known.
Position = int | str | None


@dataclass(frozen=True)
class TaskRef:
    """What an expression holds of a task: the task, its class, its id, or a call of it that is not sent yet.

    Such a call is a `signature`, as `refund.s(7)`. A `header` is one whose group still waits for a callback.
    """

    tasks: tuple[Task, ...]
    kind: Literal["task", "class", "name", "signature", "header"] = "task"
    method: str = ""  # For `refund.delay`, before it is called.
    forms: Forms = field(default_factory=lambda: [NOTHING])  # A signature's arguments so far.
    is_immutable: bool = False  # A signature that takes no more.
    is_composed: bool = False  # It is a member of the chain or the group that the expression holds.
    places: tuple[Position, ...] = ()  # For `{"a": [refund]}`: the key "a", then an index that is not known.
    is_first: bool | None = None  # Whether it comes first in the outermost collection, where that is known.
    is_sure: bool = True  # False where the expression may also hold something else.
    is_by_id: bool = False  # A text gave it.
    is_guess: bool = False  # It is one of `tasks`, and nothing shows which.
    entry: ast.AST | None = None  # The call that handed it to a function of the app: the line to report.

    @property
    def is_signature(self) -> bool:
        return self.kind in ("signature", "header")

    def signature(self, forms: Forms, is_immutable: bool = False) -> "TaskRef":
        return replace(self, kind="signature", method="", forms=forms, is_immutable=is_immutable)

    @property
    def whole(self) -> "TaskRef":
        """The chain or the group that is made of it, which is sent as a signature is."""
        return replace(self, kind="signature", places=(), is_first=None, is_composed=True)

    @property
    def unsure(self) -> "TaskRef":
        return replace(self, is_sure=False)

    def put(self, place: Position = None, is_first: bool | None = None) -> "TaskRef":
        return replace(self, places=(place, *self.places), is_first=is_first)

    def taken(self, place: Position = None) -> "TaskRef":
        """What comes out of the collection at that place. It has no tasks where this is elsewhere."""
        here, *deeper = self.places
        tasks = self.tasks if here is None or place is None or here == place else ()
        is_sure = self.is_sure and here is not None and here == place
        return replace(self, tasks=tasks, places=tuple(deeper), is_first=None, is_sure=is_sure)

    @property
    def shuffled(self) -> "TaskRef":
        return replace(self, places=(None, *self.places[1:]) if self.places else (), is_first=None)


class CallLog:
    def __init__(self, project: Project, tasks: list[Task], remarks: list[Remark]) -> None:
        self.project, self.tasks, self.remarks = project, tasks, remarks
        self._definitions = {task.definition for task in tasks}
        # The expressions whose use is accounted for.
        self.claimed: set[ast.AST] = set()
        self.visited: set[ast.AST] = set()
        self.handed_on: set[Task] = set()  # To code that cannot be followed, which may keep it for a call.
        # By id, what takes the calls of a job that no task has.
        self.missing: dict[str, Task] = {}

    def send(self, ref: TaskRef, forms: Forms, where: ast.AST) -> None:
        switches = switches_at(where)
        if inline := [form for form in forms if any(_is_on(form, name) for name in switches)]:
            self.run_inline(ref, where)
            if not (forms := [form for form in forms if form not in inline]):
                return None
        if ref.is_guess:
            fitting = [task for task in ref.tasks if any(task.takes(task.least(form)) for form in forms)]
            if (stated := self._stated(fitting, ref.entry or where)) is None:
                for task in (each for each in fitting if each.outer_decorators or each in self.handed_on):
                    if suited := [form for form in forms if task.names_the_keywords_of(form)]:
                        self.send(replace(ref.unsure, tasks=(task,), is_guess=False), suited, where)
                return self.doubt(replace(ref, tasks=tuple(fitting)), where, "")
            ref = replace(ref, tasks=stated, is_guess=False)
        is_open = any(form.more_args or form.more_kwargs for form in forms)
        for task in ref.tasks:
            sent = [task.least(each) for form in forms for each in task.as_sent(form)]
            calls = [call for call in sent if task.takes(call)]
            one = replace(ref, tasks=(task,))
            if not calls and ref.is_sure:
                # No spread makes up for an argument too many.
                calls = sent
                self._refused(task, where)
            if is_open or not calls:
                self.doubt(one, where, "is enqueued with arguments that cannot be read")
            around = set(enclosing(where))
            is_own, is_in_a_task = task.definition in around, not around.isdisjoint(self._definitions)
            site = EnqueueSite(
                location(where),
                calls,
                is_own,
                code_of(where),
                is_in_a_task,
                is_by_id=ref.is_by_id,
                is_retry=ref.method == "retry",
            )
            task.sites.append(site._replace(span=span_of(where)))
        return None

    def schedule(self, ref: TaskRef, forms: Forms, where: ast.AST, label: object = None) -> None:
        """A recurring schedule sends it. That is known by its `label`, or else by the task's id."""
        counts = [len(task.sites) for task in ref.tasks]
        self.send(ref, forms, where)
        for task, count in zip(ref.tasks, counts, strict=True):
            task.sites[count:] = [site._replace(is_recurring=True) for site in task.sites[count:]]
            if not ref.is_guess:
                task.schedules.append(label if isinstance(label, str) else task.id)

    def call_back(self, ref: TaskRef) -> None:
        for task in () if ref.is_guess else ref.tasks:
            task.is_called_back = True

    def run_inline(self, ref: TaskRef, where: ast.AST) -> None:
        """What a task or its base class does with itself shows no caller."""
        for task in () if ref.is_guess else ref.tasks:
            task.runs_inline |= {task.definition, *task.classes}.isdisjoint(enclosing(where))

    def doubt(self, ref: TaskRef, where: ast.AST, what: str, setting: str = "") -> None:
        """`what` goes on from the task's name."""
        where, tasks = ref.entry or where, ref.tasks
        if ref.is_guess and (stated := self._stated(list(tasks), where)) is not None:
            tasks, ref = stated, replace(ref, is_guess=False)
        overlay = self.project.settings.overlay
        tasks = tuple(task for task in tasks if overlay(task.id, task.path).other_calls is not False)
        for task in tasks:
            task.has_other_calls = True
            task.has_other_callers |= task.definition not in list(enclosing(where))
            if not ref.is_guess and task.worker != "none":
                advice = setting or f'jobs."{task.id}" = {{calls = [{_example(task)}], other-calls = false}}'
                self.remarks.append(Remark(location(where), f"`{task.id}` {what}", advice, (task.id,)))
        if ref.is_guess and tasks:
            message = "this may enqueue a job whose id is not known until the app runs"
            advice = f'senders."{place_name(where)}" = ["ID", "PATTERN*"]'
            ids = tuple(task.id for task in tasks)
            self.remarks.append(Remark(location(where), message, advice, ids, is_by_unknown_id=True))

    def _stated(self, tasks: list[Task], where: ast.AST) -> tuple[Task, ...] | None:
        """Those that the settings say this code enqueues, if they say."""
        place, senders = place_name(where), self.project.settings.senders
        if not (names := [name for name in senders if f"{place}.".startswith(f"{name}.")]):
            return None
        patterns = senders[max(names, key=len)]
        return tuple(task for task in tasks if any(fnmatchcase(task.id, pattern) for pattern in patterns))

    def _refused(self, task: Task, where: ast.AST) -> None:
        message = f"the parameters of `{task.id}` do not take this call"
        # The likeliest cause but for a bug: a decorator passes some of the arguments.
        others = [ast.unparse(getattr(each, "func", each)) for each in task.function.decorator_list[1:]]
        setting = f'decorators."{others[-1]}".injects = ["PARAMETER"]' if others else ""
        self.remarks.append(Remark(location(where), message, setting))


def _example(task: Task) -> str:
    least = task.least(ANYTHING)
    names = ", ".join(f'"{name}"' for name in least.kwargs)
    return f"{{args = {len(least.args)}, kwargs = [{names}]}}"


def _is_on(form: Arguments, switch: str) -> bool:
    return form.kwargs.get(switch, {}).get("const") is True
