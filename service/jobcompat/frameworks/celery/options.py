"""Celery's own options of `jobcompat scan`."""

import click


def _not_empty(context: object, option: object, separator: str) -> str:
    if not separator:
        raise click.UsageError("--separator cannot be empty.")
    return separator


_SEPARATOR = "Celery: its transport's `sep`."
_ASK = "Celery: ask the workers which tasks they hold, as `celery inspect` does. This writes to Redis."
_REDBEAT_URL = "Celery: `redbeat_redis_url`, if it is not the broker's. Also JOBCOMPAT_REDBEAT."
_ROWS = "Celery: the output of `manage.py dumpdata django_celery_beat.PeriodicTask`, or `-`. Repeatable."
_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
OPTIONS = (
    click.option("--separator", metavar="TEXT", default="\x06\x16", callback=_not_empty, help=_SEPARATOR),
    click.option("--unacked-key", metavar="KEY", default="unacked", help="Celery: its `unacked_key`."),
    click.option("--ask-workers", is_flag=True, help=_ASK),
    click.option("--redbeat-url", metavar="URL", envvar="JOBCOMPAT_REDBEAT", help=_REDBEAT_URL),
    click.option("--redbeat-prefix", metavar="TEXT", help="Celery: `redbeat_key_prefix`. Default: any."),
    click.option("--periodic-tasks", metavar="FILE", type=_FILE, multiple=True, help=_ROWS),
)
