"""Temporal."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "temporal",
    "Temporal",
    on_error="Temporal retries an activity, and a workflow is stuck until its code reads the input. A signal "
    "that cannot be decoded is dropped, and such an update is refused.",
    on_unknown_id="A Temporal worker fails each attempt at a workflow or an activity that it does not know. "
    "It refuses such an update, and leaves such a signal unhandled.",
    pinning="`name={id}` in its `defn`; a signal or an update has `name={name}` in its own decorator",
    class_method="run",
    replays=True,
    caveat="Determinism is not checked: replay histories with Temporal's `Replayer`.",
)
