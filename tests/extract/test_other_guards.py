"""What the gate makes of the guard on RQ, Huey, arq and Taskiq."""

import pytest
from click.testing import CliRunner

from jobcompat.cli import main

HUEY = "from huey import RedisHuey\nfrom jobcompat_guard.huey import protect\n"
ARQ = "import arq\nfrom jobcompat_guard.arq import protect\n"
RQ = "import rq, django_rq\nfrom rq.worker_pool import WorkerPool\nfrom jobcompat_guard.rq import protect\n"
TASKIQ = (
    "import taskiq\nfrom taskiq_redis import ListQueueBroker, PubSubBroker, RedisStreamBroker\n"
    "from jobcompat_guard.taskiq import protect\n"
)
CUP = "@dataclasses.dataclass\nclass Cup:\n size: int\n"


def huey(app, jobs, guard="protect(huey)", setup="huey = RedisHuey()", use="huey.task()", **files):
    tasks = (
        f"@{use}\n{above}def {name}({takes}): ...\n{name}({sent})\n" for above, name, takes, sent in jobs
    )
    return app(f"{HUEY}{CUP}{setup}\n{guard}\n" + "".join(tasks), **files)


def arq(app, jobs, guard="protect(arq.Worker)", entry="", **files):
    tasks = "".join(
        f"{above}async def {name}(ctx, {takes}): ...\n"
        f"async def send_{name}(p): await p.enqueue_job('{name}', {sent})\n"
        for above, name, takes, sent in jobs
    )
    settings = f"class WorkerSettings:\n functions = [{entry or ', '.join(job[1] for job in jobs)}]\n"
    return app(f"{ARQ}{CUP}{guard}\n{tasks}{settings}", **files)


def rq(app, jobs, guard="@protect\nclass Worker(rq.Worker): ...", **files):
    tasks = (
        f"{above}def {name}({takes}): ...\nrq.Queue().enqueue({name}, {sent})\n"
        for above, name, takes, sent in jobs
    )
    return app(f"import rq\n{CUP}" + "".join(tasks), **{"shop/workers.py": RQ + guard} | files)


def taskiq(
    app, jobs, guard="protect(broker)", setup="broker = ListQueueBroker(URL)", use="broker.task", **files
):
    tasks = (
        f"@{use}\n{above}async def {name}({takes}): ...\nasync def send_{name}(): await {name}.kiq({sent})\n"
        for above, name, takes, sent in jobs
    )
    return app(f"{TASKIQ}{CUP}{setup}\n{guard}\n" + "".join(tasks), **files)


def job(takes, sent, name="brew", above=""):
    return above, name, takes, sent


BREW, SWEET, GRIND = job("cup", "1"), job("cup, sugar=0", "1, sugar=2"), job("cup: Cup", "Cup(1)", "grind")
ONCE = "@library.once\n"
each_framework = pytest.mark.parametrize("release", [huey, arq, rq, taskiq])


def blocking(old, new):
    return [finding for finding in new.findings_after(old) if finding.blocks]


def is_guarded(release):
    (flag,) = {job.guarded for job in release.jobs.values()}
    return flag


@each_framework
@pytest.mark.parametrize("new", [[SWEET], [BREW, GRIND], [job("cup, lid: Cup = None", "1, Cup(1)")]])
def test_what_it_puts_back_only_warns(app, release, new):
    assert not blocking(release(app, [BREW]), release(app, new))
    refused = blocking(release(app, [BREW], guard=""), release(app, new))
    assert refused and all("With jobcompat-guard" in each.help for each in refused)


@each_framework
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SWEET, BREW),
        (job("cup", "1", above=ONCE), job("cup, sugar=0", "1, sugar=2", above=ONCE)),
        (job("cup: Literal['s']", "'s'"), job("cup: Literal['s', 'l']", "'l'")),
        (job("cup, lid", "1, 2"), job("lid, cup", "2, 1")),
    ],
)
def test_what_it_cannot_help(app, release, old, new):
    refused = blocking(release(app, [old]), release(app, [new]))
    assert refused and not any("guard" in each.help for each in refused)


