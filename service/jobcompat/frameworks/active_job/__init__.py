"""Active Job, with the mail that Action Mailer delivers later."""

from jobcompat.frameworks.base import RUBY, Framework

FRAMEWORK = Framework(
    "active_job",
    "Active Job",
    RUBY,
    on_error="Such a job fails, and only `retry_on` or the queue's adapter tries it again.",
    on_unknown_id="A worker raises NameError for a class or a mailer's method that it does not have.",
    pinning="`{function} = NewName` in a file that workers load",
    method_pinning="`{function}` still there, as a method that calls the new one",
    can_pin=False,
)
