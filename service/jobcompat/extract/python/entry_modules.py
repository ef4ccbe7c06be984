"""The modules that a worker's command line is likely to name, where no setting lists the tasks."""

import ast
import re
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import calls_of
from jobcompat.extract.python.analysis.names import is_read, origins, reads
from jobcompat.extract.python.analysis.project import Module, Project, module_of, parent
from jobcompat.extract.python.django import Django
from jobcompat.extract.python.imports import ImportGraph, imported_by, taken_by
from jobcompat.extract.python.tasks import Task

_WORKER = re.compile(r"(.*\.)?((\w+_)?(worker|consumer)(_\w+)?|workers?\.(run|main|__main__))")
_MAIN = ("main", "__main__", "run", "app")
_COLLECTIONS = ("tasks", "actors", "jobs")


class EntryModules:
    """`brokers` are the calls that make what workers take their jobs from."""

    def __init__(self, project: Project, tasks: list[Task], brokers: list[ast.Call]) -> None:
        self._project, self._tasks = project, tasks
        self._with_broker = set(map(module_of, brokers))
        self._with_tasks = {module_of(task.definition) for task in tasks}

    def find_reach(self, graph: ImportGraph, django: Django) -> None:
        """The command line may name more modules, so no task is surely left out."""
        graph.load(self.workers() or self._mains() or self._others())
        setups = (call for node in reads(self._project, "setup") for call in calls_of(node))
        if any("django.setup" in origins(call.func) and module_of(call) in graph.sure for call in setups):
            django.set_up(graph)
        for task in self._tasks:
            # The command line may go on naming this module after the broker has moved out of it.
            if module_of(task.definition) not in self._with_broker:
                reach = graph.reach(task.handles, task.handles)
                task.worker = "not-shown" if reach == "not-loaded" else reach

    def workers(self) -> list[Module]:
        """Those named for a worker. Where there is one, what a script or a server imports does not count."""
        named = (module for module in self._project.modules if _WORKER.fullmatch(module.name))
        roots = (
            module for module in named if module not in self._with_tasks and not self._is_imported(module)
        )
        return list(filter(self._leads_to_jobs, roots))

    def _mains(self) -> list[Module]:
        named = (module for module in self._project.modules if module.file.stem in _MAIN)
        return [module for module in named if self._gathers(module) or self._offers_broker(module)]

    def _others(self) -> list[Module]:
        def is_entry(module: Module) -> bool:
            is_collection = module.name.rpartition(".")[2] in _COLLECTIONS
            return (is_collection or self._imports_broker(module)) and self._gathers(module)

        return [*self._with_broker, *filter(is_entry, self._project.modules)]

    def _leads_to_jobs(self, module: Module) -> bool:
        graph = ImportGraph(self._project, (), ())
        graph.load([module])
        return not graph.sure.isdisjoint(self._with_broker | self._with_tasks)

    def _is_imported(self, module: Module) -> bool:
        word = module.name.rpartition(".")[2]
        others = (other for other in self._project.modules if other is not module and word in other.text)
        return any(module in imported_by(other.scope.node) for other in others)

    def _imports_broker(self, module: Module) -> bool:
        return not self._with_broker.isdisjoint(imported_by(module.scope.node))

    def _offers_broker(self, module: Module) -> bool:
        """As in `from config import huey`, for a command line that names `main.huey`."""
        made = (
            target
            for home in self._with_broker
            for bindings in home.scope.bindings.values()
            for target in bindings
            if isinstance(statement := parent(target), ast.Assign) and isinstance(statement.value, ast.Call)
        )
        names = {target.id for target in made if isinstance(target, ast.Name)}
        return any(alias.name in names and taken_by(alias) in self._with_broker for alias in _unused(module))

    def _gathers(self, module: Module) -> bool:
        """Whether it imports tasks only for the side effect, perhaps through others that do."""
        todo = [module]
        for each in todo:
            taken = {source for alias in _unused(each) if (source := taken_by(alias))}
            if (taken - self._with_broker) & self._with_tasks:
                return True
            todo += taken.difference(todo)
        return False


def _unused(module: Module) -> Iterator[ast.alias]:
    for name, bindings in module.scope.bindings.items():
        if not any(map(is_read, module.mentions(name))):
            yield from (binding for binding in bindings if isinstance(binding, ast.alias))
