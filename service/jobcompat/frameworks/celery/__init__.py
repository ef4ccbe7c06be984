"""Celery."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "celery",
    "Celery",
    default_queue="celery",
    watch=1,
    watch_to_retire=10,
    has_guard=True,
    on_error="Celery marks such a job as failed, and by default does not retry it.",
    on_unknown_id="A Celery worker discards a job whose task it does not know.",
    options=(
        *("countdown", "eta", "expires", "queue", "routing_key", "exchange", "priority", "task_id"),
        *("retry", "retry_policy", "link", "link_error", "time_limit", "soft_time_limit", "ignore_result"),
        *("headers", "serializer", "compression", "shadow"),
    ),
    giving_options="{task}.apply_async(args, kwargs, {option}=…)",
    binding_option="bind=True",
    pinning="`name={id}` in its decorator",
    class_method="run",
    step_is_a_chain=True,
)
