"""Reports and plans, less what a viewer may not see of other apps.

A check runs on everything and is stored whole, so its verdict and its keys are the same for every caller.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Final

from msgspec import UNSET
from msgspec.structs import replace
from sqlalchemy import select

from jobcompat.checks import report as reports
from jobcompat.checks.catalogue import catalogue
from jobcompat.checks.findings import MOST_COUNTS
from jobcompat.checks.history.reasons import UNNAMED_PRODUCERS, still_counts
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.report import Acknowledged, Finding, JobReport, Pair, Reason, Report, StillCounts
from jobcompat.registry.db.conditions import among
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import apps, jobs, versions
from jobcompat.registry.viewer import Viewer

_WITHHELD: Final = "This concerns another app, and only a token for that app is shown more."
# These are told from the schemas alone, as is every finding that has a `keyword`.
_WITHOUT_VALUES: Final = ("FIELD_REMOVED", "FIELD_IGNORED")


def redact_report(viewer: Viewer, report: Report) -> Report:
    if viewer.apps is None:
        return report
    return replace(report, jobs=tuple(redact_job(viewer, job) for job in report.jobs))


def redact_job(viewer: Viewer, job: JobReport) -> JobReport:
    if viewer.apps is None:
        return job
    findings = tuple(_finding(viewer, finding, job.pairs) for finding in job.findings)
    return replace(job, findings=findings, pairs=tuple(_pair(viewer, pair) for pair in job.pairs))


def redact_plan(viewer: Viewer, plan: Plan) -> Plan:
    def redacted(findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(_finding(viewer, finding) for finding in findings)

    releases = tuple(replace(each, acknowledge=redacted(each.acknowledge)) for each in plan.releases)
    dead_ends = tuple(replace(each, findings=redacted(each.findings)) for each in plan.dead_ends)
    return replace(plan, releases=releases, dead_ends=dead_ends)


def redact_counts(viewer: Viewer, counts: Iterable[StillCounts]) -> tuple[StillCounts, ...]:
    """Why a version counts speaks of its app's pools, environments and settings."""

    def redacted(count: StillCounts) -> StillCounts:
        if not _is_hidden(viewer, count.version):
            return count
        # Which app runs a job stands in the caller's own contract.
        label = count.version if count.role == "workers" else _unnamed(count.version)
        return still_counts(label, count.role, Reason("withheld"))

    return tuple(dict.fromkeys(map(redacted, counts)))


async def hidden_links(tx: Transaction, viewer: Viewer) -> set[str]:
    """The apps that a message which is stored by itself may name, and that the viewer must not read of."""
    if viewer.apps is None:
        return set()
    sender, receiver = apps.c.name, versions.c.worker_app
    query = select(sender, receiver).select_from(apps.join(jobs).join(versions)).where(receiver.is_not(None))
    query = query.where(among(sender, viewer.apps) | among(receiver, viewer.apps))
    links = await tx.db.execute(query.distinct())
    return {app for link in links for app in link if not viewer.sees(app)}


def redact_message(hidden: Collection[str], code: str, message: str) -> str:
    """For the message of an acknowledged finding. `hidden` is what `hidden_links` gives."""
    return _withheld(code) if any(f"{app}/" in message for app in hidden) else message


def _pair(viewer: Viewer, pair: Pair) -> Pair:
    """Its witness may be made of either side's examples."""
    if _is_hidden(viewer, pair.writer):
        return Pair(_unnamed(pair.writer), pair.reader, pair.outcome)
    if _is_closed(viewer, pair.reader):
        return Pair(pair.writer, pair.reader, pair.outcome)
    return replace(pair, witness=UNSET, read=UNSET) if _is_hidden(viewer, pair.reader) else pair


def _finding(viewer: Viewer, finding: Finding, pairs: Sequence[Pair] = ()) -> Finding:
    """`pairs` are all those of its job."""
    writers, readers = _sides(finding, pairs)
    is_linked = any(_is_hidden(viewer, label) for label in (*writers, *readers))
    # A report of format 1 does not say whose examples it quotes.
    may_quote = is_linked if finding.examples_of is UNSET else not all(map(viewer.sees, finding.examples_of))
    message = _without_names(finding.message, [label for label in writers if _is_hidden(viewer, label)])
    given = finding.acknowledged and _acknowledged(viewer, finding.acknowledged, is_linked)
    counts = redact_counts(viewer, finding.still_counts)
    finding = replace(finding, message=message, acknowledged=given, still_counts=counts, examples_of=UNSET)
    if any(_is_closed(viewer, label) for label in readers):
        message, help = _withheld(finding.code), catalogue()[finding.code].help
        return replace(finding, message=message, help=help, path=None, keyword=UNSET, witness=UNSET)
    if not may_quote:
        return finding
    has_values = finding.path is not None and finding.keyword is UNSET and finding.code not in _WITHOUT_VALUES
    return replace(finding, message=_withheld(finding.code) if has_values else finding.message, witness=UNSET)


def _sides(finding: Finding, pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
    """The labels of the writers and of the readers that a finding may speak of."""
    counts = finding.still_counts
    # A warning lists no versions, and a full list may have been cut.
    if finding.path is not None and (finding.severity != "error" or len(counts) >= MOST_COUNTS):
        return [pair.writer for pair in pairs], [pair.reader for pair in pairs]
    writers = [count.version for count in counts if count.role == "payloads"]
    return writers, [count.version for count in counts if count.role == "workers"]


def _acknowledged(viewer: Viewer, given: Acknowledged, is_linked: bool) -> Acknowledged:
    # A report of format 1 does not say which app gave it.
    is_own = viewer.sees(given.app) if given.app else not is_linked
    return given if is_own else Acknowledged(_WITHHELD, None, given.at, given.against, reports.UNNAMED_APP)


def _without_names(message: str, labels: Collection[str]) -> str:
    if not labels:
        return message
    label = "|".join(map(re.escape, sorted(set(labels), key=len, reverse=True)))
    listing = rf"versions? (?:{label})(?:, (?:{label}))*(?: and (?:{label}|\d+ others))?(?![\d,])"
    message = re.sub(listing, UNNAMED_PRODUCERS, message)
    return re.sub(label, lambda found: f"{found[0].rpartition('/')[2]} of {reports.UNNAMED_APP}", message)


def _withheld(code: str) -> str:
    return f"{catalogue()[code].when} {_WITHHELD}"


def _is_hidden(viewer: Viewer, label: str) -> bool:
    app = reports.app_of(label)
    return app is not None and not viewer.sees(app)


def _is_closed(viewer: Viewer, label: str) -> bool:
    app = reports.app_of(label)
    return app is not None and not viewer.sends_to(app)


def _unnamed(label: str) -> str:
    return f"{reports.UNNAMED_APP}/{label.rpartition('/')[2]}"
