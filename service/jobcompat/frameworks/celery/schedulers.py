"""Where an app's beat keeps its schedule, if that is not the source alone."""

from jobcompat.contracts.model import ScheduleStore
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.django import Django
from jobcompat.frameworks.celery.configuration import Configuration

_OF_REDBEAT = ("redbeat_redis_url", "CELERY_REDBEAT_REDIS_URL", "REDBEAT_REDIS_URL", "RedBeatSchedulerEntry")


def schedule_store(configuration: Configuration) -> ScheduleStore | None:
    named = configuration.items("beat_scheduler") or ()
    schedulers = [str(unless_overridden(node)) for node in named]
    # `celery beat -S django` needs no setting but the installed app.
    if Django(configuration).installs("django_celery_beat") or any(map(_keeps_rows, schedulers)):
        return "database"
    is_mentioned = any(any(configuration.project.mentions(word)) for word in _OF_REDBEAT)
    return "redbeat" if is_mentioned or any("redbeat" in name.lower() for name in schedulers) else None


def _keeps_rows(scheduler: str) -> bool:
    name = scheduler.lower()
    return any(word in name for word in ("django", "database", "sql", "mongo"))
