"""`jobcompat scan`."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path as File
from typing import Any

import msgspec
import rich_click as click
from click import get_current_context
from click.exceptions import Exit

from jobcompat.checks.functions import jobs_in
from jobcompat.cli import options
from jobcompat.cli.commands.scan.text import render
from jobcompat.cli.output.json import encoded
from jobcompat.cli.releases import load_release, previous_release, validated
from jobcompat.cli.terminal import escaped, say
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Contract
from jobcompat.frameworks import FRAMEWORKS, SCANNABLE
from jobcompat.messages import Scan
from jobcompat.scan import run
from jobcompat.scan.attribution import Sender
from jobcompat.scan.brokers import broker_of, default_name
from jobcompat.scan.job import Queued
from jobcompat.scan.layout import Setup
from jobcompat.scan.tally import Tally

_WATCH = "How long to wait for running jobs to retry or go on. For Celery: 1; with --retire, 10."
_IDLE = "Vouch that the workers that are not asked, or do not answer, hold no job."


def _options_of_frameworks(command: Callable[..., None]) -> Callable[..., None]:
    for framework in reversed(FRAMEWORKS.values()):
        for option in reversed(framework.part("options", "OPTIONS") or ()):
            command = option(command)
    return command


@click.command(context_settings={"allow_extra_args": True})
@click.argument("broker_url", required=False, envvar=["JOBCOMPAT_BROKER_URL", "JOBCOMPAT_REDIS"])
@options.option("--framework", "name", type=click.Choice(SCANNABLE), help="Whose queues.")
@click.option(
    "--next", "path", type=options.ContractsPath(), metavar="PATH", help="The new contracts to try."
)
@click.option(
    "--against", metavar="PATH|git:REF", multiple=True, help="A release whose jobs may wait. Repeatable."
)
@options.registry_options(required=False)
@options.option("--environment", metavar="NAME", help="With a registry: the one that this broker serves.")
@click.option(
    "--broker-name", metavar="NAME", help="What the registry calls it. Default: a digest of its address."
)
@click.option(
    "--forget", metavar="NAME", help="Scan nothing, and have the registry forget this broker's scan."
)
@click.option("--retire", is_flag=True, help="Retire there the payloads of old versions that have drained.")
@click.option(
    "--producers-gone", is_flag=True, help="Vouch that old producers stopped, where no record does."
)
@click.option("--queue", "queues", metavar="NAME", multiple=True, help="The app's queues. Default: all.")
@click.option("--default-queue", metavar="NAME", help="The queue of contracts that name none.")
@click.option("--prefix", metavar="TEXT", help="The keys' prefix or namespace, if not the framework's own.")
@options.option(
    "--management-url", metavar="URL", help="RabbitMQ: its HTTP API. Default: its host, port 15672."
)
@click.option("--watch", type=click.FloatRange(0, 86400), metavar="SECONDS", help=_WATCH)
@click.option("--workers-idle", is_flag=True, help=_IDLE)
@_options_of_frameworks
@click.option("--ignore-dead", is_flag=True, help="Dead jobs do not make the new contracts fail.")
@click.option("--show-payloads", is_flag=True, help="Print the payloads of the jobs that are listed.")
@options.format_option(["text", "json"])
def scan(
    broker_url: str | None,
    name: str | None,
    path: File | None,
    against: Sequence[str],
    url: str | None,
    app: str | None,
    token: str | None,
    environment: str | None,
    broker_name: str | None,
    forget: str | None,
    retire: bool,
    producers_gone: bool,
    queues: Sequence[str],
    default_queue: str | None,
    prefix: str | None,
    watch: float | None,
    workers_idle: bool,
    ignore_dead: bool,
    show_payloads: bool,
    format: str,
    **more: Any,
) -> None:
    """Count the jobs that wait in Redis or RabbitMQ, and try them on new workers.

    The versions are the registry's (--url, --app and --environment) or those in files (--against). The broker
    is only read, but for --ask-workers, and payloads stay here. BROKER_URL can also be given as
    JOBCOMPAT_BROKER_URL.

    Exit 1: with --next, a job would fail or cannot be read. Exit 2: the scan is incomplete.
    """
    context = get_current_context()
    # Either would otherwise be quoted in an error, password and all.
    if context.args or any(re.match(r"\w{2,}:/", each) for each in (str(path), *against)):
        raise click.UsageError("Give one URL of Redis or RabbitMQ, and contracts with --next or --against.")
    if forget is not None:
        if not (url and app and environment) or retire or path or against:
            raise click.UsageError("--forget needs --url, --app and --environment, and scans nothing.")
        with options.connect(url, app, token) as registry:
            gone = registry.forget_scan(environment, forget)
        say(encoded(gone) if format == "json" else escaped(f"Forgot the scan of {forget}, in {environment}."))
        return
    if not broker_url or not name:
        raise click.UsageError("Give the broker's URL and --framework.")
    if against and options.on_the_command_line("url"):
        raise click.UsageError("Give --against or --url, not both.")
    url = None if against else url
    if app is not None and url is None and not against:
        raise click.UsageError("An app is named, and no registry: give --url, or --against to scan offline.")
    if url is not None and not (app and environment):
        raise click.UsageError("A scan against the registry needs --app and --environment.")
    if retire and url is None:
        raise click.UsageError("--retire needs a registry, and no --against: give --url and --app.")
    if url is None and not against and not path:
        raise click.UsageError("Give the contracts: --url and --app, --against or --next.")
    framework, broker = FRAMEWORKS[name], broker_of(broker_url)
    if not (layout := framework.part(broker, "Layout")):
        raise click.UsageError(f"{framework.title}'s queues cannot be read in {broker}.")
    if watch is None:
        watch = framework.watch_to_retire if retire else framework.watch
    broker_name = broker_name or default_name(broker_url, name, prefix)

    new = validated(load_release(path)) if path else None
    with ExitStack() as stack:
        client = stack.enter_context(options.connect(url, app, token)) if url is not None and app else None
        if client and environment:
            known = client.senders(environment)
            senders = [
                Sender(e.job, str(e.version), msgspec.convert(e.contract, Contract), e.counts)
                for e in known.items
            ]
        else:
            senders = _from_files(against, path, new)
        contracts = jobs_in([*(sender.contract for sender in senders), *(new.contracts if new else ())])
        default_queue = default_queue or framework.default_queue
        setup = Setup(
            framework=name,
            title=framework.title,
            broker=broker_name,
            prefix=prefix,
            queues=options.listed(queues),
            contract_queues={q for c in contracts for q in (c.queue or default_queue, *c.other_queues) if q},
            contract_ids={contract.id for contract in contracts},
            schedule_stores={contract.schedule_store for contract in contracts if contract.schedule_store},
            new_files=_files_of(new) if new else {},
            watch=watch,
            retire=retire,
            workers_idle=workers_idle,
            ignore_dead=ignore_dead,
            show_payloads=show_payloads,
            options=more,
        )
        tally = Tally(senders, new.contracts if new else None, setup)
        report = run.scan(broker_url, layout, setup, tally=tally, progress=_progress)
        if client and environment:
            request = Scan(
                environment,
                known.serial,
                report.counts,
                retire=retire,
                default_queue=default_queue,
                producers_gone=producers_gone,
                broker=broker_name,
            )
            decisions = client.record_scan(request).decisions
            report = msgspec.structs.replace(report, decisions=decisions if retire else None)
    say(encoded(report) if format == "json" else render(report, senders, environment))
    raise Exit({"incompatible": 1, "incomplete": 2}.get(report.verdict, 0))


def _files_of(release: Loaded) -> dict[str, File]:
    return {job.id: place.file for job in release.contracts if (place := release.locate(job.id))}


def _from_files(against: Sequence[str], path: File | None, new: Loaded | None) -> list[Sender]:
    """Each version is known by where it was read. With no earlier one, the new release stands for them."""
    if new and not against:
        return [Sender(contract.id, str(path), contract) for contract in new.contracts]
    senders = []
    for place in dict.fromkeys(against):
        lacks_path = place.startswith("git:") and place.count(":") < 2
        if not place or (lacks_path and not path):
            raise click.UsageError("--against takes a path, git:REF:PATH or, with --next, git:REF.")
        with previous_release(place, path or File(), new or Loaded()) as (old, _, _):
            senders += [Sender(contract.id, place, contract) for contract in validated(old).contracts]
    return senders


def _progress(jobs: Iterable[Queued], total: int | None) -> Iterable[Queued]:
    if not sys.stderr.isatty():
        yield from jobs
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "Scanning", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=total)
        for done, job in enumerate(jobs, 1):
            if done % 500 == 1:
                bar.update(task, completed=done, total=max(total, done) if total else total)
            yield job
