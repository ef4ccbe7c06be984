"""Every way to enqueue a task is resolved, or leaves the task with other calls and a remark."""

import textwrap

import pytest

CELERY = "@shared_task\ndef audit(a, b=None, c=None): ...\n@shared_task\ndef first(): ...\n"
DRAMATIQ = "@dramatiq.actor\ndef audit(a, b=None, c=None): ...\n@dramatiq.actor\ndef first(): ...\n"
ID = '"shop.tasks.audit"'


def calling(app, tasks, code, settings=""):
    """One call is always in sight, so that a missed one shows."""
    method = "delay" if tasks == CELERY else "send"
    body = textwrap.indent(textwrap.dedent(code).strip(), "    ")
    views = (
        f"from .tasks import audit, first\nfrom . import tasks\naudit.{method}(x)\ndef view(x, xs):\n{body}"
    )
    return app(tasks, settings, **{"shop/views.py": views})


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("audit(x, x); audit.apply((x, x)); audit.run(x, x); print(audit.name, audit)", []),
        ("audit.delay_on_commit(x, c=x)", ["1 c"]),
        ("tasks.audit.apply_async((x,), dict(b=x), countdown=1)", ["1 b"]),
        ("audit.apply_async(args=[x] + [x], kwargs=None)", ["2"]),
        ("audit.apply_async(args=(x, x) if x else (x, x, x))", ["2", "3"]),
        ("audit.delay(*(x, x), **{'c': x})", ["2 c"]),
        ("more = {'b': x}\naudit.delay(x, **more)", ["1 b"]),
        ("more = {'a': x}\nif x: more['c'] = x\naudit.apply_async(kwargs=more)", ["0 a", "0 a c"]),
        ("more = {'b': x}\nmore.update(c=x)\naudit.delay(x, **more)", ["1 b", "1 b c"]),
        ("options = {'args': (x, x), 'countdown': 1}\naudit.apply_async(**options)", ["2"]),
        ("transaction.on_commit(lambda: audit.delay(x, x))", ["2"]),
        ("transaction.on_commit(partial(audit.delay, x, c=x))", ["1 c"]),
        ("transaction.on_commit(audit.s(x, x).delay)", ["2"]),
        ("sync_to_async(audit.delay)(x, x)", ["2"]),
        ("asyncio.to_thread(audit.delay, x, x)", ["2"]),
        ("send = partial(audit.delay, x)\nsend(c=x)\non_commit(send)", ["1 c"]),
        ("send = audit.delay\nsend(x, x)", ["2"]),
        ("task = audit if x else first\ntask.delay(x, x)", ["2"]),
        ("for task in (audit,): task.delay(x, x)", ["2"]),
        ("table = {'a': (audit, 1)}\ntask, n = table.get(x)\nf(n)\ntask.delay(x, x)", ["2"]),
        ("table = {'a': audit, 'b': first}\ntable['a'].delay(x, x)\ntable['b'].delay()", ["2"]),
        ("def later(task, *a, **k): task.apply_async(a, k)\nlater(audit, x, c=x)", ["1 c"]),
        ("def step(): return audit.s(x)\n(first.s() | step()).delay()", ["2"]),
        ("steps = [first.s()]\nsteps.append(audit.si(x, x))\nchain(*steps).delay()", ["2"]),
        ("steps = [audit.s(x, c=x) for x in xs]\nchain(steps).delay()", ["1 c", "2 c"]),
        ("flow = first.s()\nflow |= audit.s(c=x)\nflow.delay()", ["1 c"]),
        ("first.apply_async(link_error=audit.si(x, x))", ["2"]),
        ("audit.starmap([(x, x)]).delay()", ["2"]),
        ("audit.chunks(zip(xs, xs, xs), 10).group().delay()", ["3"]),
        ("app.add_periodic_task(10, audit.s(x, x))", ["2"]),
        ("app.add_periodic_task(10, audit, args=(x, x))", ["2"]),
        ("~audit.s(x, x)", ["2"]),
        ("~group(audit.s(x, c=x) for x in xs)", ["1 c"]),
        ("chord([audit.s(x)], first.si(), args=(x,)).delay()", ["2"]),
        ("o = {'kwargs': {'a': x}}\no['kwargs']['c'] = x\naudit.apply_async(**o)", ["0 a", "0 a c"]),
        (f"b = {{'x': {{'task': {ID}, 'schedule': 1, 'args': [x]}}}}\nb['x']['args'] = [x, x]", ["2"]),
        ("def put(*a, **k): audit.delay(*a, **k)\nput(x, c=x)\nput(x, x)", ["1 c", "2"]),
        (f"def put(k): app.send_task({ID}, kwargs=k)\ndef go(**k): put(k)\ngo(a=x)", ["0 a"]),
        (f"app.send_task({ID}, [x], {{'b': x}})", ["1 b"]),
        ("celery.current_app.send_task(audit.name, args=[x, x])", ["2"]),
        (f"signature({ID}, args=(x, x)).delay()", ["2"]),
        (f"app.signature({ID}, kwargs={{'c': x}}).delay(x)", ["1 c"]),
        (f"app.tasks[{ID}].delay(x, x)", ["2"]),
        ("getattr(tasks, 'audit').delay(x, x)", ["2"]),
        ("x.tasks.audit.delay(x, x)", ["2"]),
        ("def put(name, **k): app.send_task(f'shop.tasks.{name}', kwargs=k)\nput('audit', a=x)", ["0 a"]),
        ("app.send_task(f'other.{x}', xs)", []),
        (f"log.info({ID})", []),
    ],
)
def test_a_celery_call_is_resolved(app, code, calls):
    assert calling(app, CELERY, code).calls("audit") == {"1", *calls}


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("audit.delay(*xs)", []),
        ("audit.delay(*xs, c=x)", ["1 c"]),
        ("audit.delay(x, x, **xs)", ["2"]),
        ("audit.apply_async(args=xs)", []),
        ("audit.apply_async((x,), **xs)", []),
        ("args = [x]\nargs.append(x)\naudit.apply_async(args)", []),
        ("more = {'b': x}\nfill(more)\naudit.delay(x, **more)", ["1 b"]),
        ("more = {}\nsame = more\nsame['b'] = x\naudit.delay(x, **more)", []),
        ("more = {}\nmore |= xs\naudit.delay(x, **more)", []),
        ("more = {}\nmore[x] = x\naudit.delay(x, **more)", []),
        ("o = {'args': [x]}\no['args'].append(x)\naudit.apply_async(**o)", []),
        ("audit.s(x).replace(args=xs).delay()", []),
        ("def put(*a): audit.delay(*a)", []),
        ("def put(*a): audit.delay(*a)\nput(x)\nput(*xs)", []),
        ("def put(*a): audit.delay(*a)\nput(x)\nregister(put)", []),
        ("def put(*a): audit.delay(*a); put(x, *a)\nput(x)", []),
        ("register(audit)", []),
        ("register(callback=audit.delay)", []),
        ("register([audit])", []),
        ("register(partial(audit.delay, x, x))", ["2"]),
        ("register(audit.s(x, x))", ["2"]),
        ("register(lambda: audit)", []),
        ("x.task = audit", []),
        ("xs.append(audit)", []),
        ("yield audit", []),
        ("class Hook:\n    task = audit", []),
        ("class Hook:\n    task = audit\n    def go(self): self.task.delay(x, x)", ["2"]),
        ("class Hook:\n    def a(self): self.task = audit\n    def b(self): self.task.delay(x, x)", ["2"]),
        ("class Hook:\n    def a(self): self.b(audit)\n    def b(self, task): task.delay(x, x)", ["2"]),
        ("send = partial(audit.delay, x)\nsend = partial(send, x)", []),
        ("def later(task=audit): ...", []),
        ("audit.enqueue(x)", []),
        ("getattr(audit, x)(x)", []),
        ("audit.starmap(xs).delay()", []),
        ("first.apply_async(link_error=audit.s())", []),
        ("app.send_task(x, args=[x, x])", []),
        ("app.send_task(f'shop.tasks.{x}', xs)", []),
        ("register(app.send_task)", []),
        ("app.tasks[x].delay(x)", []),
        ("getattr(tasks, x).delay(x)", []),
        ("import_string(x).delay(x)", []),
        ("globals()[x].delay(x)", []),
        ("signature(x, [x]).delay()", []),
        (f"PeriodicTask.objects.create(task={ID})", []),
        (f"outbox.put({ID}, x)", []),
    ],
)
def test_what_cannot_be_followed_leaves_other_calls_and_a_remark(app, code, calls):
    found = calling(app, CELERY, code)
    assert found.calls("audit") == {"1", "?", *calls}
    assert found.jobs["shop.tasks.audit"].input.assumed
    remarks = [remark for remark in found.remarks if "shop.tasks.audit" in remark.jobs]
    assert {(remark.location.file.name, bool(remark.setting)) for remark in remarks} == {("views.py", True)}


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("audit.send_with_options(args=(x,), kwargs={'c': x}, delay=1)", ["1 c"]),
        ("broker.enqueue(audit.message(x, x))", ["2"]),
        ("broker.get_actor('audit').send(x, x)", ["2"]),
        ("broker.actors.get('audit').send(x, x)", ["2"]),
        ("broker.enqueue(dramatiq.Message('q', 'audit', (x,), {'b': x}, {}))", ["1 b"]),
        ("first.send_with_options(on_failure='audit')", ["2"]),
        ("all = dramatiq.group([first.message()])\nall.add_completion_callback(audit.message(x, x))", ["2"]),
        ("broker.get_actor(x).send(x, x)", ["?"]),
        ("scheduler.add_job(audit.send, x)", ["?"]),
        ("enqueue_job('audit', x, x)", ["?"]),
    ],
)
def test_dramatiqs_calls(app, code, calls):
    assert calling(app, DRAMATIQ, code).calls("audit") == {"1", *calls}


