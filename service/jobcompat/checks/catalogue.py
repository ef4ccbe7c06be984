"""Every finding, in the order in which findings are reported. `jobcompat explain` and the docs show this."""

from typing import Final, NamedTuple

from jobcompat.checks.report import Severity


class Rule(NamedTuple):
    """`severity` is the usual one, and `exceptions` says where it is another."""

    severity: Severity
    when: str
    why: str
    help: str
    exceptions: str = ""


CATALOGUE: Final[dict[str, Rule]] = {
    "LEGACY_JOBS_DISABLED": Rule(
        "error",
        "The job uses a function target, and legacy jobs are not enabled.",
        "Without the opt-in, the framework has nothing to run for this job.",
        "Set `legacy.legacyJobsEnabled`, or move the job to a task.",
    ),
    "LEGACY_ALIAS_CONFLICT": Rule(
        "error",
        "A legacy key stands beside its replacement: `job` and `jobs`, `defaults.job` and `defaults.jobs`, "
        "or `profile` and `service`.",
        "Two versions of the framework may each heed another of the two.",
        "Remove the legacy key.",
    ),
    "LEGACY_ALIAS_DEPRECATED": Rule(
        "warning",
        "The job is configured with legacy keys.",
        "They work today, and may not after an upgrade of the framework.",
        "Move to the keys that replace them.",
    ),
    "PINNED_JOB_ID_CHANGED": Rule(
        "error",
        "The job's `id` changed, and the previous one was explicit.",
        "Queued jobs carry the old id, which no new worker answers to; old workers do not know the new one.",
        "Keep the old `id`. To really change it, add a job with the new id, and remove the old one once it "
        "has drained.",
    ),
    "DEFAULT_DERIVED_JOB_ID_RENAME": Rule(
        "error",
        "The job's `id` changed, and the previous one came from its name.",
        "Renaming or moving the function changed what goes on the queue. Queued jobs keep the old id.",
        "Pin the old id, in the source and as `id`. The name is then free to change.",
    ),
    "IMPLICIT_TO_EXPLICIT_BINDING": Rule(
        "warning",
        "`binding` is no longer `implicit`.",
        "The job may now resolve to another task or service than queued jobs were meant for.",
        "Check that the binding leads to the task that ran this job before.",
    ),
    "TASK_ID_CHANGED": Rule(
        "error",
        "`taskId` changed, other than by following `id`.",
        "Runs, retries and results are kept under the task's id.",
        "Keep the old `taskId`, or acknowledge this once no run of the old task is left.",
    ),
    "TASK_VERSION_CHANGED": Rule(
        "warning",
        "`taskVersion` changed.",
        "On a shared queue a version is only a label: any worker may get any job. Where runs are pinned it "
        "is a boundary, and the jobs of the old version need its workers to the end.",
        "Where runs are pinned, keep the old workers until their runs are over, and acknowledge this to say "
        "so. On a shared queue, the payloads must still be compatible.",
        "an error where either version is pinned",
    ),
    "TASK_INPUT_SCHEMA_CHANGED": Rule(
        "info",
        "What producers send changed.",
        "The pairs judge whether that is safe. With only `inputSchemaHash`, nothing can.",
        "Give the schema as `input` to have the change judged, or check it yourself and acknowledge this.",
        "an error where a side has only a hash",
    ),
    "TASK_OUTPUT_SCHEMA_CHANGED": Rule(
        "info",
        "The job's result changed.",
        "Stored results outlive a release, and old code may wait for a result that a new worker writes.",
        "Keep the result readable both ways: add optional fields, and keep those that were required.",
        "an error unless each side reads the other's results",
    ),
    "PUBLIC_CLIENT_FINGERPRINT_CHANGED": Rule(
        "error",
        "`publicFingerprint` or `clientFingerprint` changed.",
        "Clients that were generated from the old contract may no longer be able to call the job.",
        "Regenerate and release the clients, then acknowledge this.",
    ),
    "DEDUPE_SCOPE_CHANGED": Rule(
        "error",
        "`dedupeScope` changed.",
        "Old and new producers no longer see each other's duplicates, so work may run twice or be dropped.",
        "Keep the scope, or let the old deduplication keys expire and acknowledge this.",
    ),
    "SCHEDULE_TARGET_CHANGED": Rule(
        "warning",
        "The set of `scheduleIds` changed.",
        "A stored schedule may go on firing under its old id, beside the new one.",
        "Delete the schedules that are gone, and check that none fires twice.",
    ),
    "HISTORICAL_RUNS_PINNED": Rule(
        "warning",
        "The job's `id` changed, and the previous job `hasHistoricalRuns`.",
        "Those runs stay under the old id, in dashboards and for replays.",
        "Keep the old id, or keep a way to look those runs up and replay them.",
    ),
    "QUEUE_CHANGED": Rule(
        "warning",
        "`queue` changed.",
        "Jobs that wait in the old queue stay there.",
        "Have workers serve both queues until the old one has drained.",
    ),
    "JOB_ADDED": Rule(
        "warning",
        "There is no previous job.",
        "A worker that gets a job which it does not know fails it, and most frameworks do not retry that.",
        "Have its workers running before anything enqueues it.",
    ),
    "JOB_REMOVED": Rule(
        "error",
        "The release lacks a job whose payloads still count.",
        "Jobs that are queued, delayed or waiting for a retry would reach workers that do not know them.",
        "Keep the job with `reads` and no `input` until its jobs have drained, and then remove it.",
    ),
    "NO_WORKER_READY": Rule(
        "error",
        "Producers would start while a worker that can get the job does not know it, or while none would "
        "run; or the `workerApp` has no such job.",
        "The first jobs would fail as unknown, or wait with nobody to run them.",
        "Deploy the workers first (`--role worker`), record that as finished, and then deploy the producers.",
        "a warning for the pool that is being replaced under `workers-first`",
    ),
    "GENERATION_STILL_NEEDED": Rule(
        "error",
        "The last workers that can get some counted payloads would go.",
        "Those jobs would wait for ever: pinned workers get only the jobs of their own `taskVersion`.",
        "Keep these workers until those jobs are over, and deploy the new ones to another pool.",
    ),
    "PAYLOAD_REJECTED": Rule(
        "error",
        "Some payload fits no shape of a worker that may get it, or the worker's intent fails on it.",
        "The job fails on every attempt, until it is dropped or a worker that can read it gets it.",
        "Ship it in three releases: read both shapes; once those workers are everywhere, write the new one; "
        "once the old jobs have drained, stop reading the old one.",
    ),
    "INTENT_CHANGED": Rule(
        "error",
        "A worker reads a payload without an error, and takes it to mean something else.",
        "Nothing fails, so nobody notices: the job charges another amount, or waits in another unit.",
        "Give the new meaning a field or a version of its own, and have workers read both before producers "
        "send it.",
    ),
    "FIELD_REMOVED": Rule(
        "error",
        "New workers ignore a field that queued jobs still carry, and that their own workers read.",
        "Those jobs run without it. A renamed optional field loses its value in just this way.",
        "Stop sending the field, keep it in `reads` until those jobs have drained, and then drop it. For a "
        "rename, read both names first.",
    ),
    "READER_DROPPED": Rule(
        "error",
        "Offline, the new release cannot read a shape that the previous one read and did not send.",
        "Earlier releases sent that shape, and only a registry can know that their jobs are gone.",
        "Check against the registry, which knows which jobs may still be queued; or acknowledge this once "
        "they have drained.",
    ),
    "UNPROVEN": Rule(
        "error",
        "There is neither a proof that a pair is safe nor a payload that breaks it.",
        "Compatible means proved, so what cannot be decided blocks.",
        "Simplify the part that is named, or write it the same way on both sides; or check it yourself and "
        "acknowledge this.",
    ),
    "FIELD_IGNORED": Rule(
        "warning",
        "Old workers ignore a field that new producers send.",
        "During the rollout and after a rollback, some jobs run as if it were not there.",
        "If the job is wrong without the field, declare that as `intent`, and deploy the workers first.",
    ),
    "UNKNOWN_KEYWORD": Rule(
        "warning",
        "A schema keyword looks misspelt, or is one that the schema's draft ignores.",
        "Validators pass over it, so it constrains nothing, and the check does not count on it.",
        "Mend the keyword, or start it with `x-` if it is your own.",
    ),
    "LOSSY_PROMOTION": Rule(
        "warning",
        "A promotion that the format allows, though some values suffer: Avro's long to double, bytes to "
        "string, or a symbol to the enum's default; a number that an open Protobuf enum has no name for.",
        "The specification counts it as readable, and so does the check; the witness is a value "
        "that suffers.",
        "Keep the old type if such values can occur.",
    ),
}
