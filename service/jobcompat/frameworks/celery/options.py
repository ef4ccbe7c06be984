"""Celery's own options of `jobcompat scan`."""

import click


def _not_empty(context: object, option: object, separator: str) -> str:
    if not separator:
        raise click.UsageError("--separator cannot be empty.")
    return separator


_SEPARATOR = "Celery: its transport's `sep`."
_WATCH = "Celery: how long to wait for running tasks to retry or go on. Default: 1; with --retire, 10."
OPTIONS = (
    click.option("--separator", metavar="TEXT", default="\x06\x16", callback=_not_empty, help=_SEPARATOR),
    click.option("--unacked-key", metavar="KEY", default="unacked", help="Celery: its `unacked_key`."),
    click.option("--watch", type=click.FloatRange(0, 86400), metavar="SECONDS", help=_WATCH),
)
