"""`jobcompat init` writes what the source shows, and only adds lines."""

import tomllib
from pathlib import Path

import pytest

from repositories import commit, git

TASKS = """\
from celery import Celery
app = Celery("mill")
@app.task(name="brew")
def brew(cup, sugar=0): ...
"""
BUS = """\
from mill.tasks import app
class Bus:
    def submit_job(self, name, *args, wait=0, **kwargs):
        app.send_task(name, args, kwargs, countdown=wait)
def view(bus):
    bus.submit_job("brew", 1, wait=5)
"""
LINE = 'wrappers."*.submit_job" = {job = 0, options = ["wait"]}'


@pytest.fixture(autouse=True)
def package(repository, write):
    write("mill/__init__.py", "")


@pytest.fixture
def init(run):
    """Gives the settings. A second run must change nothing."""

    def init(path="."):
        def files():
            return {file: file.read_bytes() for file in Path().rglob("*.toml")}

        result = run("init", path)
        assert result.exit_code == 0, result.output
        written = files()
        assert run("init", path).exit_code == 0
        assert files() == written
        texts = [data.decode("utf-8-sig") for data in written.values()]
        return tomllib.loads("".join(texts)).get("tool", {}).get("jobcompat", {})

    return init


@pytest.fixture
def bus(write):
    write("mill/tasks.py", TASKS)
    write("mill/bus.py", BUS)


def test_a_plain_app_needs_no_file(run, write):
    write("mill/tasks.py", TASKS)
    result = run("init", "mill")
    assert result.stdout.startswith("Found 1 Celery task in `mill`.")
    assert not list(Path().rglob("*.toml"))


def test_a_wrapper_that_is_written_lets_the_check_see_a_break(init, bus, run, write):
    assert init("mill") == {"wrappers": {"*.submit_job": {"job": 0, "options": ["wait"]}}}
    assert Path("jobcompat.toml").read_text() == f"[tool.jobcompat]\n{LINE}\n"
    commit()
    write("mill/tasks.py", TASKS.replace("sugar=0", "sugar=0, milk=0"))
    write("mill/bus.py", BUS.replace("wait=5", "milk=1"))
    assert run("check", "mill", "--against", "git:main").exit_code == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[project]\nname = 'a'\n", "[project]\nname = 'a'\n\n[tool.jobcompat]\nLINE\n"),
        ("[project]\r\nx = nan\r\n", "[project]\r\nx = nan\r\n\r\n[tool.jobcompat]\r\nLINE\r\n"),
        ("\ufeff# Ours", "\ufeff# Ours\n\n[tool.jobcompat]\nLINE"),
        ("[tool.jobcompat]\nroots = []\n\n# B\n[b]\n", "[tool.jobcompat]\nroots = []\nLINE\n\n# B\n[b]\n"),
        ("[ tool . 'jobcompat' ] # Ours", "[ tool . 'jobcompat' ] # Ours\nLINE"),
        ("[tool.jobcompat.wrappers]\n[b]\n", "[tool.jobcompat.wrappers]\nENTRY\n[b]\n"),
        (
            "[tool.jobcompat.queues]\nA = 'a'\n",
            "[tool.jobcompat.queues]\nA = 'a'\n\n[tool.jobcompat]\nLINE\n",
        ),
        ("[tool.jobcompat.wrappers.'a.b']\n", "[tool.jobcompat.wrappers.'a.b']\n\n[tool.jobcompat]\nLINE\n"),
        ("[tool]\njobcompat.wrappers.a = {}\n", "[tool]\njobcompat.wrappers.a = {}\njobcompat.LINE\n"),
        ("tool.jobcompat.wrappers.a = {}\n", "tool.jobcompat.wrappers.a = {}\ntool.jobcompat.LINE\n"),
        ("a = '''\n[tool.jobcompat]\n'''\n", "a = '''\n[tool.jobcompat]\n'''\n\n[tool.jobcompat]\nLINE\n"),
    ],
)
def test_lines_are_only_added(init, bus, before, after):
    Path("pyproject.toml").write_bytes(before.encode())
    init()
    wanted = after.replace("LINE", LINE).replace("ENTRY", LINE.removeprefix("wrappers."))
    assert Path("pyproject.toml").read_bytes().decode() == wanted


