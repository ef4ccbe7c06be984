"""One app's calls to the registry's functions, on a clock that the test moves."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from msgspec import convert

from jobcompat.messages import Configure, Deployment, Release, Retire, WorkerReport
from jobcompat.registry import config, deployments, plans, worker_reports
from jobcompat.registry.db.store import Store
from jobcompat.registry.releases import registration


@dataclass
class Clock:
    now: datetime = datetime(2030, 1, 1, tzinfo=UTC)

    def __call__(self, _):
        return self.now


@dataclass(frozen=True)
class Team:
    """`register`, `ask` and `start` give the codes that block: none is a yes."""

    run: object
    store: Store
    name: str

    def other(self, name):
        return replace(self, name=f"{self.name}-{name}")

    def call(self, function, *arguments, **options):
        return self.run(function(self.store, self.name, *arguments, **options))

    def wait(self, **time):
        self.store.shift.now += timedelta(**time)

    def submit(self, label, jobs, acknowledge=()):
        given = [{"key": finding.key, "reason": "It is intended."} for finding in acknowledge]
        release = convert({"release": label, "jobs": jobs, "acknowledge": given}, Release)
        return self.call(registration.register_release, release).report

    def register(self, label, *jobs, acknowledge=()):
        return codes(self.submit(label, jobs, acknowledge))

    def force(self, label, *jobs):
        """Register, and acknowledge all that is in the way."""
        need(self.register(label, *jobs, acknowledge=blocking(self.submit(label, jobs))))

    def ship(self, label, *jobs):
        need(self.register(label, *jobs))
        self.record(label)

    def record(self, label, environment="production", **more):
        return self.call(deployments.record, Deployment(environment, label, **more))

    def start(self, label, **more):
        return codes(self.record(label, state="started", **more).report)

    def ask(self, label, **more):
        return codes(self.call(deployments.can_i_deploy, Deployment("production", label, **more)))

    def report(self, label, worker="host:1", environment="production", **more):
        """A second passes on each side of it, so it has a place among the records."""
        self.wait(seconds=1)
        self.call(worker_reports.record, WorkerReport(environment, label, worker, **more))
        self.wait(seconds=1)

    def retire(self, id, **lists):
        self.call(config.retire, id, Retire("They are gone.", **lists))

    def configure(self, id=None, **settings):
        self.call(config.configure, id, Configure(**settings))

    def plan(self, *jobs):
        return self.call(plans.plan_release, convert({"jobs": jobs}, Release))


def need(refusal):
    """A step that only sets the scene. It is no assertion, so an expected failure cannot hide it."""
    if refusal:
        raise RuntimeError(f"refused: {refusal}")


def blocking(report):
    return [f for job in report.jobs for f in job.findings if f.severity == "error" and not f.acknowledged]


def codes(report):
    return {finding.code for finding in blocking(report)}


def shape(kinds):
    """Each letter is a kind of payload."""
    return {"schema": {"type": "object", "required": ["kind"], "properties": {"kind": {"enum": [*kinds]}}}}


def job(sends, reads="", name="sync", **more):
    return (
        {"name": name, **more}
        | ({"input": shape(sends)} if sends else {})
        | ({"reads": [shape(reads)]} if reads else {})
    )
