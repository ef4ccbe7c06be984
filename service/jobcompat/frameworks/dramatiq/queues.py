"""The queues that an app declares on its broker, which a worker reads though no actor uses them."""

from collections.abc import Iterator

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.names import values
from jobcompat.extract.python.analysis.project import Project


def declared_queues(project: Project) -> Iterator[str | Unknown]:
    for call in AppSettings(project).calls("declare_queue"):
        if name := argument(call, 0, "queue_name"):
            yield from (queue for queue in map(evaluated, values(name)) if isinstance(queue, str | Unknown))
