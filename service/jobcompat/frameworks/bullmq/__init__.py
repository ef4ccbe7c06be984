"""BullMQ."""

from jobcompat.frameworks.base import TYPESCRIPT, Framework

FRAMEWORK = Framework("bullmq", "BullMQ", TYPESCRIPT, carries_calls=False, queue_can_be_id=True)
