"""What the scripts report of an app, as definitions and remarks."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, Literal

import msgspec

from jobcompat.contracts.model import Reach
from jobcompat.contracts.sources import Location
from jobcompat.extract.language import Folder, Found
from jobcompat.extract.model import (
    Arguments,
    Definition,
    EnqueueSite,
    Footprint,
    Parameter,
    Remark,
    Unknown,
    Unparsable,
)


class _Part(msgspec.Struct, frozen=True, rename="camel"):
    pass


class Place(_Part, frozen=True):
    file: str
    line: int
    code: str
    within: list[str]

    @property
    def path(self) -> str:
        """Such as `src.outbox.Outbox.flush`."""
        return ".".join([*self.file.rpartition(".")[0].split("/"), *self.within])


class Site(_Part, frozen=True):
    place: Place
    is_recurring: bool
    is_pruned: bool = False
    is_in_the_job: bool = False  # Its handler saves this data for the next attempt.
    name: str | None = None
    data: Any = None  # Without it, the handler's type says what is sent.


class Outcome(_Part, frozen=True):
    """A job's result, or its progress."""

    name: str
    uses: Any
    sent: list[Any]
    type: Any = None


class Job(_Part, frozen=True):
    framework: str
    queue: str
    place: Place
    worker: Reach
    uses: Any
    sites: list[Site]
    stand_ins: list[str]
    outcomes: list[Outcome]
    is_alone: bool = False  # The only one in its queue.
    name: str | None = None
    type: Any = None

    @property
    def id(self) -> str:
        return self.queue if self.name is None else f"{self.queue}:{self.name}"


class Doubt(_Part, frozen=True):
    kind: Literal["send", "queue", "handler"]
    place: Place
    queue: str | None = None


class Fault(_Part, frozen=True):
    file: str
    line: int
    message: str


class Survey(_Part, frozen=True):
    jobs: list[Job]
    doubts: list[Doubt]
    footprint: list[str]
    called: list[str]
    faults: list[Fault]


def found_in(survey: Survey, folder: Folder) -> Found:
    """Raises Unparsable."""
    for fault in survey.faults:
        raise Unparsable(f"{_location(fault, folder)}: {fault.message}")
    sends = [doubt for doubt in survey.doubts if doubt.kind == "send"]
    definitions = [
        _definition(job, any(_may_send(each, job, folder) for each in sends), folder) for job in survey.jobs
    ]
    unsettled = (doubt for doubt in survey.doubts if doubt.kind != "send" or _stated(doubt, folder) is None)
    return Found(
        definitions,
        [_remark(doubt, folder) for doubt in unsettled],
        Footprint(set(survey.footprint), set(survey.called)),
    )


def _location(place: Place | Fault, folder: Folder) -> Location:
    return folder.tree.location(folder.path / place.file, place.line)


def _stated(send: Doubt, folder: Folder) -> list[str] | None:
    """The ids that the settings say it sends."""
    senders = folder.settings.senders.items()
    lists = [ids for place, ids in senders if f"{send.place.path}.".startswith(f"{place}.")]
    return [id for ids in lists for id in ids] if lists else None


def _may_send(send: Doubt, job: Job, folder: Folder) -> bool:
    if (stated := _stated(send, folder)) is not None:
        return any(fnmatchcase(job.id, pattern) for pattern in stated)
    return send.queue == job.queue or (send.queue is None and not job.sites)


def _definition(job: Job, has_other_calls: bool, folder: Folder) -> Definition:
    location = _location(job.place, folder)
    sites = [
        EnqueueSite(
            _location(site.place, folder),
            [] if site.data is None else [Arguments((site.data,), name=site.name)],
            is_in_the_job=site.is_in_the_job,
            is_retry=site.is_in_the_job,
            code=site.place.code,
            is_recurring=site.is_recurring,
        )
        for site in job.sites
    ]
    definition = Definition(
        name=job.id,
        path=job.place.path,
        location=location,
        header=job.place.code,
        id=job.id,
        is_named=True,
        queue=Unknown(spelled[1]) if (spelled := re.fullmatch("<(.*)>", job.queue)) else job.queue,
        parameters=[Parameter("data", location, "positional-only", job.type, uses=job.uses)],
        sites=sites,
        schedules=[],
        has_other_calls=has_other_calls or not all(site.calls for site in sites),
        has_other_callers=has_other_calls,
        serializers={f"{job.framework}:json"},
        accepts={f"{job.framework}:json"},
        other_queues=frozenset(),
        stand_ins=frozenset(job.stand_ins),
        has_stored_schedule=any(site.is_recurring and not site.is_pruned for site in job.sites),
        only_named_queues=True,
        worker=job.worker,
        binding="javascript",
        waits_for_workers=job.is_alone,
    )
    return replace(definition, result=_result(job.outcomes, definition)) if job.outcomes else definition


def _result(outcomes: list[Outcome], job: Definition) -> Definition:
    """Each is an argument. None depends on another, so it is enough that each value is in some call."""
    count = max(len(each.sent) for each in outcomes)
    calls = [Arguments(tuple(each.sent[n % len(each.sent)] for each in outcomes)) for n in range(count)]
    return replace(
        job,
        parameters=[
            Parameter(each.name, job.location, "positional-only", each.type, uses=each.uses)
            for each in outcomes
        ],
        sites=[EnqueueSite(job.location, calls, is_in_the_job=False)],
        stand_ins=frozenset(),
    )


def _remark(doubt: Doubt, folder: Folder) -> Remark:
    location = _location(doubt.place, folder)
    if doubt.kind == "send":
        message = "this may enqueue a job whose queue or name is not known until the app runs"
        return Remark(
            location, message, f'senders."{doubt.place.path}" = ["ID", "PATTERN*"]', is_by_unknown_id=True
        )
    if doubt.kind == "queue":
        return Remark(location, "this worker's queue is not known until the app runs", hides_tasks=True)
    return Remark(
        location, f"the handler of `{doubt.queue}` cannot be followed, so all of its data counts as read"
    )
