"""Ids, queues and calls, held against what each framework makes of the same source."""

import json
import subprocess
import sys

from jobcompat.checks.functions import jobs_in

CELERY = {
    "src/mail/__init__.py": "",
    "src/mail/celery.py": """
        from celery import Celery
        def make():
            app = Celery("mail", broker="memory://", backend="cache+memory://")
            app.conf.update(task_default_queue="main", task_always_eager=True)
            app.conf.task_routes = {"mail.jobs.*": {"queue": "jobs"}, "mail.jobs.exact": "own"}
            return app
        app = make()
    """,
    "src/mail/own.py": """
        import functools
        from .celery import app
        def job(name=None, **options):
            def decorate(function):
                return app.task(name=name or f"own.{function.__name__}", **options)(function)
            return decorate
        slow = functools.partial(app.task, queue="slow")
    """,
    "src/mail/jobs/__init__.py": """
        import celery
        from celery import chain, chord, group, shared_task as task
        from ..celery import app
        from .. import own
        PREFIX = "mail"
        class Bulk(celery.Task):
            queue = "bulk"
        @app.task
        def exact(): ...
        @task(name=f"{PREFIX}.named", queue="fast")
        def named(a, b): ...
        @app.task(base=Bulk, bind=True)
        def based(self, a, b, c=1): ...
        @own.job()
        def wrapped(a, b): ...
        @own.job("given", queue="given")
        def given(a): ...
        @own.slow
        def partly(a, b): ...
        def _plain(a, b): ...
        plain = app.task(_plain)
        class Report(app.Task):
            def run(self, a, b=1): ...
        class Named(celery.Task):
            name = "classy"
            def run(self, a): ...
        report, classy = app.register_task(Report()), app.register_task(Named)
        def main():
            chain(exact.s(), named.s(1), based.si(1, 2)).apply_async()
            (exact.si() | based.s(b=1, c=2).set(countdown=0) | given.s()).delay()
            chord([exact.s(), exact.s()])(wrapped.s(1))
            chord(group(given.s(n) for n in (1, 2)), partly.s(b=1)).delay()
            exact.apply_async(link=plain.s(1))
            report.s(b=2).delay(1)
            classy.signature((1,), immutable=True).delay(2)
    """,
}
RUN_CELERY = """
from celery.signals import task_prerun
from mail import jobs
from mail.celery import app
def queue(task):
    options = {key: value for key, value in task._get_exec_options().items() if value}
    return app.amqp.router.route(options, task.name)["queue"].name
seen = {name: [queue(task), []] for name, task in app.tasks.items() if not name.startswith("celery.")}
@task_prerun.connect
def record(task, args, kwargs, **_):
    seen[task.name][1].append(" ".join([str(len(args)), *sorted(kwargs)]))
jobs.main()
"""

DRAMATIQ = {
    "src/mail/__init__.py": "",
    "src/mail/jobs.py": """
        import dramatiq
        from dramatiq import GenericActor, actor, group, pipeline
        @actor
        def plain(): ...
        @dramatiq.actor(actor_name="mail.named", queue_name="fast")
        def named(a, b): ...
        @actor
        def ignoring(a): ...
        @actor
        def told(message, result): ...
        def _late(a, b): ...
        late = actor(_late, queue_name="late")
        class Base(GenericActor):
            class Meta:
                abstract = True
                queue_name = "generic"
            def perform(self, a): ...
        class Child(Base): ...
        class Other(Base):
            class Meta(Base.Meta):
                actor_name = "other"
        def main():
            last = ignoring.message_with_options(args=(1,), pipe_ignore=True)
            (plain.message() | named.message(1) | last).run()
            pipeline([plain.message(), late.message(b=1)]).run()
            group(Child.message(n) for n in (1, 2)).run()
            Other.send_with_options(kwargs={"a": 1}, on_success=told)
    """,
}
RUN_DRAMATIQ = """
import dramatiq
from dramatiq.brokers.stub import StubBroker
dramatiq.set_broker(broker := StubBroker())
from mail import jobs
seen = {name: [actor.queue_name, []] for name, actor in broker.actors.items()}
class Record(dramatiq.Middleware):
    def before_enqueue(self, broker, message, delay):
        seen[message.actor_name][1].append(" ".join([str(len(message.args)), *sorted(message.kwargs)]))
broker.add_middleware(Record())
jobs.main()
(worker := dramatiq.Worker(broker, worker_threads=1, worker_timeout=10)).start()
for queue in [*broker.get_declared_queues()] * 3:
    broker.join(queue)
worker.stop()
"""