@pytest.mark.parametrize(
    "files",
    [
        {
            "shop/api.py": "from .tasks import audit as go",
            "shop/v.py": "from shop.api import go as g\ng.delay(1, 2)",
        },
        {"shop/api.py": "from .tasks import *", "shop/v.py": "from .api import *\naudit.delay(1, 2)"},
        {
            "shop/api.py": "from . import tasks\ngo = tasks.audit",
            "shop/v.py": "from . import api\napi.go.delay(1, 2)",
        },
        {"shop/v.py": "import shop.tasks\nshop.tasks.audit.delay(1, 2)"},
        {"shop/v.py": "def view():\n    import shop.tasks as t\n    t.audit.delay(1, 2)"},
        {"shop/a/b/v.py": "from ...tasks import audit as go\ngo.delay(1, 2)"},
        {"shop/v.py": "from installed.elsewhere import audit\naudit.delay(1, 2)"},
        {"shop/v.py": "from .tasks import *\ndef a():\n  global t\n  t = audit\ndef b(): t.delay(1, 2)"},
    ],
)
def test_a_task_is_followed_through_imports(app, files):
    assert app(CELERY, **files).calls("audit") == {"2"}


def test_a_namesake_is_not_the_task(app):
    other = "@shared_task\ndef audit(a, b): ...\naudit.delay(1, 2)\ndef view(audit): f(audit)"
    found = app(CELERY + "audit.delay(1)", **{"shop/other.py": other})
    assert [len(found.jobs[f"shop.{name}.audit"].input.schema["calls"]) for name in ("tasks", "other")] == [
        1,
        1,
    ]
    assert not found.remarks