@pytest.mark.parametrize(("release", "is_refused"), [(huey, False), (arq, False), (rq, True), (taskiq, True)])
@pytest.mark.parametrize("new", [[SWEET], [BREW, GRIND]])
def test_some_need_it_in_the_new_workers_too(app, release, is_refused, new):
    assert bool(blocking(release(app, [BREW]), release(app, new, guard=""))) == is_refused


def test_taskiq_runs_a_job_whose_model_fails(app):
    old, new = (
        taskiq(
            app, [job("mug: Mug", "x")], f"protect(broker)\nclass Mug(BaseModel):\n size: Literal[{sizes}]"
        )
        for sizes in ("'s'", "'s', 'l'")
    )
    assert is_guarded(old) and blocking(old, new)


def test_rq_finds_a_callback_only_after_the_job(app):
    more = "import rq\nfrom shop.tasks import brew\ndef done(job, connection, result): ...\n"
    more += "rq.Queue().enqueue(brew, 1, on_success=rq.Callback(done))"
    assert blocking(rq(app, [BREW]), rq(app, [BREW], **{"shop/more.py": more}))


def test_rq_has_started_a_method_that_hands_its_arguments_on(app):
    old, new = (
        {
            "shop/more.py": "import rq\nclass Till:\n @classmethod\n"
            f" def handle(cls, *a, **k): return cls().run(*a, **k)\n def run(self, {takes}): ...\n"
            f"rq.Queue().enqueue(Till.handle, {sent})"
        }
        for _, _, takes, sent in (BREW, SWEET)
    )
    assert blocking(rq(app, [BREW], **old), rq(app, [BREW], **new))


def test_rq_has_started_a_job_that_calls_the_function_that_it_was_given(app):
    more = "import rq\nfrom shop.tasks import brew\ndef run(f, *a, **k): f(*a, **k)\n"
    more += "rq.Queue().enqueue(run, brew, 1)"
    assert blocking(*(rq(app, [each], **{"shop/more.py": more}) for each in (BREW, SWEET)))


@pytest.mark.parametrize(
    ("entry", "is_refused"), [("arq.func(brew)", False), ("arq.func(traced(brew))", True)]
)
def test_a_wrapper_in_arqs_list_may_hide_the_failure(app, entry, is_refused):
    assert bool(blocking(*(arq(app, [each], entry=entry) for each in (BREW, SWEET)))) == is_refused


def test_rq_guards_a_function_that_was_no_job(app):
    tidy = job("", "", "tidy", above="def brew(cup): ...\n")
    new = rq(app, [job("", "", "tidy"), SWEET])
    assert not blocking(rq(app, [tidy]), new) and blocking(rq(app, [tidy], guard=""), new)


CLAIM = "def claim(job):\n if seen(job): raise Cancel\n"
MIDDLEWARE = "class Own(taskiq.TaskiqMiddleware):\n def pre_execute(self, job):\n  {}(job)\n  return job"


@pytest.mark.parametrize(
    ("release", "hook", "is_refused"),
    [
        (huey, "protect(huey)\n@huey.pre_execute()\ndef log(job): print(job)", False),
        (huey, "protect(huey)\n@huey.pre_execute()\n" + CLAIM, True),
        (huey, CLAIM + "protect(huey)\nhuey.pre_execute()(claim)", True),
        (taskiq, CLAIM + "protect(broker)\n" + MIDDLEWARE.format("print"), False),
        (taskiq, CLAIM + "protect(broker)\n" + MIDDLEWARE.format("claim"), True),
    ],
)
def test_a_hook_may_turn_a_known_job_away_when_it_comes_back(app, release, hook, is_refused):
    old = release(app, [BREW], hook)
    assert bool(blocking(old, release(app, [SWEET], hook))) == is_refused
    assert not blocking(old, release(app, [BREW, GRIND], hook))


@pytest.mark.parametrize(("broker", "is_advised"), [("ListQueueBroker", True), ("PubSubBroker", False)])
def test_it_is_advised_only_on_a_broker_that_it_serves(app, broker, is_advised):
    old, new = (taskiq(app, [each], "", f"broker = {broker}(URL)").folder for each in (BREW, SWEET))
    refusal = CliRunner().invoke(main, ["check", str(new), "--against", str(old)])
    assert refusal.exit_code == 1 and ("jobcompat-guard" in refusal.output) == is_advised


