import pytest

import jobcompat

BROKER = "from taskiq_redis import *\nfrom taskiq_redis import ListQueueBroker, RedisStreamBroker\n"
LIST = "broker = ListQueueBroker(URL)"
HEAD = """\
import datetime, uuid
from typing import Annotated
from dishka.integrations.taskiq import FromDishka, inject
from fastapi import Depends
from pydantic import BaseModel
from taskiq import Context, ScheduledTask, TaskiqDepends, async_shared_broker
from taskiq.kicker import AsyncKicker
from taskiq_pipelines import Pipeline
from depot.broker import *
"""


@pytest.fixture
def depot(app):
    def made(text, broker=LIST, **files):
        return app(**{"depot/broker.py": BROKER + broker, "depot/tasks.py": HEAD + text} | files)

    return made


def task(parameters="a", calls="job.kiq(1)", decorator="broker.task", body="..."):
    return f"@{decorator}\nasync def job({parameters}): {body}\n{calls}\n"


FIRST = "@broker.task\nasync def first(n=0): ...\n"


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("job.kiq(1, b=2)", {"1 b"}),
        ("job.kicker().with_task_id('x').with_labels(delay=3).kiq(a=1)", {"0 a"}),
        ("def go():\n k = job.kicker()\n k.with_labels(a=1)\n k.kiq(1, 2)", {"2"}),
        ("def go(late):\n k = job.kicker()\n if late: k = k.with_labels(a=1)\n k.kiq(1, 2)", {"2"}),
        ("job(1, 2); job.original_func(1, 2); job.kiq(1)", {"1"}),
        ("AsyncKicker('depot.tasks:job', broker, {}).kiq(1)", {"1"}),
        ("AsyncKicker(task_name=job.task_name, broker=broker, labels={}).with_labels(x=1).kiq(1)", {"1"}),
        ("def go():\n t = broker.find_task('depot.tasks:job')\n if t is None: return\n t.kiq(1, 2)", {"2"}),
        ("broker.get_all_tasks()['depot.tasks:job'].kiq(1)", {"1"}),
        ("def go(name, *a): broker.find_task(name).kiq(*a)\ngo('depot.tasks:job', 1, 2)", {"2"}),
        ("def go(t, *a, **k): t.kicker().with_labels(x=1).kiq(*a, **k)\ngo(job, 1, b=2)", {"1 b"}),
        ("job.kiq(1); broker.find_task(row.name).kiq(*row.args)", {"1", "?"}),
        ("job.kiq(1); import_string(row.name).kicker().kiq(*row.args)", {"1", "?"}),
        ("job.schedule_by_time(source, soon, 1, b=2)", {"1 b"}),
        ("job.kicker().schedule_by_time(source=source, time=soon, a=1)", {"0 a"}),
        ("job.schedule_by_cron(source, '* * * * *', 1)", {"1", "?"}),
        ("ScheduledTask(task_name='depot.tasks:job', args=[1], kwargs={'b': 2}, time=soon)", {"1 b"}),
        ("background.add_task(job.kiq, 1, b=2)", {"1 b"}),
        ("Pipeline(broker, job).call_next(first).kiq(1, 2)", {"2"}),
        ("Pipeline(broker).call_next(job).map(first).kiq(1, 2)", {"2"}),
        ("Pipeline(broker, first).call_next(job, b=2).kiq()", {"1 b"}),
        ("Pipeline(broker, first).call_next(job.kicker(), param_name='b', a=1).kiq()", {"0 a b"}),
        ("Pipeline(broker, first).call_after(job, a=1).kiq()", {"0 a"}),
        ("pipe = Pipeline(broker, first)\npipe.map(job, skip_errors=True)\npipe.kiq()", {"1"}),
        ("job.kiq(1); pipe = Pipeline(broker)\npipe.call_next(job)", {"1", "?"}),
        ("job.kiq(1); pool.map(job, rows)", {"1", "?"}),
    ],
)
def test_calls(depot, calls, expected):
    assert depot(FIRST + task("a, b=1", calls)).calls("job") == expected