HUEY = {
    "src/mail/__init__.py": "",
    "src/mail/config.py": """
        from huey import SqliteHuey
        def make(name):
            return SqliteHuey(name, filename="huey.db")
        huey = make("letters")
    """,
    "src/mail/jobs.py": """
        import contextlib, functools
        from huey import chord, crontab
        from mail.config import huey
        @huey.task()
        def plain(a, b=1, timeout=None): ...
        @huey.task(name="other", retries=2)
        def named(a, b=1): ...
        @huey.task(context=True)
        def aware(a, b=1, task=None): ...
        @huey.context_task(contextlib.nullcontext(), True)
        def within(connection, a): ...
        @huey.periodic_task(crontab())
        def nightly(a=1): ...
        @huey.task()
        def failing(): raise ValueError
        @huey.task()
        def handler(a, error): ...
        @huey.task()
        def summed(results, a=1): ...
        def _bare(a=1, b=1): ...
        bare = huey.task()(_bare)
        def main():
            plain(1, timeout=5, **{"priority": 1, "b": 2})
            plain.call_local(1, 2, 3)
            named.schedule((1,), {"b": 2}, delay=0)
            functools.partial(aware, 1)(b=2)
            within.map([1, (2,)])
            bare.schedule(0, {"b": 1})
            huey.enqueue(bare.task_class((1, 2)))
            huey.enqueue(failing.s(priority=1).error(handler, 1, retries=0))
            huey.enqueue(chord([bare.s(n) for n in (1, 2)], summed.s(a=2)))
    """,
}
RUN_HUEY = """
from mail import jobs
from mail.config import huey
seen = {}
@huey.pre_execute()
def record(task):
    entry = seen.setdefault(huey._registry.create_message(task).name, [huey.name, []])
    entry[1].append(" ".join([str(len(task.args)), *sorted(task.kwargs)]))
jobs.main()
for task in huey.read_periodic(None):
    huey.enqueue(task)
while task := huey.dequeue():
    huey.execute(task)
"""
ARQ = {
    "src/mail/__init__.py": "",
    "src/mail/jobs.py": """
        def traced(function):
            async def wrapper(ctx, a): ...
            return wrapper
        async def plain(context, a, _b=1): ...
        async def aliased(ctx, a, b=1): ...
        async def by_path(ctx): ...
        async def nightly(ctx): ...
        async def late(ctx, a): ...
        async def unlisted(ctx): ...
        @traced
        async def hidden(ctx, a): ...
        class Reports:
            @staticmethod
            async def weekly(ctx, a): ...
    """,
    "src/mail/worker.py": """
        from arq import cron, func
        from mail import jobs
        COMMON = [jobs.plain, func(jobs.aliased, name="other")]
        COMMON.append(jobs.late)
        class WorkerSettings:
            functions = [*COMMON, "mail.jobs.by_path"] + [jobs.Reports.weekly, jobs.hidden]
            cron_jobs = [cron(jobs.nightly, hour=3, run_at_startup=True)]
            queue_name = "letters"
        async def main(pool):
            await pool.enqueue_job("plain", 1, _b=2, _defer_by=0, _job_id="one")
            await pool.enqueue_job("other", 1, b=2)
            await pool.enqueue_job("mail.jobs.by_path")
            await pool.enqueue_job(jobs.Reports.weekly.__qualname__, a=1)
            await pool.enqueue_job(jobs.late.__name__, 1)
            await pool.enqueue_job("traced.<locals>.wrapper", 1)
    """,
}
RUN_ARQ = """
import asyncio, sys
from arq.connections import RedisSettings, create_pool
from arq.worker import create_worker
from mail.worker import WorkerSettings, main
async def run():
    address = RedisSettings("127.0.0.1", int(sys.argv[1]), database=9)
    pool = await create_pool(address, default_queue_name="letters")
    await main(pool)
    worker = create_worker(WorkerSettings, redis_pool=pool, burst=True, poll_delay=0.05, keep_result=60)
    for job in worker.cron_jobs:
        job.keep_result_s = 60
    await worker.main()
    seen = {name: [worker.queue_name, []] for name in worker.functions}
    for result in await pool.all_job_results():
        assert result.success, result
        seen[result.function][1].append(" ".join([str(len(result.args)), *sorted(result.kwargs)]))
    return seen
seen = asyncio.run(run())
"""

