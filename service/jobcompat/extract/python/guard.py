"""Whether workers have jobcompat-guard, and how much of a task's failures it gets to see."""

import ast
import re
from collections.abc import Collection, Iterable
from itertools import takewhile

from jobcompat.extract.python.analysis.calls import argument, calls_of, plain_function, results
from jobcompat.extract.python.analysis.classes import method, subclasses
from jobcompat.extract.python.analysis.containers import LOGGING
from jobcompat.extract.python.analysis.instances import annotated, callee
from jobcompat.extract.python.analysis.names import (
    Value,
    is_named,
    is_read,
    last_word,
    lineage,
    only,
    reads,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Module, Project, module_of, parent, scope_of
from jobcompat.extract.python.imports import ImportGraph
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import copies_all, wrapper_of

_HARMLESS = re.compile(r"atomic|staticmethod|classmethod|app_context|test_request_context")
# What a worker's command line is taken to name: the first kind that the app has.
_ENTRIES = (re.compile(r"celery|worker"), re.compile(r"^(main|run|app)$"))
_DEEPEST = 4


def protected(project: Project, framework: str, tasks: list[Task], homes: Iterable[Module]) -> list[ast.expr]:
    """What workers surely give to `protect` as they start. `homes` are modules that they load."""
    named = ([each for each in project.modules if entry.search(each.file.stem)] for entry in _ENTRIES)
    modules = [*homes, *(module_of(task.definition) for task in tasks), *next(filter(None, named), ())]
    return protected_by(project, framework, tasks, modules)


def protected_by(
    project: Project, framework: str, tasks: list[Task], modules: Iterable[Module]
) -> list[ast.expr]:
    """What is surely given to `protect` when these modules are imported."""
    calls = [call for node in uses_of_protect(project, framework) for call in calls_of(node)]
    if not calls:
        return []
    graph = ImportGraph(project, {task.function for task in tasks}, ())
    graph.load(modules)
    return list(filter(None, (given_to(call) for call in calls if _runs_at_import(call, graph.sure))))


def uses_of_protect(project: Project, framework: str) -> list[ast.AST]:
    return [
        node for node in reads(project, "protect") if values(node) == [f"jobcompat_guard.{framework}.protect"]
    ]


def given_to(call: ast.Call) -> ast.expr | None:
    return argument(call, 0, "app", "broker", "huey", "worker")


def objects_of(nodes: Iterable[ast.expr]) -> set[Value]:
    """A name may get another object further down, which `protect` has not seen."""

    def is_later(value: Value, node: ast.expr) -> bool:
        is_beside = isinstance(value, ast.Call) and scope_of(value) is scope_of(node)
        return is_beside and getattr(value, "lineno", 0) > node.lineno

    return {value for node in nodes for value in values(node) if not is_later(value, node)}


def owners(task: Task, decorators: Collection[str]) -> list[Value]:
    """The objects whose method makes the task, or the names of a library's. Empty where that is not known."""
    use = task.made_by
    while isinstance(use, ast.Call):
        use = use.func
    found: list[Value] = []
    for value in values(use) if use else ():
        # The app's own decorator has the framework's within it.
        within = filter(is_read, ast.walk(value)) if isinstance(value, Function) else ()
        for each in [each for node in within for each in values(node)] or [value]:
            if isinstance(each, ast.Attribute) and each.attr in decorators:
                found += values(each.value)
            elif isinstance(each, str) and each.rpartition(".")[2] in decorators:
                found.append(each.rpartition(".")[0])
    return found


def sources(value: Value, known: Collection[Value] = (), depth: int = 0) -> list[Value]:
    """What makes the object, past factories and methods such as `with_middlewares`, or is `known`."""
    inner: list[ast.expr | None] = []
    if isinstance(value, ast.Call) and value not in known and depth < _DEEPEST:
        if factory := plain_function(value.func):
            inner = [*results(factory)]
        elif isinstance(value.func, ast.Attribute) and value.func.attr.startswith("with_"):
            inner = [value.func.value]
    found = (each for node in inner if node for each in values(node) if each is not value)
    return [source for each in found for source in sources(each, known, depth + 1)] or [value]


def replaces(cls: ast.ClassDef, *names: str) -> bool:
    """Whether the class has one of these methods, within which the guard is, and does not pass it on."""
    methods = filter(None, (method(cls, name) for name in names))
    return any(each.name not in map(last_word, ast.walk(each)) for each in methods)


def classes_below(project: Project, base: str) -> list[ast.ClassDef]:
    """The app's subclasses of `base`, which is `package.Class`."""
    package, _, word = base.partition(".")

    def is_below(cls: ast.ClassDef) -> bool:
        return any(isinstance(each, str) and each.startswith(f"{package}.") for each in lineage(cls))

    return subclasses(project, word, is_below)


def may_turn_jobs_away(hook: Function, depth: int = 0) -> bool:
    """A hook that has seen a job once, as to take a lock, may raise when that comes back."""
    if any(isinstance(node, ast.Raise) for node in ast.walk(hook)):
        return True
    called = (callee(node) for node in ast.walk(hook) if isinstance(node, ast.Call) and depth < _DEEPEST)
    inner = {found[0] for found in called if found}
    return any(may_turn_jobs_away(each, depth + 1) for each in inner)


def hides_errors(function: Function) -> bool:
    return not all(_raises_again(each) for each in ast.walk(function) if isinstance(each, ast.ExceptHandler))


def binds_late(task: Task) -> bool:
    """Whether a call that does not fit may meet other code first, which may hide that or take a lock."""
    spec = task.function.args
    is_unpacked = spec.kwarg is not None and isinstance(spec.kwarg.annotation, ast.Subscript)
    is_forwarded = spec.vararg is not None and spec.vararg not in task.declared
    inner = [
        each for each in task.function.decorator_list if each not in (*task.outer_decorators, task.made_by)
    ]
    wrappers = [wrapper_of(each) for each in inner if not _is_harmless(each)]
    wrappers += filter(None, [task.wrapper])
    stated = module_of(task.function).project.settings.decorators
    uses = (getattr(each, "func", each) for each in task.function.decorator_list)
    is_unseen = any(is_named(use, name) and stated[name].framework for use in uses for name in stated)
    is_bare = all(each and copies_all(each) and _only_calls_on(each) for each in wrappers)
    is_bare = is_bare and not is_unseen and all(map(_only_calls_on, task.entries))
    is_read_first = bool(task.needed or task.needed_places)
    return task.binds_late or is_read_first or is_unpacked or is_forwarded or not is_bare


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
