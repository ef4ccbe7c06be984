"""The calls that give a job by its id: `send_task`, schedules, callbacks, lookups and the app's wrappers."""

import ast
import glob
from collections.abc import Callable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from jobcompat.extract.config import Framework, Slot, Wrapper
from jobcompat.extract.python.analysis.arguments import (
    ANYTHING,
    NOTHING,
    ONE,
    Forms,
    by_name,
    by_position,
    entries,
    forwarded,
    joined,
    packed,
    spread,
)
from jobcompat.extract.python.analysis.calls import (
    argument,
    call_of,
    calls_of,
    passed,
    plain_function,
    positional,
    running,
)
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.names import (
    Value,
    aliased,
    is_named,
    is_read,
    last_word,
    member,
    only,
    outside,
    references,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Module, enclosing, location, opened, parent
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.extract.python.dataflow import Dataflow
from jobcompat.extract.python.decorators import is_celery
from jobcompat.extract.python.tasks import Remark
from jobcompat.frameworks.celery import canvas

_CALLBACKS = ("on_success", "on_failure", "on_retry_exhausted")
_DEEPEST = 4
Act = Callable[[TaskRef], None]


class Senders:
    def __init__(self, flow: Dataflow) -> None:
        self._follower, self._ledger = flow, flow.log
        self._project = flow.log.project
        self._tasks = {handle: task for task in self._ledger.tasks for handle in task.handles}
        self._frameworks = {task.framework for task in self._ledger.tasks}

    def find(self) -> None:
        for name, wrapper in self._project.settings.wrappers.items():
            for node in self._reads(name.rpartition(".")[2]):
                if _is_wrapper(node, name):
                    self._wrapper(node, wrapper)
        if "celery" in self._frameworks:
            self._celery()
        if "dramatiq" in self._frameworks:
            self._dramatiq()
        self._attributes()

    def _reads(self, *words: str) -> Iterator[ast.AST]:
        return filter(is_read, aliased(self._project, words))

    def _celery(self) -> None:
        for node in self._reads("send_task"):
            if (isinstance(node, ast.Attribute) and not isinstance(only(node), Function)) or outside(node):
                self._sender(node, "celery", (0, "name"), lambda c: packed(c, (1, "args"), (2, "kwargs")))
        for node in self._reads("signature", "subtask", "Signature"):
            is_apps = isinstance(node, ast.Attribute) and node.attr == "signature" and _is_app(node.value)
            if (is_apps or outside(node) in canvas.SIGNATURES) and (call := call_of(node)):
                self._signature(
                    call, "celery", argument(call, 0, "task", "varies"), (1, "args"), (2, "kwargs")
                )
        for node in self._reads("tasks"):
            if isinstance(node, ast.Attribute) and _is_app(node.value):
                match above := parent(node):
                    case ast.Subscript(_, key, ast.Load()):
                        self._lookup(key, "celery", above)
                    case ast.Attribute(_, "get") if call := call_of(above):
                        self._lookup(argument(call, 0), "celery", call)
        for node in self._reads("current_task"):
            if outside(node) == "celery.current_task":
                own = tuple(task for task in self._ledger.tasks if task.function in enclosing(node))
                self._follower.follow(node, TaskRef(own) if own else self._guess("*", "celery"))
        for node in self._project.mentions("schedule"):
            entry = parent(node)
            if isinstance(entry, ast.Dict) or (
                isinstance(entry, ast.Call) and outside(entry.func) == "builtins.dict"
            ):
                self._schedule(entry)

    def _dramatiq(self) -> None:
        for node in self._reads("get_actor"):
            if call := call_of(node):
                self._lookup(argument(call, 0, "actor_name"), "dramatiq", call)
        for node in self._reads("actors"):
            if isinstance(above := parent(node), ast.Subscript) and "broker" in ast.unparse(node):
                self._lookup(above.slice, "dramatiq", above)
        for node in self._reads("Message"):
            if outside(node) == "dramatiq.Message" and (call := call_of(node)):
                self._signature(call, "dramatiq", argument(call, 1, "actor_name"), (2, "args"), (3, "kwargs"))
        for node in (node for word in _CALLBACKS for node in self._project.mentions(word)):
            if isinstance(node, ast.keyword):
                self._callback(node.value, parent(node))

    def _callback(self, actor: ast.AST, call: ast.AST) -> None:
        """It gets the message, and the result or the error."""
        if last_word(getattr(call, "func", call)).endswith("_with_options") or parent(call) in self._tasks:
            self._by_id(actor, "dramatiq", call, lambda ref: self._ledger.send(ref, [ONE + ONE], call))

    def _attributes(self) -> None:
        """`getattr(tasks, name)`."""
        for node in self._reads("getattr"):
            call = call_of(node)
            if not call or len(call.args) < 2 or not isinstance(module := only(call.args[0]), Module):
                continue
            for pattern in {_pattern(value) for value in values(call.args[1])}:
                names = [name for name in module.scope.bindings if fnmatchcase(name, pattern)]
                found = [
                    self._tasks.get(each)
                    for name in names
                    for each in member(module, name, self._project)
                    if isinstance(each, ast.AST)
                ]
                self._follower.follow(call, TaskRef(tuple(filter(None, found)), is_guess="*" in pattern))

    def _sender(
        self,
        node: ast.AST,
        framework: Framework | None,
        slots: tuple[Slot, ...],
        read: Callable[[ast.Call], Forms],
    ) -> None:
        def made(call: ast.Call) -> None:
            self._ledger.claimed.add(call)
            self._by_id(
                argument(call, *slots),
                framework,
                call,
                lambda ref: self._ledger.send(ref, forwarded(lambda: read(call), call), call),
            )

        if calls := calls_of(node):
            for call in calls:
                made(call)
        elif (
            isinstance(above := parent(node), ast.Assign)
            and isinstance(alias := above.targets[0], ast.Name)
            and node not in self._ledger.claimed
        ):
            self._ledger.claimed.add(node)
            for use in references(alias):
                self._sender(use, framework, slots, read)
        elif not self._is_in_wrapper(node):
            self._ledger.send(self._guess("*", framework), [ANYTHING], node)

    def _signature(
        self, call: ast.Call, framework: Framework, name: ast.AST | None, *slots: tuple[Slot, ...]
    ) -> None:
        def act(ref: TaskRef) -> None:
            self._follower.follow(call, canvas.signature(ref, packed(call, *slots), call))

        self._by_id(name, framework, call, act)

    def _lookup(self, name: ast.AST | None, framework: Framework, result: ast.AST) -> None:
        self._by_id(name, framework, result, lambda ref: self._follower.follow(result, ref))

    def _schedule(self, entry: ast.Dict | ast.Call) -> None:
        forms = entries(entry)
        if "task" not in forms[-1].nodes:
            return
        match above := parent(entry):
            case ast.Dict(keys, items):
                label = configured(key) if (key := keys[items.index(entry)]) else None
            case ast.Assign([ast.Subscript(_, key)]):
                label = configured(key)
            case _:
                label = above.arg if isinstance(above, ast.keyword) else None

        def act(ref: TaskRef) -> None:
            for nodes, is_open in forms:
                parts = (
                    by_position(nodes.get("args")),
                    by_name(nodes.get("kwargs")),
                    [ANYTHING if is_open else NOTHING],
                )
                self._ledger.send(ref, joined(*parts), entry)
            for task in () if ref.is_guess else ref.tasks:
                task.schedules.append(label if isinstance(label, str) else task.id)

        self._by_id(forms[-1].nodes["task"], "celery", entry, act)

    def _wrapper(self, node: ast.AST, wrapper: Wrapper) -> None:
        function = plain_function(node)
        names = [p.arg for p in positional(function)] if function else []
        job, args, kwargs = (_slots(slot, names) for slot in (wrapper.job, wrapper.args, wrapper.kwargs))
        if args or kwargs:
            return self._sender(node, None, job, lambda call: packed(call, args, kwargs))
        # A wrapper's own parameters are none of the job's.
        skip = max(len(names), *(slot + 1 if isinstance(slot, int) else 0 for slot in job))
        options = (
            *wrapper.options,
            *job,
            *names,
            *(p.arg for p in (function.args.kwonlyargs if function else ())),
        )
        return self._sender(node, None, job, lambda call: spread(call, skip, options))

    def _by_id(
        self, name: ast.AST | None, framework: Framework | None, where: ast.AST, act: Act, depth: int = 0
    ) -> None:
        """Act on each job that `name` may give. A parameter is read at each call of its function."""
        entry = where if depth else None
        if name is None:
            return act(self._guess("*", framework))
        self._ledger.claimed.add(name)
        function = _taker(name)
        if (
            function
            and depth < _DEEPEST
            and not self._is_in_wrapper(where)
            and (uses := references(function))
        ):
            for use in uses:
                for call in (calls := calls_of(use)):
                    with running(function, passed(function, call)):
                        self._by_id(name, framework, call, act, depth + 1)
                if not calls:
                    act(replace(self._guess("*", framework), entry=use))
            return None
        for value in values(name):
            ref = self._job(value, framework, where)
            if not (ref.is_guess and self._is_in_wrapper(where)):
                act(replace(ref, entry=entry))
        return None

    def _job(self, value: Value, framework: Framework | None, where: ast.AST) -> TaskRef:
        named = (
            values(value.value)
            if isinstance(value, ast.Attribute) and value.attr in ("name", "actor_name")
            else [value]
        )
        if all(each in self._tasks for each in named):
            return TaskRef(tuple(self._tasks[each] for each in named if isinstance(each, ast.AST)))
        if (id := configured(value)) is None or (
            isinstance(value, ast.Call) and last_word(value.func) in ("s", "si")
        ):
            return TaskRef(())
        if not isinstance(id, str):
            return self._guess(_pattern(value), framework)
        tasks = tuple(task for task in self._ledger.tasks if task.id == id)
        if not tasks and not id.startswith("celery."):
            message = f"no task here has the id `{id}`, so this call is not checked"
            self._ledger.remarks.append(Remark(location(where), message, f'jobs."{id}".worker-app = "APP"'))
        return TaskRef(tasks)

    def _guess(self, pattern: str, framework: Framework | None) -> TaskRef:
        tasks = (task for task in self._ledger.tasks if framework in (None, task.framework))
        return TaskRef(tuple(task for task in tasks if fnmatchcase(task.id, pattern)), is_guess=True)

    def _is_in_wrapper(self, node: ast.AST) -> bool:
        """What a wrapper sends is known from the calls of it."""
        wrappers = self._project.settings.wrappers
        return any(
            isinstance(outer, Function)
            and outer.name == name.rpartition(".")[2]
            and (name.startswith("*.") or outer in resolved(self._project, name))
            for outer in enclosing(node)
            for name in wrappers
        )


def _is_app(node: ast.AST) -> bool:
    return is_celery(node) or (
        last_word(node) == "app" and not any(isinstance(v, Module) for v in values(node))
    )


def _is_wrapper(node: ast.AST, name: str) -> bool:
    """`*.method` is that method of anything."""
    if name.startswith("*."):
        return isinstance(node, ast.Attribute) and not plain_function(node)
    return is_named(node, name)


def _slots(slot: Slot | None, names: list[str]) -> tuple[Slot, ...]:
    """Both ways to pass the argument, where the wrapper's parameters are known."""
    return next(
        ((i, name) for i, name in enumerate(names) if slot in (i, name)), () if slot is None else (slot,)
    )


def _taker(name: ast.AST) -> Function | None:
    """The plain function whose parameter the name is made of, unless that is known already."""
    parts = (part for value in values(name) if isinstance(value, ast.AST) for part in ast.walk(value))
    for value in (value for part in parts if isinstance(part, ast.Name | ast.arg) for value in values(part)):
        function = parent(parent(value)) if isinstance(value, ast.arg) else None
        is_plain = isinstance(function, Function) and not isinstance(parent(function), ast.ClassDef)
        if (
            isinstance(function, Function)
            and is_plain
            and not (function.decorator_list or opened(function).given)
        ):
            return function
    return None


def _pattern(value: Value) -> str:
    """What is known of a text, with `*` for the rest."""
    if isinstance(text := configured(value), str):
        return glob.escape(text)
    match value:
        case ast.JoinedStr(parts):
            return "".join(map(_pattern, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _pattern(left) + _pattern(right)
    return "*"
