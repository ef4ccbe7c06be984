"""A job that one release has and the other lacks."""

from collections.abc import Iterator, Sequence
from typing import Final

from jobcompat.checks.change import Party
from jobcompat.checks.history.sides import counts_of
from jobcompat.checks.rule import Notice, Rule

JOB_ADDED = Rule(
    "JOB_ADDED",
    "warning",
    rank=160,
    when="There is no previous job.",
    why="A worker that gets a job which it does not know fails it, and most frameworks do not retry that.",
    help="Have its workers running before anything enqueues it.",
)
JOB_REMOVED = Rule(
    "JOB_REMOVED",
    "error",
    rank=170,
    when="The release lacks a job whose payloads still count, or its workers no longer have the task.",
    why="Jobs that are queued, delayed or waiting for a retry would reach workers that do not know them.",
    help="Keep the job with `reads` and no `input` until its jobs have drained, and then remove it.",
    plan_avoids=True,
)

ADDED: Final = Notice(JOB_ADDED, "This job is new: old workers do not know it.", place=("name",))
REMOVED: Final = Notice(JOB_REMOVED, "The job is gone, and jobs of it may still be queued.")


def removed_for(payloads: Sequence[Party], message: str = REMOVED.message) -> Iterator[Notice]:
    """`payloads` would reach workers that do not know the job."""
    if payloads:
        newest = max(party.age for party in payloads)
        yield Notice(JOB_REMOVED, message, age=newest, counts=counts_of(payloads))
