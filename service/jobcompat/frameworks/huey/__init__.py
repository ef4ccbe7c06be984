"""Huey."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "huey",
    "Huey",
    has_guard=True,
    on_error="Huey drops such a job, unless the task has `retries`.",
    on_unknown_id="Huey's consumer drops a job whose task it does not know.",
    pinning="`name={name}` in its decorator, in the module `{module}`",
    id_has_module=True,
)
