"""`jobcompat extract`."""

import json
from collections import defaultdict
from pathlib import Path as File

import rich_click as click

from jobcompat.cli import options
from jobcompat.cli.commands.plan.contract_file import as_yaml
from jobcompat.cli.releases import uncollected, validated
from jobcompat.cli.terminal import complain, counted, paragraph, say
from jobcompat.contracts.files import load
from jobcompat.contracts.model import Contract
from jobcompat.contracts.sources import DISK
from jobcompat.errors import InvalidInput
from jobcompat.extract.model import Remark
from jobcompat.loading.release import EXTRACTED, NO_TASK, Extracted, extraction, nothing_to_check
from jobcompat.loading.unread_jobs import sentences, unread_jobs
from jobcompat.values import Json

_HEADER = f"{EXTRACTED} To change it, change the source or [tool.jobcompat].\n"
_MOST_PLACES = 3


@click.command()
@click.argument("folder", metavar="DIR", type=options.ContractsPath())
@click.option(
    "--output",
    type=options.ContractsPath(),
    metavar="FILE",
    help="Where to write the contracts, such as tasks.job.yaml. Default: standard output.",
)
def extract(folder: File, output: File | None) -> None:
    """Write the contracts of the tasks below DIR.

    The source is read, and never imported or run. What cannot be resolved is listed on standard error.
    """
    if output and output.suffix.lower() == ".json":
        raise click.UsageError("The contracts are written in YAML: name a file such as tasks.job.yaml.")
    with uncollected():
        loaded = Extracted(extraction(folder), folder, DISK)
    unread = unread_jobs(folder, _written(folder), loaded.extraction.locations)
    if not loaded.contracts:
        _list(loaded.extraction.remarks)
        raise nothing_to_check(f"{DISK.shown(folder)}: there is {NO_TASK} here", unread)
    validated(loaded)
    documents = loaded.extraction.contracts
    text = _HEADER + "".join(f"---\n{as_yaml(_unshared(document))}" for document in documents)
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(text, encoding="utf-8", newline="\n")
    else:
        click.echo(text, nl=False)
    _list(loaded.extraction.remarks)
    for sentence in sentences(unread):
        complain("warning", sentence)
    assumed = sum(bool(contract.input and contract.input.assumed) for contract in loaded.contracts)
    doubted = len({job for remark in loaded.extraction.remarks for job in remark.jobs})
    causes = f": {doubted} with a caller that cannot be resolved, {assumed - doubted} with none in sight"
    jobs = counted(len(loaded.extraction.definitions), "task")
    say(f"{jobs}, {assumed} of them assumed{causes if assumed else ''}.", err=True)


def _written(folder: File) -> list[Contract]:
    """A faulty file is for `check` to report, and may be the one that is about to be written anew."""
    try:
        return load(folder).contracts
    except InvalidInput:
        return []


def _unshared(document: Json) -> Json:
    """YAML would write what occurs twice as an alias."""
    return json.loads(json.dumps(document))


def _list(remarks: list[Remark]) -> None:
    """One setting is given once, however many places it would resolve."""
    groups: dict[object, list[Remark]] = defaultdict(list)
    for remark in remarks:
        groups[remark.setting or remark].append(remark)
    for first, *others in groups.values():
        for remark in [first, *others][:_MOST_PLACES]:
            count = f" (one of {len(remark.jobs)})" if len(remark.jobs) > 1 else ""
            say(paragraph(f"{remark.location}: {remark.message}{count}", indent=0), err=True)
        if len(others) >= _MOST_PLACES:
            say(f"and {counted(len(others) + 1 - _MOST_PLACES, 'more place')} like these", err=True)
        if first.setting:
            say(paragraph(f"`{first.setting}`", "in [tool.jobcompat]"), err=True)
