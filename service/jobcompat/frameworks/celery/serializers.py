"""The serialiser of a Celery task, and those that its workers accept."""

import ast
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.analysis.names import outside, values
from jobcompat.extract.python.cargo import Cargo, name_of_type
from jobcompat.extract.python.code_digests import digest
from jobcompat.extract.python.gaps import gaps_in, may_be_unset, stand_ins_for
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.frameworks.celery.configuration import Configuration
from jobcompat.values import Json

_BY_CONTENT_TYPE = {
    "application/json": "json",
    "application/x-python-serialize": "pickle",
    "application/x-yaml": "yaml",
    "application/x-msgpack": "msgpack",
}
_KOMBUS_OWN = ("datetime", "date", "time", "Decimal", "UUID", "bytes")


class Serializers:
    """Where files differ, as those for production and for staging may, all of them count."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self.default, self.accepted = self._names("task_serializer"), self._names("accept_content")
        if may_be_unset(list(configuration.values_of("task_serializer"))):
            self.default.add("json")
        self._gaps = gaps_in(
            configuration, configuration.all_given("accept_content"), self._names_in, ["json"]
        )

    @property
    def gaps(self) -> Iterator[str]:
        """Stand-ins for those that only some deployments accept."""
        for name, gaps in self._gaps.items():
            yield from stand_ins_for(f"the serialiser celery:{name}", gaps)

    def registered_for(self, task: Task) -> Iterator[str]:
        """A stand-in for each serialiser of the app's own, and each type that it teaches kombu's JSON."""
        for call in self._own:
            name = str(stand_in(argument(call, 0, "name") or call))
            parts = (argument(call, *slots) for slots in enumerate(("encoder", "decoder", "content_type"), 1))
            carried: Carried = "sent" if name in task.serializers else "never sent"
            yield str(TypeHook(f"register({name})", digest(*filter(None, parts)), carried))
        if not self._registrations:
            return
        cargo = Cargo(task)
        for call in self._registrations:
            given = [argument(call, *slots) for slots in enumerate(("t", "marker", "encoder", "decoder"))]
            code = digest(*filter(None, given[1:])) if given[2] else digest(call)
            for cls in values(given[0] or call):
                name = name_of_type(cls)
                carried = cargo.carries(cls if name else None)
                # Jobs could carry these before the app registered them.
                if name in _KOMBUS_OWN and carried == "perhaps sent":
                    carried = "sent"
                yield str(TypeHook(f"register_type({name or '*'})", code, carried))

    @cached_property
    def _registrations(self) -> list[ast.Call]:
        return [
            call
            for call in self._configuration.calls("register_type")
            if outside(call.func) == "kombu.register_type"
        ]

    @cached_property
    def _own(self) -> list[ast.Call]:
        calls = self._configuration.calls("register")
        return [call for call in calls if outside(call.func) == "kombu.register"]

    def _names(self, setting: str) -> set[str]:
        nodes = self._configuration.compared_items(setting) or self._configuration.stated(setting)
        return {name for node in nodes for name in self._names_in(node)} or {"json"}

    def _names_in(self, node: ast.AST) -> list[str]:
        names = value if isinstance(value := unless_overridden(node), list) else [value]
        return [self._registered.get(str(name)) or name_of(name) for name in names]

    @cached_property
    def _registered(self) -> dict[str, str]:
        """The app's own serialisers, by their content types."""
        pairs = ((argument(call, 3, "content_type"), argument(call, 0, "name")) for call in self._own)
        return {str(stand_in(kind)): str(stand_in(name)) for kind, name in pairs if kind and name}


def name_of(value: Json) -> str:
    return _BY_CONTENT_TYPE.get(str(value), str(value))
