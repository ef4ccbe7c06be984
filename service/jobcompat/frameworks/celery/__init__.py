"""Celery."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("celery", "Celery")
