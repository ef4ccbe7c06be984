"""Sidekiq."""

from jobcompat.frameworks.base import RUBY, Framework

FRAMEWORK = Framework(
    "sidekiq",
    "Sidekiq",
    RUBY,
    default_queue="default",
    on_error="Sidekiq tries such a job again until its retries are used up.",
    on_unknown_id="A Sidekiq worker raises NameError for a class that it does not have.",
    pinning="`{function} = NewName` in a file that workers load",
    method_pinning="`{function}` still there, as a method that calls the new one",
    can_pin=False,
)
