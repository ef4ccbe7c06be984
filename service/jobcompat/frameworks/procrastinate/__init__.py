"""Procrastinate."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "procrastinate",
    "Procrastinate",
    on_error="Procrastinate marks such a job as failed, after any retries that the task has.",
    on_unknown_id="A Procrastinate worker fails a job whose task it does not know, and does not retry it.",
    pinning="`name={id}` in its decorator",
    has_namespaces=True,
)
