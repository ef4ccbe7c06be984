"""Ids, queues and calls, held against the jobs that RQ, django-rq and rq-scheduler store."""

import json
import subprocess

from jobcompat.checks.functions import jobs_in

APP = {
    "src/mail/__init__.py": "",
    "src/mail/settings.py": """
        import os
        SECRET_KEY, INSTALLED_APPS = "x", ["django_rq"]
        RQ = {"COMMIT_MODE": "auto"}
        RQ_QUEUES = {"default": {"URL": os.environ["URL"]}, "low": {"URL": os.environ["URL"]}}
    """,
    "src/mail/old.py": """
        from mail.jobs import moved
        def unsent(a): ...
    """,
    "src/mail/jobs.py": """
        import functools, os
        import django_rq
        from datetime import datetime, timedelta
        from redis import Redis
        from rq import Callback, Queue, Retry
        from rq.cron import CronScheduler
        from rq.decorators import job
        from rq_scheduler import Scheduler
        redis = Redis.from_url(os.environ["URL"])
        queue = Queue("main", connection=redis)
        def logged(function):
            @functools.wraps(function)
            def inner(*args, **kwargs): return function(*args, **kwargs)
            return inner
        def plain(a, timeout=0, **more): ...
        def packed(a, b=0): ...
        def moved(a): ...
        def done(job, connection, result): ...
        def scheduled(a, **more): ...
        def ticking(a): ...
        def wrapped(a, **more): ...
        @logged
        def inner(a): ...
        @job("fast", connection=redis)
        def decorated(a, **more): ...
        @django_rq.job("low")
        def low(a): ...
        @django_rq.job
        def bare(a): ...
        def simple(a, b=0): ...
        class Base:
            def send(self, a): ...
            @classmethod
            def handle(cls, a): ...
            @staticmethod
            def fixed(a): ...
        class Letter(Base): ...
        def later(function, *args, **kwargs):
            queue.enqueue(function, args=args, kwargs=kwargs)
        def main():
            queue.enqueue(plain, 1, timeout=2, job_timeout=3, description="x", retry=Retry(1), meta={})
            queue.enqueue_in(timedelta(days=1), plain, a=1, ttl=99, other=2)
            queue.enqueue(packed, args=(1,), b=2, on_success=Callback(done))
            queue.enqueue_call(packed, (1, 2), timeout=5)
            queue.enqueue_many([Queue.prepare_data(packed, kwargs={"a": 1})])
            queue.enqueue("mail.old.moved", 1)
            queue.enqueue(inner, 1)
            queue.enqueue(Letter().send, 1)
            queue.enqueue(Letter.handle, a=1)
            queue.enqueue(Letter.fixed, 1)
            later(wrapped, 1, ttl=2)
            decorated.delay(1, description="x", job_id="a", at_front=True)
            low.delay(a=1)
            bare.enqueue(1)
            django_rq.enqueue(simple, 1, result_ttl=5)
            django_rq.get_queue().enqueue_at(datetime(2999, 1, 1), simple, 1, 2)
            scheduler = Scheduler("slow", connection=redis)
            scheduler.enqueue_in(timedelta(days=1), scheduled, 1, timeout=5, job_timeout=6)
            scheduler.cron("* * * * *", scheduled, kwargs={"a": 1})
            CronScheduler(redis).register(ticking, "clock", args=(1,), interval=5).enqueue(redis)
    """,
}
RUN = """
import django, inspect, json, sys
django.setup()
from rq.job import Job
from rq.utils import import_attribute
from mail import jobs
jobs.main()
seen = {}
for key in jobs.redis.keys("rq:job:*"):
    if jobs.redis.type(key) != b"hash":
        continue
    job = Job.fetch(key.decode().removeprefix("rq:job:"), jobs.redis)
    inspect.signature(job.func).bind(*job.args, **job.kwargs)
    cls = job.instance if isinstance(job.instance, type) else type(job.instance)
    id = f"{cls.__module__}.{cls.__qualname__}.{job.func_name}" if job.instance else job.func_name
    seen.setdefault(id, [job.origin, []])[1].append(" ".join([str(len(job.args)), *sorted(job.kwargs)]))
    if job.success_callback:
        seen[f"{job.success_callback.__module__}.{job.success_callback.__name__}"] = [job.origin, ["3"]]
assert all(callable(import_attribute(path)) for path in sys.argv[1:])
print(json.dumps(seen))
"""


def test_the_contracts_say_what_is_stored(app, redis_port, frameworks_python):
    found = app(**APP)
    functions = found.index.functions
    done = subprocess.run(
        [frameworks_python, "-c", RUN, *functions],
        cwd=found.folder / "src",
        env={"URL": f"redis://127.0.0.1:{redis_port}/9", "DJANGO_SETTINGS_MODULE": "mail.settings"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    real = {
        id: (queue, set(calls)) for id, (queue, calls) in json.loads(done.stdout.splitlines()[-1]).items()
    }
    assert {job.id: (job.queue, found.calls(job.name)) for job in jobs_in(found.contracts)} == real
    assert {"mail.old.unsent", "mail.jobs.moved"} <= functions.keys()
    assert not found.remarks
