"""A job that one release has and the other lacks."""

from collections.abc import Iterator, Sequence
from typing import Final

from jobcompat.checks.callers import ends_with_its_source
from jobcompat.checks.change import Party
from jobcompat.checks.history.sides import counts_of
from jobcompat.checks.rule import Notice, Rule

JOB_ADDED = Rule(
    "JOB_ADDED",
    "warning",
    rank=160,
    when="There is no previous task.",
    why="A worker fails a job whose task it does not know, and most frameworks do not retry that.",
    help="Have its workers running before anything enqueues it.",
)
JOB_REMOVED = Rule(
    "JOB_REMOVED",
    "error",
    rank=170,
    when="The release lacks a task whose jobs may still be queued, or its workers no longer have it.",
    why="Jobs that are queued, delayed or waiting for a retry would reach workers that do not know them.",
    help="Keep the task with `reads` and no `input` until its jobs have drained, and then remove it.",
    exceptions="a warning for a periodic task that goes with its schedule, and for a "
    "rollback onto guarded workers",
    plan_avoids=True,
)

ADDED: Final = Notice(JOB_ADDED, "This task is new: old workers do not know it.", place=("name",))
_GONE: Final = "The task is gone, and jobs of it may still be queued."
_WITH_ITS_SCHEDULE: Final = Notice(
    JOB_REMOVED,
    "The task is gone, and only a schedule sent it. A run that is still queued will be lost.",
    severity="warning",
    help="If that run matters, keep the task until it has been done.",
)
_IF_NONE = "If nothing does, acknowledge this."
_HELP_BY_CALLERS: Final = {
    None: "Remove the calls in one release, and keep the function. Delete it once `retention` has passed.",
    "none": f"No caller is in sight, so another service or an earlier release may send it. {_IF_NONE}",
    "itself": "The task enqueues itself, so its jobs may never run out. Remove that call in one release, and "
    "delete the task once `retention` has passed. If none is left, acknowledge this.",
    "unresolved": "An unresolved sender may name this task. `jobcompat extract` lists it, with the "
    f"setting that says what it sends. {_IF_NONE}",
    "stored-schedule": "Code has saved a schedule for it, which outlives the source. Delete the schedule "
    "where it is stored, wait for its last run, and then acknowledge this.",
}
_IN_THE_DATABASE: Final = (
    "Schedules in django-celery-beat's database outlive the source, and one may name this task. Delete any "
    "such row, wait for its last run, and then acknowledge this."
)


def removed_for(payloads: Sequence[Party], message: str = _GONE, help: str | None = None) -> Iterator[Notice]:
    """`payloads` would reach workers that do not know the job."""
    if lost := [party for party in payloads if not ends_with_its_source(party.contract)]:
        newest = max(lost, key=lambda party: party.age)
        yield Notice(JOB_REMOVED, message, age=newest.age, counts=counts_of(lost), help=help or _help(newest))
    elif payloads:
        yield _WITH_ITS_SCHEDULE


def _help(newest: Party) -> str | None:
    contract = newest.contract
    if contract.schedule_store == "database" and contract.callers in ("none", "schedule"):
        return _IN_THE_DATABASE
    return _HELP_BY_CALLERS.get(contract.callers) if contract.callers or contract.is_from_source else None
