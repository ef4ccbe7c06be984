"""What a framework does with a task: its methods that enqueue, and its ways to compose jobs."""

import ast
from dataclasses import replace
from typing import ClassVar, NamedTuple

from jobcompat.extract.model import Arguments, Remark
from jobcompat.extract.python.analysis.calls import (
    argument,
    call_around,
    call_of,
    calls_of,
    plain_function,
    uses_of_result,
)
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import dotted, last_word, only, outside
from jobcompat.extract.python.analysis.project import Function, location, opened, parent
from jobcompat.extract.python.arguments import Forms, forwarded, joined, packed, spread
from jobcompat.extract.python.by_name import Senders
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.dataflow import Dataflow, is_first
from jobcompat.extract.python.method_calls import at_method_calls, is_open
from jobcompat.extract.python.step_order import START, StepOrder
from jobcompat.extract.python.step_results import StepResults, step_before
from jobcompat.extract.python.tasks import Task
from jobcompat.values import Json

ARGS, KWARGS = (0, "args"), (1, "kwargs")
PLAIN_CALL = "__call__"
# An app that gives its tasks such a method most likely hands the arguments on.
_ALIASES = ("send", "delay", "enqueue", "defer")


class EnqueueForm(NamedTuple):
    """How a method of a task takes the job's arguments."""

    is_packed: bool = False  # In a tuple and a dict. Otherwise they are its own arguments.
    options: tuple[str, ...] = ()  # The keywords that the framework keeps for itself.
    is_partial: bool = False  # It gives a signature, which is sent later.
    is_immutable: bool = False  # That signature takes no more arguments.


