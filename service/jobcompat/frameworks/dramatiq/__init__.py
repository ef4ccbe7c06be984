"""Dramatiq."""

from jobcompat.frameworks.base import Framework

DEFAULT_QUEUE = "default"
CALLBACKS = ("on_success", "on_failure", "on_retry_exhausted")  # The options that name an actor.
FRAMEWORK = Framework(
    "dramatiq",
    "Dramatiq",
    default_queue=DEFAULT_QUEUE,
    has_guard=True,
    on_error="Dramatiq retries such a job, and in the end moves it to the dead letters.",
    on_unknown_id="A Dramatiq worker moves a job whose actor it does not know to the dead letters.",
    options=(
        *("delay", "on_success", "on_failure", "pipe_ignore", "max_age", "time_limit"),
        *("max_retries", "min_backoff", "max_backoff"),
    ),
    giving_options="{task}.send_with_options(args=…, kwargs=…, {option}=…)",
    pinning="`actor_name={id}` in its decorator",
    options_class="Meta",
    class_name_option="actor_name",
    class_method="perform",
)