@pytest.mark.parametrize(
    ("text", "id"),
    [
        (task(decorator="broker.task()"), "depot.tasks:job"),
        (task(decorator="broker.task('x', retry_on_error=True)"), "x"),
        (task(decorator="broker.task(task_name='x')"), "x"),
        (task(decorator="broker.task(name='a label')"), "depot.tasks:job"),
        (task(decorator="async_shared_broker.task('x')"), "x"),
        (task(decorator="broker.task\n@inject(patch_module=True)"), "depot.tasks:job"),
        (task(decorator="broker.task\n@inject"), "dishka.integrations.base:job"),
        ("async def f(a): ...\njob = broker.task(f)\njob.kiq(1)", "depot.tasks:f"),
        ("async def f(a): ...\njob = broker.task('x')(f)\njob.kiq(1)", "x"),
        ("async def f(a): ...\njob = broker.register_task(f, 'x')\njob.kiq(1)", "x"),
        ("async def f(a): ...\njob = broker.register_task(func=f, task_name='x')\njob.kiq(1)", "x"),
        (
            "from functools import partial\nslow = partial(broker.task, x=1)\n" + task(decorator="slow"),
            "depot.tasks:job",
        ),
        (
            "def own(name):\n def made(f): return broker.task(f'own.{name}')(f)\n return made\n"
            + task(decorator="own('x')"),
            "own.x",
        ),
        ("async def f(a): ...\ndef add(to): to.register_task(f, task_name='x').kiq(1)", "x"),
        ("from company.queue import bus\n" + task(decorator="bus.task"), "depot.tasks:job"),
    ],
)
def test_ids(depot, text, id):
    found = depot(text)
    assert list(found.jobs) == [id] and not found.remarks
    assert found.calls(found.jobs[id].name) == {"1"}


@pytest.mark.parametrize(
    ("broker", "queue"),
    [
        (LIST, "taskiq"),
        ("broker = ListQueueBroker(CELERY_URL, queue_name='q').with_result_backend(x)", "q"),
        ("def make(name): return RedisStreamBroker(URL, queue_name=name)\nbroker = make('q')", "q"),
        (f"from taskiq import InMemoryBroker\n{LIST}\nif TESTS: broker = InMemoryBroker()", "taskiq"),
        (f"{LIST}\nbroker = broker.with_middlewares(x)", "taskiq"),
        (
            "class Own(ListQueueBroker):\n def __init__(self, q): super().__init__(URL, queue_name=q)\n"
            "broker = Own('q')",
            "q",
        ),
        (
            "class Bus:\n def __init__(self): self.broker = ListQueueBroker(URL, queue_name='q')\n"
            "broker = Bus().broker",
            "q",
        ),
        ("from taskiq_nats import NatsBroker\nbroker = NatsBroker(URL)", "taskiq_tasks"),
        (
            "from taskiq_aio_pika import AioPikaBroker, Queue\n"
            "broker = AioPikaBroker(URL).with_queues(Queue(name='q'))",
            "q",
        ),
    ],
)
def test_the_queue_is_the_brokers(depot, broker, queue):
    found = depot(task(), broker)
    assert {id: job.queue for id, job in found.jobs.items()} == {"depot.tasks:job": queue}


@pytest.mark.parametrize(
    "parameter",
    [
        "db=TaskiqDepends(get)",
        "db: Context = TaskiqDepends()",
        "db=Depends(get)",
        "db=DB",
        "db: Annotated[int, TaskiqDepends(get)]",
        "db: 'Annotated[int, Depends(get)]'",
        "db: Session",
        "db: Generic[int]",
        "db: FromDishka[int]",
    ],
)
def test_a_dependency_is_no_argument_and_keeps_its_position(depot, parameter):
    names = "DB = TaskiqDepends(get)\nSession = Annotated[int, DB]\nGeneric = Annotated[T, Depends()]\n"
    old = depot(task())
    assert not depot(names + task(f"a, {parameter}")).errors_after(old)
    assert "PAYLOAD_REJECTED" in depot(names + task(f"{parameter}, a=0", "job.kiq(a=1)")).errors_after(old)


