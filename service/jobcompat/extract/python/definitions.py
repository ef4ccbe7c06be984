"""Finding the tasks."""

import ast

from jobcompat.errors import InvalidInput
from jobcompat.extract.python.analysis.names import aliased, is_named, is_read, last_word, outside, values
from jobcompat.extract.python.analysis.project import (
    Function,
    Project,
    enclosing,
    location,
    module_of,
    parent,
)
from jobcompat.extract.python.decorators import Decorators, Maker, is_unknown, namesake
from jobcompat.extract.python.tasks import Remark, Task
from jobcompat.frameworks.celery import definitions
from jobcompat.frameworks.dramatiq import source

_WORDS = ("task", "shared_task", "periodic_task", "actor")
_CONFIRMING = ("delay", "apply_async", "delay_on_commit", "s", "si")


def find_tasks(project: Project, remarks: list[Remark]) -> list[Task]:
    routes, decorators = definitions.Routes(project), Decorators(project)
    tasks = [*definitions.classes(project, routes), *source.classes(project)]
    strays: list[ast.AST] = []
    applied: set[Function] = set()
    for use in _uses(project, decorators):
        functions, handle = _decorated(use)
        for function in functions:
            if not (maker := decorators.maker(use, function) or _by_its_callers(use, function, remarks)):
                continue
            applied.update(maker.through)
            named = namesake(function, use)
            make = (
                definitions.task(function, named, maker, routes)
                if maker.framework == "celery"
                else source.actor(function, named, maker)
            )
            tasks.append(_settled(make, maker, handle or function, remarks))
        if not functions and isinstance(use, ast.Call) and use.args and _applies(use, decorators):
            strays.append(use)
    remarks += (
        Remark(location(use), "this makes a task of a function that cannot be found, so it has no contract")
        for use in strays
        if applied.isdisjoint(enclosing(use))
    )
    # What a decorator of the app's registers is the function that it decorates.
    own = (task for task in tasks if applied.isdisjoint(enclosing(task.handles[0])))
    return _distinct([_overlaid(task, project) for task in own])


def _uses(project: Project, decorators: Decorators) -> list[ast.AST]:
    """The expressions that may make a task, each with the calls around it."""
    words = [*_WORDS, *(name.rpartition(".")[2] for name in project.settings.decorators)]
    uses: dict[ast.AST, None] = {}
    for word in words:
        for node in filter(is_read, aliased(project, [word])):
            use = _whole(node)
            is_decorator = use in getattr(parent(use), "decorator_list", ())
            targets = [*map(last_word, getattr(parent(use), "targets", ()))]
            if is_decorator and last_word(node) == "task":
                uses[use] = None
            if not (is_decorator or targets or use is not node) or not decorators.maker(use):
                continue
            uses[use] = None
            # A variable that holds a decorator, and a function that uses one, may be decorators too.
            words += (name for name in targets if name not in words and not _decorated(use)[0])
            around = [outer for outer in enclosing(use) if isinstance(outer, Function)]
            if around and around[-1] not in decorators.wrapping:
                decorators.wrapping.add(around[-1])
                words.append(around[-1].name)
    return list(uses)


def _whole(node: ast.AST) -> ast.AST:
    while isinstance(call := parent(node), ast.Call):
        if call.func is not node and outside(call.func) != "functools.partial":
            break
        node = call
    return node


def _decorated(use: ast.AST) -> tuple[list[Function], ast.AST | None]:
    """The functions, and the expression that gives the task where that is no decorator."""
    if isinstance(above := parent(use), Function) and use in above.decorator_list:
        return [above], None
    found = values(use.args[0]) if isinstance(use, ast.Call) and use.args else []
    return [value for value in found if isinstance(value, Function)], use


def _applies(call: ast.Call, decorators: Decorators) -> bool:
    maker = decorators.maker(call.func)
    return bool(maker and not maker.through)


def _by_its_callers(use: ast.AST, function: Function, remarks: list[Remark]) -> Maker | None:
    """`@app.task` of an app that cannot be found is Celery's, if the function is enqueued as Celery's are."""
    named = use.func if isinstance(use, ast.Call) else use
    if not isinstance(named, ast.Attribute) or any(
        isinstance(app, ast.Call) and outside(app.func) for app in values(named.value)
    ):
        return None
    mentions = aliased(module_of(use).project, [function.name])
    if any(last_word(parent(node)) in _CONFIRMING for node in mentions):
        return Maker("celery").given(use) if isinstance(use, ast.Call) else Maker("celery")
    name = next((value for value in values(named) if isinstance(value, str)), None)
    if not name or name.count(".") > 1:
        message = f"`{function.name}` is left out: nothing shows that `@{ast.unparse(named)}` is Celery's"
        setting = f'decorators."{name or ast.unparse(named)}" = {{framework = "celery"}}'
        remarks.append(Remark(location(function), message, setting))
    return None


def _settled(task: Task, maker: Maker, handle: ast.AST, remarks: list[Remark]) -> Task:
    task.handles, function = [handle], task.function
    if maker.setting.id and not task.is_named:
        task.id = maker.setting.id.replace("{module}", module_of(function).name).replace(
            "{function}", function.name
        )
    used = [getattr(decorator, "func", decorator) for decorator in function.decorator_list]
    for name, setting in module_of(function).project.settings.decorators.items():
        if any(is_named(decorator, name) for decorator in used):
            task.injected += setting.injects
    overlay = module_of(function).project.settings.jobs.get(task.path)
    if maker.is_open and not task.is_named and not (overlay and overlay.id):
        message = f"`{function.name}` has options that cannot be read, so its id may not be `{task.id}`"
        remarks.append(Remark(location(function), message, f'jobs."{task.path}".id = "{task.id}"'))
    return task


def _overlaid(task: Task, project: Project) -> Task:
    overlay = project.settings.jobs.get(task.path)
    if overlay and overlay.id:
        task.id, task.is_named = overlay.id, True
    if not isinstance(task.id, str) or is_unknown(task.id):
        raise InvalidInput(
            f"{location(task.definition)}: the id of `{task.definition.name}` is not known until the app "
            f'runs. State it in [tool.jobcompat]: `jobs."{task.path}".id = "..."`'
        )
    return task


def _distinct(tasks: list[Task]) -> list[Task]:
    by_id: dict[str, Task] = {}
    for task in tasks:
        first = by_id.setdefault(task.id, task)
        if first.parameters != task.parameters:
            raise InvalidInput(
                f"{location(task.definition)}: `{task.id}` is also the id of the task at "
                f"{location(first.definition)}, which has other parameters. If they belong to two apps, "
                "give the folder of one, or list the other under `exclude` in [tool.jobcompat]"
            )
        first.handles = list(dict.fromkeys(first.handles + task.handles))
    return [by_id[id] for id in sorted(by_id)]
