"""Which Postgres a command works on: the user's, or the embedded one of a folder."""

from pathlib import Path

import rich_click as click
from platformdirs import user_data_path

from jobcompat.cli.options import ContractsPath, F, on_the_command_line, option
from jobcompat.errors import JobcompatError


def postgres_options(command: F) -> F:
    help = "The folder of the embedded Postgres. Default: jobcompat, in the user's data folder."
    data = option("--data", type=ContractsPath(), metavar="DIR", help=help)
    help = "Use this Postgres, 15 or newer, and no embedded one."
    database = option("--database", metavar="URL", help=help)
    return data(database(command))


def chosen(data: Path | None, database: str | None) -> Path | str:
    """A folder or a URL. An option wins over a variable, and among variables the database wins."""
    typed = on_the_command_line("data", "database")
    if len(typed) == 2:
        raise click.UsageError("Give --data or --database, not both.")
    if database is not None and "data" not in typed:
        return database
    try:
        return data or user_data_path("jobcompat")
    except RuntimeError:
        raise JobcompatError("this user has no home folder: give --data or --database") from None
