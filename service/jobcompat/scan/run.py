"""One scan, from the connection to the counts."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Final

from jobcompat.checks.report import Part
from jobcompat.contracts.model import Contract
from jobcompat.frameworks.bullmq.messages import BullMQ
from jobcompat.frameworks.celery.messages import Celery
from jobcompat.frameworks.dramatiq.messages import Dramatiq
from jobcompat.messages import Counts, Framework
from jobcompat.scan.attribution import Sender
from jobcompat.scan.brokers.redis.connection import connect
from jobcompat.scan.job import Queued
from jobcompat.scan.reader import Reader, Setup
from jobcompat.scan.seen_messages import Seen
from jobcompat.scan.tally import Tally, Trouble

READERS: Final[dict[Framework, type[Reader]]] = {"celery": Celery, "dramatiq": Dramatiq, "bullmq": BullMQ}


class Findings(Part, frozen=True):
    """Only `counts` may leave this machine. `failing` is how many jobs the new workers may not read."""

    counts: Counts
    troubles: list[Trouble]
    failing: int


def scan(
    url: str,
    framework: Framework,
    setup: Setup,
    senders: Sequence[Sender],
    new: Sequence[Contract] | None = None,
    *,
    ignore_dead: bool = False,
    show_payloads: bool = False,
    progress: Callable[[Iterable[Queued], int | None], Iterable[Queued]] = lambda jobs, _: jobs,
) -> Findings:
    contracts = [*(sender.contract for sender in senders), *(new or ())]
    setup = replace(setup, expected={contract.queue for contract in contracts if contract.queue})
    with connect(url) as broker, closing(Seen()) as seen:
        reader = READERS[framework](broker, setup, seen)
        tally = Tally(senders, new, reader.ids, setup.queues, ignore_dead, show_payloads)
        with closing(reader.jobs()) as jobs:
            for job in progress(jobs, reader.size()):
                tally.add(job)
    gaps = sorted(reader.gaps)
    if not reader.queues:
        gaps.append(f"there is no {type(reader).__name__} queue here: check the database and --prefix")
    else:
        gaps += [f"the queue `{name}` was not found" for name in setup.queues if name not in reader.queues]
    if tally.nameless:
        gaps.append("some messages cannot be read, and might be any job")
    queues = tuple(sorted(name for name in reader.queues if not setup.queues or name in setup.queues))
    counts = Counts(framework, queues, tuple(gaps), tally.total, tally.nameless, tally.jobs())
    return Findings(counts, tally.troubles(), tally.failing)
