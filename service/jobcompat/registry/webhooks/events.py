"""What a webhook is told: data for a program, and a text for a chat."""

import html
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from msgspec.structs import asdict

from jobcompat.checks.catalogue import catalogue
from jobcompat.checks.report import Report
from jobcompat.messages import Deployment, EventType, WorkerReport, page_of, path_of
from jobcompat.values import Json

_MOST_FINDINGS: Final = 10
_MOST_IN_A_TEXT: Final = 3
_LONGEST_MESSAGE: Final = 500
_NO_WIDTH: Final = "\N{ZERO WIDTH SPACE}"


class Event(NamedTuple):
    """`page` is its path in the dashboard. One with the same `subject` as a recent one is not sent again."""

    type: EventType | str
    app: str
    words: str
    data: Mapping[str, Json]
    page: str
    subject: Json = None

    def text(self, dashboard: str | None) -> str:
        """No name or reason in it can become a mention or a link's label."""
        plain = html.escape(f"{self.app}: {self.words}", quote=False)
        inert = plain.replace("@", f"@{_NO_WIDTH}").replace("](", f"]{_NO_WIDTH}(")
        return f"{inert}\n{dashboard}{self.page}" if dashboard else inert


def test(app: str) -> Event:
    return Event("webhook.test", app, "this webhook works.", {}, _page(app))


def refused(app: str, release: str | None, submission: int, report: Report, is_linked: bool) -> Event:
    findings = _blocking(report, is_linked)
    what = f"the release `{release}`" if release else "a registration"
    data = {"release": release, "submission": submission, "findings": findings[:_MOST_FINDINGS]}
    words = f"{what} was refused.{_listed(findings)}"
    return Event("registration.refused", app, words, data, page_of(submission), [release, findings])


def barred(app: str, deployment: Deployment, report: Report, is_linked: bool) -> Event:
    findings = _blocking(report, is_linked)
    data = {key: value for key, value in asdict(deployment).items() if key != "state"}
    what = (
        "the pool may not stop" if deployment.state == "stopped" else f"`{deployment.release}` may not start"
    )
    words = f"{what} in {deployment.environment}, pool {deployment.pool}.{_listed(findings)}"
    data["findings"] = findings[:_MOST_FINDINGS]
    return Event("deployment.refused", app, words, data, _page(app), [data, findings])


def acknowledged(app: str, by: str | None, entry: Mapping[str, Json], is_linked: bool) -> Event:
    finding = _finding(entry["job"], entry["code"], entry["key"], entry["message"], is_linked)
    who = f"`{by}`" if by else "someone"
    words = f"{who} accepted a break, because: {entry['reason'][:_LONGEST_MESSAGE]}{_listed([finding])}"
    data = finding | {"reason": entry["reason"], "by": by}
    return Event("finding.acknowledged", app, words, data, _page(app, entry["job"]))


def workers_differ(
    app: str, report: WorkerReport, workers: int, recorded: Sequence[str], is_registered: bool
) -> Event:
    labels = " and ".join(f"`{label}`" for label in recorded) or "nothing"
    unknown = "" if is_registered else ", which is not registered"
    words = (
        f"workers in {report.environment}, pool {report.pool}, run `{report.release}`{unknown}, "
        f"and the records have {labels} there. Stop those workers, or record their deployment."
    )
    data = _place(report) | {"release": report.release, "workers": workers, "recorded": recorded}
    return Event("workers.differ", app, words, data, _page(app))


def parked(app: str, report: WorkerReport, ids: Sequence[str]) -> Event:
    jobs = ids[:_MOST_FINDINGS]
    which = f" Among them: {', '.join(f'`{job}`' for job in jobs)}." if jobs else ""
    words = (
        f"jobs are parked in {report.environment}, pool {report.pool}, since no worker could run them."
        f"{which} Deploy workers that can, and send them again with `jobcompat-guard`."
    )
    data = _place(report) | {"count": report.parked, "jobs": jobs}
    return Event("jobs.parked", app, words, data, _page(app))


def hold_ended(app: str, job: str, version: int, next_step: str, environments: Sequence[str]) -> Event:
    where = " or ".join(environments)
    words = f"no earlier version of `{job}` in {where} holds up its migration any more. {next_step}"
    data = {"job": job, "version": version, "nextStep": next_step, "environments": environments}
    return Event("hold.ended", app, words, data, _page(app, job))


def _blocking(report: Report, is_linked: bool) -> list[dict[str, str]]:
    found = ((job.id, each) for job in report.jobs for each in job.findings if each.blocks)
    return [_finding(job, each.code, each.key, each.message, is_linked) for job, each in found]


def _finding(job: str, code: str, key: str, message: str, is_linked: bool) -> dict[str, str]:
    """Where the app shares jobs with another, a message may speak of that one, so only the rule is given."""
    said = catalogue()[code].when if is_linked else message
    return {"job": job, "code": code, "key": key, "message": said[:_LONGEST_MESSAGE]}


def _listed(findings: list[dict[str, str]]) -> str:
    lines = [f"\n• {each['code']} `{each['job']}`: {each['message']}" for each in findings[:_MOST_IN_A_TEXT]]
    more = len(findings) - len(lines)
    return "".join(lines) + (f"\n• and {more} more" if more else "")


def _place(report: WorkerReport) -> dict[str, Json]:
    return {"environment": report.environment, "pool": report.pool}


def _page(app: str, job: str | None = None) -> str:
    return path_of("apps", app, "jobs", job) if job else path_of("apps", app)
