"""Whether workers have jobcompat-guard, and how much of a task's failures it gets to see."""

import ast
import re
from collections.abc import Iterable
from itertools import takewhile

from jobcompat.extract.python.analysis.calls import argument, calls_of
from jobcompat.extract.python.analysis.containers import LOGGING
from jobcompat.extract.python.analysis.instances import annotated
from jobcompat.extract.python.analysis.names import (
    is_named,
    last_word,
    lineage,
    only,
    reads,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Module, Project, module_of, parent
from jobcompat.extract.python.imports import ImportGraph
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import copies_all, wrapper_of

# What a worker's command line is taken to name: the first kind that the app has.
_HARMLESS = re.compile(r"atomic|staticmethod|app_context|test_request_context")
_ENTRIES = (re.compile(r"celery|worker"), re.compile(r"^(main|run|app)$"))


def protected(project: Project, framework: str, tasks: list[Task], homes: Iterable[Module]) -> list[ast.expr]:
    """What workers surely give to `protect` as they start. `homes` are modules that they load."""
    name = f"jobcompat_guard.{framework}.protect"
    calls = [call for node in reads(project, "protect") if values(node) == [name] for call in calls_of(node)]
    if not calls:
        return []
    named = ([each for each in project.modules if entry.search(each.file.stem)] for entry in _ENTRIES)
    graph = ImportGraph(project, {task.function for task in tasks}, ())
    graph.load([*homes, *(module_of(task.definition) for task in tasks), *next(filter(None, named), ())])
    given = (argument(call, 0, "app", "broker") for call in calls if _runs_at_import(call, graph.sure))
    return [each for each in given if each]


def binds_late(task: Task) -> bool:
    """Whether a call that does not fit may meet other code first, which may hide that or take a lock."""
    spec = task.function.args
    is_unpacked = spec.kwarg is not None and isinstance(spec.kwarg.annotation, ast.Subscript)
    is_forwarded = spec.vararg is not None and spec.vararg not in task.declared
    inner = task.function.decorator_list[len(task.outer_decorators) + (task.function in task.handles) :]
    wrappers = [wrapper_of(each) for each in inner if not _is_harmless(each)]
    wrappers += filter(None, [task.wrapper])
    stated = module_of(task.function).project.settings.decorators
    uses = (getattr(each, "func", each) for each in task.function.decorator_list)
    is_unseen = any(is_named(use, name) and stated[name].framework for use in uses for name in stated)
    is_bare = all(each and copies_all(each) and _only_calls_on(each) for each in wrappers)
    is_bare = is_bare and not is_unseen and all(map(_only_calls_on, task.entries))
    return bool(task.needed) or is_unpacked or is_forwarded or not is_bare


def validated(task: Task) -> list[str]:
    """Of all annotations, `pydantic=True` enforces only that of a model."""
    annotations = ((each.arg, each.annotation) for each in task.declared) if task.codec.validates else ()
    classes = ((name, annotated(annotation)) for name, annotation in annotations if annotation)
    return [name for name, cls in classes if isinstance(cls, ast.ClassDef) and _is_model(cls)]


def _is_model(cls: ast.ClassDef) -> bool:
    return any(
        isinstance(base, str) and base.endswith("BaseModel") and ".v1" not in base for base in lineage(cls)
    )


def _runs_at_import(node: ast.AST, loaded: set[Module], seen: frozenset[ast.AST] = frozenset()) -> bool:
    """Not under a condition or a `try`, and in a function only where that is called in the same way."""
    while isinstance(above := parent(node), ast.Call | ast.Expr | ast.Assign | ast.AnnAssign | ast.Return):
        node = above
    if not isinstance(above, Function):
        return isinstance(above, ast.Module) and module_of(node) in loaded
    earlier = (
        each for statement in takewhile(lambda s: s is not node, above.body) for each in ast.walk(statement)
    )
    if above in seen or any(isinstance(each, ast.Return) for each in earlier):
        return False
    calls = (call for use in references(above) for call in calls_of(use))
    return any(_runs_at_import(call, loaded, seen | {above}) for call in calls)


def _is_harmless(node: ast.expr) -> bool:
    return _HARMLESS.fullmatch(last_word(getattr(node, "func", node))) is not None


def _only_calls_on(wrapper: Function) -> bool:
    """Whether all that it does before the task is to log, and to pass arguments of its own."""
    keywords = references(wrapper.args.kwarg) if wrapper.args.kwarg else []
    return _first_calls_on(wrapper.body, keywords)


def _first_calls_on(block: list[ast.stmt], keywords: list[ast.expr]) -> bool:
    match next((each for each in block if not _is_a_remark(each)), None):
        case ast.With(items, body) if all(_is_harmless(item.context_expr) for item in items):
            return _first_calls_on(body, keywords)
        case ast.Try(body, handlers) if all(map(_raises_again, handlers)):
            return _first_calls_on(body, keywords)
        case ast.Return(ast.expr() as value) | ast.Expr(value) | ast.Assign(_, value):
            call = value.value if isinstance(value, ast.Await) else value
            if not isinstance(call, ast.Call) or not any(each.value in keywords for each in call.keywords):
                return False
            return isinstance(only(call.func), ast.arg) or last_word(call.func) in ("run", "__call__")
    return False


def _is_a_remark(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(function)):
            return last_word(function) in (*LOGGING, "print")
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _raises_again(handler: ast.ExceptHandler) -> bool:
    ends = [node for node in ast.walk(handler) if isinstance(node, ast.Raise | ast.Return)]
    return ends == [handler.body[-1]] and isinstance(ends[0], ast.Raise) and not ends[0].exc