def model(fields):
    return f"class M(BaseModel):\n {fields}\n" + task("a: M", "job.kiq(M(x=1))")


def scheduled(parameters, entry):
    return task(parameters, "", f"broker.task(schedule=[{{'cron': '* * * * *', {entry}}}])")


def encoded(serializer, more=""):
    return (
        task(),
        f"from taskiq.serializers import *\nimport taskiq.serializers as s\n{more}\n{LIST}{serializer}",
    )


def own(decoding):
    code = f"class Own(s.JSONSerializer):\n def loadb(self, value): return {decoding}"
    return encoded(".with_serializer(Own())", code)


def middleware(line):
    code = f"import taskiq\nclass M(taskiq.TaskiqMiddleware):\n def pre_send(self, message): {line}\n"
    return task(), code + LIST


TWO = f"{LIST}\nslow = ListQueueBroker(URL, queue_name='slow')"
BY_VARIABLE = "broker = ListQueueBroker(URL, queue_name=config.QUEUE)"
LABELLED = task(decorator="broker.task(queue_name='slow')")
ROUTED = """\
from taskiq_aio_pika import AioPikaBroker, Queue
broker = AioPikaBroker(URL, task_queues=[Queue(name='a'), Queue(name='b', routing_key='slow')])
"""
ON_BOTH = task() + "slow.register_task(job.original_func, task_name='depot.tasks:job')\n"
PICKLE = encoded(".with_serializer(s.PickleSerializer())")[1]
ALIAS = "broker.register_task(job.original_func, task_name='{}')\njob.kiq(1)"
REJECTED, UNPROVEN = {"PAYLOAD_REJECTED"}, {"UNPROVEN"}


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (task(), task("a, b=1"), set()),
        (task(), task("a, b=1", "job.kiq(1, b=2)"), REJECTED),
        (task("a", "job.kiq({'x': 1})"), task("a", "job.kiq({'x': 1})", body="a['y']"), REJECTED),
        (model("x: int"), model("x: int\n y: int = 0"), set()),
        (model("x: int"), model("x: int\n y: int"), REJECTED),
        (task("a: uuid.UUID", "job.kiq(x)"), task("a: uuid.UUID | None", "job.kiq(x)"), REJECTED),
        (task("a: datetime.datetime", "job.kiq(x)"), task("a: datetime.date", "job.kiq(x)"), REJECTED),
        (scheduled("a", "'args': [1]"), scheduled("a, b=1", "'args': [1], 'cron_offset': 'UTC'"), set()),
        (scheduled("a", "'args': [1]"), scheduled("a, b=1", "'args': [1], 'kwargs': {'b': 2}"), REJECTED),
        (scheduled("a", "'args': [1]"), scheduled("a, b", "'args': [1, 2]"), REJECTED),
        (FIRST, FIRST + scheduled("a", "'args': [1]"), set()),
        (FIRST + scheduled("", ""), FIRST, set()),
        (FIRST + task("a", "job.schedule_by_cron(s, c, 1)"), FIRST, {"JOB_REMOVED"}),
        (FIRST, FIRST + task(), {"NO_WORKER_READY"}),
        (task(), task(calls="job.kiq(1); broker.find_task('other').kiq()"), {"NO_WORKER_READY"}),
        (task(), task(calls=ALIAS.format("new")), set()),
        (
            task(calls=ALIAS.format("new")),
            task(calls=ALIAS.format("depot.tasks:job"), decorator="broker.task('new')"),
            set(),
        ),
        (task(), (task(), "broker = ListQueueBroker(OTHER, max_connection_pool_size=3)"), set()),
        (task(), (task(), "broker = ListQueueBroker(URL, queue_name='q')"), {"QUEUE_CHANGED"}),
        (task(), (task(), "broker = RedisStreamBroker(URL)"), UNPROVEN),
        (
            (task(), "broker = RedisStreamBroker(URL)"),
            (task(), "broker = RedisStreamBroker(URL, consumer_group_name='g')"),
            UNPROVEN,
        ),
        ((task(), "import taskiq\nbroker = taskiq.InMemoryBroker()"), task(), set()),
        (task(), (task(), "import taskiq_redis as r\nbroker = r.ListQueueSentinelBroker(URL)"), set()),
        (task(), LABELLED, UNPROVEN),
        (task(), task(calls="job.kicker().with_labels(queue_name='slow').kiq(1)"), UNPROVEN),
        (task(), (task(calls="job.kicker().with_broker(slow).kiq(1)"), TWO), UNPROVEN),
        (LABELLED, LABELLED.replace("(a)", "(a, b=1)"), set()),
        ((ON_BOTH, TWO), (ON_BOTH + "job.kicker().with_broker(slow).kiq(1)", TWO), set()),
        ((task(), BY_VARIABLE), (LABELLED, BY_VARIABLE), set()),
        ((task(), ROUTED), (LABELLED, ROUTED), set()),
        (task(), (task(), TWO), set()),
        ((task(), TWO), task(), set()),
        ((FIRST + task(), TWO), (FIRST + task(decorator="slow.task"), TWO), {"QUEUE_CHANGED"}),
        (
            (task(), f"{LIST}\nasync_shared_broker.default_broker(broker)"),
            (
                task(decorator="async_shared_broker.task"),
                f"{LIST}\nasync_shared_broker.default_broker(broker)",
            ),
            set(),
        ),
        (task(), encoded(".with_serializer(s.ORJSONSerializer())"), set()),
        (task(), encoded(".with_serializer(s.MSGPackSerializer())"), REJECTED),
        (task(), encoded("\nbroker.serializer = s.CBORSerializer()"), REJECTED),
        (task(), (task(), f"{TWO}.with_serializer(Other())"), set()),
        (
            (model("x: int"), PICKLE),
            (model("x: int").replace("M", "N").replace("BaseN", "BaseM"), PICKLE),
            set(),
        ),
        (own("loads(value)"), own("loads(value)  # The same."), set()),
        (own("loads(value)"), own("loads(unzip(value))"), UNPROVEN),
        (task(), middleware("message.labels['trace'] = 1"), set()),
        (task(), middleware("message.kwargs['trace'] = 1"), UNPROVEN),
    ],
)
def test_changes(depot, old, new, errors):
    old, new = (depot(each) if isinstance(each, str) else depot(*each) for each in (old, new))
    assert new.errors_after(old) == errors


