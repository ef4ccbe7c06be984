"""Whether arq's workers have jobcompat-guard."""

from jobcompat.extract.python.analysis.names import outside
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.guard import protected_by
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.arq.workers import workers


def is_guarded(project: Project, tasks: list[Task]) -> bool:
    """The module with each worker's settings must protect arq's own class, which is what its command runs."""
    homes = {module_of(worker.holder) for worker in workers(project)}
    given = (protected_by(project, "arq", tasks, [home]) for home in homes)
    return bool(homes) and all("arq.Worker" in map(outside, nodes) for nodes in given)