DJHUEY = "from huey.contrib import djhuey"
FACTORY = "def make():\n made = RedisHuey()\n {}\n return made\nhuey = make()"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"setup": FACTORY.format("protect(made)"), "guard": ""}, True),
        ({"setup": FACTORY.format("")}, True),
        ({"setup": "if DEBUG: huey = RedisHuey('a')\nelse: huey = RedisHuey('b')"}, True),
        ({"setup": DJHUEY, "guard": "protect(djhuey.HUEY)", "use": "djhuey.db_task()"}, True),
        ({"setup": "huey = RedisHuey()\ndef job(f): return huey.task(retries=3)(f)", "use": "job"}, True),
        ({"setup": FACTORY.format("") + "\nother = make()", "guard": "protect(other)"}, False),
        ({"setup": DJHUEY + "\nhuey = RedisHuey()", "use": "djhuey.db_task()"}, False),
        ({"guard": "protect(RedisHuey())"}, False),
        ({"guard": "protect(huey)\nif LIVE: huey = RedisHuey('live')"}, False),
        ({"guard": "if not DEBUG: protect(huey)"}, False),
        ({"guard": "", "shop/main.py": HUEY + "from shop.tasks import huey\nprotect(huey)"}, False),
    ],
)
def test_it_must_be_the_huey_of_the_tasks(app, options, expected):
    assert is_guarded(huey(app, [BREW], **options)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return super().dequeue()", True),
        ("return self.deserialize_task(self.storage.dequeue())", True),
        ("return load(self.storage.dequeue())", False),
    ],
)
def test_a_hueys_own_dequeue_must_lead_to_it(app, body, expected):
    setup = f"class Own(RedisHuey):\n def dequeue(self): {body}\nhuey = Own()"
    assert is_guarded(huey(app, [BREW], setup=setup)) == expected


OTHER_SETTINGS = "from shop.more import tidy\nclass WorkerSettings:\n functions = [tidy]\n queue_name = 'b'"


@pytest.mark.parametrize(
    ("guard", "files", "expected"),
    [
        ("from arq.worker import Worker\nprotect(Worker)", {}, True),
        ("import shop.safety", {"shop/safety.py": ARQ + "protect(arq.Worker)"}, True),
        ("", {"shop/worker.py": ARQ + "protect(arq.Worker)"}, False),
        ("class Own(arq.Worker): ...\nprotect(Own)", {}, False),
        ("protect(arq.Worker)\nclass Own(arq.Worker):\n async def run_job(s, *a): ...", {}, False),
        (
            "protect(arq.Worker)",
            {"shop/b.py": OTHER_SETTINGS, "shop/more.py": "async def tidy(ctx): ..."},
            False,
        ),
    ],
)
def test_each_of_arqs_workers_must_load_it(app, guard, files, expected):
    assert is_guarded(arq(app, [BREW], guard, **files)) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"setup": "broker = RedisStreamBroker(URL).with_result_backend(x).with_middlewares(y)"}, True),
        ({"setup": "broker = ListQueueBroker(URL)\nif TESTING: broker = taskiq.InMemoryBroker()"}, True),
        ({"setup": "class Own(ListQueueBroker): ...\nbroker = Own(URL)"}, True),
        ({"use": "taskiq.async_shared_broker.task"}, True),
        ({"setup": "broker = PubSubBroker(URL)"}, False),
        ({"setup": "from taskiq_aio_pika import AioPikaBroker\nbroker = AioPikaBroker(URL)"}, False),
        ({"guard": "protect(ListQueueBroker(URL))"}, False),
        ({"setup": "broker = library.make() if LIVE else ListQueueBroker(URL)"}, False),
        ({"setup": "class Own(ListQueueBroker):\n async def listen(s): yield\nbroker = Own(URL)"}, False),
        ({"shop/more.py": "import taskiq\nclass R(taskiq.receiver.Receiver):\n def callback(s): ..."}, False),
        ({"guard": "", "shop/main.py": TASKIQ + "from shop.tasks import broker\nprotect(broker)"}, False),
    ],
)
def test_it_must_be_a_broker_of_taskiqs_on_redis(app, options, expected):
    assert is_guarded(taskiq(app, [BREW], **options)) == expected


