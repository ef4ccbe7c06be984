"""The serialiser of a Celery task, and those that its workers accept."""

import ast
from functools import cached_property

from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.project import Project
from jobcompat.frameworks.celery.routes import Routes
from jobcompat.values import Json

_BY_CONTENT_TYPE = {
    "application/json": "json",
    "application/x-python-serialize": "pickle",
    "application/x-yaml": "yaml",
    "application/x-msgpack": "msgpack",
}


class Serializers:
    """Where files differ, as those for production and for development may, all of them count."""

    def __init__(self, project: Project) -> None:
        self._routes = Routes(project)

    def _stated(self, *names: str) -> list[ast.AST]:
        return list(self._routes._stated(names))

    @cached_property
    def default(self) -> set[str]:
        stated = self._stated("task_serializer", "CELERY_TASK_SERIALIZER")
        return {name_of(evaluated(node)) for node in stated} or {"json"}

    @cached_property
    def accepted(self) -> set[str]:
        stated = map(evaluated, self._stated("accept_content", "CELERY_ACCEPT_CONTENT"))
        return {
            name_of(item) for value in stated for item in (value if isinstance(value, list) else [value])
        } or {"json"}


def name_of(value: Json) -> str:
    return _BY_CONTENT_TYPE.get(str(value), str(value))
