"""Code that takes what another job has left. `«before¦after»` marks what changes."""

import textwrap

import pytest

from marked_edits import NEW, OLD, side_of

CHANGED, UNPROVEN = "TASK_OUTPUT_SCHEMA_CHANGED", "UNPROVEN"
RQ = """\
from rq import Queue, get_current_job
from rq.job import Dependency, Job
q = Queue()
def pay(order):
{}
def other(order): return {{'rows': 1}}
def ship(order): ...
q.enqueue(pay, 1); q.enqueue(other, 1)
"""
ARQ = """\
import asyncio
from arq.jobs import Job
async def pay(ctx, order):
{}
async def other(ctx, order): return {{'rows': 1}}
class WorkerSettings:
    functions = [pay, other]
async def start(pool): await pool.enqueue_job('pay', 1); await pool.enqueue_job('other', 1)
"""
TASKIQ = """\
import taskiq
from taskiq_pipelines import Pipeline
from taskiq_redis import ListQueueBroker
broker = ListQueueBroker('redis://a')
@broker.task
async def pay(order):
{}
@broker.task
async def other(order): return {{'rows': 1}}
async def start(): await pay.kiq(1); await other.kiq(1)
"""
HUEY = """\
from huey import RedisHuey
huey = RedisHuey('a')
@huey.task()
def pay(order):
{}
@huey.task()
def other(order): return {{'rows': 1}}
def start(): pay(1); other(1)
"""
DJANGO = """\
from django.tasks import default_task_backend, task
@task
def pay(order):
{}
@task
def other(order): return {{'rows': 1}}
def start(): pay.enqueue(1); other.enqueue(1)
"""
CELERY = """\
from celery.result import AsyncResult
@app.task
def pay(order):
{}
@app.task
def other(order): return {{'rows': 1}}
def start(): pay.delay(1); other.delay(1)
"""
DRAMATIQ = CELERY.replace("app.task", "dramatiq.actor(store_results=True)").replace("delay", "send")
AFTER = "\ndef after(order):\n {}\nq.enqueue(after, 1, depends_on={})"
DEPENDENCY = "get_current_job().dependency"