def test_an_inline_table_is_left_to_its_owner(run, bus, write):
    write("pyproject.toml", text := "[tool.jobcompat]\nwrappers = {}\n")
    result = run("init", ".")
    assert "yourself" in result.stdout
    assert LINE in result.stdout
    assert Path("pyproject.toml").read_text() == text


def test_a_file_that_is_no_toml_exits_2(run, bus, write):
    write("pyproject.toml", "[tool")
    assert run("init", ".").exit_code == 2
    assert Path("pyproject.toml").read_text() == "[tool"


def test_an_entry_that_is_there_stays(init, bus, write):
    write("pyproject.toml", '[tool.jobcompat]\nwrappers."*.submit_job" = {options = ["wait", "b"]}\n')
    assert init() == {"wrappers": {"*.submit_job": {"options": ["wait", "b"]}}}


def test_an_outbox_is_a_wrapper_and_its_sender_stays_unresolved(init, run, write):
    write(
        "mill/jobs.py",
        """\
        import dramatiq
        PENDING = []
        @dramatiq.actor
        def brew(cup): ...
        def enqueue(name, *args, delay=None, **kwargs):
            PENDING.append((name, args, kwargs, delay))
        def flush():
            for name, args, kwargs, delay in PENDING:
                dramatiq.get_broker().get_actor(name).send_with_options(args=args, kwargs=kwargs)
        def view():
            enqueue("brew", 1)
        """,
    )
    assert init() == {"wrappers": {"mill.jobs.enqueue": {"job": 0, "options": ["delay"]}}}
    assert 'senders."mill.jobs.flush" = ["ID", "PATTERN*"]' in run("init", ".").stdout


def test_a_helper_that_takes_the_task_has_the_options_that_it_pops(init, write):
    write("mill/tasks.py", TASKS)
    write(
        "mill/helpers.py",
        """\
        from mill.tasks import brew
        def cleaned(given):
            result = dict(given or {})
            if "eager" in result:
                result.pop("eager")
            return result
        def dispatch(task, *args, **kwargs):
            countdown = kwargs.pop("countdown", 0)
            task.apply_async(args, cleaned(kwargs), countdown=countdown)
        def view():
            dispatch(brew, 1, countdown=3)
        """,
    )
    assert init() == {"wrappers": {"mill.helpers.dispatch": {"job": 0, "options": ["countdown", "eager"]}}}


@pytest.mark.parametrize(
    "body",
    [
        "app.send_task(name, (tenant(), *args), kwargs)",
        "kwargs['sugar'] = 1; app.send_task(name, args, kwargs)",
        "kwargs.update(context()); app.send_task(name, args, kwargs)",
        "kwargs['sugar'] = kwargs.pop('sugar').id; app.send_task(name, args, kwargs)",
        "wait and kwargs.pop('sugar'); app.send_task(name, args, kwargs)",
        "app.send_task(name, args[1:], kwargs)",
        "app.send_task(name, args, **kwargs)",
        "app.send_task(name + '.v2', args, kwargs)",
        "app.send_task(name, args, kwargs); app.send_task(name, [1, 2])",
        "app.tasks[name].s(*args, **kwargs)",
        "app.tasks[name].apply(args, kwargs)",
        "print(name, args, kwargs)",
    ],
)
def test_what_does_not_just_hand_the_arguments_on_is_not_written(init, bus, write, body):
    write("mill/bus.py", BUS.replace("app.send_task(name, args, kwargs, countdown=wait)", body))
    assert init() == {}


def test_a_method_whose_name_other_objects_use_is_not_written(init, bus, write):
    write("mill/cluster.py", "def train(cluster):\n    cluster.submit_job('model.py')")
    assert init() == {}


