"""What a framework does with a task: its methods that enqueue, and its ways to compose jobs."""

import ast
from dataclasses import replace
from typing import ClassVar, NamedTuple

from jobcompat.extract.python.analysis.calls import argument, call_around, call_of, calls_of
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import last_word, outside
from jobcompat.extract.python.analysis.project import opened, parent
from jobcompat.extract.python.arguments import ONE, Forms, forwarded, joined, packed, spread
from jobcompat.extract.python.by_name import Senders
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.dataflow import Dataflow, is_first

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
    idle: ClassVar[tuple[str, ...]] = ()  # They run the function on the spot, or concern a job that exists.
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
        return self.other_use(node, ref)

    def other_use(self, node: ast.AST, ref: TaskRef) -> bool:
        """Calling a task runs it on the spot, and to subclass one sends nothing."""
        return ref.kind == "task" and (call_of(node) is not None or isinstance(parent(node), ast.ClassDef))

    def _attribute_read(self, node: ast.Attribute, ref: TaskRef) -> bool:
        name = node.attr
        if name in self.project.vocabulary.id_attributes:
            self.follow(node, TaskRef(ref.tasks, "name", is_guess=ref.is_guess, entry=ref.entry))
        elif ref.is_signature and name in self.signature_methods:
            self.follow(node, replace(ref, method=name))
        elif self.is_enqueuing(name):
            self.follow(node, replace(ref, kind=ref.kind if ref.is_signature else "task", method=name))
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
        if form.is_packed:
            forms = forwarded(lambda: packed(call, ARGS, KWARGS), call)
        else:
            forms = forwarded(lambda: spread(call, options=form.options), call)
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
            case _:
                call = call_around(node)
                return call is not None and call.func is not node and self.passed_to(call, node, ref)
        return True

    def passed_to(self, call: ast.Call, node: ast.AST, ref: TaskRef) -> bool:
        """A signature, or a collection with one in it, is an argument of the call."""
        if outside(call.func) in self.chains:
            leads = is_first(node, call.args, ref) if node in call.args else True
            self.step(node, ref, call, ref.is_first if leads and ref.places else leads)
        elif outside(call.func) in self.groups:
            self.follow(call, ref.whole)
        elif isinstance(call.func, ast.Attribute) and last_word(call.func) in self.sending:
            self.log.send(ref, ref.forms, call)
        else:
            return False
        return True

    def step(self, node: ast.AST, ref: TaskRef, chain: ast.AST, leads: bool | None) -> None:
        """A step of a chain. Where its place is not known it is taken both ways, as its function allows."""
        if leads:
            self.follow(chain, ref.whole)
        else:
            self.log.send(ref, self.fed(ref) if leads is False else [*ref.forms, *self.fed(ref)], node)

    def fed(self, ref: TaskRef) -> Forms:
        """Its arguments with the result of the job before it."""
        return ref.forms if ref.is_immutable else joined(ref.forms, [ONE])

    def look_up(self, name: ast.AST | None, result: ast.AST) -> None:
        """`result` is the task whose id is `name`."""
        self.senders.by_id(name, result, lambda ref: self.follow(result, ref))

    def sign_by_id(self, call: ast.Call, name: ast.AST | None, forms_at: int) -> None:
        """The call makes a signature for the job `name`. `args` and `kwargs` start at that position."""

        def act(ref: TaskRef) -> None:
            forms = packed(call, (forms_at, "args"), (forms_at + 1, "kwargs"))
            self.follow(call, ref.signature(forms, self.says_immutable(call)))

        self.senders.by_id(name, call, act)