@pytest.mark.parametrize(
    ("retry", "calls"),
    [
        ("self.retry(countdown=1, exc=e)", []),
        ("self.retry(**self.retry_kwargs)", []),
        ("self.retry(kwargs={'c': 1})", ["1 c"]),
        ("self.retry(args=(a, b))", ["2"]),
        ("audit.retry(args=(), kwargs={'a': a})", ["0 a"]),
        ("celery.current_task.retry(args=(a, b))", ["2"]),
        ("self.retry(kwargs={**self.request.kwargs, 'c': 1})", ["1 c", "?"]),
        ("self.replace(audit.s(a, b))", ["2"]),
        ("elsewhere(self)", ["?"]),
    ],
)
def test_a_retry_may_change_the_arguments(app, retry, calls):
    tasks = f"@shared_task(bind=True)\ndef audit(self, a, b=None, c=None): {retry}\naudit.delay(1)"
    assert app(tasks).calls("audit") == {"1", *calls}


def test_a_task_that_only_enqueues_itself_has_a_caller_out_of_sight(app):
    assert app("@shared_task\ndef page(n=0): page.delay(n + 1)").calls("page") == {"1", "?"}


def test_a_call_that_its_function_refuses_is_kept_for_the_check_to_find(app):
    found = app(CELERY + "audit.delay(1, typo=2)")
    assert found.errors_after(app()) == {"PAYLOAD_REJECTED"}


def test_literals_and_constants_are_kept(app):
    found = app(
        CELERY
        + "class Kind(enum.StrEnum):\n    FULL = enum.auto()\nLIMIT = 5\nITEMS = []\n"
        + "audit.delay(Kind.FULL, LIMIT if x else None, c=ITEMS)"
    )
    assert found.schema("audit")["calls"] == [
        {"args": [{"const": "full"}, {"enum": [5, None]}], "kwargs": {"c": {"x-sort": "list"}}}
    ]