TASKIQ = {
    "src/mail/__init__.py": "",
    "src/mail/broker.py": """
        from taskiq import AsyncBroker, async_shared_broker
        from taskiq.serializers import PickleSerializer
        class Listed(AsyncBroker):
            def __init__(self, queue_name):
                super().__init__()
                self.queue_name, self.sent = queue_name, []
            async def kick(self, message):
                self.sent.append((message.labels.get("queue_name", self.queue_name), message.message))
            async def listen(self): ...
        def make(name):
            return Listed(queue_name=name)
        broker = make("letters").with_serializer(PickleSerializer())
        async_shared_broker.default_broker(broker)
    """,
    "src/mail/jobs.py": """
        from typing import Annotated
        from pydantic import BaseModel
        from taskiq import Context, TaskiqDepends, async_shared_broker
        from taskiq.kicker import AsyncKicker
        from mail.broker import broker
        class Letter(BaseModel):
            pages: int
        Running = Annotated[Context, TaskiqDepends()]
        @broker.task
        async def plain(letter: Letter, context: Running, b=1):
            assert letter == (Letter(pages=1) if b == 1 else {"pages": "many"})
        @broker.task("other", queue_name="slow")
        def named(a, context: Context = TaskiqDepends()): ...
        @async_shared_broker.task(task_name="shared")
        async def shared(a): ...
        @broker.task(schedule=[{"cron": "* * * * *", "args": [1], "kwargs": {"b": 2}}, {"args": []}])
        async def nightly(a, b): ...
        async def _late(a): ...
        late = broker.register_task(_late)
        async def main():
            await plain.kiq(Letter(pages=1))
            await plain.kicker().with_labels(x=1).kiq({"pages": "many"}, b=2)
            await broker.find_task("other").kiq(a=1)
            await AsyncKicker("shared", broker, {}).kiq(1)
            await shared.kiq(a=1)
            await late.kiq(1)
    """,
}
RUN_TASKIQ = """
import asyncio
from taskiq import TaskiqScheduler
from taskiq.receiver import Receiver
from taskiq.schedule_sources import LabelScheduleSource
from mail import jobs
from mail.broker import broker
async def run():
    await jobs.main()
    await (source := LabelScheduleSource(broker)).startup()
    for schedule in await source.get_schedules():
        await TaskiqScheduler(broker, [source]).on_ready(source, schedule)
    seen, receiver = {}, Receiver(broker)
    for queue, data in broker.sent:
        job = broker.formatter.loads(data)
        result = await receiver.run_task(broker.find_task(job.task_name).original_func, job)
        assert not result.is_err, result
        call = " ".join([str(len(job.args)), *sorted(job.kwargs)])
        seen.setdefault(job.task_name, [queue, []])[1].append(call)
    return seen
seen = asyncio.run(run())
"""
PROCRASTINATE = {
    "src/mail/__init__.py": "",
    "src/mail/jobs.py": """
        from procrastinate import App, Blueprint, testing
        app, outer, inner = App(connector=testing.InMemoryConnector()), Blueprint(), Blueprint()
        @app.task
        def plain(a, b=1): ...
        @app.task(name="other", queue="slow", pass_context=True)
        async def named(context, a): ...
        @inner.task(aliases=["earlier"])
        def nested(a): ...
        @outer.periodic(cron="* * * * *", task_kwargs={"a": 1})
        @outer.task(name="tick")
        def nightly(a, timestamp): ...
        outer.add_tasks_from(inner, namespace="in")
        app.add_tasks_from(outer, namespace="out")
        app.add_task_alias(plain, "bare")
        def main():
            plain.defer("dropped", a=1)
            plain.configure(task_kwargs={"b": 2}, priority=1).batch_defer({"a": 1}, {"a": 2})
            app.configure_task("other").defer(a=1)
            app.configure_task("out:in:earlier").defer(a=1)
    """,
}
RUN_PROCRASTINATE = """
import asyncio, time
from procrastinate.periodic import PeriodicDeferrer
from mail.jobs import app, main
main()
ticks = PeriodicDeferrer(app.periodic_registry)
asyncio.run(ticks.defer_jobs(ticks.get_previous_tasks(time.time())))
app.run_worker(wait=False, listen_notify=False, install_signal_handlers=False)
tasks = {id: task for id, task in app.tasks.items() if "builtin" not in id}
seen = {id: [task.queue, [] if id == task.name else ["?"]] for id, task in tasks.items()}
for job in app.connector.jobs.values():
    assert job["status"] == "succeeded" or "timestamp" in job["args"] and job["status"] == "todo", job
    seen[job["task_name"]][1].append(" ".join(["0", *sorted(job["args"])]))
"""
DJANGO = {
    "src/mail/__init__.py": "",
    "src/mail/settings.py": """
        INSTALLED_APPS = ["django_tasks_db"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
        TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": ["default", "slow"]}}
    """,
    "src/mail/jobs.py": """
        from functools import partial
        from django.db import transaction
        from django_tasks import task
        @task
        def plain(a, b=1):
            assert a == [1, 2]
        @task(queue_name="slow", takes_context=True)
        def aware(context, a): ...
        def late(a): ...
        late = task(late)
        def main():
            plain.enqueue((1, 2))
            plain.call([1, 2], 3)
            transaction.on_commit(partial(plain.using(priority=1).enqueue, (1, 2), b=2))
            aware.enqueue(1)
            late.enqueue(a=1)
    """,
    "src/mail/views.py": "from mail.jobs import plain as simple",
}
RUN_DJANGO = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "mail.settings"
django.setup()
from django.core.management import call_command
from django_tasks_db.models import DBTaskResult
from mail.jobs import main
call_command("migrate", verbosity=0)
main()
seen = {}
for job in DBTaskResult.objects.all():
    args, kwargs = job.args_kwargs["args"], job.args_kwargs["kwargs"]
    job.task.call(*[None] * job.task.takes_context, *args, **kwargs)
    call = " ".join([str(len(args)), *sorted(kwargs)])
    seen.setdefault(job.task_path, [job.queue_name, []])[1].append(call)