@pytest.mark.parametrize(
    ("decorator", "use", "setting"),
    [
        (
            """\
            import venusian
            def job(**options):
                def attach(function):
                    def found(scanner, name, function):
                        scanner.services.get("queue").task(**options)(function)
                    venusian.attach(function, found)
                    return function
                return attach
            """,
            "@job(acks_late=True)\ndef brew(cup): ...",
            {"framework": "celery"},
        ),
        (
            "from mill.registry import Lazy\ndef job(function): return Lazy(function)",
            "@job\ndef brew(cup): ...\nbrew.delay(1)",
            {"framework": "celery"},
        ),
        (
            "from mill.registry import Lazy\ndef job(id): return lambda function: Lazy(function, name=id)",
            "@job('coffee')\ndef brew(cup): ...\nbrew.delay(1)",
            {"framework": "celery", "name": "id"},
        ),
    ],
)
def test_a_decorator_that_makes_tasks_is_written(init, write, decorator, use, setting):
    write("mill/app.py", "import celery")
    write("mill/base.py", decorator)
    write("mill/work.py", f"from mill.base import job\n{use}")
    assert init() == {"decorators": {"mill.base.job": setting}}


@pytest.mark.parametrize(
    "decorator",
    [
        "from django_rq import job",
        "import django_rq\ndef job(function): return django_rq.job(function)",
        "class job:\n    def delay(self): ...",
        "from mill.registry import Lazy\ndef job(function): return Lazy(function, name=f'a.{function}')",
    ],
)
def test_a_decorator_that_may_be_anothers_or_makes_ids_is_not(init, write, decorator):
    write("mill/tasks.py", TASKS)
    write("mill/base.py", decorator)
    write("mill/work.py", "from mill.base import job\n@job\ndef grind(cup): ...\ngrind.delay(1)")
    assert init() == {}


def test_a_decorator_that_is_given_what_may_be_an_id_is_not(init, write):
    write("mill/tasks.py", TASKS)
    write("mill/base.py", "import celery, kit\ndef job(**options): return kit.task(celery, **options)")
    work = "from mill.base import job\n@job({}='a')\ndef grind(cup): ...\ngrind.delay(1)"
    write("mill/work.py", work.format("task_name"))
    assert init() == {}
    write("mill/work.py", work.format("owner"))
    assert init() == {"decorators": {"mill.base.job": {"framework": "celery"}}}


def test_a_keyword_that_takes_timetables_is_the_schedule(init, run, write):
    write(
        "mill/jobs.py",
        """\
        import dramatiq
        from apscheduler.triggers.cron import CronTrigger
        def job(**options):
            def made(function):
                return dramatiq.actor(function, queue_name="mill", **options)
            return made
        @job(when=CronTrigger(hour=3))
        def clean(): ...
        """,
    )
    assert init() == {"decorators": {"mill.jobs.job": {"schedule": "when"}}}
    contract = run("extract", ".").stdout
    assert "callers: schedule" in contract
    assert "queue: mill" in contract


def test_the_step_has_the_path_and_the_default_branch(run, write, monkeypatch):
    write("back end/tasks.py", TASKS)
    commit()
    git("update-ref", "refs/remotes/origin/stable", "HEAD")
    git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
    monkeypatch.chdir("back end")
    said = run("init", ".").stdout
    assert "branches: [stable]" in said
    assert 'path: "back end"' in said
    assert "jobcompat check 'back end' --against git:origin/stable" in said


def test_an_rq_app_needs_no_setting_for_its_wrapper(init, run, write):
    write("mill/work.py", "def brew(cup): ...\ndef rinse(): ...")
    write(
        "mill/views.py",
        """\
        import django_rq
        from mill.work import brew
        def later(job, *args, **kwargs): django_rq.get_queue("low").enqueue(job, *args, **kwargs)
        def view(cup): later(brew, cup)
        """,
    )
    assert init() == {}
    said = run("init", ".").stdout
    assert "Found 1 RQ task" in said
    assert "Not resolved" not in said


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("", "there is no task"),
        ("import rq\ndef brew(): ...", "there is no task"),
        ("from django_q.tasks import async_task\nasync_task('mill.work.brew')", "not read from source"),
    ],
)
def test_with_no_task_it_exits_2(run, write, code, said):
    write("mill/work.py", code)
    result = run("init", ".")
    assert result.exit_code == 2
    assert said in result.stderr
    assert not Path("jobcompat.toml").exists()
