"""The ids under which a job is queued and its runs are kept."""

from collections.abc import Iterator
from dataclasses import replace

from jobcompat.checks.rule import Notice, Rule, changed_key
from jobcompat.contracts.model import Contract
from jobcompat.values import show

PINNED_JOB_ID_CHANGED = Rule(
    "PINNED_JOB_ID_CHANGED",
    "error",
    rank=40,
    when="The task's `id` changed, and the previous one was explicit.",
    why="Queued jobs carry the old id, which no new worker answers to; old workers do not know the new one.",
    help="Keep the old `id`. To really change it, add a task with the new id, and remove the old one once "
    "it has drained.",
    plan_avoids=True,
)
DEFAULT_DERIVED_JOB_ID_RENAME = Rule(
    "DEFAULT_DERIVED_JOB_ID_RENAME",
    "error",
    rank=50,
    when="The task's `id` changed, and the previous one came from its name.",
    why="Renaming or moving the function changed what goes on the queue. Queued jobs keep the old id.",
    help="Pin the old id, in the source and as `id`. The name is then free to change.",
    plan_avoids=True,
)
TASK_ID_CHANGED = Rule(
    "TASK_ID_CHANGED",
    "error",
    rank=70,
    when="`taskId` changed, other than by following `id`.",
    why="Runs, retries and results are kept under the task's id.",
    help="Keep the old `taskId`, or acknowledge this once no run of the old task is left.",
)
HISTORICAL_RUNS_PINNED = Rule(
    "HISTORICAL_RUNS_PINNED",
    "warning",
    rank=140,
    when="The task's `id` changed, and the previous task `hasHistoricalRuns`.",
    why="Those runs stay under the old id, in dashboards and for replays.",
    help="Keep the old id, or keep a way to look those runs up and replay them.",
)


def in_change(old: Contract, new: Contract) -> Iterator[Notice]:
    renamed = PINNED_JOB_ID_CHANGED if old.id_source == "explicit" else DEFAULT_DERIVED_JOB_ID_RENAME
    for notice in changed_key(renamed, "id", old.id, new.id):
        help = f"Give the task its old id, {show(old.id)}, as its name." if new.is_from_source else None
        yield replace(notice, previous_id=old.id, help=help)
    if (old.task_id, new.task_id) != (old.id, new.id):
        yield from changed_key(TASK_ID_CHANGED, "taskId", old.task_id, new.task_id)
    if old.has_historical_runs and old.id != new.id:
        message = f"Earlier runs stay under the id {show(old.id)}."
        yield Notice(HISTORICAL_RUNS_PINNED, message, identity=old.id, place=("id",))
