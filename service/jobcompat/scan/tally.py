"""Counts jobs by version, and keeps a few examples of each kind of trouble."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Final, Literal, TypeAlias

from msgspec import UNSET

from jobcompat.checks.report import Part
from jobcompat.contracts.model import Contract
from jobcompat.formats.solver.budget import Undecided
from jobcompat.messages import JobPlace, JobTally, Waiting
from jobcompat.scan.attribution import Sender
from jobcompat.scan.job import Queued
from jobcompat.scan.trial import FailureKind, Workers
from jobcompat.values import Json

TroubleKind: TypeAlias = FailureKind | Literal["unknown", "unreadable", "unfit"]
_EXAMPLES: Final = 3
_MOST_STRANGERS: Final = 100
_OTHERS: Final = "(others)"
_YEAR_3000: Final = 32_503_680_000


class Example(Part, frozen=True):
    """For a later step, `id` and `queue` are those of the message that carries it."""

    id: str
    queue: str
    place: JobPlace
    why: str
    payload: Any = UNSET


class Trouble(Part, frozen=True):
    """`fails` says that these jobs make the new release fail. `job` is null where it cannot be read."""

    kind: TroubleKind
    job: str | None
    fails: bool
    count: int
    examples: list[Example]


@dataclass(slots=True)
class _Count:
    count: int = 0
    oldest: float = _YEAR_3000

    def add(self, job: Queued) -> None:
        self.count += 1
        if job.at and 0 < job.at < self.oldest:
            self.oldest = job.at

    def waiting(self) -> Waiting:
        return Waiting(
            self.count, datetime.fromtimestamp(self.oldest, UTC) if self.oldest < _YEAR_3000 else None
        )


@dataclass(slots=True)
class _Job:
    places: Counter[JobPlace] = field(default_factory=Counter)
    versions: dict[str, _Count] = field(default_factory=dict)
    unknown: _Count = field(default_factory=_Count)


class Tally:
    """`new` is the release whose workers are tried, if any. `ids` gives those that a job's contract may have.

    Where the app's `queues` are named, a job elsewhere counts only if a contract has its id.
    """

    def __init__(
        self,
        senders: Iterable[Sender],
        new: Iterable[Contract] | None,
        ids: Callable[[str, str], tuple[str, ...]],
        queues: Iterable[str] = (),
        ignore_dead: bool = False,
        show_payloads: bool = False,
    ) -> None:
        self._senders: dict[str, list[Sender]] = {}
        for sender in senders:
            self._senders.setdefault(sender.contract.id, []).append(sender)
        self._workers = None if new is None else {contract.id: Workers(contract) for contract in new}
        self._ids, self._queues = ids, set(queues)
        self._ignore_dead, self._show_payloads = ignore_dead, show_payloads
        self._jobs: dict[str, _Job] = {}
        self._strangers: set[str] = set()
        self._troubles: Counter[tuple[TroubleKind, str | None, bool]] = Counter()
        self._examples: dict[tuple[TroubleKind, str | None, bool], list[Example]] = {}
        self.total = self.nameless = self.failing = 0

    def add(self, job: Queued) -> None:
        if job.name is None:
            self.total += job.place != "step"
            self.nameless += 1
            self._note("unreadable", None, job, lambda: job.unreadable or "", fails=True)
            return
        ids = self._ids(job.name, job.queue)
        id = next((id for id in ids if id in self._senders), None)
        workers = (
            next((self._workers[id] for id in ids if id in self._workers), None) if self._workers else None
        )
        if id is None and workers is None and self._queues and job.queue not in self._queues:
            return
        self.total += 1
        senders = self._senders[id] if id else []
        name = id or self._stranger(job.name)
        try:
            fits = _fits(senders, job)
            failure = workers.failure(fits, job) if workers and job.forms else None
        except (Undecided, RecursionError, OverflowError, ValueError):
            fits, failure, job.unreadable = [], None, "it is too deep or too large to check"
        self._count(job, {sender.job for sender in senders} or {name}, fits)

        if job.unreadable:
            self._note("unreadable", name, job, job.unreadable.__str__, fails=True)
        elif failure:
            self._note(failure.kind, name, job, failure.why, fails=True)
        elif workers is None and (self._workers is not None or not senders):
            lacking = "no contract has this id" if not senders else "the new release has no such job"
            self._note("unknown", name, job, lambda: lacking, fails=True)
        elif not fits:
            self._note("unfit", name, job, lambda: "no version could have sent it", fails=False)

    def _stranger(self, name: str) -> str:
        if len(self._strangers) < _MOST_STRANGERS:
            self._strangers.add(name[:255])
        return name[:255] if name[:255] in self._strangers else _OTHERS

    def _count(self, job: Queued, names: set[str], fits: list[tuple[Sender, Json]]) -> None:
        for name in names:
            counts = self._jobs.get(name) or self._jobs.setdefault(name, _Job())
            counts.places[job.place] += 1
            if not fits:
                counts.unknown.add(job)
        for sender, _ in fits:
            versions = self._jobs[sender.job].versions
            (versions.get(sender.version) or versions.setdefault(sender.version, _Count())).add(job)

    def _note(
        self, kind: TroubleKind, name: str | None, job: Queued, why: Callable[[], str], fails: bool
    ) -> None:
        fails = fails and self._workers is not None and not (self._ignore_dead and job.place == "dead")
        self.failing += fails
        self._troubles[kind, name, fails] += 1
        if len(examples := self._examples.setdefault((kind, name, fails), [])) < _EXAMPLES:
            payload = job.forms[0] if self._show_payloads and job.forms else UNSET
            examples.append(Example(job.id[:255], job.queue, job.place, why(), payload))

    def jobs(self) -> dict[str, JobTally]:
        return {
            name: JobTally(
                dict(job.places),
                {version: count.waiting() for version, count in job.versions.items()},
                job.unknown.waiting(),
            )
            for name, job in sorted(self._jobs.items())
        }

    def troubles(self) -> list[Trouble]:
        """Those that fail come last, next to the verdict."""
        keys = sorted(self._troubles, key=lambda key: (key[2], key[1] or "", key[0]))
        return [Trouble(*key, self._troubles[key], self._examples[key]) for key in keys]


def _fits(senders: list[Sender], job: Queued) -> list[tuple[Sender, Json]]:
    """The versions that could have sent the job, each with the first form that it could have."""
    fits = []
    for sender in senders:
        if sender.contract.enqueues:
            for form in job.forms:
                if sender.may_send(form) if job.place == "step" else sender.sent(form):
                    fits.append((sender, form))
                    break
    return fits
