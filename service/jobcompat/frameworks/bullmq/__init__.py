"""BullMQ."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("bullmq", "BullMQ")
