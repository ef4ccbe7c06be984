"""`jobcompat export` and `jobcompat import`: a whole registry to a file, and back."""

import asyncio
import signal
from pathlib import Path

import rich_click as click

from jobcompat.cli.options import ContractsPath
from jobcompat.cli.postgres import chosen, postgres_options
from jobcompat.cli.terminal import counted, escaped, say


@click.command()
@click.argument("file", type=ContractsPath())
@postgres_options
def export(file: Path, data: Path | None, database: str | None) -> None:
    """Write the whole registry to FILE, as of one moment. Its servers can go on running."""
    from jobcompat.registry.transfer import archive, export
    from jobcompat.registry.transfer.address import reach

    # As Ctrl-C does, so that the unfinished file is removed.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with archive.create(file) as writer, reach(chosen(data, database), create=False) as url:
        rows = asyncio.run(export.export(url, writer))
    say(f"Exported {_summary(rows)} to {escaped(str(file))}.")


def _summary(rows: dict[str, int]) -> str:
    return f"{counted(sum(rows.values()), 'row')} of {counted(len(rows), 'table')}"


@click.command("import")
@click.argument("file", type=ContractsPath())
@postgres_options
def import_(file: Path, data: Path | None, database: str | None) -> None:
    """Load the export FILE into an empty registry, whole or not at all."""
    from jobcompat.registry.transfer import archive, restore
    from jobcompat.registry.transfer.address import reach

    with archive.read(file) as reader, reach(chosen(data, database), create=True) as url:
        rows = asyncio.run(restore.import_(url, reader))
    say(f"Imported {_summary(rows)} from {escaped(str(file))}.")
