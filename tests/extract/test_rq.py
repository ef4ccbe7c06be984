"""RQ's jobs and calls, as they are found in one release."""

import pytest

HEAD = """\
import importlib, django_rq, rq
from django.db import transaction
from rq import Callback, Queue, cron
from rq.job import Job
from rq.queue import EnqueueData
from rq_scheduler import Scheduler
q = Queue("main")
"""
BREW = "def brew(cup, sugar=0, **more): ...\n"


@pytest.fixture
def shop(app):
    return lambda code, **more: app(HEAD + code, **more)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("q.enqueue(brew, 1, sugar=2, job_timeout=5, description='x')", {"1 sugar"}),
        ("q.enqueue(brew, 1, timeout=5)", {"1 timeout"}),
        ("q.enqueue(brew, args=(1,), sugar=2)", {"1"}),
        ("q.enqueue(brew, **{'args': (1,), 'sugar': 2})", {"1"}),
        ("q.enqueue(f=brew, cup=1)", {"0 cup"}),
        ("q.enqueue(brew, *row.args)", {"1", "?"}),
        ("q.enqueue_in(wait, 'shop.tasks.brew', 1)", {"1"}),
        ("q.enqueue(f'{__name__}.brew', 1)", {"1"}),
        ("q.enqueue(os.getenv('HOOK', 'shop.tasks.brew'), 1)", {"1"}),
        ("q.enqueue_call(brew, [1], {'sugar': 2}, timeout=5)", {"1 sugar"}),
        ("q.enqueue_many([Queue.prepare_data(brew, [1]), EnqueueData(brew, [1, 2])])", {"1", "2"}),
        ("q.enqueue_job(Job.create(brew, args=[1]))", {"1"}),
        ("transaction.on_commit(partial(django_rq.enqueue, brew, 1))", {"1"}),
        ("Scheduler().enqueue_in(wait, brew, 1, timeout=5, job_timeout=5)", {"1 job_timeout"}),
        ("for row in [{'func': brew, 'args': [1]}]: Scheduler().schedule(now, **row)", {"1"}),
        ("cron.register(brew, 'main', kwargs={'cup': 1}, interval=5)", {"0 cup"}),
        ("def view(request): request.app.state.jobs.enqueue(brew, 1)", {"1"}),
        ("TABLE = {'a': brew}\ndef view(kind): q.enqueue(TABLE[kind], 1)", {"1"}),
        ("class Row(NamedTuple):\n job: object\nfor row in [Row(brew)]: q.enqueue(row.job, 1)", {"1"}),
        ("class Stack:\n def enqueue(self, item): ...\nStack().enqueue(brew)\nq.enqueue(brew, 1)", {"1"}),
    ],
)
def test_calls(shop, code, expected):
    assert shop(BREW + code).calls("brew") == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def later(job, *a, wait=0, **k): q.enqueue(job, *a, **k)\nlater(brew, 1, wait=2, ttl=3)", {"1"}),
        ("def later(job, *a, **k): q.enqueue(job, args=a, kwargs=k)\nlater(brew, 1, ttl=3)", {"1 ttl"}),
        ("def later(job, *a, **k): q.enqueue_call(job, a, k)\nlater(brew, 1, sugar=2)", {"1 sugar"}),
        ("def later(job, **k): q.enqueue(job, 1, trace=2, **k)\nlater(brew, sugar=1)", {"1 sugar trace"}),
        (
            "class User:\n def start(s, name): app.q.enqueue(f'shop.tasks.{name}', s.id)\nme.start('brew')",
            {"1"},
        ),
        ("class Own(Queue):\n def push(s, job, *a): super().enqueue(job, *a)\nOwn().push(brew, 1)", {"1"}),
        (
            "class Own(Queue):\n def enqueue(s, f, *a, **k):\n  k['trace'] = 1\n"
            "  super().enqueue(f, *a, **k)\n"
            "Own().enqueue(brew, 1)",
            {"1 trace"},
        ),
        (
            "class Port(Protocol):\n def put(s, id, **k): ...\n"
            "class Real:\n def put(s, id, **k): q.enqueue(id, kwargs=k)\n"
            "def view(port: Port): port.put('shop.tasks.brew', cup=1)",
            {"0 cup"},
        ),
    ],
)
def test_wrappers_need_no_setting(shop, code, expected):
    found = shop(BREW + code)
    assert (found.calls("brew"), found.remarks) == (expected, [])


@pytest.mark.parametrize(
    ("dispatcher", "given"),
    [
        ("def run(job, *a, **k): job(*a, **k)", "brew, 1, sugar=2"),
        ("def run(path, a, k): import_string(path)(*a, **k)", "'shop.tasks.brew', [1], {'sugar': 2}"),
        (
            "def run(m, name, **k): getattr(importlib.import_module(m), name)(1, **k)",
            "'shop.tasks', 'brew', sugar=2",
        ),
        (
            "class Pot:\n def brew(s, cup, sugar): ...\ndef run(c, *a, **k): c().brew(*a, **k)",
            "Pot, 1, sugar=2",
        ),
    ],
)
def test_a_job_that_calls_what_it_is_given_sends_that(shop, dispatcher, given):
    assert shop(f"{BREW}{dispatcher}\nq.enqueue(run, {given})").calls("brew") == {"1 sugar"}


