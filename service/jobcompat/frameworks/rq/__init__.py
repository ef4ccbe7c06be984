"""RQ, with django-rq, rq-scheduler and the extensions for Flask."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "rq",
    "RQ",
    default_queue="default",
    has_guard=True,
    on_error="RQ moves such a job to the failed registry, once any `Retry` is used up.",
    on_unknown_id="An RQ worker fails a job whose function it cannot import.",
    pinning="`enqueue({id}, …)` in its calls, and an import of the function in `{module}`, as `{function}`",
    can_pin=False,
)
