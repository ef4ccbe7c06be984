"""What Celery and Dramatiq do with a task or a signature: their methods, and their ways to compose jobs."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from jobcompat.extract.python.analysis.arguments import (
    ANY_ARGS,
    ANYTHING,
    NOTHING,
    ONE,
    Forms,
    by_position,
    forwarded,
    joined,
    option,
    packed,
    spread,
)
from jobcompat.extract.python.analysis.calls import argument, calls_of
from jobcompat.extract.python.analysis.constants import configured, constant
from jobcompat.extract.python.analysis.names import COLLECTIONS, last_word, only, outside
from jobcompat.extract.python.analysis.project import opened, parent
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.values import MISSING

if TYPE_CHECKING:
    from jobcompat.extract.python.dataflow import Dataflow

_SPREAD = {"delay", "delay_on_commit", "send"}
_PACKED = {"apply_async", "apply_async_on_commit", "send_with_options"}
_SIGNING = {"s", "si", "message", "signature", "subtask", "message_with_options"}
_MAPPING = {"map", "starmap", "chunks"}
ENQUEUING = {*_SPREAD, *_PACKED, *_SIGNING, *_MAPPING, "retry", "signature_from_request"}
# These run the function on the spot, or concern a job that exists.
_IDLE = {
    "apply",
    "run",
    "fn",
    "perform",
    "__wrapped__",
    "update_state",
    "AsyncResult",
    "send_event",
}
_IDLE |= {
    "add_to_chord",
    "push_request",
    "pop_request",
    "get_logger",
    "freeze",
    "get_result",
    "get_results",
    "wait",
}
_IDLE |= {"on_failure", "on_success", "on_retry", "after_return", "before_start", "add_completion_callback"}
_GROUPS = {"celery.group", "dramatiq.group"}
_CHAINS = {"celery.chain", "dramatiq.pipeline"}
SIGNATURES = {"celery.signature", "celery.subtask", "celery.Signature", "celery.maybe_signature"}
COMPOSERS = {*_GROUPS, *_CHAINS, *SIGNATURES, "celery.chord"}
ARGS, KWARGS = (0, "args"), (1, "kwargs")


def use(flow: "Dataflow", node: ast.AST, ref: TaskRef) -> bool:
    """Whether the framework makes this use of it."""
    if ref.kind in ("signature", "header") and not ref.method and _composed(flow, node, ref):
        return True
    if ref.places or ref.kind == "name":
        return False
    if ref.method:
        act = _of_task if ref.kind == "task" else _of_signature
        results = [act(flow, call, ref) for call in calls_of(node)]
        return bool(results) and all(results)
    above = parent(node)
    if isinstance(above, ast.Attribute):
        return _attribute(flow, above, ref)
    if isinstance(above, ast.Call) and above.func is node:
        _called(flow, above, ref)
        return True
    if ref.kind != "task" and isinstance(above, ast.UnaryOp) and isinstance(above.op, ast.Invert):
        # `~signature` sends it and waits for the result.
        flow.log.send(ref, ref.forms, above)
        return True
    if ref.kind == "task" and last_word(getattr(above, "func", above)) == "add_periodic_task":
        return _composed(flow, node, ref)
    if (
        isinstance(above, ast.Call)
        and last_word(above.func) in ("register_task", "register")
        and ref.kind != "signature"
    ):
        is_celerys = (
            last_word(above.func) == "register_task"
            or last_word(getattr(above.func, "value", above)) == "tasks"
        )
        if is_celerys:
            flow.follow(above, replace(ref, kind="task"))
        return is_celerys
    return isinstance(above, ast.ClassDef) or (
        ref.kind == "task" and last_word(getattr(above, "func", above)) == "declare_actor"
    )


def _attribute(flow: "Dataflow", node: ast.Attribute, ref: TaskRef) -> bool:
    name, is_task = node.attr, ref.kind in ("task", "class")
    if name in ("name", "actor_name"):
        flow.follow(node, TaskRef(ref.tasks, "name", is_guess=ref.is_guess, entry=ref.entry))
    elif name in ENQUEUING or (
        not is_task and name in ("run", "set", "clone", "on_error", "link", "link_error", "copy")
    ):
        flow.follow(node, replace(ref, kind="task" if is_task else ref.kind, method=name))
    elif isinstance(call := parent(node), ast.Call) and call.func is node:
        if name == "replace":
            # A signature's gives it other arguments.
            return is_task
        # The app's own methods are followed from their `self`.
        return name in _IDLE or all(
            any(name in opened(c).bindings for c in task.classes) for task in ref.tasks
        )
    elif not is_task:
        return name not in ("args", "kwargs", "tasks")
    return True


def _called(flow: "Dataflow", call: ast.Call, ref: TaskRef) -> None:
    if ref.kind == "class":
        flow.follow(call, replace(ref, kind="task"))
    elif ref.kind != "task":
        # A single signature would run on the spot, but a chain or a group is sent.
        flow.log.send(ref, _merged(ref, spread(call) if ref.kind == "signature" else [NOTHING]), call)


def _of_task(flow: "Dataflow", call: ast.Call, ref: TaskRef) -> bool:
    method, log = ref.method, flow.log
    if method in _SPREAD or method in ("s", "si", "message"):
        forms = forwarded(lambda: spread(call), call)
    elif method in _MAPPING:
        forms = [ONE] if method == "map" else _rows(argument(call, 0, "it"))
    elif method == "retry":
        # What is left out is as it was in the job that runs.
        kept = [key for key, slots in (("args", ARGS), ("kwargs", KWARGS)) if option(call, *slots) == [None]]
        if len(kept) < 2 and not _only_options(call):
            log.retries.append((ref, packed(call, ARGS, KWARGS), "".join(kept), call))
        return True
    elif method == "signature_from_request":
        forms = [ANYTHING]
    else:
        forms = forwarded(lambda: packed(call, ARGS, KWARGS), call)
    if method in _SIGNING:
        flow.follow(call, signature(ref, forms, call, method == "si"))
    else:
        log.send(ref, forms, call)
    return True


def _only_options(call: ast.Call) -> bool:
    """`retry(**self.retry_kwargs)`, which holds what the decorator says of retries."""
    unread = [keyword for keyword in call.keywords if keyword.arg in (None, "args", "kwargs")]
    return not call.args and all(not k.arg and last_word(k.value) == "retry_kwargs" for k in unread)


def _rows(rows: ast.AST | None) -> Forms:
    match only(rows) if rows else None:
        case ast.List(items) | ast.Tuple(items) if items and isinstance(rows, COLLECTIONS):
            return [form for item in items for form in by_position(item)]
        case ast.ListComp(item) | ast.GeneratorExp(item):
            return by_position(item)
        case ast.Call(function, columns) if outside(function) == "builtins.zip":
            return joined(*([ANY_ARGS if isinstance(column, ast.Starred) else ONE] for column in columns))
    return [ANY_ARGS]


def signature(ref: TaskRef, forms: Forms, call: ast.Call, is_immutable: bool = False) -> TaskRef:
    stated = argument(call, "immutable", "pipe_ignore")
    is_immutable = is_immutable or (
        stated is not None and ref.method not in ("s", "message") and constant(stated) is True
    )
    return replace(ref, kind="signature", method="", forms=forms, is_immutable=is_immutable)


def _of_signature(flow: "Dataflow", call: ast.Call, ref: TaskRef) -> bool:
    method, ref = ref.method, replace(ref, method="")
    if method in ("set", "on_error"):
        flow.follow(call, signature(ref, ref.forms, call, ref.is_immutable))
    elif method == "clone":
        more = packed(call, ARGS, KWARGS)
        flow.follow(call, replace(ref, forms=_merged(replace(ref, is_immutable=False), more)))
    elif method in ("delay", "apply_async", "run"):
        more = {"delay": spread(call), "apply_async": packed(call, ARGS, KWARGS)}.get(method, [NOTHING])
        flow.log.send(ref, _merged(ref, more), call)
    else:
        return method in ("link", "link_error")
    return True


def _merged(ref: TaskRef, more: Forms) -> Forms:
    """Celery puts later arguments in front."""
    if ref.is_immutable:
        return ref.forms
    return [replace(m + form, kwargs=(form + m).kwargs) for form in ref.forms for m in more]


def _fed(log: CallLog, ref: TaskRef) -> Forms:
    """With the result of the job before it: first in Celery, and last in Dramatiq."""
    if ref.tasks[0].framework == "celery" or ref.is_immutable:
        return _merged(ref, [ONE])
    # An actor can say that its result is never passed on.
    may_ignore = any(task.options.get("pipe_ignore") for task in log.tasks)
    return joined(ref.forms, [ONE, *[NOTHING] * may_ignore])


def lose_signature(log: CallLog, node: ast.AST, ref: TaskRef) -> None:
    """Its own arguments are known, and whoever sends it may add to them."""
    if ref.is_immutable and ref.tasks[0].framework == "celery":
        return log.send(ref, ref.forms, node)
    unplaced = [replace(form, args=({},) * len(form.args)) for form in ref.forms]
    return log.send(ref, joined(unplaced, [ANYTHING]), node)


def is_first(node: ast.AST, items: Sequence[ast.AST], ref: TaskRef) -> bool | None:
    before = items[: items.index(node)]
    if not all(isinstance(item, ast.Starred) for item in before):
        return False
    return None if before else ref.is_first if isinstance(node, ast.Starred) else True


def _composed(flow: "Dataflow", node: ast.AST, ref: TaskRef) -> bool:
    above, log = parent(node), flow.log
    call = parent(above) if isinstance(above, ast.keyword) else above
    whole = replace(ref, kind="signature", places=(), is_first=None)

    def step(first: bool | None, chain: ast.AST) -> bool:
        """Where its place is not known, it is taken both ways, as far as its function allows."""
        if first is None:
            forms = [*ref.forms, *_fed(log, ref)]
            log.send(ref, forms, node)
        elif first:
            flow.follow(chain, whole)
        else:
            log.send(ref, _fed(log, ref), node)
        return True

    match call:
        case ast.BinOp(left, ast.BitOr()) if not ref.places:
            return step(node is left, call)
        case ast.AugAssign(op=ast.BitOr()) if not ref.places:
            return step(None, call)
        case ast.Call(function) if function is not node:
            name, word, keyword = outside(function), last_word(function), getattr(above, "arg", None)
        case _:
            return False
    if keyword == "link_error" or word in ("link_error", "on_error"):
        # Its arguments depend on the version of Celery and on how the function is declared.
        lose_signature(log, node, ref)
    elif keyword == "link" or word == "link" or _is_chord_body(node, call):
        step(False, call)
    elif name in _CHAINS:
        first = is_first(node, call.args, ref) if node in call.args else True
        step(first and ref.is_first if ref.places else first, call)
    elif name in _GROUPS or name in SIGNATURES:
        flow.follow(call, whole)
    elif name == "celery.chord":
        forms = _merged(ref, by_position(argument(call, "args")))
        flow.follow(call, replace(whole, kind="header", forms=forms))
    elif word == "add_periodic_task":
        stated = configured(named) if (named := argument(call, 4, "name")) else MISSING
        for task in ref.tasks:
            task.schedules.append(stated if isinstance(stated, str) else task.id)
        log.send(ref, _merged(ref, packed(call, (2, "args"), (3, "kwargs"))), call)
    elif word in ("replace", "add_to_chord", "enqueue", "add_completion_callback") and isinstance(
        function, ast.Attribute
    ):
        log.send(ref, ref.forms, call)
    else:
        return False
    return True


def _is_chord_body(node: ast.AST, call: ast.Call) -> bool:
    if outside(call.func) == "celery.chord":
        return argument(call, 1, "body") is node
    made = only(call.func)
    return isinstance(made, ast.Call) and outside(made.func) == "celery.chord"
