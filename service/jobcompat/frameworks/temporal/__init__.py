"""Temporal."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("temporal", "Temporal")
