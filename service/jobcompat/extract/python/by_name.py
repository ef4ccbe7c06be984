"""The calls that give a job by its id: a framework's, and those of the app's own wrappers."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice

from jobcompat.extract.config import Slot, Wrapper
from jobcompat.extract.model import Remark
from jobcompat.extract.python.added_keywords import added_to
from jobcompat.extract.python.analysis.callers import callers_of, each_run
from jobcompat.extract.python.analysis.calls import (
    argument,
    calls_of,
    passed,
    plain_function,
    positional,
    running,
)
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import configured, constant, text_pattern
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import (
    Value,
    is_named,
    last_word,
    only,
    outside,
    reads,
    references,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.project import (
    Function,
    Project,
    enclosing,
    location,
    module_of,
    opened,
    parent,
)
from jobcompat.extract.python.arguments import ANYTHING, NOTHING, Forms, forwarded, joined, packed, spread
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.missing_tasks import missing_task
from jobcompat.extract.python.switches import switches_of

_DEEPEST = 4
Act = Callable[[TaskRef], None]
Note = Callable[[ast.Call, TaskRef], None]
Read = Callable[[ast.Call], Forms]


class Senders:
    """`tasks` are those that the framework can send. Without a framework, they are all."""

    def __init__(self, log: CallLog, framework: str | None) -> None:
        self._log, self._project, self.framework = log, log.project, framework
        self.tasks = [task for task in log.tasks if not framework or task.framework in (None, framework)]
        self.by_handle = {handle: task for task in log.tasks for handle in task.handles}

    def read_wrappers(self) -> None:
        for name, wrapper in self._project.settings.wrappers.items():
            for node in reads(self._project, name.rpartition(".")[2]):
                if _is_wrapper(node, name):
                    self._wrapper(node, wrapper)

    def read_method(self, name: str, slots: tuple[Slot, ...], read: Read, note: Note | None = None) -> None:
        """Every call of a method with this name sends the job whose id is in `slots`. `note` sees each."""
        for node in reads(self._project, name):
            if (isinstance(node, ast.Attribute) and not isinstance(only(node), Function)) or outside(node):
                self._sender(node, slots, read, note)

    def _sender(self, node: ast.AST, slots: tuple[Slot, ...], read: Read, note: Note | None = None) -> None:
        switches = switches_of(wrapper) if (wrapper := plain_function(node)) else set()

        def made(call: ast.Call) -> None:
            def send(ref: TaskRef) -> None:
                if any(each.arg in switches and constant(each.value) is True for each in call.keywords):
                    self._log.run_inline(ref, call)
                    return
                self._log.send(ref, forwarded(lambda: read(call), call), call)
                if note:
                    note(call, ref)

            self._log.claimed.add(call)
            self.by_id(argument(call, *slots), call, send)

        if calls := calls_of(node):
            for call in calls:
                made(call)
        elif (
            isinstance(above := parent(node), ast.Assign)
            and isinstance(alias := above.targets[0], ast.Name)
            and node not in self._log.claimed
        ):
            self._log.claimed.add(node)
            for use in references(alias):
                self._sender(use, slots, read, note)
        elif not is_in_wrapper(node):
            self._log.send(self.guess(), [ANYTHING], node)

    def _wrapper(self, node: ast.AST, wrapper: Wrapper) -> None:
        function = plain_function(node)
        names = [p.arg for p in positional(function)] if function else []
        job, args, kwargs = (_slots(slot, names) for slot in (wrapper.job, wrapper.args, wrapper.kwargs))
        added = self._added_by(function, kwargs, is_packed=bool(args or kwargs))
        if args or kwargs:
            return self._sender(node, job, lambda call: joined(added, packed(call, args, kwargs)))
        # A wrapper's own parameters are none of the job's.
        skip = max(len(names), *(slot + 1 if isinstance(slot, int) else 0 for slot in job))
        keyword_only = [p.arg for p in function.args.kwonlyargs] if function else []
        options = (*wrapper.options, *job, *names, *keyword_only, *self._project.vocabulary.reserved)
        return self._sender(node, job, lambda call: joined(added, spread(call, skip, options)))

    @staticmethod
    def _added_by(wrapper: Function | None, slots: tuple[Slot, ...], is_packed: bool) -> Forms:
        spec = wrapper.args if wrapper else None
        named = (each for each in (*spec.args, *spec.kwonlyargs) if each.arg in slots) if spec else ()
        keywords = next(iter(named), None) if is_packed else spec and spec.kwarg
        return added_to(keywords) if isinstance(keywords, ast.arg) else [NOTHING]

    def by_id(self, name: ast.AST | None, where: ast.AST, act: Act, depth: int = 0) -> None:
        """Act on each job that `name` may give. A parameter is read at each call of its function."""
        if name is None:
            return act(self.guess())
        self._log.claimed.add(name)
        function = _taker(name) if depth < _DEEPEST and not is_in_wrapper(where) else None
        if function and (uses := references(function)):
            for use in uses:
                for call in (calls := calls_of(use)):
                    with running(function, passed(function, call)):
                        self.by_id(name, call, act, depth + 1)
                if not calls:
                    act(replace(self.guess(), entry=use))
            return None
        if not is_in_wrapper(where):
            self._through_methods(name, act, depth)
        for value in values(name):
            ref = self._job(value, where)
            if not (ref.is_guess and is_in_wrapper(where)):
                act(replace(ref, entry=where if depth else None))
        return None

    def _through_methods(self, name: ast.AST, act: Act, depth: int) -> None:
        """Other objects may have such a method, so this adds calls of known jobs, and removes no doubt."""
        for function in islice(_takers(name), 1) if depth < _DEEPEST else ():
            self._project.footprint.called.add(function.name)
            for caller in callers_of(function).seen:
                for _ in each_run(caller.frames):
                    ids = list(map(configured, values(name)))
                    if tasks := tuple(task for task in self.tasks if task.id in ids):
                        act(TaskRef(tasks, is_by_id=True, is_sure=caller.is_sure, entry=caller.node))
                    self._through_methods(name, act, depth + 1)

    def _job(self, value: Value, where: ast.AST) -> TaskRef:
        words, named = self._project.vocabulary, [value]
        is_its_id = isinstance(value, ast.Attribute) and value.attr in words.id_attributes
        if isinstance(value, ast.Attribute) and is_its_id:
            named = values(value.value)
        elif isinstance(value, ast.Attribute) and (cls := class_of(value.value)):
            named = [method(cls, value.attr) or value]
        if all(each in self.by_handle for each in named):
            return TaskRef(
                tuple(self.by_handle[each] for each in named if isinstance(each, ast.AST)), is_by_id=is_its_id
            )
        is_signature = isinstance(value, ast.Call) and last_word(value.func) in words.signing
        if (id := configured(value)) is None or is_signature:
            return TaskRef(())
        if not isinstance(id, str):
            return self.guess(text_pattern(value))
        return self.with_id(id, where)

    def with_id(self, id: str, where: ast.AST) -> TaskRef:
        tasks = tuple(task for task in self._log.tasks if task.id == id)
        if not tasks and not id.startswith(self._project.vocabulary.built_in_ids):
            message = f"no task here has the id `{id}`, so this call is not checked"
            self._log.remarks.append(Remark(location(where), message, f'jobs."{id}".worker-app = "APP"'))
            if id not in self._log.missing:
                self._log.missing[id] = missing_task(id, self.framework, where)
            tasks = (self._log.missing[id],)
        return TaskRef(tasks, is_by_id=True)

    def guess(self, pattern: str = "*") -> TaskRef:
        return TaskRef(
            tuple(task for task in self.tasks if fnmatchcase(task.id, pattern)), is_guess=True, is_by_id=True
        )


def is_in_wrapper(node: ast.AST) -> bool:
    """What a wrapper sends is known from the calls of it."""
    project = module_of(node).project
    return any(
        isinstance(outer, Function)
        and outer.name == name.rpartition(".")[2]
        and (name.startswith("*.") or outer in resolved(project, name))
        for outer in enclosing(node)
        for name in project.settings.wrappers
    )


def given_to_wrappers(project: Project) -> Iterator[ast.expr]:
    """The argument that is the job, in each call of a wrapper that the settings have."""
    for name, wrapper in project.settings.wrappers.items():
        for node in reads(project, name.rpartition(".")[2]):
            function = plain_function(node)
            slots = _slots(wrapper.job, [p.arg for p in positional(function)] if function else [])
            calls = calls_of(node) if _is_wrapper(node, name) else []
            yield from filter(None, (argument(call, *slots) for call in calls))


def _is_wrapper(node: ast.AST, name: str) -> bool:
    """`*.method` is that method of anything."""
    if name.startswith("*."):
        return isinstance(node, ast.Attribute) and not plain_function(node)
    return is_named(node, name)


def _slots(slot: Slot | None, names: list[str]) -> tuple[Slot, ...]:
    """Both ways to pass the argument, where the wrapper's parameters are known."""
    both = ((index, name) for index, name in enumerate(names) if slot in (index, name))
    return next(both, () if slot is None else (slot,))


def _taker(name: ast.AST) -> Function | None:
    plain = (each for each in _takers(name) if not isinstance(parent(each), ast.ClassDef))
    return next((each for each in plain if not each.decorator_list), None)


def _takers(name: ast.AST) -> Iterator[Function]:
    """The functions whose parameters the name is made of, unless those are known already."""
    parts = (part for value in values(name) if isinstance(value, ast.AST) for part in ast.walk(value))
    for value in (value for part in parts if isinstance(part, ast.Name | ast.arg) for value in values(part)):
        is_given = isinstance(value, ast.arg) and value.arg not in ("self", "cls")
        function = parent(parent(value)) if isinstance(value, ast.arg) and is_given else None
        if isinstance(function, Function) and not opened(function).given:
            yield function
