"""Procrastinate."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("procrastinate", "Procrastinate")