# In each, READ is what is asked of the result of `pay`.
READERS = [
    (RQ, "use(q.enqueue(pay, 1).return_value()READ)"),
    (RQ, "job = q.enqueue(pay, 1)\n if job.is_finished: use(job.resultREAD)"),
    (RQ, "use(q.enqueue(pay, 1).latest_result(timeout=9).return_valueREAD)"),
    (RQ, "use(Job.fetch(id).return_value()READ)"),
    (RQ, "job = q.fetch_job(id)\n if job and job.is_finished: return job.resultREAD"),
    (RQ, "for job in Job.fetch_many(id): use(job.resultREAD)"),
    (RQ, "jobs = [q.enqueue(pay, n) for n in id]\n for paid in [j.result for j in jobs]: use(paidREAD)"),
    (RQ, "use(wait(q.enqueue(pay, 1))READ, wait(q.enqueue(other, 1))['rows'])\ndef wait(j): return j.result"),
    (RQ, "..." + AFTER.format(f"use({DEPENDENCY}.return_value()READ)", "q.enqueue(pay, 1)")),
    (RQ, "..." + AFTER.format(f"use({DEPENDENCY}.resultREAD)", "Dependency([q.enqueue(pay, 1).id])")),
    (RQ, "..." + AFTER.format(f"use({DEPENDENCY}.resultREAD)", "row.job_id")),
    (RQ, "..." + AFTER.format("for j in get_current_job().fetch_dependencies(): j.resultREAD", "[a, b]")),
    (ARQ, "job = await pool.enqueue_job('pay', 1)\n use((await job.result(timeout=5))READ)"),
    (ARQ, "use((await Job(id, pool).result_info()).resultREAD)"),
    (
        ARQ,
        "a, b = await pool.enqueue_job('pay', 1), await pool.enqueue_job('other', 1)\n"
        " paid, rest = await asyncio.gather(a.result(), b.result())\n use(paidREAD, rest['rows'])",
    ),
    (TASKIQ, "sent = await pay.kiq(1)\n use((await sent.wait_result()).raise_for_error().return_valueREAD)"),
    (TASKIQ, "use((await broker.result_backend.get_result(id)).return_valueREAD)"),
    (TASKIQ, "for each in await taskiq.gather(*[await pay.kiq(n) for n in id]): use(each.return_valueREAD)"),
    (
        TASKIQ,
        "sent = await Pipeline(broker, other).call_next(pay).kiq(1)\n"
        " use((await sent.wait_result()).return_valueREAD)",
    ),
    (HUEY, "use(pay(1)(blocking=True)READ)"),
    (HUEY, "sent = pay.schedule((1,), delay=5)\n use(sent.get(True)READ)"),
    (HUEY, "for paid in pay.map([1, 2]).get(True): use(paidREAD)"),
    (HUEY, "use(huey.result(id)READ)"),
    (DJANGO, "sent = pay.enqueue(1)\n sent.refresh()\n use(sent.return_valueREAD)"),
    (DJANGO, "use((await pay.aget_result(id)).return_valueREAD)"),
    (DJANGO, "use(default_task_backend.get_result(id).return_valueREAD)"),
    (CELERY, "use(pay.delay(1).get(timeout=5)READ)"),
    (CELERY, "sent = AsyncResult(id)\n if sent.ready(): use(sent.resultREAD)"),
    (CELERY, "use((other.si(1) | pay.si(1)).apply_async().get()READ)"),
    (DRAMATIQ, "use(pay.send(1).get_result(block=True)READ)"),
    (DRAMATIQ, "use(pay.message().copy(message_id=id).get_result()READ)"),
]


def source(head, body, reader, read=""):
    return (
        head.format(textwrap.indent(body, " "))
        + f"async def view(id, pool):\n {reader.replace('READ', read)}\n"
    )


@pytest.fixture
def releases(app):
    return lambda text: [app(side_of(text, side)) for side in (OLD, NEW)]


@pytest.mark.parametrize(("head", "reader"), READERS, ids=range(len(READERS)))
def test_a_key_of_a_result_is_renamed_only_with_both_there_for_a_release(releases, head, reader):
    old, new = releases(source(head, "return {'«a¦b»': order}", reader, "['«a¦b»']"))
    assert new.errors_after(old) == {CHANGED}
    assert [id.endswith("pay") for id in new.refused_after(old)] == [True]
    for body, read in [
        ("return {'a': order«¦, 'b': order»}", "['a']"),
        ("return {'a': order, 'b': order}", "['«a¦b»']"),
        ("return {«'a': order, ¦»'b': order}", "['b']"),
    ]:
        old, new = releases(source(head, body, reader, read))
        assert not new.errors_after(old)


