"""The other keys of a contract that cannot simply change: its binding, its schedules and the like."""

from collections.abc import Iterator

from jobcompat.checks.report import Severity
from jobcompat.checks.rule import Notice, Rule, changed_key
from jobcompat.contracts.model import Contract

IMPLICIT_TO_EXPLICIT_BINDING = Rule(
    "IMPLICIT_TO_EXPLICIT_BINDING",
    "warning",
    rank=60,
    when="`binding` is no longer `implicit`.",
    why="The id may now lead to other code, or to another service, than queued jobs were meant for.",
    help="Check that the binding leads to the code that ran these jobs before.",
)
TASK_VERSION_CHANGED = Rule(
    "TASK_VERSION_CHANGED",
    "warning",
    rank=80,
    when="`taskVersion` changed.",
    why="On a shared queue a version is only a label: any worker may get any job. Where runs are pinned it "
    "is a boundary, and the jobs of the old version need its workers to the end.",
    help="Where runs are pinned, keep the old workers until their runs are over, and acknowledge this to "
    "say so. On a shared queue, the payloads must still be compatible.",
    exceptions="an error where either version is pinned",
)
PUBLIC_CLIENT_FINGERPRINT_CHANGED = Rule(
    "PUBLIC_CLIENT_FINGERPRINT_CHANGED",
    "error",
    rank=110,
    when="`publicFingerprint` or `clientFingerprint` changed.",
    why="Clients that were generated from the old contract may no longer be able to call the task.",
    help="Regenerate and release the clients, then acknowledge this.",
)
DEDUPE_SCOPE_CHANGED = Rule(
    "DEDUPE_SCOPE_CHANGED",
    "error",
    rank=120,
    when="`dedupeScope` changed.",
    why="Old and new producers no longer see each other's duplicates, so work may run twice or be dropped.",
    help="Keep the scope, or let the old deduplication keys expire and acknowledge this.",
)
SCHEDULE_TARGET_CHANGED = Rule(
    "SCHEDULE_TARGET_CHANGED",
    "warning",
    rank=130,
    when="The set of `scheduleIds` changed.",
    why="A stored schedule may go on firing under its old id, beside the new one.",
    help="Delete the schedules that are gone, and check that none fires twice.",
)


def in_change(old: Contract, new: Contract) -> Iterator[Notice]:
    if old.binding == "implicit":
        yield from changed_key(IMPLICIT_TO_EXPLICIT_BINDING, "binding", old.binding, new.binding)
    severity: Severity | None = "error" if "pinned" in (old.routing, new.routing) else None
    yield from changed_key(TASK_VERSION_CHANGED, "taskVersion", old.task_version, new.task_version, severity)
    yield from _fingerprints(old, new)
    yield from changed_key(DEDUPE_SCOPE_CHANGED, "dedupeScope", old.dedupe_scope, new.dedupe_scope)
    yield from changed_key(SCHEDULE_TARGET_CHANGED, "scheduleIds", old.schedule_ids, new.schedule_ids)


def _fingerprints(old: Contract, new: Contract) -> Iterator[Notice]:
    """One finding for both."""
    rule = PUBLIC_CLIENT_FINGERPRINT_CHANGED
    notices = [
        *changed_key(rule, "publicFingerprint", old.public_fingerprint, new.public_fingerprint),
        *changed_key(rule, "clientFingerprint", old.client_fingerprint, new.client_fingerprint),
    ]
    if notices:
        message = " ".join(notice.message for notice in notices)
        yield Notice(rule, message, [notice.identity for notice in notices], notices[0].place)
