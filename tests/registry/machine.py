"""A team that ships at random, but obeys the gate and keeps true records."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product

from msgspec import convert

from jobcompat.errors import Conflict
from jobcompat.messages import Configure, Deployment, Release, Retire
from jobcompat.registry import config, deployments
from jobcompat.registry.db.store import Store
from jobcompat.registry.releases import registration
from registry.team import blocking
from registry.world import PRODUCER_APP, WORKERS_APP, Build, Code, Environment, Shape

RETENTION = timedelta(hours=1)
SHAPES = [Shape(field, limit) for field in ("cents", "price") for limit in (10, 100)]
POOLS = ["default", "default", "canary"]
ROLES = {"worker": ["worker"], "producer": ["producer"], "both": ["worker", "producer"]}


class Machine:
    def __init__(self, engine, random, prefix):
        self.random, self.prefix = random, prefix
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.store = Store(engine, shift=lambda _: self.now)
        self.environments = [Environment("production"), Environment("staging")]
        self.builds = {WORKERS_APP: [], PRODUCER_APP: []}
        self.workers_first = random.random() < 0.4
        self.expires = random.random() < 0.8
        self.held = {}  # (environment, app, pool): the build whose producers wait for its workers
        self.unrecorded = []
        self.counts, self.log = Counter(), []

    async def begin(self):
        """A past with a migration and a new generation in it, so that there is something to roll back to."""
        old, new = SHAPES[0], SHAPES[2]
        past = [Code(old, (old,)), Code(old, (old, new)), Code(new, (old, new)), Code(new, (new,))]
        for index, charge in enumerate(past):
            for version in range(1, index + 1):
                for what in ("workers", "payloads"):
                    await self.retire(WORKERS_APP, "charge", version, what)
            flow = Code(charge.sends, (charge.sends,), generation=1 + index // 2)
            self.require(await self.register(WORKERS_APP, {"charge": charge, "flow": flow}))
        self.counts.clear()
        await self.configure(WORKERS_APP)
        for environment in self.environments:
            state = self.random.choice(["recorded"] * 4 + ["empty", "unrecorded"])
            if state == "recorded":
                await self.finish(
                    environment, self.random.choice(self.builds[WORKERS_APP]), "both", "default"
                )
            elif state == "unrecorded":
                self.unrecorded.append(environment)
                for role in ROLES["both"]:
                    environment.pools[WORKERS_APP, "default", role] = [self.latest()]
                self.happened("runs unrecorded", environment.name)

    async def step(self):
        weights = {
            self.change: 4,
            self.change_a_task: 3,
            self.hotfix: 1,
            self.change_the_producer: 1,
            self.roll_out: 12,
            self.end_a_rollout: 5,
            self.stop_a_pool: 2,
            self.retire_something: 2,
            self.let_time_pass: 3,
            self.drain: 1,
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        await action()
        await self.try_to_do_harm()

    # What the team does

    async def change(self):
        jobs = dict(self.latest().jobs)
        job = self.random.choice(["charge", "charge", "flow", "mail"])
        code, shape = jobs.get(job), self.random.choice(SHAPES)
        if code is None:
            generation = len(self.builds[WORKERS_APP]) if job == "flow" else None
            jobs[job] = Code(self.random.choice([shape, None]), (shape,), generation)
        else:
            edits = [
                replace(code, reads=tuple(sorted({*code.reads, shape}))),
                replace(code, reads=tuple(sorted({*code.reads, shape}))),
                replace(code, sends=self.random.choice(code.reads)),
                replace(code, sends=code.reads[-1]),
                replace(code, reads=(code.sends or shape,)),
                replace(code, sends=shape, reads=(shape,)),
                replace(code, sends=None),
                self.random.choice(self.builds[WORKERS_APP]).jobs.get(job),
            ]
            if code.generation:
                edits += [Code(shape, (shape,), code.generation + 1)] * 3
            if job != "charge":
                edits += [None] * 2
            jobs[job] = self.random.choice(edits) or (code if job == "charge" else None)
        await self.register(WORKERS_APP, {job: code for job, code in jobs.items() if code})

    async def change_a_task(self):
        """As people do in source: a task comes with or without its callers, loses them, and goes."""
        jobs, shape = dict(self.latest().jobs), self.random.choice([SHAPES[0]] * 3 + SHAPES)
        job = self.random.choice(["task", "task", "export"])
        called = Code(shape, (shape,), kind="own_queue" if job == "export" else None)
        edits = [called, Code(None, (shape,), kind="idle"), Code(shape, (shape,), kind="periodic"), None]
        jobs[job] = self.random.choice(edits[:2] + edits[3:] if job == "export" else edits)
        await self.register(WORKERS_APP, {job: code for job, code in jobs.items() if code})

    async def hotfix(self):
        """What runs is released again. No version that has not started may stand in its way."""
        if running := self.environments[0].running("worker", WORKERS_APP):
            is_recorded = self.environments[0] not in self.unrecorded
            await self.register(WORKERS_APP, running[-1].jobs, is_hotfix=is_recorded)

    async def change_the_producer(self):
        job = self.random.choice(["charge", "charge", "mail"])
        shape = self.random.choice([*self.latest().jobs["charge"].reads, self.random.choice(SHAPES)])
        await self.register(PRODUCER_APP, {job: Code(shape)})

    async def roll_out(self):
        """Mostly a harmless one, or the gate would keep the world where it is."""
        environment, app = self.some_environment(), self.some_app()
        for _ in range(4):
            build = self.random.choice([*self.builds[app], *[self.latest(app)] * 3])
            role, pool = self.random.choice(list(ROLES)), self.random.choice(POOLS)
            if not environment.harm_of(app, build, ROLES[role], pool):
                break
        place = environment, build, role, pool
        if await self.start(*place) and self.random.random() < 0.4:
            await self.finish(*place)

    async def try_to_do_harm(self):
        """Ask for a deploy or a stop that does harm, but little: those are the ones that a gate misses."""
        environment, app = self.some_environment(), self.some_app()
        moves = list(product([None, *self.builds[app]], ROLES, dict.fromkeys(POOLS)))
        self.random.shuffle(moves)
        harms = {move: environment.harm_of(app, move[0], ROLES[move[1]], move[2]) for move in moves}
        if not any(harms.values()):
            return
        build, role, pool = min(filter(harms.get, moves), key=lambda move: len(harms[move]))
        if build:
            allowed = await self.start(environment, build, role, pool)
        else:
            allowed = await self.stop(environment, app, role, pool)
        self.counts["harm attempted"] += 1
        self.require(not allowed, "once the rollouts end:", *harms[build, role, pool])

    async def end_a_rollout(self):
        """It gets further, completes or fails. None of these asks the gate again."""
        environment = self.some_environment()
        if held := [key for key in self.held if key[0] is environment]:
            _, app, pool = key = self.random.choice(held)
            build = self.held.pop(key)
            environment.pools[app, pool, "worker"] = [build]
            environment.pools[app, pool, "producer"].append(build)
            self.happened("producers followed", environment.name, build.label, pool)
            if self.random.random() < 0.7:
                await self.finish(environment, build, "both", pool)
        elif mixed := [key for key, builds in environment.pools.items() if len(builds) > 1]:
            _, pool, role = key = self.random.choice(mixed)
            builds = environment.pools[key]
            build = builds[-1] if self.workers_first else self.random.choice(builds)
            self.counts["failed rollout"] += build is not builds[-1]
            await self.finish(environment, build, role, pool)

    async def stop_a_pool(self):
        role, pool = self.random.choice(list(ROLES)), self.random.choice(POOLS)
        await self.stop(self.some_environment(), self.some_app(), role, pool)

    async def retire_something(self):
        build = self.random.choice(self.builds[self.some_app()])
        job, version = self.random.choice(list(build.versions.items()))
        environment = self.random.choice([None, *self.environments])
        await self.retire(build.app, job, version, self.random.choice(["workers", "payloads"]), environment)

    async def let_time_pass(self):
        self.wait(timedelta(minutes=self.random.choice([20, 40, 59, 60, 61])))

    async def drain(self):
        environment = self.some_environment()
        environment.queue.clear()
        self.happened("drained", environment.name)

    def some_app(self):
        return PRODUCER_APP if self.builds[PRODUCER_APP] and self.random.random() < 0.25 else WORKERS_APP

    def some_environment(self):
        return self.random.choices(self.environments, [3, 1])[0]

    def latest(self, app=WORKERS_APP):
        return self.builds[app][-1]

    # Each call to the registry, with its effect on the world

    async def configure(self, app):
        settings = Configure(
            rollout="workers-first" if self.workers_first else "mixed",
            retention="1h" if self.expires else None,
            environments=self.random.choice([("production",), ("production", "staging")]),
        )
        await config.configure(self.store, self.prefix + app, None, settings)
        self.happened("configured", app, settings)

    async def register(self, app, jobs, is_hotfix=False):
        label = f"{app}-{len(self.builds[app])}"
        body = {"release": label, "jobs": [self.contract(job, code) for job, code in jobs.items()]}
        answer = await registration.register_release(self.store, self.prefix + app, convert(body, Release))
        if {f.code for f in blocking(answer.report)} == {"TASK_VERSION_CHANGED"}:
            body["acknowledge"] = [{"key": f.key, "reason": "A generation."} for f in blocking(answer.report)]
            answer = await registration.register_release(
                self.store, self.prefix + app, convert(body, Release)
            )
        if is_hotfix:
            reasons = {count.reason.kind for f in blocking(answer.report) for count in f.still_counts}
            self.require("on-its-way" not in reasons, "a hotfix is refused", answer.report)
            self.counts["hotfix"] += answer.report.verdict == "compatible" and jobs != self.latest().jobs
        if accepted := answer.report.verdict == "compatible":
            self.builds[app].append(Build(app, label, jobs, answer.versions))
            if app == PRODUCER_APP and len(self.builds[app]) == 1:
                await self.configure(app)
        return self.answered("register", accepted, answer.report, label, jobs, answer.versions)

    def contract(self, job, code):
        contract = {"name": job}
        if code.sends:
            contract["input"] = {"schema": code.sends.schema}
        if code.kind == "idle":
            contract |= {"input": {"schema": code.reads[0].schema, "assumed": True}, "callers": "none"}
        elif code.kind == "periodic":
            contract["callers"] = "schedule"
        if code.reads:
            contract |= {"queue": job if job == "export" else "default", "onlyNamedQueues": True}
            contract["reads"] = [{"schema": shape.schema} for shape in code.reads]
        else:
            contract["workerApp"] = self.prefix + WORKERS_APP
        if code.generation:
            contract |= {"routing": "pinned", "taskVersion": code.generation}
        return contract

    async def start(self, environment, build, role, pool):
        deployment = Deployment(environment.name, build.label, role, pool, "started")
        with_no_memory = Store(self.store.engine, shift=self.store.shift)
        expected = await deployments.can_i_deploy(with_no_memory, self.prefix + build.app, deployment)
        answer = await deployments.record(self.store, self.prefix + build.app, deployment)
        self.require(answer.report == expected, "what the server kept has changed a report")
        if answer.stored:
            self.held.pop((environment, build.app, pool), None)
            for each in ROLES[role]:
                if self.workers_first and (role, each) == ("both", "producer"):
                    self.held[environment, build.app, pool] = build
                else:
                    environment.pools[build.app, pool, each].append(build)
        kind = "deploy" if build is self.latest(build.app) else "rollback"
        return self.answered(kind, answer.stored, answer.report, environment.name, build.label, role, pool)

    async def finish(self, environment, build, role, pool):
        deployment = Deployment(environment.name, build.label, role, pool, "finished")
        assert (await deployments.record(self.store, self.prefix + build.app, deployment)).stored
        self.held.pop((environment, build.app, pool), None)
        for each in ROLES[role]:
            environment.pools[build.app, pool, each] = [build]
        self.happened("finished", environment.name, build.label, role, pool)

    async def stop(self, environment, app, role, pool):
        deployment = Deployment(environment.name, None, role, pool, "stopped")
        report = await deployments.can_i_deploy(self.store, self.prefix + app, deployment)
        if allowed := report.verdict == "compatible":
            assert (await deployments.record(self.store, self.prefix + app, deployment)).stored
            self.held.pop((environment, app, pool), None)
            for each in ROLES[role]:
                environment.pools[app, pool, each] = []
        return self.answered("stop", allowed, report, environment.name, app, role, pool)

    async def retire(self, app, job, version, what, environment=None):
        """Only where it is true. The records can lag behind a rollout, so the registry may still refuse."""
        for each in [environment] if environment else self.environments:
            running = each.running("worker" if what == "workers" else "producer", app)
            queued = what == "payloads" and (app, job, version) in {
                (sender.app, sender.job, sender.version) for sender in each.queue
            }
            if queued or any(build.versions.get(job) == version for build in running):
                return
        request = Retire("It is gone.", environment=environment and environment.name, **{what: (version,)})
        try:
            await config.retire(self.store, self.prefix + app, job, request)
        except Conflict:
            self.happened("not retired", app, job, request)
        else:
            self.happened("retired", app, job, request)

    def wait(self, time):
        self.now += time
        self.happened("waited", time)

    def answered(self, question, yes, report, *details):
        self.counts.update({f.code for f in blocking(report)})
        self.counts.update({f"{question} {f.severity} {f.code}" for job in report.jobs for f in job.findings})
        refusals = [f.message for f in blocking(report)]
        self.happened(f"{question} {'accepted' if yes else 'refused'}", *details, *refusals)
        return yes

    def happened(self, event, *details):
        """The invariant is checked here, after every event."""
        self.counts[event] += 1
        self.log.append(" ".join(map(str, [event, *details])))
        for environment in self.environments:
            if self.expires:
                environment.expire(self.now - RETENTION)
            environment.enqueue(self.now)
            self.require(not (harm := list(environment.harm())), *harm)

    def require(self, condition, *why):
        assert condition, "\n".join(map(str, [*self.log, *why]))
