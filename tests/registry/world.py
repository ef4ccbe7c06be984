"""Processes and queues as they really are. Nothing here knows jobcompat, so it can judge the gate.

The worst always happens: every producer sends its largest payload all the time, a job lives as long
as it may, and every worker that can get it does.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from jsonschema import Draft202012Validator

WORKERS_APP, PRODUCER_APP = "billing", "shop"


@dataclass(frozen=True, order=True)
class Shape:
    """An object with one integer field."""

    field: str
    limit: int

    @property
    def schema(self):
        number = {"type": "integer", "minimum": 0, "maximum": self.limit}
        return {"type": "object", "required": [self.field], "properties": {self.field: number}}

    @property
    def payload(self):
        return {self.field: self.limit}


@cache
def validator(shape):
    return Draft202012Validator(shape.schema)


@dataclass(frozen=True)
class Code:
    """One job in one build. With a `generation` it is pinned; with no `reads`, another app runs it.

    The contract of an `idle` one says that it has no caller in sight. A `periodic` one may lose a run to
    workers without it. One with its `own_queue` is never taken by such workers, and waits.
    """

    sends: Shape | None
    reads: tuple[Shape, ...] = ()
    generation: int | None = None
    kind: str | None = None


@dataclass(eq=False)
class Build:
    app: str
    label: str
    jobs: dict[str, Code]
    versions: dict[str, int]


@dataclass(frozen=True)
class Sender:
    app: str
    job: str
    version: int
    generation: int | None
    kind: str | None


class Environment:
    def __init__(self, name):
        self.name = name
        self.pools = defaultdict(list)  # (app, pool, role): builds, the newest last
        self.queue = {}  # sender: (payload, when it was last enqueued)

    def running(self, role, app=None):
        pools = [builds for (a, _, r), builds in self.pools.items() if r == role and app in (a, None)]
        return [build for builds in pools for build in builds]

    def enqueue(self, now):
        for build in self.running("producer"):
            for job, code in build.jobs.items():
                if code.sends:
                    sender = Sender(build.app, job, build.versions[job], code.generation, code.kind)
                    self.queue[sender] = code.sends.payload, now

    def expire(self, before):
        self.queue = {sender: job for sender, job in self.queue.items() if job[1] > before}

    def harm_of(self, app, build, roles, pool):
        """What would go wrong once `build` ran in the pool and all rollouts had ended. None stops it."""
        trial = Environment(self.name)
        trial.queue = dict(self.queue)
        trial.pools.update({key: builds[-1:] for key, builds in self.pools.items()})
        trial.pools.update({(app, pool, role): [build] if build else [] for role in roles})
        trial.enqueue(now=None)
        return list(trial.harm())

    def harm(self):
        """What goes wrong as the workers take what is queued."""
        for sender, (payload, _) in self.queue.items():
            takers = [build for build in self.running("worker", WORKERS_APP) if can_get(build, sender)]
            if sender.kind in ("periodic", "own_queue"):
                takers = [build for build in takers if sender.job in build.jobs]
            elif not takers:
                yield f"{self.name}: no worker is left for {sender}"
            for build in takers:
                if sender.job not in build.jobs:
                    yield f"{self.name}: {build.label} does not know {sender}"
                elif not any(validator(shape).is_valid(payload) for shape in build.jobs[sender.job].reads):
                    yield f"{self.name}: {build.label} cannot read {payload} of {sender}"


def can_get(build, sender):
    """A pinned job goes only to its own generation. Any other may go to any worker."""
    code = build.jobs.get(sender.job)
    return sender.generation is None or (code is not None and code.generation == sender.generation)
