"""Whether workers have jobcompat-guard, and how much of a task's failures it gets to see."""

import ast
import re
from collections.abc import Iterable
from itertools import takewhile

from jobcompat.extract.python.analysis.calls import argument, calls_of
from jobcompat.extract.python.analysis.instances import annotated
from jobcompat.extract.python.analysis.names import lineage, reads, references, values
from jobcompat.extract.python.analysis.project import Function, Module, Project, module_of, parent
from jobcompat.extract.python.imports import ImportGraph
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import copies_all, wrapper_of

# What a worker's command line is taken to name: the first kind that the app has.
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
    """Whether a call that does not fit may fail in the app's own code, or be caught by that."""
    spec = task.function.args
    is_unpacked = spec.kwarg is not None and isinstance(spec.kwarg.annotation, ast.Subscript)
    is_forwarded = spec.vararg is not None and spec.vararg not in task.declared
    inner = (each for each in task.function.decorator_list if each not in task.outer_decorators)
    hides_it = any(_may_catch(each) or not copies_all(each) for each in filter(None, map(wrapper_of, inner)))
    entries = (each for cls in task.classes for each in cls.body if getattr(each, "name", "") == "__call__")
    return bool(task.needed) or is_unpacked or is_forwarded or hides_it or any(map(_may_catch, entries))


def validated(task: Task) -> list[str]:
    """Of all annotations, `pydantic=True` enforces only that of a model."""
    annotations = ((each.arg, each.annotation) for each in task.declared) if task.codec.validates else ()
    classes = ((name, annotated(annotation)) for name, annotation in annotations if annotation)
    return [name for name, cls in classes if isinstance(cls, ast.ClassDef) and _is_model(cls)]


def _is_model(cls: ast.ClassDef) -> bool:
    return any(isinstance(base, str) and base.endswith("BaseModel") for base in lineage(cls))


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


def _may_catch(code: ast.AST) -> bool:
    """Whether it may take a TypeError, and not raise the same again."""
    for handler in (node for node in ast.walk(code) if isinstance(node, ast.ExceptHandler)):
        caught = ast.unparse(handler.type) if handler.type else "BaseException"
        ends = [node for node in ast.walk(handler) if isinstance(node, ast.Raise | ast.Return)]
        raises_it = ends == [handler.body[-1]] and isinstance(ends[0], ast.Raise) and not ends[0].exc
        if re.search(r"\b(BaseException|Exception|TypeError)\b", caught) and not raises_it:
            return True
    return False