def test_a_task_that_the_worker_no_longer_imports_is_unproven(depot):
    def release(imports):
        return depot(task(), **{"depot/worker.py": f"from depot.broker import broker\n{imports}"})

    assert release("").errors_after(release("import depot.tasks")) == UNPROVEN


def test_each_task_is_of_the_framework_that_its_object_comes_from(app):
    found = app(
        """
        import huey, procrastinate, taskiq_redis
        from django.tasks import task
        a = taskiq_redis.ListQueueBroker(CELERY_URL).with_id_generator(f)
        b, c = procrastinate.App(), huey.RedisHuey()
        @a.task()
        def one(): ...
        @b.task()
        def two(): ...
        @c.task()
        def three(): ...
        @app.task()
        def four(): ...
        @task()
        def five(): ...
        """
    )
    accepted = [
        found.schema(name)["accepts"][0].partition(":")[0] for name in ("one", "two", "three", "four", "five")
    ]
    assert accepted == ["taskiq", "procrastinate", "huey", "celery", "django_tasks"] and not found.remarks


def labelled(body="...", calls="job.kiq(1)", more="ctx: Context = TaskiqDepends()", decorator="broker.task"):
    return task(f"a, {more}", calls, decorator, body)


NEEDS, MAY_USE = "ctx.message.labels['shop']", "ctx.message.labels.get('shop')"
LABELS = "job.kicker().with_labels(shop=1).kiq(1)"
PROVIDER = "def shop(c: Context = TaskiqDepends()): return c.message.labels['shop']\n"
HOOK = "import taskiq\nclass Own(taskiq.TaskiqMiddleware):\n def {}(self, m): m.labels['shop']{}\n"
IN_STEPS = "def go(late):\n k = job.kicker()\n {}k.with_labels(shop=1)\n k.kiq(1)"


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (labelled(), labelled(NEEDS, LABELS), UNPROVEN),
        (labelled(), labelled(MAY_USE, LABELS), set()),
        (labelled(), labelled(NEEDS, decorator="broker.task(shop=1)"), UNPROVEN),
        (labelled(decorator="broker.task(shop=1)"), labelled(NEEDS, LABELS), set()),
        (labelled(calls=LABELS), labelled(NEEDS, LABELS), set()),
        (labelled(NEEDS, LABELS), labelled(), UNPROVEN),
        (labelled(NEEDS, LABELS), labelled(calls=LABELS), set()),
        (labelled(NEEDS), labelled(NEEDS, LABELS), set()),
        (labelled(NEEDS, LABELS), labelled(NEEDS, f"{LABELS}; job.kiq(2)"), UNPROVEN),
        (labelled(MAY_USE, LABELS), labelled(MAY_USE, LABELS).replace("shop", "store"), UNPROVEN),
        (labelled(), PROVIDER + labelled(more="s=TaskiqDepends(shop)"), UNPROVEN),
        (labelled(), PROVIDER + labelled(more="s: Annotated[int, TaskiqDepends(shop)]"), UNPROVEN),
        (labelled(), PROVIDER + labelled("shop(ctx)"), UNPROVEN),
        (labelled(), HOOK.format("pre_execute", "") + labelled(), UNPROVEN),
        (labelled(NEEDS, LABELS), HOOK.format("pre_send", " = 1") + labelled(NEEDS), set()),
        (labelled(NEEDS, LABELS), labelled(NEEDS, IN_STEPS.format("")), set()),
        (labelled(NEEDS, LABELS), labelled(NEEDS, IN_STEPS.format("k = ")), set()),
        (labelled(NEEDS, LABELS), labelled(NEEDS, IN_STEPS.format("if late: ")), UNPROVEN),
        (labelled(NEEDS, LABELS), labelled(NEEDS, IN_STEPS.format("if late: k = ")), UNPROVEN),
    ],
)
def test_a_label_is_sent_before_it_is_needed(depot, old, new, errors):
    assert depot(new).errors_after(depot(old)) == errors


