"""The sources in which Taskiq's schedules are saved, and those that its scheduler reads."""

import ast
import re
from functools import cached_property
from typing import NamedTuple

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.deployments import is_deployed
from jobcompat.extract.python.analysis.names import Value, last_word, outside
from jobcompat.extract.python.analysis.objects import class_names, own_class, traced
from jobcompat.extract.python.analysis.project import Project
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.frameworks.addresses import of_call
from jobcompat.frameworks.constructions import constructions
from jobcompat.frameworks.taskiq.brokers import encodings_of
from jobcompat.frameworks.taskiq.senders import SCHEDULING

_SOURCE = re.compile(r"taskiq\w*\.(\w+\.)*\w*ScheduleSource")
_PLACES = ("prefix", "table_name", "bucket_name", "collection_name")
_USUAL_PREFIX = "schedule"


class Store(NamedTuple):
    name: str  # It tells the store from any other.
    encodings: tuple[str, ...]


class ScheduleSources:
    def __init__(self, project: Project) -> None:
        self._settings = AppSettings(project)

    def stand_ins(self, task: Task) -> list[str]:
        """A schedule stays where it was saved, so each source that is read may have one of the task's."""
        is_saved = task.has_stored_schedule or task.has_other_callers or bool(self._of_retries)
        carried: Carried = "perhaps sent" if is_saved else "never sent"
        read = self._read if self._read is not None else self._written
        unread = {each.name for each in self._written} - {each.name for each in read} if is_saved else set()
        return [
            *(str(TypeHook(each.name, digest_of(each.encodings), carried)) for each in read),
            *(f"workers may lack {name} #0" for name in unread),
        ]

    @cached_property
    def _read(self) -> set[Store] | None:
        """None where no scheduler is in sight, or not all that it is given."""
        calls = [each for each in self._settings.calls("TaskiqScheduler") if is_deployed(each)]
        lists = [argument(call, 1, "sources") for call in calls if outside(call.func).startswith("taskiq.")]
        items = [item for each in lists if each for item in self._settings.within(each)]
        if not lists or not all(lists) or not all(all(traced(each, _is_a_source)) for each in items):
            return None
        earlier = (argument(call, 0, "source") for call in self._settings.calls("with_migrate_from"))
        return self._stores([*items, *earlier])

    @cached_property
    def _written(self) -> set[Store]:
        given = [argument(call, 0, "source") for call in self._settings.calls(*SCHEDULING)]
        owners = [getattr(call.func, "value", None) for call in self._settings.calls("add_schedule")]
        return self._stores([*given, *owners, *self._of_retries])

    @cached_property
    def _of_retries(self) -> list[ast.AST]:
        """With one of these, `SmartRetryMiddleware` saves a schedule for each retry."""
        given = (each for each in self._settings.mentions("schedule_source") if isinstance(each, ast.keyword))
        return [each.value for each in given if any(traced(each.value, _is_a_source))]

    def _stores(self, sources: list[ast.AST | None]) -> set[Store]:
        return {store for each in sources if each for store in traced(each, self._stores_of)}

    def _stores_of(self, source: Value) -> list[Store]:
        # Sentinel is only another way to find the same server.
        kind = _kind(source).replace("Sentinel", "")
        if not isinstance(source, ast.Call) or kind in ("", "LabelScheduleSource"):
            return []
        self._settings.project.footprint.called.update([last_word(source.func), "TaskiqScheduler"])
        first = ("sentinels", "master_name") if "Sentinel" in _kind(source) else ("url",)
        found = []
        for made in constructions(source, own_class(source)):
            place = argument(made, len(first) if "Redis" in kind else None, *_PLACES)
            prefix = stand_in(place) if place else _USUAL_PREFIX
            name = f"the {kind}" if prefix == _USUAL_PREFIX else f"the {kind} {prefix!r}"
            encodings = encodings_of(given) if (given := argument(made, "serializer")) else {"pickle"}
            for address in of_call(made, *first):
                found.append(Store(f"{name} at {address}", tuple(sorted(encodings))))
        return found


def _kind(source: Value) -> str:
    return next(filter(_SOURCE.fullmatch, class_names(source)), "").rpartition(".")[2]


def _is_a_source(source: Value) -> list[bool]:
    return [bool(_kind(source)) and isinstance(source, ast.Call)]
