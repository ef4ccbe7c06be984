"""BullMQ."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework("bullmq", "BullMQ", carries_calls=False, queue_can_be_id=True)