def test_a_plan_sends_a_label_first(depot):
    plan = jobcompat.plan(depot(labelled()).folder, depot(labelled(NEEDS, LABELS)).folder)
    steps = [each["actions"][0]["steps"][0]["kind"] for each in plan["releases"]]
    assert steps == ["change-sending", "change-reading"]


def test_a_keyword_may_be_needed_through_the_message(depot):
    more = "ctx: Context = TaskiqDepends(), **rest"
    new = labelled("ctx.message.kwargs['b']", "job.kiq(1, b=2)", more)
    assert depot(new).errors_after(depot(labelled(more=more))) == REJECTED


SENDS_B = "job.kiq(1, b=2)"


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (task("a, b", SENDS_B), task("a, b=TaskiqDepends(get)", SENDS_B), set()),
        (task("a, b: int = TaskiqDepends(get)"), task("a, b: int = TaskiqDepends(get)", SENDS_B), set()),
        (task("a, b: int = TaskiqDepends(get)"), task(), set()),
        (task("a, b=TaskiqDepends(get)", SENDS_B), task(), REJECTED),
    ],
)
def test_a_keyword_takes_the_place_of_a_dependency(depot, old, new, errors):
    assert depot(new).errors_after(depot(old)) == errors


@pytest.mark.parametrize(
    ("mark", "own", "registration"),
    [
        ("", "self, ", "job = broker.register_task(Mail().go, 'go')\njob.kiq(1)"),
        ("", "self, ", " def add(self): broker.register_task(self.go, 'go').kiq(1)"),
        (" @classmethod\n", "cls, ", "broker.register_task(Mail.go, 'go').kiq(1)"),
        (" @staticmethod\n", "", "broker.task('go')(Mail().go).kiq(1)"),
    ],
)
def test_a_bound_method_is_a_task(depot, mark, own, registration):
    found = depot(f"class Mail:\n{mark} async def go({own}to): ...\n{registration}")
    assert [each["name"] for each in found.schema("go")["parameters"]] == ["to"]
    assert (found.calls("go"), found.remarks) == ({"1"}, [])