SURE, ANY = "paid = q.enqueue(pay, 1).result\n ", "paid = Job.fetch(id).result\n "
RECEIPT = "\n@dataclasses.dataclass\nclass Receipt:\n «a¦b»: int"
MODEL = TASKIQ.replace("pay(order)", "pay(order) -> 'Receipt'")
TAKEN = "paid = (await (await pay.kiq(1)).wait_result()).return_value\n "
SAVES = "job = get_current_job()\njob.meta['{}'] = 1\njob.save_meta()"
WAIT = "await (await pool.enqueue_job('pay', 1)).result()"
PAID, OTHER = "q.enqueue(pay, 1)", "q.enqueue(other, 1).result"
CASES = {
    "nothing reads it": (RQ, "return {'«a¦b»': 1}", "...", None),
    "its reader asks nothing of it": (RQ, "return {'«a¦b»': 1}", SURE + "print(paid)", None),
    "it is only waited for": (ARQ, "return {'«a¦b»': 1}", "await Job(id, pool).result(); " + WAIT, None),
    "it is handed on": (RQ, "return {'«a¦b»': 1}", SURE + "client.post(json=paid)", CHANGED),
    "a key is no longer read": (RQ, "return {'a': 1, 'b': 1}", SURE + "use(paid['a']«, paid['b']¦»)", None),
    "an unread key is renamed": (RQ, "return {'a': 1, '«b¦c»': 1}", SURE + "use(paid['a'])", None),
    "only its meta is read": (
        RQ,
        SAVES.format("n") + "\nreturn {'«a¦b»': 1}",
        "Job.fetch(id).meta['n']",
        None,
    ),
    "a first reader needs a key": (RQ, "return «None¦{'a': 1}»", f"«...¦{PAID}.result['a']»", CHANGED),
    "it needs one that was there": (RQ, "return {'a': 1}", f"{OTHER}['rows']\n «¦{PAID}.result['a']»", None),
    "or one that was not": (
        RQ,
        "return {'a': 1«¦, 'b': 2»}",
        f"{OTHER}['rows']\n «¦{PAID}.result['b']»",
        CHANGED,
    ),
    "a list becomes its length": (
        RQ,
        "return {'a': «rows¦len(rows)»}",
        SURE + "«len¦str»(paid['a'])",
        CHANGED,
    ),
    "no one reads this result": (RQ, "return {'«a¦b»': 1}", f"{OTHER}['rows']", None),
    "it starts with `get`": (RQ, "return «{}¦{'a': 1}»", f"«...¦{PAID}.result.get('a')»", None),
    "the last reader goes": (RQ, "return «{'a': 1}¦None»", f"«{PAID}.result['a']¦...»", CHANGED),
    "it goes after a `get`": (RQ, "return {'a': 1}", f"«{PAID}.result.get('a')¦...»", None),
    "a key goes that is read": (RQ, "return {«'a': 1, ¦»'b': 1}", SURE + "paid['a']", CHANGED),
    "it goes for a reader of any job": (RQ, "return {«'a': 1, ¦»'b': 1}", ANY + "paid['a']", CHANGED),
    "such a reader is for another task": (RQ, "return {'«a¦b»': 1}", ANY + "paid['rows']", None),
    "a key comes with its need": (
        RQ,
        "return {'a': 1«¦, 'b': 1»}",
        SURE + "paid['a']«¦, paid['b']»",
        CHANGED,
    ),
    "it comes with a `get`": (RQ, "return {'a': 1«¦, 'b': 1»}", SURE + "paid['a']«¦, paid.get('b')»", None),
    "a key under `get` is renamed": (RQ, "return {'«a¦b»': 1}", SURE + "use(paid.get('«a¦b»'))", CHANGED),
    "an inner key is": (
        RQ,
        "return [{'«a¦b»': n} for n in order]",
        ANY + "[n['«a¦b»'] for n in paid]",
        CHANGED,
    ),
    "a dict becomes a text": (RQ, "return «{'a': 1}¦f'n{order}'»", SURE + "print(paid«['a']¦»)", CHANGED),
    "a text becomes a dict": (RQ, "return «f'n{order}'¦{'a': 1}»", SURE + "use(paid«¦['a']»)", CHANGED),
    "a dict becomes a field": (RQ, "return «{'a': 1}¦order.id»", SURE + "print(paid«['a']¦»)", CHANGED),
    "a tuple grows": (RQ, "return order, 1«¦, 2»", SURE + "a, b«¦, c» = paid", CHANGED),
    "it grows for a reader of any job": (RQ, "return order, 1«¦, 2»", ANY + "a, b«¦, c» = paid", CHANGED),
    "it may now be None": (RQ, "«¦if late(order): return\n»return {'a': 1}", SURE + "paid['a']", CHANGED),
    "a value changes": (RQ, "return {'a': «1¦2»}", SURE + "use(paid['a'])", None),
    "a pickled field is renamed": (RQ, "return Receipt(1)", SURE + "use(paid.«a¦b»)" + RECEIPT, True),
    "it is for a reader of any job": (RQ, "return Receipt(1)", ANY + "use(paid.«a¦b»)" + RECEIPT, True),
    "no code takes that object": (RQ, "return Receipt(1)", "..." + RECEIPT, None),
    "a model's field is renamed": (
        MODEL,
        "return Receipt(«a¦b»=1)",
        TAKEN + "use(paid.«a¦b»)\nclass Receipt(BaseModel):\n «a¦b»: int",
        CHANGED,
    ),
    "it gains a default": (
        MODEL,
        "return Receipt(a=1)",
        TAKEN + "use(paid.a)\nclass Receipt(BaseModel):\n a: int\n «¦b: int = 0»",
        None,
    ),
    "a wait for no result goes": (
        ARQ,
        "...",
        "job = await pool.enqueue_job('pay', 1)«; await job.result()¦»",
        None,
    ),
    "a saved key of meta is renamed": (
        RQ,
        SAVES.format("«a¦b»"),
        "use(Job.fetch(id).meta['«a¦b»'])",
        CHANGED,
    ),
    "that of a dependency is": (
        RQ,
        SAVES.format("«a¦b»"),
        "..." + AFTER.format(f"use({DEPENDENCY}.meta['«a¦b»'])", PAID),
        CHANGED,
    ),
    "no other code reads it": (RQ, SAVES.format("«a¦b»"), "use(Job.fetch(id).result['rows'])", None),
}


