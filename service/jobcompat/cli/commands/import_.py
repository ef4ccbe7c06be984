"""`jobcompat import`: an export into an empty registry."""

import asyncio
from pathlib import Path

import rich_click as click

from jobcompat.cli.commands.export import summary
from jobcompat.cli.options import ContractsPath
from jobcompat.cli.postgres import chosen, postgres_options
from jobcompat.cli.terminal import escaped, say


@click.command("import")
@click.argument("file", type=ContractsPath())
@postgres_options
def import_(file: Path, data: Path | None, database: str | None) -> None:
    """Load the export FILE into an empty registry, whole or not at all."""
    from jobcompat.registry.transfer import archive, restore
    from jobcompat.registry.transfer.address import reach

    with archive.read(file) as reader, reach(chosen(data, database), create=True) as url:
        rows = asyncio.run(restore.import_(url, reader))
    say(f"Imported {summary(rows)} from {escaped(str(file))}.")
