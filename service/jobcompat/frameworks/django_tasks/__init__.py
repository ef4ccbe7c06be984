"""Django's own tasks, and their backport."""

from jobcompat.frameworks.base import Framework

FRAMEWORK = Framework(
    "django_tasks",
    "Django",
    on_error="Django marks such a job as failed, and does not retry it.",
    on_unknown_id="A worker of Django's tasks fails a job that it cannot import, and does not retry it.",
    pinning="the task left as `{function}` in `{module}`, since Django has no option for an id. To move it, "
    "import it under its new path in one release, and move it in the next, with an import under the old one",
    can_pin=False,
)
