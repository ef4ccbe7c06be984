"""Values that go with a job beside its arguments, as Celery's headers do."""

import ast
from collections.abc import Callable, Collection, Iterable, Mapping

from jobcompat.contracts.sources import Location
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.project import Function, N, enclosing
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.outline import NEEDED_LATER
from jobcompat.formats.call.signature import Labels

_MOST_FUNCTIONS = 60


def labels_of(
    sent: Iterable[str], tables: Iterable[ast.AST], ignored: Collection[str], needed: Collection[str] = ()
) -> Labels:
    """`tables` are the expressions that give a running job's labels. The framework's own are `ignored`."""
    uses = uses_at(tables)
    read = [*needed, *uses.get("properties", ())]
    needed = [*needed, *uses.get("required", ()), *uses.get(NEEDED_LATER, ())]
    return Labels(*(tuple(sorted({*each} - {*ignored})) for each in (sent, read, needed)))


def sent_by_all(task: Task, at_calls: Mapping[Location, set[str]]) -> set[str]:
    return common([at_calls.get(site.location, set()) for site in task.sites if not site.is_retry])


def common(sets: list[set[str]]) -> set[str]:
    return set.intersection(*sets) if sets else set()


def reached_from(function: Function, nodes: list[N]) -> list[N]:
    """Those that stand in it, or in a function that it runs."""
    functions = run_for(function) if nodes else []
    return [node for node in nodes if next(enclosing(node), None) in functions]


def run_for(
    function: Function, also: Callable[[Function], Iterable[Function]] = lambda _: ()
) -> list[Function]:
    """It and the app's functions that it calls, the nearest first. `also` gives further ones for each."""
    found = [function]
    for each in found:
        calls = (callee(node) for node in ast.walk(each) if isinstance(node, ast.Call))
        more = dict.fromkeys([*also(each), *(called[0] for called in calls if called)])
        found += [new for new in more if new not in found][: _MOST_FUNCTIONS - len(found)]
    return found
