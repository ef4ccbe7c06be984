"""What Celery does with a task or a signature: their methods, and its ways to compose jobs."""

import ast
from dataclasses import replace
from itertools import product
from typing import ClassVar

from jobcompat.extract.model import Arguments
from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.constants import configured, constant, evaluated
from jobcompat.extract.python.analysis.containers import Entries, keyword_entries
from jobcompat.extract.python.analysis.names import COLLECTIONS, last_word, only, outside
from jobcompat.extract.python.analysis.project import parent, placed
from jobcompat.extract.python.arguments import (
    ANY_ARGS,
    ANYTHING,
    NOTHING,
    ONE,
    Forms,
    by_position,
    joined,
    option,
    packed,
    spread,
)
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.call_queues import ANY, queues_at
from jobcompat.extract.python.usage import ARGS, KWARGS, EnqueueForm, Usage
from jobcompat.frameworks.celery import queues
from jobcompat.frameworks.celery.serializers import name_of
from jobcompat.values import MISSING, Json

SIGNATURES = ("celery.signature", "celery.subtask", "celery.Signature", "celery.maybe_signature")
ROUTING_KEYS = "routing_keys"  # Among a task's options: those of its calls, each with its exchange.
_HOOKS = ("on_failure", "on_success", "on_retry", "after_return", "before_start")
_RUNNING = ("update_state", "AsyncResult", "send_event", "add_to_chord", "push_request", "pop_request")


class Canvas(Usage):
    enqueues: ClassVar = {
        **dict.fromkeys(["delay", "delay_on_commit"], EnqueueForm()),
        **dict.fromkeys(["apply_async", "apply_async_on_commit"], EnqueueForm(is_packed=True)),
        **dict.fromkeys(["signature", "subtask"], EnqueueForm(is_packed=True, is_partial=True)),
        "s": EnqueueForm(is_partial=True),
        "si": EnqueueForm(is_partial=True, is_immutable=True),
    }
    special = ("map", "starmap", "chunks", "retry", "signature_from_request")
    telling = ("delay", "delay_on_commit", "apply_async", "apply_async_on_commit")
    local = ("apply", "run", "__wrapped__")
    idle = (*_HOOKS, *_RUNNING, "replace", "get_logger", "freeze")
    signature_methods = ("run", "set", "clone", "on_error", "link", "link_error", "copy", "replace")
    contents = ("args", "kwargs", "tasks")
    immutable = "immutable"
    chains = ("celery.chain",)
    groups = ("celery.group", "celery.chord", *SIGNATURES)
    sending = ("replace", "add_to_chord", "enqueue")

    def __init__(self, log: CallLog, framework: str) -> None:
        super().__init__(log, framework)
        self._retries: list[tuple[TaskRef, Forms, list[str], ast.Call]] = []

    def other_use(self, node: ast.AST, ref: TaskRef) -> bool:
        above = parent(node)
        function = above.func if isinstance(above, ast.Call) else above
        if call := call_of(node):
            if ref.kind == "class":
                self.follow(call, replace(ref, kind="task"))
            elif ref.kind == "task":
                self.log.run_inline(ref, call)
            else:
                # A single signature would run on the spot, but a chain or a group is sent.
                self.log.send(ref, _merged(ref, spread(call) if ref.kind == "signature" else [NOTHING]), call)
        elif ref.kind != "task" and isinstance(above, ast.UnaryOp) and isinstance(above.op, ast.Invert):
            # `~signature` sends it and waits for the result.
            self.log.send(ref, ref.forms, above)
        elif (
            ref.kind == "task" and isinstance(above, ast.Call) and last_word(function) == "add_periodic_task"
        ):
            self._periodic(above, ref)
        elif ref.kind != "signature" and _registers(function):
            self.follow(above, replace(ref, kind="task"))
        else:
            return isinstance(above, ast.ClassDef)
        return True

    def task_method(self, call: ast.Call, ref: TaskRef) -> bool:
        self._note_options(call, ref)
        match ref.method:
            case "map":
                self._map(ref, _items(argument(call, 0, "it")), call)
            case "starmap" | "chunks":
                self._map(ref, _rows(argument(call, 0, "it")), call)
            case "signature_from_request":
                self.log.send(ref, [ANYTHING], call)
            case "retry":
                kept = [slots[1] for slots in (ARGS, KWARGS) if option(call, *slots) == [None]]
                if len(kept) < 2 and not _only_options(call):
                    self._retries.append((ref, packed(call, ARGS, KWARGS), kept, call))
            case _:
                return super().task_method(call, ref)
        return True

    def _map(self, ref: TaskRef, forms: Forms, call: ast.Call) -> None:
        """A task of Celery's own runs it, and the guard can judge those calls only by a bare function."""
        self.log.send(ref, forms, call)
        for task in ref.tasks:
            if task.function.decorator_list[1:] or task.wrapper or task.entries or task.codec.validates:
                self.log.call_back(replace(ref, tasks=(task,)))

    def _note_options(self, call: ast.Call, ref: TaskRef) -> None:
        if ref.method not in ("delay", "delay_on_commit", "s", "si"):
            note_options(keyword_entries(call), ref)

    def finish(self) -> None:
        """A retry keeps the half of the arguments that it does not give, from any call."""
        for ref, forms, kept, where in self._retries:
            for task in ref.tasks:
                earlier = [call for site in task.sites for call in site.calls] or [ANYTHING]
                if "args" in kept:
                    halves = [Arguments(call.args, more_args=call.more_args) for call in earlier]
                elif "kwargs" in kept:
                    halves = [Arguments((), call.kwargs, more_kwargs=call.more_kwargs) for call in earlier]
                else:
                    halves = [NOTHING]
                self.log.send(replace(ref, tasks=(task,), is_sure=False), joined(halves, forms), where)

    def signature_method(self, call: ast.Call, ref: TaskRef) -> bool:
        self._note_options(call, ref)
        method, ref = ref.method, replace(ref, method="")
        if method in ("set", "on_error"):
            stated = constant(node) if (node := argument(call, "immutable")) else ref.is_immutable
            for is_immutable in [False, True] if stated is MISSING else [bool(stated)]:
                self.follow(call, replace(ref, is_immutable=is_immutable))
        elif method == "clone":
            # Of the arguments of its clone, a chord hands on those by position, and a group or a chain none.
            more = packed(call, ARGS, ()) if ref.kind == "header" else packed(call, ARGS, KWARGS)
            takes_them = ref.kind == "header" or not ref.is_composed
            self.follow(call, replace(ref, forms=_merged(ref, more)) if takes_them else ref)
        elif method in ("delay", "apply_async", "run"):
            more = {"delay": spread(call), "apply_async": packed(call, ARGS, KWARGS)}.get(method, [NOTHING])
            self.log.send(ref, _merged(ref, more), call)
        else:
            return method in ("link", "link_error")
        return True

    def passed_to(self, call: ast.Call, node: ast.AST, ref: TaskRef) -> bool:
        word, keyword = last_word(call.func), getattr(parent(node), "arg", None)
        if keyword == "link_error" or word in ("link_error", "on_error"):
            # Its arguments depend on the version of Celery and on how the function is declared.
            self.lose(node, ref)
            self.log.call_back(ref)
        elif keyword == "link" or word == "link":
            linked = call if keyword else getattr(call.func, "value", None)
            self.log.send(ref, self.after(linked, ref), node)
        elif chord := _chord_of(node, call):
            self.log.send(ref, self.after(argument(chord, 0, "header"), ref), node)
        elif outside(call.func) in SIGNATURES:
            self.follow(call, replace(ref.whole, is_composed=ref.is_composed))
        elif outside(call.func) == "celery.chord":
            forms = _merged(ref, by_position(argument(call, "args")))
            self.follow(call, replace(ref.whole, kind="header", forms=forms))
        elif word == "add_periodic_task":
            self._periodic(call, ref)
        else:
            return super().passed_to(call, node, ref)
        return True

    def _periodic(self, call: ast.Call, ref: TaskRef) -> None:
        note_options(keyword_entries(call), ref)
        stated = configured(named) if (named := argument(call, 4, "name")) else None
        self.log.schedule(ref, _merged(ref, packed(call, (2, "args"), (3, "kwargs"))), call, stated)

    def fed(self, ref: TaskRef, result: Json) -> Forms:
        return _merged(ref, [Arguments((result,))])

    def lose(self, node: ast.AST, ref: TaskRef) -> None:
        if ref.is_immutable:
            self.log.send(ref, ref.forms, node)
        else:
            super().lose(node, ref)


