"""Dramatiq."""

from jobcompat.frameworks.base import Framework

DEFAULT_QUEUE = "default"
FRAMEWORK = Framework("dramatiq", "Dramatiq", default_queue=DEFAULT_QUEUE)
