"""The Redis server and database of each queue, by all that the app says of queues and workers."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import assigned, outside
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.arguments import option
from jobcompat.frameworks.addresses import addresses_of, entries_in, in_options, stand_ins_at
from jobcompat.frameworks.rq.configuration import Queues, is_djangos_worker, listed_in, queues_given
from jobcompat.frameworks.rq.queues import QUEUES, SCHEDULERS, Name, queues_of

# Before RQ 2, these set the connection of every queue that is given none.
_STACK = ("Connection", "push_connection", "use_connection")
_OF_FLASK = ("RQ_CONNECTION", "RQ_REDIS_URL")


class Servers:
    def __init__(self, project: Project, queues: Queues) -> None:
        self._project = project
        # Under None are those that may be any queue's.
        self._by_queue: dict[Name, set[str]] = defaultdict(set)
        for call in queues.calls(QUEUES):
            self.note([each.name for each in queues_of(call)], option(call, 1, "connection"))
        for call in queues.calls(SCHEDULERS):
            self.note([each.name for each in queues_of(call)], option(call, "connection"))
        for call in queues.workers:
            if not is_djangos_worker(call):
                names = (name for each in queues_given(call) for name in listed_in(each))
                self.note(names, option(call, 2, "connection"))
        for name, options in queues.options_in_settings:
            self._by_queue[name] |= self._of_django_rq(options)
        for listing in queues.in_worker_settings():
            for name in listed_in(listing):
                self._by_queue[name] |= _of_worker_settings(listing)
        for call in AppSettings(project).calls(*_STACK):
            if outside(call.func).startswith("rq."):
                self.note([], option(call, 0, "connection", "redis"))
        self.note([], [node for name in _OF_FLASK for node in AppSettings(project).named(name)])

    def note(self, names: Iterable[Name], connections: Iterable[object]) -> None:
        found = {each for node in connections if isinstance(node, ast.AST) for each in addresses_of(node)}
        for name in [*names] or [None]:
            self._by_queue[name] |= found

    def _of_django_rq(self, options: ast.expr) -> set[str]:
        caches = [
            form.nodes["USE_REDIS_CACHE"] for form in entries(options) if "USE_REDIS_CACHE" in form.nodes
        ]
        shared = entries_in(self._project, "CACHES", (str(configured(each)) for each in caches))
        return {each for node in [*shared] or [options] for each in addresses_of(node)}

    def stand_ins(self, names: list[Name]) -> tuple[str, ...]:
        """For a job in these queues. One that is not known may be any."""
        are_known = names and all(name and self._by_queue.get(name) for name in names)
        homes = [*names, None] if are_known else [*self._by_queue]
        addresses = (each for name in homes for each in self._by_queue.get(name, ()))
        return stand_ins_at("the Redis server or database", addresses)


def _of_worker_settings(node: ast.AST) -> set[str]:
    bindings = module_of(node).scope.bindings
    stated = {name: assigned(each[-1]) for name, each in bindings.items() if name.startswith("REDIS_")}
    return in_options({name.removeprefix("REDIS_"): value for name, value in stated.items() if value})
