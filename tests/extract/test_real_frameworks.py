"""Ids, queues and calls, held against what Celery and Dramatiq make of the same source."""

import json
import subprocess
import sys

import pytest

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


@pytest.mark.parametrize(
    ("files", "script"), [(CELERY, RUN_CELERY), (DRAMATIQ, RUN_DRAMATIQ)], ids=["celery", "dramatiq"]
)
def test_the_contracts_say_what_the_framework_does(app, files, script):
    found = app(**files)
    command = [sys.executable, "-c", f"{script}\nimport json\nprint(json.dumps(seen))"]
    done = subprocess.run(command, cwd=found.folder / "src", capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    real = {id: (queue, set(calls)) for id, (queue, calls) in json.loads(done.stdout).items()}
    assert {job.id: (job.queue, found.calls(job.name)) for job in found.contracts} == real
    assert not found.remarks
