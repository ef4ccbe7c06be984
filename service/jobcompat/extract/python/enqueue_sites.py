"""Finding every line that enqueues a task."""

import ast
from dataclasses import replace
from fnmatch import fnmatchcase

from jobcompat.extract.model import Remark
from jobcompat.extract.python.analysis.calls import argument, call_of, calls_of, positional
from jobcompat.extract.python.analysis.constants import configured, text_pattern
from jobcompat.extract.python.analysis.names import (
    Value,
    last_word,
    member,
    only,
    outside,
    reads,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Module, Project, parent
from jobcompat.extract.python.arguments import NOTHING
from jobcompat.extract.python.by_name import Senders
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.usage import Usage

# These give what a dotted path names.
_IMPORTERS = ("import_string", "symbol_by_name", "resolve_name", "locate")


def find_enqueue_sites(
    project: Project, frameworks: list[PythonFramework], tasks: list[Task], remarks: list[Remark]
) -> list[Task]:
    """Each pass takes up only what the ones before it have left. Gives the ids that no task has, as tasks."""
    log = CallLog(project, tasks, remarks)
    usages = [framework.new_usage(log) for framework in frameworks]
    Senders(log, None).read_wrappers()
    for usage in usages:
        if usage.senders.tasks:
            usage.find_sites_by_name()
            _through_getattr(usage)
            _through_its_path(usage)
    for usage in usages:
        for task in usage.senders.tasks:
            _from_the_task(task, usage)
    for usage in usages:
        unexplained: dict[tuple[str, ...], list[ast.AST]] = {}
        for task in usage.senders.tasks:
            _by_its_names(task, usage, unexplained)
    for usage in usages:
        _on_the_unknown(usage)
        usage.finish()
    return list(log.missing.values())


def _through_getattr(usage: Usage) -> None:
    """`getattr(tasks, name)`."""
    by_handle = {handle: task for task in usage.senders.tasks for handle in task.handles}
    for node in reads(usage.project, "getattr"):
        call = call_of(node)
        if not call or len(call.args) < 2 or not isinstance(module := only(call.args[0]), Module):
            continue
        for pattern in {text_pattern(value) for value in values(call.args[1])}:
            names = [name for name in module.scope.bindings if fnmatchcase(name, pattern)]
            found = [each for name in names for each in member(module, name, usage.project)]
            tasks = tuple(by_handle[each] for each in found if each in by_handle)
            usage.follow(call, TaskRef(tasks, is_guess="*" in pattern))


def _through_its_path(usage: Usage) -> None:
    """`import_string("shop.tasks.refund")`. A path that is not known leaves a doubt elsewhere."""
    by_handle: dict[Value, Task] = {handle: task for task in usage.senders.tasks for handle in task.handles}
    for node in reads(usage.project, *_IMPORTERS):
        if not outside(node) or not (call := call_of(node)) or not (path := argument(call, 0)):
            continue
        found: list[Value] = []
        for text in map(configured, values(path)):
            named = resolved(usage.project, text.replace(":", ".")) if isinstance(text, str) else []
            found += named or ["?"]
        if all(each in by_handle for each in found):
            usage.log.claimed.add(path)
            tasks = tuple(dict.fromkeys(by_handle[each] for each in found))
            usage.follow(call, TaskRef(tasks, is_sure=len(tasks) == 1))


def _from_the_task(task: Task, usage: Usage) -> None:
    ref, log = TaskRef((task,)), usage.log
    for handle in task.handles:
        if isinstance(handle, ast.expr):
            usage.follow(handle, ref)
        else:
            usage.variable(handle, replace(ref, kind="class") if task.needs_instance else ref)
    methods = [node for cls in task.classes for node in cls.body if isinstance(node, Function)]
    for method in dict.fromkeys([*methods, task.function] if task.is_bound else methods):
        form = usage.enqueues.get(method.name)
        if form and not form.is_partial and method in methods:
            log.doubt(ref, method, f"has its own `{method.name}`, which may change the arguments")
        elif "staticmethod" not in map(last_word, method.decorator_list):
            for own in positional(method)[:1]:
                usage.variable(own, ref)
    if task.options.get("periodic"):
        log.schedule(ref, [NOTHING], task.definition)


def _by_its_names(task: Task, usage: Usage, unexplained: dict[tuple[str, ...], list[ast.AST]]) -> None:
    """Its id in a text, and its name where it is not known what that stands for. Many tasks may share one."""
    for node in usage.project.mentions(task.id):
        if isinstance(node, ast.Constant):
            usage.follow(node, TaskRef((task,), "name"))
    variables = (target for handle in task.handles for target in getattr(parent(handle), "targets", ()))
    names = tuple(sorted(filter(None, {task.definition.name, *map(last_word, variables)})))
    if names not in unexplained:
        enqueued = (
            node for node in reads(usage.project, *names) if usage.is_enqueuing(last_word(parent(node)))
        )
        unexplained[names] = [n for n in enqueued if all(v is n or isinstance(v, str) for v in values(n))]
    for node in unexplained[names]:
        if parent(node) not in usage.log.visited:
            usage.follow(node, TaskRef((task,), is_sure=False))


def _on_the_unknown(usage: Usage) -> None:
    """A method that enqueues, of something that no task was followed to."""
    log = usage.log
    for node in (node for word in usage.telling for node in log.project.mentions(word)):
        if not isinstance(node, ast.Attribute) or node in log.visited or not calls_of(node):
            continue
        for value in values(node.value):
            if isinstance(value, Function):
                usage.note_its_decorator(value)
            elif _is_looked_up(value, usage):
                usage.follow(node.value, usage.senders.guess())


def _is_looked_up(value: Value, usage: Usage) -> bool:
    """A task gets into a parameter or an object only by being handed on, which is a doubt of its own."""
    if not isinstance(value, ast.Call):
        is_variable = isinstance(value, ast.Name) and not isinstance(parent(value), ast.withitem)
        return is_variable or isinstance(value, ast.Subscript)
    name, word = outside(value.func), last_word(value.func)
    is_composed = name in (*usage.chains, *usage.groups) or usage.is_enqueuing(word) or word == "set"
    is_another_object = word == "super" or name.endswith("Pool") or isinstance(only(value.func), ast.ClassDef)
    return not (is_composed or is_another_object)
