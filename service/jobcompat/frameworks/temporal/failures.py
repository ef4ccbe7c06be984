"""The types of the errors that jobs raise, where a workflow tests for one or a retry policy names it."""

import ast
import builtins
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import is_read, origins, outside, values
from jobcompat.extract.python.analysis.objects import class_names, own_class
from jobcompat.extract.python.analysis.project import Project, module_of, parent
from jobcompat.extract.python.flows import Holder, holders_after
from jobcompat.extract.python.labels import run_for
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.constructions import constructions
from jobcompat.frameworks.temporal.choices import choices
from jobcompat.frameworks.temporal.jobs import Job
from jobcompat.frameworks.temporal.retries import error_name

_WORDS = ("cause", "err", "exc", "fail")


class Failures:
    """Each type is a label that no job needs, so one may come or go, and may not give way to another."""

    def __init__(self, project: Project, jobs: list[Job]) -> None:
        self._settings, self._jobs = AppSettings(project), jobs

    def labels(self, job: Job) -> Labels:
        if not self._tested or not (raised := self._raised.get(job)):
            return Labels()
        # A type that is tested for and never raised may be the other name of any that is raised.
        unraised = self._tested.difference(dir(builtins), *self._raised.values())
        sent = raised if unraised else raised & self._tested
        lists = sent, sent | unraised
        return Labels(*(tuple(f"error type {each}" for each in sorted(listed)) for listed in lists))

    @cached_property
    def _raised(self) -> dict[Job, set[str]]:
        found = {}
        for job in (each for each in self._jobs if each.kind != "signal"):
            nodes = (node for function in run_for(job.function) for node in ast.walk(function))
            errors = (node.exc for node in nodes if isinstance(node, ast.Raise) and node.exc)
            found[job] = {name for each in errors for name in _types_of(each)}
        return found

    @cached_property
    def _tested(self) -> set[str]:
        lists = [*self._settings.named("non_retryable_error_types")]
        lists += filter(None, (argument(call, 4) for call in self._settings.calls("RetryPolicy")))
        for node in self._settings.mentions("type"):
            if isinstance(node, ast.Attribute) and is_read(node) and _is_a_failure(node.value):
                lists += (each for holder in holders_after(Holder(node)) for each in _compared(holder.node))
        items = (item for each in lists for item in listed(each))
        return {name for item in items if isinstance(name := error_name(item), str)}


def _types_of(error: ast.expr) -> Iterator[str]:
    """That of any other error than an `ApplicationError` is the name of its class."""
    for made in choices(error):
        names = [name.rpartition(".")[2] for name in class_names(made)]
        if "ApplicationError" in names and isinstance(made, ast.Call):
            for call in constructions(made, own_class(made)):
                given = choices(node) if (node := argument(call, "type")) else []
                stated = (error_name(each) for each in given if isinstance(each, ast.AST))
                yield from [each for each in stated if isinstance(each, str)]
        elif cls := own_class(made):
            yield cls.name
        elif isinstance(made, ast.Call) and (name := outside(made.func)):
            yield name.rpartition(".")[2]


def _is_a_failure(node: ast.expr) -> bool:
    if "temporalio" not in module_of(node).text:
        return False
    written = [each for each in (node, *values(node)) if isinstance(each, ast.expr | ast.arg)]
    is_caught = any(isinstance(each, ast.ExceptHandler) for each in origins(node))
    return is_caught or any(word in ast.unparse(each).lower() for each in written for word in _WORDS)


def _compared(node: ast.AST) -> list[ast.expr]:
    match parent(node):
        case ast.Compare(left, _, others):
            return [each for each in (left, *others) if each is not node]
        case ast.Match(_, cases):
            patterns = (each for case in cases for each in ast.walk(case.pattern))
            return [each.value for each in patterns if isinstance(each, ast.MatchValue)]
    return []
