"""Finding the tasks."""

import ast

from jobcompat.errors import InvalidInput
from jobcompat.extract.model import Remark
from jobcompat.extract.python.analysis.names import last_word, outside, reads, references
from jobcompat.extract.python.analysis.project import (
    Function,
    Project,
    enclosing,
    location,
    module_of,
    parent,
)
from jobcompat.extract.python.analysis.spans import namings
from jobcompat.extract.python.decorators import Decorators, Maker, decorated, is_given_bound
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.gaps import gaps_around, stand_ins_for
from jobcompat.extract.python.injections import fill_self, read_inner_decorators
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import is_a_wrapper, names_of, wrapper_of


def find_tasks(project: Project, frameworks: list[PythonFramework], remarks: list[Remark]) -> list[Task]:
    by_name = {framework.name: framework for framework in frameworks}
    bare = {framework.name: framework.bare for framework in frameworks}
    decorators = Decorators(project, bare, [framework.maker for framework in frameworks])
    tasks = [task for framework in frameworks for task in framework.other_tasks()]
    made: list[tuple[Task, Maker, ast.AST]] = []
    strays: list[ast.AST] = []
    for use in _uses(project, decorators, [word for each in frameworks for word in each.decorator_words()]):
        functions, handle = decorated(use)
        for function in functions:
            if maker := decorators.maker(use, function) or _likely_maker(use, function, frameworks, remarks):
                names = names_of(function, use, maker.wrapper)
                if task := by_name[maker.framework].task(function, names, maker):
                    task.outer_decorators = _outer_decorators(function, use, maker)
                    task.made_by, task.wrapper = use, maker.wrapper
                    if is_given_bound(use, function):
                        fill_self(task)
                    read_inner_decorators(task)
                    task.namings = namings(use, maker.name_keyword)
                    made.append((task, maker, handle or function))
        if not functions and isinstance(use, ast.Call) and use.args and _applies(use, decorators):
            strays.append(use)
    # What a decorator of the app's registers is the function that it decorates, and none within itself.
    applied = {own for _, maker, _ in made for own in maker.through}
    made = [each for each in made if isinstance(each[0].id, str) or not is_a_wrapper(each[0].function)]
    made = [each for each in made if not _is_of_an_idle_decorator(each[0].function)]
    tasks += (_settled(*each, remarks) for each in made if applied.isdisjoint(enclosing(each[2])))
    message = "this makes a task of a function that cannot be found, so it has no contract"
    remarks += (
        Remark(location(use), message, hides_tasks=True)
        for use in strays
        if applied.isdisjoint(enclosing(use))
    )
    tasks += [task for framework in frameworks for task in framework.sent_tasks(tasks)]
    tasks = [_overlaid(task, project) for task in tasks]
    own = ((each, [task for task in tasks if task.framework == each.name]) for each in frameworks)
    tasks = _distinct([*tasks, *(alias for framework, its in own for alias in framework.aliases(its))])
    for task in tasks:
        task.stand_ins += stand_ins_for("the task", gaps_around(task.handles) if task.made_by else ())
    return tasks


def _is_of_an_idle_decorator(function: Function) -> bool:
    """A wrapper is no task while nothing uses the decorator that would register it."""
    outers = list(enclosing(function))
    return is_a_wrapper(function) and isinstance(outers[-1], Function) and not references(outers[-1])


def _likely_maker(
    use: ast.AST, function: Function, frameworks: list[PythonFramework], remarks: list[Remark]
) -> Maker | None:
    answers = [framework.likely_maker(use, function) for framework in frameworks]
    if not (maker := next((answer for answer in answers if isinstance(answer, Maker)), None)):
        remarks += (answer._replace(hides_tasks=True) for answer in answers if isinstance(answer, Remark))
    return maker


def _uses(project: Project, decorators: Decorators, words: list[str]) -> list[ast.AST]:
    """The expressions that may make a task, each with the calls around it."""
    words = [*dict.fromkeys(words), *(name.rpartition(".")[2] for name in project.settings.decorators)]
    uses: dict[ast.AST, None] = {}
    for word in words:
        for node in reads(project, word):
            use = _whole(node)
            is_decorator = use in getattr(parent(use), "decorator_list", ())
            targets = [*map(last_word, getattr(parent(use), "targets", ()))]
            if is_decorator:
                uses[use] = None
            if not (is_decorator or targets or use is not node) or not decorators.maker(use):
                continue
            uses[use] = None
            # A variable that holds a decorator, and a function that uses one, may be decorators too.
            words += (name for name in targets if name not in words and not decorated(use)[0])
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


def _outer_decorators(function: Function, use: ast.AST, maker: Maker) -> list[ast.expr]:
    """Those above the task's own, and that one too if it hands out a function in the task's place."""
    stack = function.decorator_list
    if not isinstance(use, ast.expr) or use not in stack:
        return []
    above = stack[: stack.index(use)]
    return above if wrapper_of(use) is maker.wrapper else [*above, use]


def _applies(call: ast.Call, decorators: Decorators) -> bool:
    maker = decorators.maker(call.func)
    # The first argument of `job("mail")` is an option, and only the call of its result has a function.
    is_an_option = maker and 0 in maker.keywords and not isinstance(call.func, ast.Call)
    return bool(maker and not maker.through and not is_an_option)


def _settled(task: Task, maker: Maker, handle: ast.AST, remarks: list[Remark]) -> Task:
    task.handles, function = [handle], task.function
    if maker.setting.id and not task.is_named:
        in_module = maker.setting.id.replace("{module}", module_of(function).name)
        task.id = in_module.replace("{function}", function.name)
    overlay = module_of(function).project.settings.jobs.get(task.path)
    if maker.is_open and not task.is_named and not (overlay and overlay.id):
        message = f"`{function.name}` has options that cannot be read, so its id may not be `{task.id}`"
        remarks.append(
            Remark(location(function), message, f'jobs."{task.path}".id = "{task.id}"', hides_tasks=True)
        )
    return task


def _overlaid(task: Task, project: Project) -> Task:
    overlay = project.settings.jobs.get(task.path)
    if overlay and overlay.id:
        task.id, task.is_named = overlay.id, True
    if not isinstance(task.id, str):
        raise InvalidInput(
            f"{location(task.definition)}: the id of `{task.definition.name}` is not known until the app "
            f'runs. State it in [tool.jobcompat]: `jobs."{task.path}".id = "..."`'
        )
    return task


def _distinct(tasks: list[Task]) -> list[Task]:
    """One for each id and framework. While an app moves to another framework, both have the job."""
    by_id: dict[str, Task] = {}
    kept: dict[tuple[str, str], Task] = {}
    for task in tasks:
        first = by_id.setdefault(task.id, task)
        if first.parameters_under(task.codec) != task.parameters:
            raise InvalidInput(
                f"{location(task.definition)}: `{task.id}` is also the id of the task at "
                f"{location(first.definition)}, which has other parameters. If they never share a queue, "
                "give the folder of one, or list the other under `exclude` in [tool.jobcompat]"
            )
        same = kept.setdefault((task.id, str(task.framework)), task)
        same.handles = list(dict.fromkeys(same.handles + task.handles))
        same.namings = tuple(dict.fromkeys(same.namings + task.namings))
        same.options = task.options | same.options
    return sorted(kept.values(), key=lambda task: task.id)
