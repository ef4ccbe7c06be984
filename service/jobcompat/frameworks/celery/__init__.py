"""Celery."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "celery",
    "Celery",
    default_queue="celery",
    watch=1,
    watch_to_retire=10,
    blind_spot="Without `acks_late`, a task that ran for all the {watch:g} s of --watch was out of sight.",
)