MAIN = "if __name__ == '__main__':\n "
PERFORM = "def perform(s):\n  try: return super().perform()\n  except Exception: "
OWN = "class Own(rq.{}):\n {}\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Worker = protect(rq.Worker)", True),
        ("protect(rq.Worker)\n" + MAIN + "rq.Worker(queues).work()", True),
        (MAIN + "worker = rq.SimpleWorker(queues)\n protect(worker)\n worker.work()", True),
        (MAIN + "protect(rq.Worker(queues)).work()", True),
        (MAIN + "protect(rq.Worker)(queues).work()", True),
        ("from jobcompat_guard.rq import Worker\n" + MAIN + "Worker(queues).work()", True),
        ("from jobcompat_guard.rq import Worker\nclass Own(Worker): ...", True),
        ("@protect\n" + OWN.format("SpawnWorker", "pass") + "WorkerPool(queues, worker_class=Own)", True),
        (
            "protect(rq.Worker)\n" + OWN.format("Worker", "def perform_job(s, *a): super().perform_job(*a)"),
            True,
        ),
        ("", False),
        ("def set_up(): protect(rq.Worker)", False),
        ("protect(rq.Worker)", False),
        ("@protect\n" + OWN.format("Worker", "def execute_job(s, job, queue): job.perform()"), False),
        ("W = protect(rq.Worker)\n" + OWN.format("job.Job", PERFORM + "raise"), True),
        ("W = protect(rq.Worker)\n" + OWN.format("job.Job", PERFORM + "pass"), False),
        ("@protect\n" + OWN.format("Worker", "pass") + "app.config['RQ_WORKER_CLASS'] = 'rq.Worker'", False),
        ("@protect\n" + OWN.format("Worker", "pass") + "RQ_QUEUES = {'default': {}}", False),
        ("protect(rq.Worker)\n" + MAIN + "rq.SimpleWorker(queues).work()", False),
        ("protect(rq.Worker)\n" + MAIN + "rq.SpawnWorker(queues).work()", False),
        (MAIN + "worker = rq.Worker(queues)\n worker.work()\n protect(worker)", False),
        (MAIN + "worker = rq.Worker(queues)\n if SAFE: protect(worker)\n worker.work()", False),
        (MAIN + "worker = rq.Worker(queues)\n SAFE and protect(worker)\n worker.work()", False),
        ("@protect\n" + OWN.format("Worker", "pass") + "WorkerPool(queues)", False),
        ("@protect\n" + OWN.format("Worker", "pass") + MAIN + "rq.Worker(queues).work()", False),
        ("@protect\n" + OWN.format("Worker", "pass") + "class Other(rq.SimpleWorker): ...", False),
        ("@protect\n" + OWN.format("Worker", "def perform_job(s, job, *a): job.perform()"), False),
    ],
)
def test_every_worker_of_rqs_must_have_it(app, source, expected):
    assert is_guarded(rq(app, [BREW], source)) == expected


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("RQ = {'WORKER_CLASS': 'jobcompat_guard.rq.Worker'}", True),
        ("RQ = {'WORKER_CLASS': 'shop.workers.Worker'}", True),
        (RQ + "protect(rq.Worker)", True),
        ("RQ = {'WORKER_CLASS': 'rq.SimpleWorker'}", False),
        ("RQ = {'WORKER_CLASS': os.environ['WORKER']}", False),
        ("RQ = {'WORKER_CLASS': os.environ.get('WORKER', 'jobcompat_guard.rq.Worker')}", False),
        ("RQ = {'WORKER_CLASS': 'shop.workers.Worker'}\nif DEBUG: RQ['WORKER_CLASS'] = 'rq.Worker'", False),
        ("RQ = {'WORKER_CLASS': 'shop.workers.Worker'}\nRQ.update(WORKER_CLASS='rq.Worker')", False),
        ("if LIVE: RQ = {'WORKER_CLASS': 'shop.workers.Worker'}", False),
        ("RQ = {'DEFAULT_RESULT_TTL': 5}", False),
        ("", False),
    ],
)
def test_django_rq_takes_the_class_from_its_settings(app, setting, expected):
    settings = f"INSTALLED_APPS = ['django_rq', 'shop']\nRQ_QUEUES = {{'default': {{}}}}\n{setting}"
    assert is_guarded(rq(app, [BREW], **{"shop/settings.py": settings})) == expected