class Usage(Dataflow):
    """A framework fills in the tables, and overrides a method where a table cannot say it."""

    enqueues: ClassVar[dict[str, EnqueueForm]] = {}
    special: ClassVar[tuple[str, ...]] = ()  # Other methods that enqueue, for `task_method` to read.
    telling: ClassVar[tuple[str, ...]] = ()  # On an unknown object, these may enqueue any task.
    local: ClassVar[tuple[str, ...]] = ()  # They run the function on the spot.
    idle: ClassVar[tuple[str, ...]] = ()  # They enqueue nothing either, as those about a job that exists.
    signature_methods: ClassVar[tuple[str, ...]] = ()  # For `signature_method` to read.
    contents: ClassVar[tuple[str, ...]] = ("args", "kwargs")  # Through these a signature can be changed.
    immutable: ClassVar[str | None] = None  # The keyword that makes a signature immutable.
    chains: ClassVar[tuple[str, ...]] = ()  # As `package.name`.
    groups: ClassVar[tuple[str, ...]] = ()
    sending: ClassVar[tuple[str, ...]] = ()  # Methods of other objects that send a signature as it is.
    results_class: ClassVar[type[StepResults]] = StepResults

    def __init__(self, log: CallLog, framework: str) -> None:
        super().__init__(log)
        self.project, self.senders = log.project, Senders(log, framework)
        signing = [name for name, form in self.enqueues.items() if form.is_partial]
        self.results = self.results_class(self.senders.by_handle, self.chains, self.groups, signing)

    def find_sites_by_name(self) -> None:
        """Read the lines that give a job by its id, with the help of `self.senders`."""

    def finish(self) -> None:
        """All other sites have been read."""

    def use(self, node: ast.AST, ref: TaskRef) -> bool:
        if ref.is_signature and not ref.method and self._composed(node, ref):
            return True
        if ref.places or ref.kind == "name":
            return False
        if ref.method:
            read = self.task_method if ref.kind == "task" else self.signature_method
            results = [read(call, ref) for call in calls_of(node)]
            return bool(results) and all(results)
        if isinstance(above := parent(node), ast.Attribute):
            return self._attribute_read(above, ref)
        if ref.kind == "task" and PLAIN_CALL in self.enqueues and calls_of(node):
            return self.use(node, replace(ref, method=PLAIN_CALL))
        return self.other_use(node, ref) or self._looked_up(node, ref)

    def _looked_up(self, node: ast.AST, ref: TaskRef) -> bool:
        """`lookup(task).delay(...)`: what a call makes of a task, and is then enqueued, is that task."""
        call = call_around(node)
        if ref.kind != "task" or not call or call.func is node:
            return False
        uses = uses_of_result(call)
        enqueued = [
            use
            for use in uses
            if isinstance(above := parent(use), ast.Attribute) and self.is_enqueuing(above.attr)
        ]
        for use in enqueued:
            self.follow(use, ref.unsure)
        # A function of the app may do more with it, and is entered as well.
        return uses == enqueued and not plain_function(call.func)

    def other_use(self, node: ast.AST, ref: TaskRef) -> bool:
        """Calling a task runs it on the spot, and to subclass one sends nothing."""
        if ref.kind == "task" and call_of(node):
            self.log.run_inline(ref, node)
            return True
        return ref.kind == "task" and isinstance(parent(node), ast.ClassDef)

    def _attribute_read(self, node: ast.Attribute, ref: TaskRef) -> bool:
        name = node.attr
        if name in self.project.vocabulary.id_attributes:
            self.follow(
                node, TaskRef(ref.tasks, "name", is_by_id=True, is_guess=ref.is_guess, entry=ref.entry)
            )
        elif ref.is_signature and name in self.signature_methods:
            self.follow(node, replace(ref, method=name))
        elif self.is_enqueuing(name):
            self.follow(node, replace(ref, kind=ref.kind if ref.is_signature else "task", method=name))
        elif name in self.local and call_of(node):
            self.log.run_inline(ref, node)
        elif call := call_of(node):
            if name in _ALIASES and not ref.is_signature:
                self.log.send(ref.unsure, spread(call), call)
            # The app's own methods are followed from their `self`.
            is_own = all(any(name in opened(cls).bindings for cls in task.classes) for task in ref.tasks)
            return is_own or name in self.idle
        else:
            return not (ref.is_signature and name in self.contents)
        return True

    def is_enqueuing(self, method: str) -> bool:
        return method in self.enqueues or method in self.special

    def task_method(self, call: ast.Call, ref: TaskRef) -> bool:
        """Read a call of `ref.method`. False, here and below: it is not understood."""
        form = self.enqueues[ref.method]

        def read() -> Forms:
            return packed(call, ARGS, KWARGS) if form.is_packed else spread(call, options=form.options)

        forms = forwarded(read, call)
        if not form.is_partial and not ref.is_guess and is_open(forms):
            # A subclass or a library may call the method too, so this adds calls and removes no doubt.
            for task in ref.tasks:
                if found := at_method_calls(read, call, task):
                    self.log.send(replace(ref.unsure, tasks=(task,)), found, call)
        if form.is_partial:
            is_immutable = form.is_immutable or (form.is_packed and self.says_immutable(call))
            self.follow(call, ref.signature(forms, is_immutable))
        else:
            self.log.send(ref, forms, call)
        return True

    def says_immutable(self, call: ast.Call) -> bool:
        stated = argument(call, self.immutable)
        return stated is not None and constant(stated) is True

    def signature_method(self, call: ast.Call, ref: TaskRef) -> bool:
        return False

    def _composed(self, node: ast.AST, ref: TaskRef) -> bool:
        match above := parent(node):
            case ast.BinOp(left, ast.BitOr()) if not ref.places:
                self.step(node, ref, above, leads=node is left)
            case ast.AugAssign(op=ast.BitOr()) if not ref.places:
                self.step(node, ref, above, leads=None)
            case ast.List(steps) if node in steps[1:] and self._is_chained(above) and not ref.places:
                before = steps[steps.index(node) - 1]
                if not isinstance(before, ast.Starred):
                    self.log.send(ref, self.after(before, ref), node)
                return not isinstance(before, ast.Starred)
            case _:
                call = call_around(node)
                return call is not None and call.func is not node and self.passed_to(call, node, ref)
        return True

    def _is_chained(self, steps: ast.AST) -> bool:
        return isinstance(call := parent(steps), ast.Call) and outside(call.func) in self.chains

    def passed_to(self, call: ast.Call, node: ast.AST, ref: TaskRef) -> bool:
        """A signature, or a collection with one in it, is an argument of the call."""
        if (steps := self._steps_of(call)) is not None:
            leads = is_first(node, steps, ref) if node in steps else True
            self.step(node, ref, call, ref.is_first if leads and ref.places else leads)
        elif outside(call.func) in self.groups:
            self.follow(call, ref.whole)
        elif isinstance(call.func, ast.Attribute) and last_word(call.func) in self.sending:
            self.log.send(ref, ref.forms, call)
        else:
            return False
        return True

    def _steps_of(self, call: ast.Call) -> list[ast.expr] | None:
        """Those of which the call makes a chain, as `reduce(or_, steps)` does too."""
        if outside(call.func) == "functools.reduce" and call.args and _is_a_pipe(call.args[0]):
            return call.args[:0:-1]
        return call.args if outside(call.func) in self.chains else None

    def step(self, node: ast.AST, ref: TaskRef, chain: ast.AST, leads: bool | None) -> None:
        """A step of a chain. Where its place is not known it is taken both ways, as its function allows."""
        order = StepOrder(chain, self._steps_of).before
        before = next((order[each] for each in self._way if each in order), START)
        steps = sorted(filter(None, before), key=ast.dump)
        forms = [form for each in steps for form in self.after(each, ref)]
        if leads:
            self.follow(chain, ref.whole)
        elif leads is False:
            forms = forms or self.after(step_before(node, chain), ref)
        elif None in before:
            forms = [*ref.forms, *(forms or self.after(None, ref))]
        if forms:
            self.log.send(ref, forms, node)

    def lose(self, node: ast.AST, ref: TaskRef) -> None:
        super().lose(node, ref)
        for task in () if ref.is_guess else ref.tasks:
            one = replace(ref.unsure, tasks=(task,))
            if ref.is_signature and self.chains:
                self._as_a_later_step(node, one, task)
            elif ref.kind == "task":
                self._with_what_follows(ref.entry or call_around(node), one, task)

    def _as_a_later_step(self, node: ast.AST, ref: TaskRef, task: Task) -> None:
        """A signature that lacks an argument most likely gets it from another step."""
        lacking = [replace(form, args=({},) * len(form.args)) for form in ref.forms if not task.takes(form)]
        if lacking and (forms := list(filter(task.takes, self.after(None, replace(ref, forms=lacking))))):
            self.log.send(ref, forms, node)

    def _with_what_follows(self, call: ast.AST | None, ref: TaskRef, task: Task) -> None:
        """In `outbox.add(refund, order_id=7)`, the keywords show that the rest is the job's."""
        self.log.handed_on.add(task)
        match call:
            case ast.Call(_, [first, *_]) if task in self.results.tasks_named(first):
                if forms := list(filter(task.names_the_keywords_of, spread(call, 1))):
                    self.log.send(ref, forms, call)

    def after(self, step: ast.AST | None, ref: TaskRef) -> Forms:
        """Its arguments where it follows this step. None is one that is not known."""
        return self.fed(ref, self.results.before(self._way, step))

    def fed(self, ref: TaskRef, result: Json) -> Forms:
        """Its arguments with the result of the job before it."""
        return ref.forms if ref.is_immutable else joined(ref.forms, [Arguments((result,))])

    def note_its_decorator(self, function: Function) -> None:
        """For a function that is enqueued, and was not taken for a task."""
        if not function.decorator_list or function in self.senders.by_handle:
            return
        used = getattr(function.decorator_list[0], "func", function.decorator_list[0])
        message = f"`{function.name}` is enqueued, and `@{ast.unparse(used)}` is not known to make tasks"
        name = dotted(only(used)) or ast.unparse(used)
        setting = f'decorators."{name}" = {{framework = "{self.senders.framework}"}}'
        self.log.remarks.append(Remark(location(function), message, setting, hides_tasks=True))

    def look_up(self, name: ast.AST | None, result: ast.AST) -> None:
        """`result` is the task whose id is `name`."""
        self.senders.by_id(name, result, lambda ref: self.follow(result, ref))

    def sign_by_id(self, call: ast.Call, name: ast.AST | None, forms_at: int) -> None:
        """The call makes a signature for the job `name`. `args` and `kwargs` start at that position."""

        def act(ref: TaskRef) -> None:
            forms = packed(call, (forms_at, "args"), (forms_at + 1, "kwargs"))
            self.follow(call, ref.signature(forms, self.says_immutable(call)))

        self.senders.by_id(name, call, act)


def _is_a_pipe(function: ast.AST) -> bool:
    match only(function):
        case ast.Lambda(spec, ast.BinOp(ast.Name(left), ast.BitOr())):
            return [each.arg for each in spec.args[:1]] == [left]
    return outside(function) in ("operator.or_", "operator.ior", "operator.__or__")
