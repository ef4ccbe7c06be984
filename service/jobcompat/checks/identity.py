"""What must survive a release, apart from the payloads."""

from collections.abc import Iterator

from jobcompat.checks.change import Notice
from jobcompat.checks.compiled_shape import compile_shape
from jobcompat.checks.judge import Question, judge
from jobcompat.checks.report import Severity
from jobcompat.checks.validation import shapes_of
from jobcompat.contracts.model import Contract, Shape
from jobcompat.values import Json, pointer, show

ADDED = Notice("JOB_ADDED", "This job is new: old workers do not know it.", place=("name",))
REMOVED = Notice("JOB_REMOVED", "The job is gone, and jobs of it may still be queued.")
_REPLACED_BY = {"job": "jobs", "defaults.job": "defaults.jobs", "profile": "service"}


def on_its_own(contract: Contract) -> Iterator[Notice]:
    if legacy := contract.legacy:
        if legacy.uses_function_target and not legacy.legacy_jobs_enabled:
            message = "The job uses a function target, and legacy jobs are not enabled."
            yield Notice("LEGACY_JOBS_DISABLED", message, place=("legacy",))
        keys = sorted(set(legacy.legacy_keys))
        conflicts = [key for key in keys if _REPLACED_BY.get(key) in (*legacy.new_keys, *keys)]
        for key in conflicts:
            message = f"The legacy key `{key}` stands beside its replacement, `{_REPLACED_BY[key]}`."
            yield Notice("LEGACY_ALIAS_CONFLICT", message, key, ("legacy", "legacyKeys"))
        if keys and not conflicts:
            message = f"The job is configured with legacy keys: {', '.join(f'`{key}`' for key in keys)}."
            yield Notice("LEGACY_ALIAS_DEPRECATED", message, keys, ("legacy", "legacyKeys"))
    for place, shape in shapes_of(contract):
        for path, why in compile_shape(shape).schema.slips():
            message = f"`{path[-1]}`, at {pointer(path)} in the schema, constrains nothing: {why}"
            yield Notice(
                "UNKNOWN_KEYWORD",
                message.rstrip("?") + ".?"[why.endswith("?")],
                path,
                (*place, "schema", *path),
            )


def against(old: Contract, new: Contract) -> Iterator[Notice]:
    def changed(
        code: str, key: str, before: Json, after: Json, severity: Severity | None = None
    ) -> Iterator[Notice]:
        if before != after:
            sides = ["nothing" if side in (None, ()) else show(side) for side in (before, after)]
            yield Notice(
                code,
                f"`{key}` changes from {sides[0]} to {sides[1]}.",
                (key, before, after),
                (key,),
                severity,
            )

    renamed = "PINNED_JOB_ID_CHANGED" if old.id_source == "explicit" else "DEFAULT_DERIVED_JOB_ID_RENAME"
    yield from changed(renamed, "id", old.id, new.id)
    if old.binding == "implicit":
        yield from changed("IMPLICIT_TO_EXPLICIT_BINDING", "binding", old.binding, new.binding)
    if (old.task_id, new.task_id) != (old.id, new.id):
        yield from changed("TASK_ID_CHANGED", "taskId", old.task_id, new.task_id)
    pinned: Severity | None = "error" if "pinned" in (old.routing, new.routing) else None
    yield from changed("TASK_VERSION_CHANGED", "taskVersion", old.task_version, new.task_version, pinned)
    yield from _input(old, new)
    yield from _output(old.output, new.output)
    fingerprints = [
        *changed(
            "PUBLIC_CLIENT_FINGERPRINT_CHANGED",
            "publicFingerprint",
            old.public_fingerprint,
            new.public_fingerprint,
        ),
        *changed(
            "PUBLIC_CLIENT_FINGERPRINT_CHANGED",
            "clientFingerprint",
            old.client_fingerprint,
            new.client_fingerprint,
        ),
    ]
    if fingerprints:
        message = " ".join(notice.message for notice in fingerprints)
        yield Notice(fingerprints[0].code, message, [n.identity for n in fingerprints], fingerprints[0].place)
    yield from changed("DEDUPE_SCOPE_CHANGED", "dedupeScope", old.dedupe_scope, new.dedupe_scope)
    yield from changed("SCHEDULE_TARGET_CHANGED", "scheduleIds", old.schedule_ids, new.schedule_ids)
    if old.has_historical_runs and old.id != new.id:
        yield Notice(
            "HISTORICAL_RUNS_PINNED", f"Earlier runs stay under the id {show(old.id)}.", old.id, ("id",)
        )
    yield from changed("QUEUE_CHANGED", "queue", old.queue, new.queue)


def has_only_a_hash(contract: Contract) -> bool:
    return bool(contract.input_schema_hash and not contract.input)


def _input(old: Contract, new: Contract) -> Iterator[Notice]:
    inputs = [side.input and side.input.digest for side in (old, new)]
    hashes = [side.input_schema_hash for side in (old, new)]
    if has_only_a_hash(old) or has_only_a_hash(new):
        if hashes[0] != hashes[1]:
            message = "The input changes, and with only a hash nothing can tell whether that is safe."
            yield Notice(
                "TASK_INPUT_SCHEMA_CHANGED", message, (hashes, inputs), ("inputSchemaHash",), "error"
            )
    elif inputs[0] != inputs[1]:
        message = "What producers send changes." if new.input else "This release no longer enqueues the job."
        yield Notice("TASK_INPUT_SCHEMA_CHANGED", message, inputs, ("input",))


def _output(old: Shape | None, new: Shape | None) -> Iterator[Notice]:
    code, sides = "TASK_OUTPUT_SCHEMA_CHANGED", [side and side.digest for side in (old, new)]
    if sides[0] == sides[1]:
        return
    if not old or not new:
        message = "The job no longer has a result." if old else "The job now declares a result."
        yield Notice(code, message, sides, ("output",), "error" if old else None)
        return
    for whose, writer, reader in (
        ("New", compile_shape(new), compile_shape(old)),
        ("Old", compile_shape(old), compile_shape(new)),
    ):
        answer = judge(Question(writer, (reader,), (writer,), since=(reader,)))
        for problem in [problem for problem in answer.problems if problem.outcome][:1]:
            message = (
                f"{whose} results cannot be read by the other release: "
                f"{problem.detail.replace('producers', 'workers')}."
            )
            yield Notice(code, message, sides, ("output",), "error", problem.witness)
            return
    yield Notice(code, "The result changes, and each release reads the other's.", sides, ("output",))
