"""pg-boss."""

from jobcompat.frameworks.base import TYPESCRIPT, Framework

FRAMEWORK = Framework(
    "pg_boss",
    "pg-boss",
    TYPESCRIPT,
    pinning="the queue {id}",
    can_pin=False,
    on_error="pg-boss checks no data, so the handler runs with it, and may fail or do the wrong thing.",
    on_unknown_id="pg-boss keeps a job whose queue has no worker, by default for 14 days, and then drops it.",
)
