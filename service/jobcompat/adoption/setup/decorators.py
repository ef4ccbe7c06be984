"""The entries for `decorators` that the source shows."""

import ast
import re
from collections.abc import Iterator

from jobcompat.adoption.setup.entries import Entry
from jobcompat.adoption.setup.names import public_name
from jobcompat.extract.config import Decorator
from jobcompat.extract.python.analysis.calls import calls_of, positional
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.names import is_named, last_word, only, outside, references
from jobcompat.extract.python.analysis.project import Function, location, module_of, parent, placed
from jobcompat.extract.python.arguments import NOTHING
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.reader import Reading
from jobcompat.frameworks.unread import UNREAD

Own = Function | ast.ClassDef
# Each function that a decorator decorates, with the expression that does so.
Uses = list[tuple[Function, ast.expr]]
_NAMING = re.compile(r"(^|_)(name|id)$")
_TIMETABLE = re.compile(r"\b(?:cron|crontab|CronTrigger|IntervalTrigger)\b")


def decorators_in(reading: Reading) -> Iterator[Entry]:
    tasks, stated = {task.function: task for task in reading.tasks}, reading.project.settings.decorators
    for (own, name), uses in _own_decorators(reading).items():
        if any(is_named(_named(uses[0][1]), each) for each in stated) or name in stated:
            continue
        if all(function in tasks for function, _ in uses):
            free = {function for function, _ in uses if tasks[function].takes(NOTHING)}
            is_known = any(tasks[function].options.get("periodic") for function, _ in uses)
            if not is_known and (keyword := _schedule(uses, free)):
                yield Entry(name, Decorator(schedule=keyword), location(own))
        elif not any(function in tasks for function, _ in uses):
            makers = [each for each in reading.frameworks if _makes_tasks(own, uses, each)]
            if len(makers) == 1 and (setting := _setting(own, uses, makers[0])):
                yield Entry(name, setting, location(own))


def _own_decorators(reading: Reading) -> dict[tuple[Own, str], Uses]:
    """The app's, each with its name in the settings."""
    found: dict[tuple[Own, str], Uses] = {}
    for function in (each for module in reading.project.modules for each in module.functions):
        for use in function.decorator_list:
            named = _named(use)
            if isinstance(own := only(named), Function | ast.ClassDef):
                name = public_name(own)
            elif method := callee(placed(ast.Call(named, [], []), named)):
                own, name = method[0], ast.unparse(named)
            else:
                continue
            if name:
                found.setdefault((own, name), []).append((function, use))
    return found


def _named(use: ast.expr) -> ast.expr:
    return use.func if isinstance(use, ast.Call) else use


def _makes_tasks(own: Own, uses: Uses, framework: PythonFramework) -> bool:
    """It registers with the framework in a scan of venusian's, or what it gives is enqueued as a task is."""
    project, home = framework.project, module_of(own)
    importing = rf"^\s*(?:from|import) (?:{'|'.join(framework.vocabulary.packages)})\b"
    if not any(re.search(importing, module.text, re.MULTILINE) for module in project.modules):
        return False
    called = [node.func for node in ast.walk(own) if isinstance(node, ast.Call)]
    registers = any(last_word(each) in framework.decorators for each in called)
    if registers and "venusian.attach" in map(outside, called):
        return True
    # The jobs of a framework that is not read may have a `delay` too.
    if any(
        re.search(other.mark, home.text, re.MULTILINE) for other in UNREAD if ".py" in other.language.suffixes
    ):
        return False
    is_near = registers or any(re.search(mark, home.text) for mark in framework.marks)
    forms = framework.usage.enqueues
    methods = {name for name in forms if not forms[name].is_partial} if is_near else framework.usage.telling
    # One with a `delay` of its own may start a thread.
    if not is_near and any(isinstance(node, Function) and node.name in methods for node in home.functions):
        return False
    return any(
        last_word(above) in methods and isinstance(above, ast.Attribute) and calls_of(above)
        for function, use in uses
        if use is function.decorator_list[0] and (is_near or len(function.decorator_list) == 1)
        for above in map(parent, references(function))
    )


def _setting(own: Own, uses: Uses, framework: PythonFramework) -> Decorator | None:
    """None where it works out the ids itself."""
    keyword = next(str(slot) for slot, option in framework.options.items() if option == "name")
    given = [node.value for node in ast.walk(own) if isinstance(node, ast.keyword) and node.arg == keyword]
    parameters = {only(each) for each in given}
    if not all(isinstance(each, ast.arg) for each in parameters) or len(parameters) > 1:
        return None
    calls = [use for _, use in uses if isinstance(use, ast.Call)]
    known = {keyword, *(each.arg for each in parameters if isinstance(each, ast.arg))}
    others = {each.arg or "" for call in calls for each in call.keywords} - known - set(framework.options)
    if any(_NAMING.search(each) for each in others):
        return None
    if not any(call.args for call in calls):
        names = [each.arg for each in parameters if isinstance(each, ast.arg) and each.arg != keyword]
        return Decorator(framework.name, name=next(iter(names), None))
    # The settings take a first argument for the id.
    first = [each for each in positional(own) if each.arg != "self"][:1] if isinstance(own, Function) else []
    is_id = bool(first) and (first[0] in parameters or first[0].arg == keyword)
    are_texts = all(isinstance(constant(call.args[0]), str) for call in calls if call.args)
    return Decorator(framework.name, name=first[0].arg) if is_id and are_texts else None


def _schedule(uses: Uses, free: set[Function]) -> str | None:
    """The keyword that is always given a timetable, and only for functions that are `free` of arguments."""
    given: dict[str, list[bool]] = {}
    for function, use in uses:
        for keyword in use.keywords if isinstance(use, ast.Call) else ():
            value = only(keyword.value)
            is_timetable = isinstance(value, ast.Call) and _TIMETABLE.search(ast.unparse(value.func))
            given.setdefault(keyword.arg or "", []).append(bool(is_timetable) and function in free)
    found = [keyword for keyword, answers in given.items() if keyword and all(answers)]
    return found[0] if len(found) == 1 else None
