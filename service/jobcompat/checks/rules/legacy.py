"""A framework's older way to configure a job."""

from collections.abc import Iterator

from jobcompat.checks.rule import Notice, Rule
from jobcompat.contracts.model import Contract

LEGACY_JOBS_DISABLED = Rule(
    "LEGACY_JOBS_DISABLED",
    "error",
    rank=10,
    when="The task uses a function target, and legacy jobs are not enabled.",
    why="Without the opt-in, the framework has nothing to run for this task.",
    help="Set `legacy.legacyJobsEnabled`, or replace the function target with a task.",
)
LEGACY_ALIAS_CONFLICT = Rule(
    "LEGACY_ALIAS_CONFLICT",
    "error",
    rank=20,
    when="A legacy key stands beside its replacement: `job` and `jobs`, `defaults.job` and "
    "`defaults.jobs`, or `profile` and `service`.",
    why="Two versions of the framework may each heed another of the two.",
    help="Remove the legacy key.",
)
LEGACY_ALIAS_DEPRECATED = Rule(
    "LEGACY_ALIAS_DEPRECATED",
    "warning",
    rank=30,
    when="The task is configured with legacy keys.",
    why="They work today, and may not after an upgrade of the framework.",
    help="Move to the keys that replace them.",
)

_REPLACED_BY = {"job": "jobs", "defaults.job": "defaults.jobs", "profile": "service"}


def in_contract(contract: Contract) -> Iterator[Notice]:
    if not (legacy := contract.legacy):
        return
    if legacy.uses_function_target and not legacy.legacy_jobs_enabled:
        yield Notice(LEGACY_JOBS_DISABLED, LEGACY_JOBS_DISABLED.when, place=("legacy",))
    keys = sorted(set(legacy.legacy_keys))
    conflicts = [key for key in keys if _REPLACED_BY.get(key) in (*legacy.new_keys, *keys)]
    for key in conflicts:
        message = f"The legacy key `{key}` stands beside its replacement, `{_REPLACED_BY[key]}`."
        yield Notice(LEGACY_ALIAS_CONFLICT, message, key, ("legacy", "legacyKeys"))
    if keys and not conflicts:
        message = f"The task is configured with legacy keys: {', '.join(f'`{key}`' for key in keys)}."
        yield Notice(LEGACY_ALIAS_DEPRECATED, message, keys, ("legacy", "legacyKeys"))
