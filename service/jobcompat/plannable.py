"""Whether a refusal should point to the plan. The report says so: making the plan takes many more checks."""

from typing import Final

from jobcompat.checks.report import JobReport, Report

_OF_PAIRS: Final = {"PAYLOAD_REJECTED", "INTENT_CHANGED", "FIELD_REMOVED", "UNPROVEN"}
_OF_JOBS: Final = {"JOB_REMOVED", "READER_DROPPED", "PINNED_JOB_ID_CHANGED", "DEFAULT_DERIVED_JOB_ID_RENAME"}


def is_plannable(report: Report) -> bool:
    """Whether more releases, or a wait, may avoid some of what blocks."""
    return any(map(_is_plannable, report.jobs))


def _is_plannable(job: JobReport) -> bool:
    codes = {finding.code for finding in job.findings if finding.blocks}
    failing = {(pair.writer, pair.reader) for pair in job.pairs if pair.fails}
    # No rollout mends a contract that cannot read its own jobs.
    return ("next", "next") not in failing and bool(codes & _OF_JOBS or (failing and codes & _OF_PAIRS))
