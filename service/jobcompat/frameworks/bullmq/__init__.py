"""BullMQ."""

from jobcompat.frameworks.base import TYPESCRIPT, Framework

FRAMEWORK = Framework(
    "bullmq",
    "BullMQ",
    TYPESCRIPT,
    carries_calls=False,
    queue_can_be_id=True,
    pinning="the queue and the name in {id}",
    can_pin=False,
    on_error="BullMQ checks no data, so the handler runs with it, and may fail or do the wrong thing.",
    on_unknown_id="BullMQ marks a job whose name no branch handles as completed, and keeps one whose queue "
    "has no worker.",
)
