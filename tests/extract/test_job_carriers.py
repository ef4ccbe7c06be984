"""What takes a job on to its worker: a middleware, a scheduler, a source of schedules, a worker's process."""

import pytest

TASKIQ = """\
from taskiq import SimpleRetryMiddleware, SmartRetryMiddleware, TaskiqScheduler
from taskiq.schedule_sources import LabelScheduleSource
from taskiq.serializers import JSONSerializer
from taskiq_pipelines import Pipeline, PipelineMiddleware
from taskiq_redis import ListQueueBroker, ListRedisScheduleSource, RedisScheduleSource
broker = ListQueueBroker('redis://a')
@broker.task
async def first(n): return n
@broker.task
async def second(n): ...
first.kiq(1); second.kiq(1)
"""
PIPE, ADD = (
    "Pipeline(broker, first).call_next(second).kiq(1)\n",
    "broker.add_middlewares(PipelineMiddleware())\n",
)
RQ = """\
from rq import Queue, Repeat, Retry, Worker
from rq.worker_pool import WorkerPool
from rq_scheduler import Scheduler
q = Queue('a')
def f(): ...
q.enqueue(f)
"""
LATER, DROPS = "q.enqueue_in(hour, f)\n", "Worker(['a']).work(«with_scheduler=True¦»)\n"
PROCRASTINATE = """\
import sys
from procrastinate import App, PsycopgConnector
jobs = App(connector=PsycopgConnector())
@jobs.task(queue='a')
def f(): ...
@jobs.task(queue='b')
def g(): ...
def start(): f.configure(queue='a').defer(); g.configure(queue='b').defer()
if __name__ == '__main__':
"""
OLD_SOURCE, NEW_SOURCE = "ListRedisScheduleSource('redis://a')", "ListRedisScheduleSource('redis://a', 'new')"


def scheduled(source=OLD_SOURCE, listed="source", saves="first.schedule_by_cron(source, '* * * * *', 1)"):
    scheduler = f"TaskiqScheduler(broker, [LabelScheduleSource(broker), {listed}])"
    return f"{TASKIQ}source = {source}\n{scheduler}\n{saves}\n"


