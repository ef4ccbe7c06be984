"""arq."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "arq",
    "arq",
    has_guard=True,
    on_error="arq marks such a job as failed, and does not retry it.",
    on_unknown_id="An arq worker fails a job whose function it does not know.",
    pinning="`func(…, name={id})` in the worker's `functions`",
    name_giver="arq.func",
)
