"""Huey."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("huey", "Huey")
