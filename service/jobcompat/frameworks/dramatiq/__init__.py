"""Dramatiq."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("dramatiq", "Dramatiq")
