"""Celery."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("celery", "Celery", default_queue="celery", watch=1, watch_to_retire=10)