@pytest.mark.parametrize("name", CASES)
def test_verdicts(releases, name):
    head, body, reader, code = CASES[name]
    old, new = releases(source(head, body, reader))
    errors = new.errors_after(old)
    assert errors == {code} if isinstance(code, str) else bool(errors) == bool(code)


@pytest.mark.parametrize(
    ("body", "depends_on", "errors"),
    [
        (f"«pass¦use({DEPENDENCY}.id)»", f"«None¦{PAID}»", {UNPROVEN}),
        ("«pass¦(paid,) = get_current_job().fetch_dependencies()»", f"«None¦{PAID}»", {UNPROVEN}),
        (f"«use({DEPENDENCY}.id)¦pass»", f"«{PAID}¦None»", {UNPROVEN}),
        ("pass", f"«None¦{PAID}»", set()),
        (f"«pass¦use({DEPENDENCY}.id)»", PAID, set()),
        (f"«pass¦if paid := {DEPENDENCY}: use(paid.id)»", f"«None¦{PAID}»", set()),
        (f"«pass¦paid = {DEPENDENCY}\n if paid is not None: use(paid.id)»", f"«None¦{PAID}»", set()),
        ("«pass¦for each in get_current_job().fetch_dependencies(): each.id»", f"«None¦{PAID}»", set()),
    ],
)
def test_jobs_have_a_dependency_a_release_before_it_is_needed(releases, body, depends_on, errors):
    old, new = releases(RQ.format(" ...") + AFTER.format(body, depends_on))
    assert new.errors_after(old) == errors


@pytest.mark.parametrize(("sent", "errors"), [("«¦depends_on=paid»", {UNPROVEN}), ("depends_on=paid", set())])
def test_delay_gives_a_dependency_too(releases, sent, errors):
    task = f"import django_rq\n@django_rq.job\ndef after(): «pass¦{DEPENDENCY}.id»\nafter.delay({sent})"
    old, new = releases(RQ.format(" ...") + task)
    assert new.errors_after(old) == errors


def test_the_callback_of_a_job_does_not_hide_its_task(releases):
    reader = (
        "paid = q.enqueue(pay, 1, on_failure=failed).result\n use(paid)\ndef failed(job, c, t, v, tb): ..."
    )
    assert releases(source(RQ, "return order.id", reader))[0].jobs["shop.tasks.pay"].output