REFUSED = {
    "the middleware of pipelines goes": f"{TASKIQ}«{ADD}¦»{PIPE}",
    "it goes with the last pipeline": f"{TASKIQ}«{ADD}{PIPE}¦»",
    "it comes with the first": f"{TASKIQ}«¦{ADD}{PIPE}»",
    "it is made, and no longer added": TASKIQ
    + f"own = PipelineMiddleware()\n«broker.add_middlewares(own)¦»\n{PIPE}",
    "it goes to another broker": f"{TASKIQ}more = ListQueueBroker('redis://a')\n«broker¦more»{ADD[6:]}{PIPE}",
    "a source gets a prefix": scheduled(f"«{OLD_SOURCE}¦{NEW_SOURCE}»"),
    "it gets another database": scheduled("ListRedisScheduleSource('redis://a«¦/2»')"),
    "it gets another class": scheduled("«¦List»RedisScheduleSource('redis://a')"),
    "it gets a serialiser": scheduled("ListRedisScheduleSource('redis://a'«¦, serializer=JSONSerializer()»)"),
    "the scheduler drops it": scheduled(listed="«source¦»"),
    "only the calls get another": scheduled(f"«{OLD_SOURCE}¦{NEW_SOURCE}»", OLD_SOURCE),
    "the scheduler is elsewhere": f"{TASKIQ}first.schedule_by_time(«{OLD_SOURCE}¦{NEW_SOURCE}», soon, 1)",
    "it holds retries": scheduled(
        f"«{OLD_SOURCE}¦{NEW_SOURCE}»",
        saves="broker.add_middlewares(SmartRetryMiddleware(schedule_source=source))",
    ),
    "RQ's scheduler goes": RQ + LATER + DROPS,
    "it goes with the last delayed call": f"{RQ}«{LATER}¦»{DROPS}",
    "it is turned off": f"{RQ}{LATER}worker = Worker(['a'])\nworker.work(with_scheduler=«True¦False»)",
    "a retry waits for it": f"{RQ}q.enqueue(f, retry=Retry(3, [10, 60]))\n{DROPS}",
    "a repeat does": f"{RQ}q.enqueue(f, repeat=Repeat(times=3, interval=60))\n{DROPS}",
    "a returned retry does": f"{RQ}def g(): return Retry(max=3, interval=9)\nq.enqueue(g)\n{DROPS}",
    "a wrapper's call does": f"{RQ}def put(job): q.enqueue_at(noon, job)\nput(f)\n{DROPS}",
    "only another queue keeps it": f"{RQ}{LATER}{DROPS}Worker(['b']).work(with_scheduler=True)",
    "a split loses a queue": PROCRASTINATE + " jobs.run_worker(queues=['a'«, 'b'¦»])",
    "a flag that picks queues is turned": PROCRASTINATE
    + " jobs.run_worker(queues=['a', 'b'] if «¦not »os.getenv('ALL') else ['a'])",
}
PASSING = {
    "the middleware comes first": f"{TASKIQ}«¦{ADD}»",
    "a pipeline follows it": f"{TASKIQ}{ADD}«¦{PIPE}»",
    "the last pipeline goes first": f"{TASKIQ}{ADD}«{PIPE}¦»",
    "the middleware follows it": f"{TASKIQ}«{ADD}¦»",
    "it moves to a list": TASKIQ
    + f"«{ADD}¦ALL = [PipelineMiddleware()]\nbroker.add_middlewares(*ALL)\n»{PIPE}",
    "another middleware goes": f"{TASKIQ}{ADD}«broker.add_middlewares(SimpleRetryMiddleware())¦»\n{PIPE}",
    "the old source is read too": scheduled(f"«{OLD_SOURCE}¦{NEW_SOURCE}»", f"source«¦, {OLD_SOURCE}»"),
    "it is migrated from": scheduled(f"«{OLD_SOURCE}¦{NEW_SOURCE}.with_migrate_from({OLD_SOURCE})»"),
    "its default is written out": scheduled(
        "ListRedisScheduleSource('redis://a«'¦:6379/0', prefix='schedule'»)"
    ),
    "it gets another option": scheduled("ListRedisScheduleSource('redis://a'«¦, buffer_size=9»)"),
    "nothing is saved in it": scheduled(f"«{OLD_SOURCE}¦{NEW_SOURCE}»", saves=""),
    "the scheduler starts to read it": scheduled(listed="«¦source»"),
    "no job waits for RQ's scheduler": f"{RQ}q.enqueue(f, retry=Retry(max=3))\n{DROPS}",
    "rq-scheduler has its own": f"{RQ}Scheduler('a').enqueue_in(hour, f)\n{DROPS}",
    "it comes with a delayed call": f"{RQ}«¦{LATER}»Worker(['a']).work(«¦with_scheduler=True»)",
    "the last delayed call goes": RQ
    + "def g(): ...\n«q.enqueue_in(hour, g)¦»\nWorker(['a']).work(with_scheduler=True)",
    "a pool takes over": f"{RQ}{LATER}«Worker(['a']).work(with_scheduler=True)¦WorkerPool(['a']).start()»",
    "a worker is split by its arguments": PROCRASTINATE + "« jobs.run_worker(queues=['a', 'b'])¦"
    " if sys.argv[1] == 'a': jobs.run_worker(queues=['a'])\n else: jobs.run_worker(queues=['b'])»",
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_change_is_unproven(edit_errors, name):
    assert "UNPROVEN" in edit_errors(REFUSED[name])


@pytest.mark.parametrize("name", PASSING)
def test_a_near_miss_passes(edit_errors, name):
    assert not edit_errors(PASSING[name])


def test_a_worker_may_be_split_into_two_files(app):
    second = "from shop.tasks import jobs\nif __name__ == '__main__':\n jobs.run_worker(queues=['b'])"
    old = app(PROCRASTINATE + " jobs.run_worker(queues=['a', 'b'])")
    new = app(PROCRASTINATE + " jobs.run_worker(queues=['a'])", **{"shop/second.py": second})
    assert not new.errors_after(old)