@pytest.mark.parametrize(
    ("decorator", "call", "queue"),
    [
        ("@django_rq.job", "brew.delay(1, meta=2, job_id='x')", "default"),
        ("@django_rq.job('low')", "brew.enqueue(1, meta=2)", "low"),
        (
            "from rq.decorators import job\nown = partial(job, connection=c)\n@own(q)",
            "brew.delay(1, meta=2)",
            "main",
        ),
        (
            "def own(f):\n f.delay = lambda *a, **k: q.enqueue_call(f, a, k)\n return f\n@own",
            "brew.delay(1, meta=2)",
            "main",
        ),
        (
            "from flask_rq2 import RQ\nown = RQ()\n@own.job('low')",
            "brew.schedule(at, 1, meta=2, ttl=3)",
            "low",
        ),
    ],
)
def test_decorators(shop, decorator, call, queue):
    found = shop(f"{decorator}\n{BREW}{call}")
    assert (found.calls("brew"), found.jobs["shop.tasks.brew"].queue) == ({"1 meta"}, queue)


POT = "class Pot:\n def brew(self, cup): ...\n @classmethod\n def fill(cls, cup): ...\nclass Urn(Pot): ...\n"


@pytest.mark.parametrize(
    ("job", "id"),
    [
        ("Urn().brew", "Urn.brew"),
        ("Urn.fill", "Urn.fill"),
        ("get_object_or_404(Pot, pk=1).brew", "Pot.brew"),
        ("'shop.tasks.Pot.fill'", "Pot.fill"),
        ("'shop.tasks.pot.brew'", "pot.brew"),
    ],
)
def test_methods(shop, job, id):
    found = shop(f"{POT}pot = Pot()\nq.enqueue({job}, 1)")
    assert set(found.jobs) == {f"shop.tasks.{id}"}
    assert found.calls(id.partition(".")[2]) == {"1"}


@pytest.mark.parametrize(
    ("code", "callers"),
    [
        ("cron.register(brew, 'main', [1], interval=5)", "schedule"),
        ("Scheduler().cron('* * * * *', brew, [1])", "stored-schedule"),
        ("Scheduler().schedule(at, brew, [1])", None),
        (
            "s = Scheduler()\ndef start():\n for job in s.get_jobs(): s.cancel(job)\n"
            " s.cron('* * * * *', brew, [1])",
            "schedule",
        ),
    ],
)
def test_schedules(shop, code, callers):
    assert shop(BREW + code).jobs["shop.tasks.brew"].callers == callers


def test_an_import_that_cannot_work_changes_no_id(app):
    files = {
        "mill/mill/__init__.py": "",
        "mill/core/__init__.py": "",
        "mill/core/jobs.py": BREW,
        "mill/core/views.py": "import django_rq\nfrom core.jobs import brew\ndjango_rq.enqueue(brew, 1)",
        "mill/core/hints.py": "if TYPE_CHECKING:\n from mill.core.views import View",
    }
    assert set(app(**files).jobs) - {"*"} == {"core.jobs.brew"}


def test_a_function_that_is_not_known_is_listed_with_the_setting_that_names_it(shop):
    code = BREW + "@route('/')\ndef flush(row): q.enqueue(row.path, row.cup)"
    found = shop(code)
    assert not found.contracts
    assert [each.setting for each in found.remarks] == ['senders."shop.tasks.flush" = ["ID", "PATTERN*"]']
    found = shop(code, settings='senders."shop.tasks.flush" = ["shop.tasks.br*"]')
    assert (found.calls("brew"), found.remarks) == ({"1"}, [])


@pytest.mark.parametrize(
    "code",
    [
        "a = b\nb = a\nclass C(C): x = C.x\nq.enqueue(a); q.enqueue(C.x)",
        "def r(): return r()\nq.enqueue(r())",
        "import rq_scheduler\ndef later(s):\n s = rq_scheduler.Scheduler(queue=s)\n s.enqueue_in(1, brew, 1)",
        "def put(f):\n f = partial(f, 1)\n q.enqueue(f)",
        "class A:\n def f(s): ...\nclass B: g = A.f\nq.enqueue('shop.tasks.B.g')",
        "q.enqueue(); q.enqueue(*x, **y); q.enqueue(''); q.enqueue('.'); q.enqueue('a b*['); q.enqueue(3)",
        f"def größe(): ...\ndef {'x' * 300}(): ...",
        "def w0(f): q.enqueue(f, 1)\n" + "".join(f"def w{n + 1}(f): w{n}(f); w{n}(f)\n" for n in range(30)),
    ],
)
def test_odd_source_leaves_the_other_jobs(shop, code):
    assert "1" in shop(f"{BREW}q.enqueue(brew, 1)\n{code}").calls("brew")
