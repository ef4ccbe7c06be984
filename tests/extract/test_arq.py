import pytest

JOBS = "from arq import Worker, cron, func\nasync def weigh(ctx, a, b=1): ...\nasync def scan(ctx): ...\n"
NAMING = "def job(name):\n    def decorate(f): return func(f, name=name)\n    return decorate\n"
LISTED = "class WorkerSettings:\n    functions = [weigh]\n"


@pytest.fixture
def depot(app):
    return lambda text, **more: app(**{"depot/worker.py": JOBS + text}, **more)


@pytest.mark.parametrize(
    ("worker", "ids"),
    [
        ("class WorkerSettings:\n    functions: list = (weigh, scan)", {"weigh", "scan"}),
        ("class Main:\n    functions = [weigh]\n    redis_settings = None", {"weigh"}),
        ("class Menu:\n    functions = [weigh]", set()),
        ("settings = {'functions': [func(weigh, name='old'), weigh]}", {"old", "weigh"}),
        ("Worker([weigh], cron_jobs=[cron(scan, name='tick')])", {"weigh", "tick"}),
        ("Worker(functions=[func(f, timeout=5) for f in (weigh, scan)])", {"weigh", "scan"}),
        ("def jobs(): return [weigh]\nWorker(functions=jobs())", {"weigh"}),
        ("ALL = []\nALL += [weigh]\nALL.extend([scan])\nWorker(ALL)", {"weigh", "scan"}),
        (LISTED + "WorkerSettings.functions += [scan]", {"weigh", "scan"}),
        ("class WorkerSettings: ...\nWorkerSettings.functions = [scan]", {"scan"}),
        ("class BaseWorker:\n    functions = [scan]\n" + LISTED.replace(":", "(BaseWorker):"), {"weigh"}),
        ("LLM_SETTINGS = {'functions': [weigh]}", set()),
        (NAMING + "@job('given')\nasync def own(ctx): ...\nWorker([own])", {"given"}),
    ],
)
def test_the_jobs_are_what_a_worker_lists(depot, worker, ids):
    found = depot(worker)
    assert (set(found.jobs), found.remarks) == (ids, [])


@pytest.mark.parametrize("functions", ["discover()", "[weigh, plugin.job]", "[func('elsewhere.job')]"])
def test_a_list_that_cannot_be_read_is_remarked_on(depot, functions):
    (remark,) = depot(f"Worker({functions})").remarks
    assert "cannot be found" in remark.message


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("pool.enqueue_job('weigh', 1, b=2, _queue_name='q', _expires=5)", {"1 b"}),
        ("pool.enqueue_job(function='weigh', a=1)", {"0 a"}),
        ("def put(name, *args): pool.enqueue_job(name, *args)\nput('weigh', 1, 2)", {"2"}),
        ("pool.enqueue_job('weigh', 1)\nweigh(None, 1, 2)\nhooks.add(weigh)", {"1"}),
        ("pool.enqueue_job('weigh', 1)\npool.enqueue_job(row.name, *row.args)", {"1", "?"}),
    ],
)
def test_calls(depot, calls, expected):
    assert depot(LISTED + calls).calls("weigh") == expected


def test_a_job_that_leaves_one_of_two_workers_changes_its_queue(depot):
    both = depot(LISTED + "class SlowWorker:\n    functions = [weigh]\n    queue_name = 'slow'")
    assert (both.jobs["weigh"].queue, depot(LISTED).jobs["weigh"].queue) == (
        "<arq:queue or slow>",
        "arq:queue",
    )


def test_a_producer_sends_to_another_app(depot):
    found = depot("pool.enqueue_job('bill', 1, force=True)", settings='jobs.bill.worker-app = "billing"')
    assert found.calls("bill") == {"1 force"}


@pytest.mark.parametrize("functions", ["list(JOBS.values())", "[traced(weigh)]", "[*discover()]"])
def test_what_is_sent_by_name_is_taken_to_be_in_a_list_that_cannot_be_read(depot, functions):
    assert depot(f"Worker({functions})\npool.enqueue_job('weigh', 1)").calls("weigh") == {"1"}


def test_the_settings_can_name_a_decorator_that_lists_functions(depot):
    source = "def job(f): return f\n@job\nasync def own(ctx, a): ..."
    found = depot(source, settings='decorators."depot.worker.job".framework = "arq"')
    assert found.schema("own")["parameters"] == [{"name": "a"}]


@pytest.mark.parametrize("broken", ["def own(ctx): ...", "async def own(*, a=1): ..."])
def test_a_function_that_cannot_run_is_no_job(depot, broken):
    assert depot(f"{broken}\nWorker([own])").errors_after(depot("async def own(ctx): ...\nWorker([own])"))


def test_a_wrapper_may_keep_the_context(depot):
    source = """
import functools
def bare(f):
    @functools.wraps(f)
    async def wrapper(ctx, *args): return await f(*args)
    return wrapper
@bare
async def own(a): ...
Worker([own])
"""
    assert depot(source).schema("own")["parameters"] == [{"name": "a", "kind": "positional-only"}]


def test_two_frameworks_with_one_id_both_have_their_calls(depot):
    other = "import dramatiq\n@dramatiq.actor(actor_name='weigh')\ndef old(a, b=1): ...\nold.send(1, b=2)\n"
    assert depot(LISTED + other + "pool.enqueue_job('weigh', 1)").calls("weigh") == {"1", "1 b"}


