"""Taskiq."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("taskiq", "Taskiq")
