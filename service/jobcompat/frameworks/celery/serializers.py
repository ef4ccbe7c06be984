"""The serialiser of a Celery task, and those that its workers accept."""

from functools import cached_property

from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.frameworks.celery.configuration import Configuration
from jobcompat.values import Json

_BY_CONTENT_TYPE = {
    "application/json": "json",
    "application/x-python-serialize": "pickle",
    "application/x-yaml": "yaml",
    "application/x-msgpack": "msgpack",
}


class Serializers:
    """Where files differ, as those for production and for development may, all of them count."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration

    @cached_property
    def default(self) -> set[str]:
        return self._names("task_serializer")

    @cached_property
    def accepted(self) -> set[str]:
        return self._names("accept_content")

    def _names(self, setting: str) -> set[str]:
        nodes = self._configuration.items(setting) or self._configuration.stated(setting)
        values = [unless_overridden(node) for node in nodes]
        names = (name for value in values for name in (value if isinstance(value, list) else [value]))
        return set(map(name_of, names)) or {"json"}


def name_of(value: Json) -> str:
    return _BY_CONTENT_TYPE.get(str(value), str(value))