def note_options(forms: list[Entries], ref: TaskRef) -> None:
    """Those of one call or schedule, which say how its jobs are encoded and where they go."""
    for task, (options, _) in product(() if ref.is_guess else ref.tasks, forms):
        if "serializer" in options:
            task.serializers.add(name_of(evaluated(options["serializer"])))
        if "queue" in options:
            task.other_queues |= {*queues_at(options["queue"])} - {ANY}
        elif "routing_key" in options:
            exchange = queues.name_of(options["exchange"]) if "exchange" in options else None
            keys = ((key, exchange) for key in queues_at(options["routing_key"]))
            task.options = task.options | {ROUTING_KEYS: [*task.options.get(ROUTING_KEYS, ()), *keys]}


def _merged(ref: TaskRef, more: Forms) -> Forms:
    """Celery puts later arguments in front."""
    if ref.is_immutable:
        return ref.forms
    return [replace(m + form, kwargs=(form + m).kwargs) for form in ref.forms for m in more]


def _registers(function: ast.AST) -> bool:
    """`app.register_task` or `app.tasks.register`."""
    owner = last_word(function.value) if isinstance(function, ast.Attribute) else ""
    return last_word(function) == "register_task" or (owner, last_word(function)) == ("tasks", "register")


def _only_options(call: ast.Call) -> bool:
    """`retry(**self.retry_kwargs)`, which holds what the decorator says of retries."""
    unread = [keyword for keyword in call.keywords if keyword.arg in (None, "args", "kwargs")]
    return not call.args and all(not k.arg and last_word(k.value) == "retry_kwargs" for k in unread)


def _items(items: ast.AST | None) -> Forms:
    match only(items) if items else None:
        case ast.ListComp(item) | ast.GeneratorExp(item):
            return by_position(placed(ast.Tuple([item]), item))
        case ast.List(written) | ast.Tuple(written) if written and ast.Starred not in map(type, written):
            return [ONE, *(form for item in written for form in by_position(placed(ast.Tuple([item]), item)))]
    return [ONE]


def _rows(rows: ast.AST | None) -> Forms:
    match only(rows) if rows else None:
        case ast.List(items) | ast.Tuple(items) if items and isinstance(rows, COLLECTIONS):
            return [form for item in items for form in by_position(item)]
        case ast.ListComp(item) | ast.GeneratorExp(item):
            return by_position(item)
        case ast.Call(function, columns) if outside(function) == "builtins.zip":
            return joined(*([ANY_ARGS if isinstance(column, ast.Starred) else ONE] for column in columns))
    return [ANY_ARGS]


def _chord_of(node: ast.AST, call: ast.Call) -> ast.Call | None:
    """The chord whose body the node is."""
    if outside(call.func) == "celery.chord":
        return call if argument(call, 1, "body") is node else None
    made = only(call.func)
    return made if isinstance(made, ast.Call) and outside(made.func) == "celery.chord" else None
