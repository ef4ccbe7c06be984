"""Taskiq."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "taskiq",
    "Taskiq",
    has_guard=True,
    on_error="Taskiq logs such a job and drops it, unless a retry middleware sends it again.",
    on_unknown_id="A Taskiq worker drops a job whose task it does not know.",
    pinning="`task_name={id}` in its decorator",
    name_is_positional=True,
)
