"""Django."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("django_tasks", "Django")