def service(settings="", call="", pool="", functions="job", more=""):
    text = f"""import arq, msgpack, pickle
async def job(ctx): ...
async def other(ctx): ...
{more}
class WorkerSettings:
    functions = [other, {functions}]
    {settings}
async def go():
    pool = await arq.create_pool(redis, {pool})
    await pool.enqueue_job("job", {call})
"""
    return {"depot/worker.py": text}


def slow(functions):
    return f"class SlowWorker:\n functions = [{functions}]\n queue_name = 'slow'"


def decoding(code):
    return service("job_deserializer = unpack", more=f"def unpack(data): return {code}")


def encoding(name, code):
    return service(f"job_serializer = {name}", more=f"def {name}(job): return {code}")


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (service(), service("job_serializer, job_deserializer = pickle.dumps, pickle.loads"), set()),
        (service(), service("job_deserializer = msgpack.unpackb"), {"UNPROVEN"}),
        (decoding("msgpack.unpackb(data)"), decoding("msgpack.unpackb(data, use_list=False)"), {"UNPROVEN"}),
        (encoding("pack", "msgpack.packb(job)"), encoding("encode", "msgpack.packb(job)"), set()),
        (encoding("pack", "msgpack.packb(job)"), encoding("pack", "json.dumps(job)"), {"UNPROVEN"}),
        (service(), service(pool="default_queue_name='slow'"), {"JOB_REMOVED"}),
        (service(), service(call="_queue_name='slow'", more=slow("other")), {"JOB_REMOVED"}),
        (service(), service(call="_queue_name='slow'", more=slow("job")), set()),
        (service(), service(call="_queue_name='slow'", functions="", more=slow("job")), {"QUEUE_CHANGED"}),
        (service(), service(functions="job, arq.func(job, name='new')"), set()),
    ],
)
def test_changes_around_the_function(app, old, new, errors):
    assert app(**new).errors_after(app(**old)) == errors


QUEUE = """
class Queue:
    async def put(self, name, *args, **kwargs): await self.pool.enqueue_job(name, *args, **kwargs)
    async def soon(self, name, *args): await self.put(name, *args, _defer_by=5)
"""


@pytest.mark.parametrize(
    ("caller", "calls"),
    [
        ("queue = Queue()\nqueue.put('weigh', 1, b=2)", {"1 b"}),
        ("def view(request): request.queue.put('weigh', 1, 2)", {"2"}),
        ("def view(queue: Queue): queue.soon('weigh', 1)", {"1"}),
        ("def send(name, *args): Queue().put(name, *args)\nsend('weigh', 1, 2)", {"2"}),
        ("def log(lines): lines.put('hello', 1)", set()),
    ],
)
def test_a_method_that_hands_a_name_on_is_read_at_its_calls(depot, caller, calls):
    found = depot(LISTED + QUEUE + caller)
    assert (set(found.jobs), found.calls("weigh")) == ({"weigh"}, {*calls, "?"})


REGISTRY = """
from arq import func
ALL = []
def job(name=None):
    def add(f):
        ALL.append(func(f, name=name or f.__name__))
        return f
    return add
"""


def registered(app, decorator="@job()", imports="import depot.jobs"):
    jobs = f"@job()\nasync def scan(ctx): ...\n{decorator}\nasync def weigh(ctx): ..."
    files = {
        "registry": REGISTRY,
        "jobs": f"from depot.registry import job\n{jobs}",
        "worker": f"from depot.registry import ALL\n{imports}\nclass WorkerSettings:\n functions = ALL",
        "views": "def view(pool): pool.enqueue_job('weigh')",
    }
    return app(**{f"depot/{name}.py": text for name, text in files.items()})


@pytest.mark.parametrize(
    ("change", "is_refused"),
    [
        ({"decorator": "@job('weigh')"}, False),
        ({"decorator": "@job('other')"}, True),
        ({"decorator": ""}, True),
        ({"imports": ""}, True),
    ],
)
def test_a_decorator_may_list_the_functions(app, change, is_refused):
    old = registered(app)
    assert (set(old.jobs), old.remarks) == ({"scan", "weigh"}, [])
    assert bool(registered(app, **change).errors_after(old)) == is_refused


@pytest.mark.parametrize(("decorator", "is_refused"), [("", True), ("@job('weigh')", False)])
def test_the_last_decorator_may_not_go(app, decorator, is_refused):
    def release(decorator):
        rest = "class WorkerSettings:\n functions = ALL\ndef view(pool): pool.enqueue_job('weigh')"
        return app(f"{REGISTRY}{decorator}\nasync def weigh(ctx): ...\n{rest}")

    assert bool(release(decorator).errors_after(release("@job()"))) == is_refused


def test_arqs_own_keywords_reach_no_function_through_a_wrapper(app):
    source = """
        import arq
        async def weigh(ctx, parcel): ...
        class WorkerSettings:
            functions = [weigh]
        class Jobs:
            async def put(self, name, *args, **kwargs): await self.pool.enqueue_job(name, *args, **kwargs)
        async def view(jobs): await jobs.put("weigh", 1, _job_id="w", _defer_by=5)
    """
    assert app(source, 'wrappers."*.put" = {job = 0}').calls("weigh") == {"1"}


def test_a_setting_names_what_a_librarys_decorator_passes(app):
    source = """
        import arq, wiring
        @wiring.with_session
        async def weigh(ctx, parcel, session): ...
        class WorkerSettings:
            functions = [weigh]
    """
    found = app(source, 'decorators."wiring.with_session".injects = ["session"]')
    assert [each["name"] for each in found.schema("weigh")["parameters"]] == ["parcel"]
