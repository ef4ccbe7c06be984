"""Counts jobs by version, and keeps a few examples of each kind of trouble."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Final, Literal, TypeAlias

from msgspec import UNSET, Struct

from jobcompat.checks.functions import index_in, jobs_in
from jobcompat.checks.report import Part
from jobcompat.contracts.model import Contract
from jobcompat.formats.solver.budget import Undecided
from jobcompat.messages import JobPlace, JobTally, Waiting
from jobcompat.scan.attribution import Sender, is_pending
from jobcompat.scan.functions import Functions
from jobcompat.scan.job import Queued
from jobcompat.scan.layout import Setup
from jobcompat.scan.objects import possible_senders, takes_objects
from jobcompat.scan.pickles.imports import Modules
from jobcompat.scan.trial import FailureKind, Trial, Why
from jobcompat.values import Json

TroubleKind: TypeAlias = FailureKind | Literal["unknown", "unreadable", "unfit"]
_EXAMPLES: Final = 3
_MOST_STRANGERS: Final = 100
_OTHERS: Final = "(others)"
_YEAR_3000: Final = 32_503_680_000


class ShownJob(Part, frozen=True):
    """For a later step, `id` and `queue` are those of the message that carries it."""

    id: str
    queue: str
    place: JobPlace
    why: str
    payload: Any = UNSET


class Trouble(Struct):
    """`fails` says that these jobs make the new release fail. `job` is null where it cannot be read."""

    kind: TroubleKind
    job: str | None
    fails: bool
    count: int
    examples: list[ShownJob]


@dataclass(slots=True)
class _Count:
    count: int = 0
    oldest: float = _YEAR_3000

    def add(self, job: Queued) -> None:
        self.count += 1
        if job.at and 0 < job.at < self.oldest:
            self.oldest = job.at

    def waiting(self) -> Waiting:
        oldest = datetime.fromtimestamp(self.oldest, UTC) if self.oldest < _YEAR_3000 else None
        return Waiting(self.count, oldest)


class Tally:
    def __init__(self, senders: Sequence[Sender], new: Sequence[Contract] | None, setup: Setup) -> None:
        """`new` is the release whose workers are tried, if any."""
        self._setup, self.has_new_release = setup, new is not None
        self._senders: dict[str, list[Sender]] = {}
        for sender in senders:
            if not sender.contract.is_an_index:
                self._senders.setdefault(sender.contract.id, []).append(sender)
        self._trials = {contract.id: Trial(contract) for contract in jobs_in(new or ())}
        self._functions = Functions(senders, index_in(new or ()))
        contracts = [*(sender.contract for sender in senders), *(new or ())]
        self._whole_queues = {contract.id for contract in contracts if contract.id == contract.queue}
        self._modules = Modules(setup.new_files)
        self._places: dict[str, Counter[JobPlace]] = defaultdict(Counter)
        self._versions: dict[str, dict[str, _Count]] = defaultdict(lambda: defaultdict(_Count))
        self._unknown: dict[str, _Count] = defaultdict(_Count)
        self._strangers: set[str] = set()
        self._troubles: dict[tuple[bool, str | None, TroubleKind], Trouble] = {}
        self.total = self.nameless = self.failing = 0

    def add(self, job: Queued) -> None:
        if job.name is None:
            if job.place != "step":
                self.total += 1
            self.nameless += 1
            self._note("unreadable", None, job, job.unreadable or "")
            return
        # A contract that stands for a whole queue is not for a job of that name in another.
        ids = [id for id in job.contract_ids if id == job.queue or id not in self._whole_queues] or [job.name]
        senders, *others = [self._senders[id] for id in ids if id in self._senders] or [[]]
        trial = next((self._trials[id] for id in ids if id in self._trials), None)
        senders = senders or self._functions.senders(job.name)
        trial = trial or self._functions.trial(job.name)
        # Outside the queues that the user names, a job counts only if a contract has its id.
        is_elsewhere = self._setup.queues and job.queue not in self._setup.queues
        if is_elsewhere and not senders and not trial:
            return
        self.total += 1
        name = senders[0].contract.id if senders else self._stranger(job.name)
        if job.name not in self._senders:
            others += [self._senders[id] for id in job.may_be if id in self._senders]
        try:
            fits = _fits(senders, job)
            failure = trial.failure(fits, job) if trial and job.forms else None
            fits_of_others = [_fits(versions, job) for versions in others]
        except (Undecided, RecursionError, OverflowError, ValueError):
            fits, failure, job.unreadable = [], None, "it is too deep or too large to check"
            fits_of_others = [[] for _ in others]
        names = {sender.job for sender in senders} or {name}
        for each in names:
            self._places[each][job.place] += 1
        self._count(job, names, fits)
        # Another release may have known it by another id.
        for versions, other_fits in zip(others, fits_of_others, strict=True):
            if other_fits or not fits:
                self._count(job, {sender.job for sender in versions}, other_fits)

        if job.unreadable:
            self._note("unreadable", name, job, job.unreadable)
        elif trial and (missing := self._modules.missing(job.imports)):
            self._note("rejected", name, job, f"its pickle needs `{missing}`, which the new release lacks")
        elif failure:
            self._note(failure.kind, name, job, failure.why)
        elif not trial and not senders:
            self._note("unknown", name, job, "no contract has this id")
        elif not trial and self.has_new_release:
            self._note("unknown", name, job, "the new release has no such task")
        elif not fits:
            self._note("unfit", name, job, "no version could have sent it")

    def _stranger(self, name: str) -> str:
        """What to count a job as when no version has its id. Only so many such names are kept."""
        if len(self._strangers) < _MOST_STRANGERS:
            self._strangers.add(name[:255])
        return name[:255] if name[:255] in self._strangers else _OTHERS

    def _count(self, job: Queued, names: set[str], fits: list[tuple[Sender, Json]]) -> None:
        for name in names:
            self._places.setdefault(name, Counter())
            if not fits:
                self._unknown[name].add(job)
        for name, version in dict.fromkeys((sender.job, sender.version) for sender, _ in fits):
            self._versions[name][version].add(job)

    def _note(self, kind: TroubleKind, name: str | None, job: Queued, why: Why) -> None:
        is_excused = kind == "unfit" or (job.place == "dead" and self._setup.ignore_dead)
        fails = self.has_new_release and not is_excused
        if fails:
            self.failing += 1
        first = Trouble(kind, name, fails=fails, count=0, examples=[])
        trouble = self._troubles.setdefault((fails, name, kind), first)
        trouble.count += 1
        if len(trouble.examples) < _EXAMPLES:
            payload = job.forms[0] if self._setup.show_payloads and job.forms else UNSET
            why = why() if callable(why) else why
            trouble.examples.append(ShownJob(job.id[:255], job.queue, job.place, why=why, payload=payload))

    def jobs(self) -> dict[str, JobTally]:
        jobs = {}
        for name, places in sorted(self._places.items()):
            versions = {version: count.waiting() for version, count in self._versions[name].items()}
            jobs[name] = JobTally(dict(places), versions, self._unknown[name].waiting())
        return jobs

    def troubles(self) -> list[Trouble]:
        """Those that fail come last, next to the verdict."""
        return sorted(self._troubles.values(), key=lambda each: (each.fails, each.job or "", each.kind))


def _fits(senders: list[Sender], job: Queued) -> list[tuple[Sender, Json]]:
    """The versions that could have sent the job, each with the first form that it could have."""
    fits = []
    for sender in possible_senders(senders, job) if job.objects else senders:
        could_send = sender.may_send if job.place in ("step", "dead") or job.objects else sender.sent
        for form in job.forms_for(sender.format):
            if job.objects and is_pending(form) and not takes_objects(sender, job):
                continue
            if sender.contract.enqueues and could_send(form):
                fits.append((sender, form))
                break
    return fits
