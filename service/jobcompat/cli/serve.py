"""`jobcompat serve`: the registry, on the user's Postgres or on an embedded one."""

import logging
import signal
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import rich_click as click
from click import ParameterSource, get_current_context
from platformdirs import user_data_path

from jobcompat.cli.options import option


@click.command()
@option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs JOBCOMPAT_ADMIN_TOKEN.",
)
@option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    metavar="N",
    help="0 picks a free one.",
)
@option(
    "--data",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder of the embedded Postgres. Default: jobcompat, in the user's data folder.",
)
@option(
    "--database",
    metavar="URL",
    help="Use this Postgres, 15 or newer, and no embedded one.",
)
@option("--examples", is_flag=True, help="Load the worked examples.")
def serve(host: str, port: int, data: Path | None, database: str | None, examples: bool) -> None:
    """Run the registry."""
    # The server takes a second to import, which `--help` should not.
    from jobcompat.api.access import Access
    from jobcompat.api.server import listen, run

    # As an exception, a signal unwinds the stack: the server stops first, and then its database.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    access = Access.from_environment()
    postgres = _postgres(data, database)
    with listen(host, port, access) as listener, postgres as url:
        run(url, listener, access, examples)


def _postgres(data: Path | None, database: str | None) -> AbstractContextManager[str]:
    """An option wins over a variable, and among variables the database wins."""
    source = get_current_context().get_parameter_source
    typed = {name for name in ("data", "database") if source(name) is ParameterSource.COMMANDLINE}
    if len(typed) == 2:
        raise click.UsageError("Give --data or --database, not both.")
    if database is not None and "data" not in typed:
        return nullcontext(database)
    from jobcompat.registry.embedded import embedded_postgres

    return embedded_postgres(data or user_data_path("jobcompat"))
