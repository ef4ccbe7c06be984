"""What the gate makes of the guard on RQ, Huey, arq and Taskiq."""

import pytest

from jobcompat.checks import offline

HUEY = "from huey import RedisHuey\nfrom jobcompat_guard.huey import protect\n"
ARQ = "import arq\nfrom jobcompat_guard.arq import protect\n"
RQ = "import rq, django_rq\nfrom rq.worker_pool import WorkerPool\nfrom jobcompat_guard.rq import protect\n"
TASKIQ = "import taskiq\nfrom taskiq_redis import *\nfrom jobcompat_guard.taskiq import protect\n"
TASKIQ = TASKIQ.replace("*", "ListQueueBroker, PubSubBroker, RedisStreamBroker")
CUP = "@dataclasses.dataclass\nclass Cup:\n size: int\n"


def huey(app, jobs, guard="protect(huey)", setup="huey = RedisHuey()", use="huey.task()", **files):
    tasks = (f"@{use}\n{above}def {name}({takes}): ...\n{name}({sent})\n" for above, name, takes, sent in jobs)
    return app(f"{HUEY}{CUP}{setup}\n{guard}\n" + "".join(tasks), **files)


def arq(app, jobs, guard="protect(arq.Worker)", **files):
    tasks = "".join(
        f"{above}async def {name}(ctx, {takes}): ...\nasync def send_{name}(p): await p.enqueue_job('{name}', {sent})\n"
        for above, name, takes, sent in jobs
    )
    settings = f"class WorkerSettings:\n functions = [{', '.join(job[1] for job in jobs)}]\n"
    return app(f"{ARQ}{CUP}{guard}\n{tasks}{settings}", **files)


def rq(app, jobs, guard="@protect\nclass Worker(rq.Worker): ...", **files):
    tasks = (
        f"{above}def {name}({takes}): ...\nrq.Queue().enqueue({name}, {sent})\n" for above, name, takes, sent in jobs
    )
    return app(f"import rq\n{CUP}" + "".join(tasks), **{"shop/workers.py": RQ + guard} | files)


def taskiq(app, jobs, guard="protect(broker)", setup="broker = ListQueueBroker(URL)", use="broker.task"):
    tasks = (
        f"@{use}\n{above}async def {name}({takes}): ...\nasync def send_{name}(): await {name}.kiq({sent})\n"
        for above, name, takes, sent in jobs
    )
    return app(f"{TASKIQ}{CUP}{setup}\n{guard}\n" + "".join(tasks))


def job(takes, sent, name="brew", above=""):
    return above, name, takes, sent


BREW, SWEET, GRIND = job("cup", "1"), job("cup, sugar=0", "1, sugar=2"), job("cup: Cup", "Cup(1)", "grind")
ONCE = "@library.once\n"
each_framework = pytest.mark.parametrize("release", [huey, arq, rq, taskiq])


def blocking(old, new):
    report = offline.compare(old.contracts, new.contracts)
    return [finding for job in report.jobs for finding in job.findings if finding.blocks]


def is_guarded(release):
    (flag,) = {job.guarded for job in release.contracts}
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
        taskiq(app, [job("mug: Mug", "x")], f"protect(broker)\nclass Mug(BaseModel):\n size: Literal[{sizes}]")
        for sizes in ("'s'", "'s', 'l'")
    )
    assert is_guarded(old) and blocking(old, new)


def test_rq_finds_a_callback_only_after_the_job(app):
    more = "import rq\nfrom shop.tasks import brew\ndef done(job, connection, result): ...\n"
    more += "rq.Queue().enqueue(brew, 1, on_success=rq.Callback(done))"
    assert blocking(rq(app, [BREW]), rq(app, [BREW], **{"shop/more.py": more}))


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
        ({"guard": "if not DEBUG: protect(huey)"}, False),
        ({"guard": "protect(huey)\n@huey.pre_execute()\ndef log(task): print(task)"}, True),
        ({"guard": "protect(huey)\n@huey.pre_execute()\ndef once(task):\n if seen(task): raise Cancel"}, False),
    ],
)
def test_it_must_be_the_huey_of_the_tasks(app, options, expected):
    assert is_guarded(huey(app, [BREW], **options)) == expected


OTHER_SETTINGS = "from shop.more import tidy\nclass WorkerSettings:\n functions = [tidy]\n queue_name = 'b'"


@pytest.mark.parametrize(
    ("guard", "files", "expected"),
    [
        ("from arq.worker import Worker\nprotect(Worker)", {}, True),
        ("import shop.safety", {"shop/safety.py": ARQ + "protect(arq.Worker)"}, True),
        ("", {"shop/worker.py": ARQ + "protect(arq.Worker)"}, False),
        ("class Own(arq.Worker): ...\nprotect(Own)", {}, False),
        ("protect(arq.Worker)", {"shop/b.py": OTHER_SETTINGS, "shop/more.py": "async def tidy(ctx): ..."}, False),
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
    ],
)
def test_it_must_be_a_broker_of_taskiqs_on_redis(app, options, expected):
    assert is_guarded(taskiq(app, [BREW], **options)) == expected


MAIN = "if __name__ == '__main__':\n "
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
        ("protect(rq.Worker)\n" + OWN.format("Worker", "def perform_job(s, *a): super().perform_job(*a)"), True),
        ("", False),
        ("def set_up(): protect(rq.Worker)", False),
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
        ("RQ = {'DEFAULT_RESULT_TTL': 5}", False),
        ("", False),
    ],
)
def test_django_rq_takes_the_class_from_its_settings(app, setting, expected):
    settings = f"INSTALLED_APPS = ['django_rq', 'shop']\nRQ_QUEUES = {{'default': {{}}}}\n{setting}"
    assert is_guarded(rq(app, [BREW], **{"shop/settings.py": settings})) == expected
