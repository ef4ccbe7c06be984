"""What the registry knows of a job, as it hands it to the checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Final

import msgspec

from jobcompat.checks.callers import has_lost_its_callers
from jobcompat.checks.change import Waiver
from jobcompat.checks.functions import as_function
from jobcompat.checks.history.environment import Environment, Record
from jobcompat.checks.history.hearings import Hearing, Parked
from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Role
from jobcompat.contracts.model import ANY_FUNCTION, Contract

# The end of the releases of a version that is still the latest, and the age of one not yet stored.
OPEN: Final = 2**62


@dataclass(frozen=True, eq=False)
class App:
    """`recorded` has its records, folded. `last` are those of its last deployment, one for each role.

    `parked` has those of the linked apps too, whose workers get jobs of this one.
    """

    name: str
    recorded: Mapping[str, Environment] = field(default_factory=dict)
    last: tuple[Record, ...] = ()
    hearings: Sequence[Hearing] = ()
    parked: Sequence[Parked] = ()
    _heard: dict[str, Environment] = field(default_factory=dict, init=False)

    def after(self, records: Sequence[Record]) -> "App":
        """With these further records, which are in order."""
        if not records:
            return self
        recorded = dict(self.recorded)
        for name in {record.environment for record in records}:
            own = (record for record in records if record.environment == name)
            recorded[name] = recorded.get(name, Environment(name)).after(own)
        last = tuple(record for record in records[-2:] if record.serial == records[-1].serial)
        return replace(self, recorded=recorded, last=last)

    @property
    def environments(self) -> list[str]:
        """Those that have a record, or a worker's report."""
        return sorted({*self.recorded, *(hearing.environment for hearing in self.hearings)})

    @property
    def deploys_by_role(self) -> bool:
        """Whether its last deployment was recorded for workers or for producers alone."""
        return len(self.last) == 1

    def environment(self, name: str) -> Environment:
        if name not in self._heard:
            hearings = (each for each in self.hearings if each.environment == name)
            parked = (each for each in self.parked if each.environment == name)
            recorded = self.recorded.get(name) or Environment(name)
            self._heard[name] = recorded.with_reports(hearings, parked)
        return self._heard[name]

    def as_recorded(self) -> "App":
        return replace(self, hearings=(), parked=())


@dataclass(frozen=True)
class Retirement:
    role: Role
    environment: str | None
    serial: int
    at: datetime


@dataclass
class Version:
    """`age` orders the versions of all apps. `releases` are the serials of those that have this one.

    `release` is the label of the first of them, if it had one.
    """

    number: int
    age: int
    releases: range
    text: str
    registered_at: datetime
    release: str | None = None
    retirements: list[Retirement] = field(default_factory=list)

    @cached_property
    def contract(self) -> Contract:
        return msgspec.json.decode(self.text, type=Contract)


@dataclass(eq=False)
class Job:
    """`versions` are in order. `reasons` are all that each acknowledged key was ever given."""

    app: App
    id: str
    settings: Settings
    first_release: int | None = None
    versions: list[Version] = field(default_factory=list)
    waivers: dict[str, Waiver] = field(default_factory=dict)
    reasons: set[tuple[str, str]] = field(default_factory=set)

    @property
    def latest(self) -> Version:
        return self.versions[-1]

    @property
    def is_removed(self) -> bool:
        return self.latest.releases.stop != OPEN

    @property
    def came_later(self) -> bool:
        """Whether the app's first release lacks the job."""
        return self.first_release is not None and self.first_release < self.versions[0].releases.start

    def age_before_it_came(self, age: int) -> int:
        """For a job that was removed and was back by this age, that of its last version before. Else 0."""
        gaps = (
            old
            for old, new in pairwise(self.versions)
            if old.releases.stop != new.releases.start and new.age <= age
        )
        return max((version.age for version in gaps), default=0)

    def is_enqueued_by(self, version: Version) -> bool:
        earlier = (each.contract for each in self.versions if each.age < version.age)
        return version.contract.enqueues and not has_lost_its_callers(version.contract, earlier)

    def at(self, release: int | None) -> Version | None:
        """The version that a release has, if it has the job."""
        if release is None:
            return None
        return next((version for version in reversed(self.versions) if release in version.releases), None)


@dataclass
class World:
    """The jobs of `app` that a request touches, and the jobs of other apps that are linked to them."""

    app: App
    settings: Settings
    jobs: dict[str, Job] = field(default_factory=dict)
    other_apps: dict[str, App] = field(default_factory=dict)
    # By app and id, the jobs that a `workerApp` names; by id, the jobs that name this app.
    serving: dict[tuple[str, str], Job] = field(default_factory=dict)
    sending: dict[str, list[Job]] = field(default_factory=dict)

    def index_at(self, release: int | None) -> Version | None:
        return self.jobs[ANY_FUNCTION].at(release) if ANY_FUNCTION in self.jobs else None

    def function_at(self, release: int | None, job: Contract) -> tuple[Contract, int] | None:
        """The job as a release has it that knows it only as a function, and the age of that."""
        index = self.index_at(release)
        function = as_function(index.contract, job) if index else None
        return (function, index.age) if index and function else None

    def as_recorded(self) -> "World":
        """As if no worker had reported."""
        app, others = self.app.as_recorded(), {name: a.as_recorded() for name, a in self.other_apps.items()}

        def moved(job: Job) -> Job:
            return replace(job, app=others.get(job.app.name, app))

        return World(
            app,
            self.settings,
            jobs={id: moved(job) for id, job in self.jobs.items()},
            other_apps=others,
            serving={key: moved(job) for key, job in self.serving.items()},
            sending={id: list(map(moved, jobs)) for id, jobs in self.sending.items()},
        )
