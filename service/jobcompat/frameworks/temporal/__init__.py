"""Temporal."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "temporal",
    "Temporal",
    on_error="Temporal retries an activity, and a workflow is stuck until its code reads the input. A signal "
    "that cannot be decoded is dropped, and such an update is refused.",
    on_unknown_id="A Temporal worker fails a workflow, an activity or an update that it does not know, at "
    "each attempt.",
    pinning="`name={id}` in `defn`, or `name={name}` for a signal or an update",
    class_method="run",
    replays=True,
)
