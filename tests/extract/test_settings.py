"""`[tool.jobcompat]`."""

import pytest

from jobcompat import InvalidInput

TASK = "@dramatiq.actor\ndef audit(a, b=None, c=None): ...\n"
BUS = """
class Bus:
    def put(self, name, args, kwargs): broker.get_actor(name).send(*args, **kwargs)
def enqueue(name, *args, delay=0, **kwargs): bus.put(name, args, kwargs)
"""


@pytest.mark.parametrize(
    ("code", "settings", "calls"),
    [
        ("enqueue('audit', 1, c=2, delay=5)", 'wrappers."shop.bus.enqueue" = {}', {"1 c"}),
        ("enqueue(name='audit', a=1)", 'wrappers."shop.bus.enqueue" = {}', {"0 a"}),
        ("on_commit(partial(enqueue, 'audit', 1))", 'wrappers."shop.bus.enqueue" = {}', {"1"}),
        (
            "bus.put('audit', (1, 2), {})",
            'wrappers."*.put" = {args = 1, kwargs = 2}\nsenders."shop.bus" = []',
            {"2"},
        ),
        ("lib.run(db, 'audit', 1, eta=2)", 'wrappers."*.run" = {job = 1, options = ["eta"]}', {"1"}),
        ("enqueue('audit', 1); enqueue(row.name, 1, 2)", 'wrappers."shop.bus.enqueue" = {}', {"1", "?"}),
        (
            "enqueue(row.name, 1, 2)",
            'wrappers."shop.bus.enqueue" = {}\nsenders."shop.views" = ["au*"]',
            {"2"},
        ),
    ],
)
def test_a_wrapper_is_read_as_a_call(app, code, settings, calls):
    settings += '\nsenders."shop.bus.Bus.put" = []'
    found = app(TASK, settings, **{"shop/bus.py": BUS, "shop/views.py": f"from .bus import enqueue\n{code}"})
    assert found.calls("audit") == calls


@pytest.mark.parametrize(
    "code", ["register(audit)", "audit.send(*args)", "from lib import enqueue\nenqueue('audit', 1)"]
)
def test_the_suggested_setting_resolves_its_remark(app, code):
    (remark,) = app(TASK + code).remarks
    resolved = app(TASK + code, remark.setting)
    assert (resolved.remarks, resolved.calls("audit")) == ([], {"1"})


def test_decorators_are_described(app):
    found = app(
        """
        from lib import job, with_session
        @job("mail.send", lane="mail")
        @with_session
        def send(session, to): ...
        @job(cron="* * * * *")
        def sweep(): ...
        """,
        """
        decorators."lib.with_session".injects = ["session"]
        [tool.jobcompat.decorators."lib.job"]
        framework = "dramatiq"
        name = "key"
        queue = "lane"
        schedule = "cron"
        id = "{module}:{function}"
        """,
    )
    assert [(job.id, job.queue, job.schedule_ids) for job in found.contracts] == [
        ("mail.send", "mail", ()),
        ("shop.tasks:sweep", None, ("shop.tasks:sweep",)),
    ]
    assert (found.schema("send")["parameters"], found.calls("sweep")) == ([{"name": "to"}], {"0"})


def test_intent_and_examples_are_laid_over_a_job(app):
    def release(factor):
        settings = f"""
            [tool.jobcompat.jobs.charge]
            intent = {{cents = "payload.amount * {factor}"}}
            examples = [{{payload = {{args = [3]}}, intent = {{cents = {3 * factor}}}}}]
        """
        return app("@dramatiq.actor\ndef charge(amount: int): ...\ncharge.send(x)", settings)

    assert release(100).errors_after(release(1)) == {"INTENT_CHANGED"}


def test_a_job_that_nobody_enqueues_has_no_input(app):
    (job,) = app(TASK, "jobs.audit.enqueued = false").contracts
    assert (job.input, job.reads[0].assumed) == (None, False)


def test_another_apps_job_has_its_calls(app):
    tasks = "@shared_task\ndef own(): ...\napp.send_task('billing.charge', kwargs={'n': x})"
    (remark,) = app(tasks).remarks
    found = app(tasks, remark.setting)
    assert (found.jobs["billing.charge"].worker_app, found.calls("billing.charge")) == ("APP", {"0 n"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("jobs.audit.enqueued = false", r"tasks.py:\d+: this enqueues `audit`"),
        ("jobs.audti.queue = 'q'", "`audti`, which is the id of no task.*audit"),
        ("wrapers = {}", "pyproject.toml: .*unknown key `wrapers`.*wrappers"),
        ("wrappers.put = {option = []}", 'wrappers."put".*unknown key `option`.*options'),
        ("decorators.job.framework = 'saq'", "not one of celery, dramatiq"),
        ("roots = [", "pyproject.toml"),
        ("assume-retries = 1", "assume-retries.*bool"),
        ("jobs.audit.other-calls = 1", "other-calls.*bool"),
    ],
)
def test_a_wrong_setting_is_an_error(app, settings, message):
    with pytest.raises(InvalidInput, match=message):
        app(TASK + "audit.send(1)", settings)


def test_a_queue_from_the_environment_has_a_stand_in_until_the_settings_name_it(app):
    tasks = "@shared_task(queue=os.environ['MAIL_QUEUE'])\ndef send(): ..."
    queues = [app(tasks, settings).contracts[0].queue for settings in ("", "queues.MAIL_QUEUE = 'mail'")]
    assert queues == ["<os.environ['MAIL_QUEUE']>", "mail"]


QUEUE = 'jobs.audit.queue = "slow"\n'


@pytest.mark.parametrize(
    "text", [QUEUE, f"[tool.jobcompat]\n{QUEUE}", f"\ufeff{QUEUE}".replace("\n", "\r\n")]
)
def test_jobcompat_toml_has_the_same_keys(app, text):
    files = {"jobcompat.toml": text, "pyproject.toml": "[tool.ruff]"}
    assert app(TASK, **files).jobs["audit"].queue == "slow"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"jobcompat.toml": "", "pyproject.toml": "[tool.jobcompat]"}, "Keep one"),
        ({"jobcompat.toml": "exclued = []"}, "jobcompat.toml.*exclued"),
        ({"jobcompat.toml": "exclude = []\n[tool.jobcompat]"}, "jobcompat.toml.*tool"),
        ({"jobcompat.toml": "jobs.adit = {}"}, "jobcompat.toml.*adit"),
    ],
)
def test_no_setting_of_jobcompat_toml_is_passed_over(app, files, message):
    with pytest.raises(InvalidInput, match=message):
        app(TASK, **files)