def test_schedules_come_along(app):
    settings = f"""
        CELERY_BEAT_SCHEDULE = {{"nightly": {{"task": {ID}, "schedule": 60, "args": (1, 2)}}}}
        CELERY_BEAT_SCHEDULE["hourly"] = dict(task={ID}, schedule=60, kwargs={{"a": 1}})
        app.add_periodic_task(60, signature({ID}), args=(1, 2, 3), name="often")
    """
    found = app(CELERY, **{"shop/settings.py": settings})
    assert found.jobs["shop.tasks.audit"].schedule_ids == ("hourly", "nightly", "often")
    assert found.calls("audit") == {"2", "0 a", "3"}


def test_a_base_class_may_call_its_own_way_to_enqueue_send(app):
    source = """
    class Base(celery.Task):
        def send(self, *args, **kwargs): return self.apply_async(args, kwargs)
    @shared_task(base=Base)
    def job(a, b=1): ...
    job.send(1, b=2)
    """
    assert "1 b" in app(source).calls("job")


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("request.task(job).delay(1, b=2)", {"1 b"}),
        ("found = request.task(job)\nfound.delay(1)", {"1"}),
        ("found = request.task(job)\nfound.delay(1)\nkeep(found)", {"1", "?"}),
    ],
)
def test_what_a_call_makes_of_a_task_and_enqueues_is_that_task(app, use, expected):
    assert app(f"@shared_task\ndef job(a, b=1): ...\n{use}").calls("job") == expected


def test_a_base_class_passes_parameters_and_keeps_keywords(app):
    found = app("""
    class Base(celery.Task):
        def __call__(self, *args, **kwargs):
            kwargs.pop("trace", None)
            return super().__call__(make_request(), *args, session=open_session(), **kwargs)
    @shared_task(base=Base, bind=True)
    def job(self, request, a, *, session): ...
    job.delay(1, trace=2)
    """)
    assert [parameter["name"] for parameter in found.schema("job")["parameters"]] == ["a", "trace"]
    assert not found.remarks


ROUTER = """
def route(name, *rest, **more):
    if name.startswith("shop.tasks."): return {"queue": "slow"}
app.conf.task_routes = (route,)
"""


@pytest.mark.parametrize(
    "routing",
    [
        "job.apply_async(queue='slow')",
        "job.s().set(queue='slow').delay()",
        "app.send_task('shop.tasks.job', queue='slow')",
        ROUTER,
    ],
)
def test_a_queue_that_a_call_or_a_router_gives_must_still_be_read(app, routing):
    source = f"@shared_task\ndef job(): ...\n{routing}\n"
    moved, other = source.replace("slow", "bulk"), "@shared_task(queue='slow')\ndef other(): ..."
    assert app(moved).errors_after(app(source)) == {"QUEUE_CHANGED"}
    assert not app(moved + other).errors_after(app(source))


@pytest.mark.parametrize(
    "body",
    [
        "return super().__call__(*(make(), *args), **kwargs)",
        "return self.run(*((make(),) + args), **kwargs)",
        "args = (make(), *args); return celery.Task.__call__(self, *args, **kwargs)",
    ],
)
def test_the_apps_base_class_puts_an_argument_in_front(app, body):
    base = f"class Base(celery.Task):\n    def __call__(self, *args, **kwargs): {body}\napp.Task = Base\n"
    assert app(base + "@app.task\ndef job(request, a): ...\njob.delay(1)").calls("job") == {"1"}


def test_a_variable_that_is_often_made_from_itself_is_spelled_by_its_start(app):
    narrowing = "".join(f"    if user.flag{n}: rows = rows.filter(n={n})\n" for n in range(40))
    view = f"def view(user):\n    rows = user.orders\n{narrowing}    job.delay(rows)"
    (parameter,) = app(f"@shared_task\ndef job(rows): ...\n{view}").schema("job")["parameters"]
    assert parameter["passed"] == ["#0.orders"]


@pytest.mark.parametrize("step", ["rows = rows.filter(1)", "some = rows.filter(1); rows = some.filter(2)"])
def test_a_method_of_such_a_variable_is_looked_for_in_few_ways(app, step):
    narrowing = "".join(f"    if user.flag{n}: {step}\n" for n in range(7))
    own = "class Own:\n    def filter(self, n): return self\n    def to_dict(self): return {'a': 1}\n"
    view = f"def view(user):\n    rows = user.orders\n{narrowing}    job.delay(rows.to_dict())"
    found = app(f"{own}@shared_task\ndef job(data): data['a']\n{view}")
    assert found.calls("job") == {"1"}