job.task_path = "mail.views.simple"
assert job.task.name == "plain"
"""


def assert_same(found, script, python=sys.executable, *arguments):
    command = [python, "-c", f"{script}\nimport json\nprint(json.dumps(seen))", *arguments]
    done = subprocess.run(command, cwd=found.folder / "src", capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    real = {id: (queue, set(calls)) for id, (queue, calls) in json.loads(done.stdout).items()}
    assert {job.id: (job.queue, found.calls(job.name)) for job in jobs_in(found.contracts)} == real
    assert not found.remarks


def test_the_contracts_say_what_celery_does(app):
    assert_same(app(**CELERY), RUN_CELERY)


def test_the_contracts_say_what_dramatiq_does(app):
    assert_same(app(**DRAMATIQ), RUN_DRAMATIQ)


def test_the_contracts_say_what_huey_does(app, frameworks_python):
    assert_same(app(**HUEY), RUN_HUEY, frameworks_python)


def test_the_contracts_say_what_arq_does(app, redis_port, frameworks_python):
    assert_same(app(**ARQ), RUN_ARQ, frameworks_python, str(redis_port))


def test_the_contracts_say_what_taskiq_does(app, frameworks_python):
    assert_same(app(**TASKIQ), RUN_TASKIQ, frameworks_python)


def test_the_contracts_say_what_procrastinate_does(app, frameworks_python):
    assert_same(app(**PROCRASTINATE), RUN_PROCRASTINATE, frameworks_python)


def test_the_contracts_say_what_django_does(app, frameworks_python):
    found = app(**DJANGO)
    assert_same(found, RUN_DJANGO, frameworks_python)
    assert list(found.index.functions) == ["mail.views.simple"]


CLONES = [
    "si(1).clone((2,), {'c': 1}).delay()",
    "s(1).clone((2,), {'c': 1}).delay()",
    "si(1).set(immutable=False).delay(2)",
    "s(1).set(immutable=True).delay(2)",
    "s(1).clone(immutable=True).delay(2)",
]
COMPOSED = [
    "group(JOB.s(1), JOB.si(1, 2)).clone((2,), {'c': 1}).delay()",
    "group(JOB.s(1), JOB.s(1)).set(immutable=True).delay(2)",
    "group(JOB.si(1), JOB.s(a=1, c=1)).set(immutable=False).delay(b=2)",
    "chain(JOB.s(1), last.si()).clone((2,), {'c': 1}).delay()",
    "chain(JOB.s(1), last.si()).set(immutable=True).delay(2)",
    "chord([JOB.s(1), JOB.s(1)], last.si()).clone((2,), {'c': 1}).delay()",
]
PUBLISH = """
from celery.signals import before_task_publish
seen = {"last": ["celery", ["0"]]}
@before_task_publish.connect
def record(sender, body, **_):
    seen.setdefault(sender, ["celery", []])[1].append(" ".join([str(len(body[0])), *sorted(body[1])]))
import jobs
"""


def test_clones_have_the_arguments_that_celery_publishes(app):
    lines = ["from celery import *", "app = Celery(broker='memory://', backend='cache+memory://')"]
    lines += ["@app.task(name='last')", "def last(): ..."]
    for number, use in enumerate([*(f"JOB.{each}" for each in CLONES), *COMPOSED]):
        lines += ["@app.task(name='JOB')\ndef JOB(a, b=1, c=1): ...".replace("JOB", f"job{number}")]
        lines += [use.replace("JOB", f"job{number}")]
    assert_same(app(**{"src/jobs.py": "\n".join(lines)}), PUBLISH)
