"""What the check is handed: one job's change, and the writers and readers that it may meet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import TypeAlias

from jobcompat.checks.report import Acknowledged, StillCounts
from jobcompat.checks.rule import Notice
from jobcompat.contracts.model import Contract, Rollout
from jobcompat.values import Json


@dataclass(frozen=True)
class Party:
    """One version of a job, as its payloads or as its workers.

    `age` orders versions, also across apps. Only pairs with a `new` side are judged. On `lenient`
    workers a new payload only warns. `own_workers` are those that its jobs were meant for, where they
    are another app's. `other_app` is None for a version of the app that is checked.
    """

    label: str
    contract: Contract
    age: int
    new: bool = False
    lenient: bool = False
    # Only shown, so a check stays good where nothing else has changed.
    counts: StillCounts | None = field(default=None, compare=False)
    own_workers: Contract | None = None
    other_app: str | None = None
    release: str | None = field(default=None, compare=False)  # The label of the one that brought it.

    @property
    def foreign(self) -> bool:
        return self.other_app is not None


@dataclass(frozen=True)
class Waiver:
    """An acknowledgement, which holds for breaks with the versions up to the age `upto`.

    `apps` were in the check that it was given to, and `giver` gave it. In a `Change`, None stands for the
    app that is checked.
    """

    acknowledged: Acknowledged
    upto: float = inf
    apps: frozenset[str | None] = frozenset([None])
    giver: str | None = None

    @property
    def is_new(self) -> bool:
        """Whether it comes with the request, and is not a stored one."""
        return self.upto == inf

    def covers(self, writer: Party, reader: Party) -> bool:
        """Only pairs that the giver is in, among apps that it was shown, on the side that it accepted."""
        if self.is_new:
            return True
        apps, against = {writer.other_app, reader.other_app}, self.acknowledged.against
        if self.giver not in apps or not apps <= self.apps:
            return False
        return (
            ("itself" in against and apps == {self.giver})
            or ("payloads" in against and writer.age <= self.upto)
            or ("workers" in against and reader.age <= self.upto)
        )


# By key. That of the app which is checked comes first.
Waivers: TypeAlias = Mapping[str, Sequence[Waiver]]


@dataclass(frozen=True)
class Change:
    """`submitted` is compared with `previous` key by key. The report also has `previous` against itself.

    `history` is the job's earlier versions. Without `field_rules`, a reader may ignore a field or have
    another default. `queues` are those that the workers of the whole new release are known to read.
    `strangers` are the labels of workers that do not know the job at all, of which `next` are the new ones.
    `old_classes` and `new_classes` are what each side's workers have of the classes that writers pickle.
    """

    id: str
    submitted: Contract | None = None
    previous: Party | None = None
    writers: tuple[Party, ...] = ()
    readers: tuple[Party, ...] = ()
    history: tuple[Party, ...] = ()
    notices: tuple[Notice, ...] = ()
    waivers: Waivers = field(default_factory=dict)
    rollout: Rollout = "mixed"
    field_rules: bool = True
    queues: frozenset[str] = frozenset()
    strangers: tuple[str, ...] = ()
    is_hotfix: bool = False  # `previous` is the version that runs, and not the latest that is registered.
    old_classes: Mapping[str, Json] = field(default_factory=dict)
    new_classes: Mapping[str, Json] = field(default_factory=dict)

    @property
    def may_be_queued(self) -> bool:
        """Whether jobs of an earlier version still count. Only a registry can know that none do."""
        return any(not writer.new for writer in self.writers)