ORDER = "class Order(BaseModel):\n id: int\n"


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        (task("a: uuid.UUID", "job.kiq(x)", body="a.hex"), task("a", "job.kiq(x)", body="a.hex"), True),
        (task("a: datetime.date", "job.kiq(a=x)"), task("a: object", "job.kiq(a=x)"), True),
        (task("a: Order", "job.kiq(x)", body="a.id"), task("a", "job.kiq(x)", body="a.id"), True),
        (task("a: list[uuid.UUID]", ""), task("a: list", ""), True),
        (task("a: uuid.UUID", "job.kiq(x)"), task("b: uuid.UUID", "job.kiq(x)"), False),
        (task("a: uuid.UUID", "job.kiq(x)"), task("a: uuid.UUID", "job.kiq(a=x)"), False),
        (task("a: uuid.UUID, b", "job.kiq(a=x, b=1)"), task("b, a: uuid.UUID", "job.kiq(a=x, b=1)"), False),
        (task("a: uuid.UUID", "job.kiq(x)"), task("a", "job.kiq(x)", body="uuid.UUID(a)"), False),
        (task("a, b: uuid.UUID = None"), task("a"), False),
        (task("a: int"), task("a"), False),
        (task("a", "job.kiq(x)"), task("a: uuid.UUID", "job.kiq(x)"), False),
    ],
)
def test_a_parameter_that_is_no_longer_parsed_is_refused(depot, old, new, is_refused):
    assert bool(depot(ORDER + new).errors_after(depot(ORDER + old))) == is_refused


@pytest.mark.parametrize(
    ("function", "name", "is_refused"),
    [
        ("lambda b, c=0: helper(b)", "own", False),
        ("lambda a, b: helper(a)", "own", True),
        ("lambda a: helper(a) + a['n']", "own", True),
        ("lambda a: helper(a)", "other", True),
        ("helper", "own", False),
    ],
)
def test_a_lambda_with_a_name_is_a_task(depot, function, name, is_refused):
    source = "def helper(a): return a['k']\njob = broker.register_task({}, '{}')\njob.kiq({{'k': 1}})"
    old = depot(source.format("lambda a: helper(a)", "own"))
    assert (set(old.jobs), old.remarks) == ({"own"}, [])
    assert bool(depot(source.format(function, name)).errors_after(old)) == is_refused


def test_a_stream_may_be_named_by_position(app):
    source = "from taskiq_redis import RedisStreamBroker\nbroker = RedisStreamBroker(URL, 'mail')\n"
    assert app(source + "@broker.task\nasync def send(): ...").jobs["shop.tasks:send"].queue == "mail"


def test_a_lambda_in_a_package_that_no_statement_can_import(app):
    source = "from taskiq import InMemoryBroker\nONE = 1\nInMemoryBroker().register_task(lambda: ONE, 'one')"
    assert set(app(**{"lambda/__init__.py": "", "lambda/jobs.py": source}).jobs) == {"one"}
