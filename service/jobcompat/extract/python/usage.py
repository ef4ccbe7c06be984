"""What a framework does with a task: its methods that enqueue, and its ways to compose jobs."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from jobcompat.extract.model import Arguments, Remark
from jobcompat.extract.python.analysis.calls import (
    argument,
    call_around,
    call_of,
    calls_of,
    plain_function,
    results,
    uses_of_result,
)
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import changes
from jobcompat.extract.python.analysis.names import dotted, last_word, only, origins, outside, values
from jobcompat.extract.python.analysis.project import Function, enclosing, location, module_of, opened, parent
from jobcompat.extract.python.arguments import WRITTEN_AS, Forms, forwarded, joined, packed, spread
from jobcompat.extract.python.by_name import Senders
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.dataflow import Dataflow, is_first
from jobcompat.extract.python.method_calls import at_method_calls, is_open
from jobcompat.extract.python.sent.nones import NONE, union_of
from jobcompat.extract.python.sent.values import returned_by
from jobcompat.extract.python.step_order import START, StepOrder
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.outline import FIELD, MAKERS, OR_NONE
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

    def __init__(self, log: CallLog, framework: str) -> None:
        super().__init__(log)
        self.project, self.senders = log.project, Senders(log, framework)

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
                    self.log.send(ref, self.fed(ref, self._result_before(before)), node)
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
        forms = [form for each in steps for form in self.fed(ref, self._result_before(each))]
        if leads:
            self.follow(chain, ref.whole)
        elif leads is False:
            forms = forms or self.fed(ref, self._result_before(_step_before(node, chain)))
        elif None in before:
            forms = [*ref.forms, *(forms or self.fed(ref, self._result_before(None)))]
        if forms:
            self.log.send(ref, forms, node)

    def lose(self, node: ast.AST, ref: TaskRef) -> None:
        """A signature that lacks an argument most likely gets it from another step."""
        super().lose(node, ref)
        for task in ref.tasks if ref.is_signature and self.chains and not ref.is_guess else ():
            lacking = (form for form in ref.forms if not task.takes(form))
            unplaced = [replace(form, args=({},) * len(form.args)) for form in lacking]
            one = replace(ref.unsure, tasks=(task,), forms=unplaced)
            if forms := list(
                filter(task.takes, self.fed(one, self._result_before(None)) if unplaced else ())
            ):
                self.log.send(one, forms, node)

    def _result_before(self, step: ast.AST | None) -> Json:
        """Where that is not known, the code that may make it: any step's that is written near this one."""
        if known := self.result_of(step):
            return known
        tasks = self.last_tasks(step) or self._steps_nearby()
        made = [each for task in tasks for each in results(task.function) if each]
        return {WRITTEN_AS: ast.List(made)} if made else {}

    def _steps_nearby(self) -> list[Task]:
        """The others in its function, or else in its class or its module."""
        own = next((each for each in self._way if self._makes_a_step(each)), None)
        for home in (*enclosing(own), module_of(own).scope.node) if own else ():
            others = (each for each in ast.walk(home) if each is not own and self._makes_a_step(each))
            if tasks := [task for each in others for task in self.last_tasks(each)]:
                return tasks
        return []

    def _makes_a_step(self, node: ast.AST) -> bool:
        form = self.enqueues.get(last_word(node.func)) if isinstance(node, ast.Call) else None
        return form is not None and form.is_partial

    def fed(self, ref: TaskRef, result: Json) -> Forms:
        """Its arguments with the result of the job before it."""
        return ref.forms if ref.is_immutable else joined(ref.forms, [Arguments((result,))])

    def result_of(self, node: ast.AST | None) -> Json:
        """What is known of the result of a signature, a chain, a group, or a list of signatures."""
        last = self.last_tasks(node)
        step = node.right if isinstance(node, ast.BinOp) else node
        before = _step_before(step, parent(step)) if step and last and all(map(_passes_it_on, last)) else None
        if before and before is not step:
            return self.result_of(before)
        if last:
            return union_of([handed_on_by(task) for task in last])
        match only(node) if node else None:
            case ast.Call(function, members) if outside(function) in self.groups and members:
                is_single = len(members) == 1 and not self.last_tasks(members[0])
                return self.result_of(members[0]) if is_single else self._results_of(members)
            case ast.List(members) | ast.Tuple(members):
                return self._results_of(members)
            case ast.ListComp(member) | ast.GeneratorExp(member):
                return self._results_of([member])
        return {}

    def _results_of(self, members: Sequence[ast.AST]) -> Json:
        items = union_of([self.result_of(member) for member in members])
        return {"type": "array", "items": items} if items else {}

    def last_tasks(self, node: ast.AST | None) -> list[Task]:
        """The task whose result a signature or a chain gives. Empty where that is not known."""
        match only(node) if node else None:
            case ast.BinOp(_, ast.BitOr(), last):
                return self.last_tasks(last)
            case ast.Call(function, [*_, last]) if outside(function) in self.chains:
                return self.last_tasks(last.elts[-1] if isinstance(last, ast.List) and last.elts else last)
            case ast.Call(ast.Attribute(owner, method)):
                keeps_it = method in ("set", "on_error", "clone", "apply_async")
                return self.tasks_named(owner) or (self.last_tasks(owner) if keeps_it else [])
        return []

    def tasks_named(self, node: ast.AST) -> list[Task]:
        """Empty unless all that it may be are tasks."""
        handles = [
            value for value in values(node) if isinstance(value, ast.AST) and value in self.senders.by_handle
        ]
        return [self.senders.by_handle[each] for each in handles] if handles == values(node) else []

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


def _step_before(node: ast.AST, chain: ast.AST) -> ast.AST | None:
    match chain:
        case ast.BinOp(left):
            return left
        case ast.Call(args=steps) if node in steps[1:]:
            return steps[steps.index(node) - 1]
    return None


def _passes_it_on(task: Task) -> bool:
    """Whether it returns just what the step before it gave."""
    given, returned = [*task.declared][:1], results(task.function)
    is_unchanged = all(each and origins(each) == given and changes(each) == ([], False) for each in returned)
    return bool(given and returned and is_unchanged)


def handed_on_by(task: Task) -> Json:
    """A result that is plain data is taken to suit the next step, unless there may be none."""
    result = returned_by(task.function)
    if result.keys() & {"properties", "items", "minItems", MAKERS} or result == NONE:
        return result
    field = {FIELD: result[FIELD]} if FIELD in result else {}
    return field | ({OR_NONE: "None"} if OR_NONE in result or None in result.get("enum", ()) else {})
