"""Which files are read, which functions are tasks, and what they are called."""

import ast

import pytest

from jobcompat import InvalidInput
from jobcompat.python_syntax import respelled

TASK = "from celery import shared_task\n@shared_task\ndef job(): ..."


@pytest.mark.parametrize(
    ("files", "id"),
    [
        ({"tasks.py": TASK}, "tasks.job"),
        ({"mail/tasks.py": TASK}, "mail.tasks.job"),
        ({"src/mail/tasks.py": TASK}, "mail.tasks.job"),
        ({"backend/mail/__init__.py": TASK}, "mail.job"),
        ({"mail/__init__.py": "", "mail/jobs/daily.py": TASK}, "mail.jobs.daily.job"),
        ({"api/pyproject.toml": "", "api/mail/tasks.py": TASK}, "mail.tasks.job"),
        ({"site/manage.py": "", "site/__init__.py": "", "site/mail/tasks.py": TASK}, "mail.tasks.job"),
        ({"apps/mail/__init__.py": TASK, "main.py": "from apps.mail import job"}, "apps.mail.job"),
        (
            {"apps/mail/__init__.py": TASK, "pyproject.toml": "[tool.jobcompat]\nroots = ['.']"},
            "apps.mail.job",
        ),
        ({"mail/ab_test.py": TASK}, "mail.ab_test.job"),
        (
            {"mail/tests/live.py": TASK, "pyproject.toml": "[tool.jobcompat]\ninclude = ['*/live.py']"},
            "mail.tests.live.job",
        ),
        ({"email/__init__.py": "", "email/tasks.py": TASK}, "email.tasks.job"),
    ],
)
def test_the_id_follows_the_import_path(app, files, id):
    assert [(job.id, job.id_source, job.name) for job in app(**files).contracts] == [(id, "name", "job")]


@pytest.mark.parametrize(
    "files",
    [
        {"mail/tests/tasks.py": TASK},
        {"mail/test_tasks.py": TASK + "\ndef test_it(): ..."},
        {"conftest.py": TASK},
        {"env/pyvenv.cfg": "", "env/lib/tasks.py": TASK},
        {".tox/tasks.py": TASK},
        {"setup.py": "", "build/lib/tasks.py": TASK},
        {"old/tasks.py": "print 'x'", "pyproject.toml": "[tool.jobcompat]\nexclude = ['old']"},
        {"tasks.py": "from invoke import task\n@task\ndef job(c): ..."},
        {"tasks.py": "from airflow.decorators import task\n@task()\ndef job(): ..."},
        {"tasks.py": "from luigi import App\nflow = App()\n@flow.task()\ndef job(): ..."},
        {"tasks.py": "def task(f): return f\n@task\ndef job(): ..."},
    ],
)
def test_what_is_no_task_of_the_app_is_left_out(app, files):
    assert app(**files).contracts == []


def test_an_app_that_is_out_of_sight_is_celerys_if_it_is_used_so_and_else_is_remarked_on(app):
    tasks = "from lib.base import app\n@app.task\ndef sent(): ...\n@app.task\ndef idle(): ...\nsent.delay()"
    found = app(**{"tasks.py": tasks})
    assert [*found.jobs] == ["tasks.sent"]
    (remark,) = found.remarks
    assert [*app("", remark.setting, **{"tasks.py": tasks}).jobs] == ["tasks.idle", "tasks.sent"]


@pytest.mark.parametrize("name", ['f"{__name__}.sync"', '__name__ + ".sync"'])
def test_an_id_may_be_made_of_the_modules_name(app, name):
    assert [*app(f"@shared_task(name={name})\ndef job(): ...").jobs] == ["shop.tasks.sync"]


@pytest.mark.parametrize(
    ("decorators", "id"),
    [
        ("@shared_task\n@bare", "shop.tools.inner"),
        ("@shared_task\n@wrapping\n@made(1)", "shop.tools.innermost"),
        ("@dramatiq.actor\n@bare", "inner"),
        ("@shared_task\n@wrapping\n@renaming", "shop.tasks.job"),
        ("@bare\n@shared_task", "shop.tasks.job"),
        ("@shared_task(name='kept')\n@bare", "kept"),
    ],
)
def test_a_wrapper_without_wraps_gives_the_task_its_own_name(app, decorators, id):
    tools = """
        def bare(function):
            def inner(*args): return function(*args)
            return inner
        def made(option):
            def decorate(function):
                def innermost(*args): return function(*args)
                return innermost
            return decorate
        def wrapping(function):
            @functools.wraps(function)
            def inner(*args): return function(*args)
            return inner
        def renaming(function):
            def inner(*args): return function(*args)
            functools.update_wrapper(inner, function)
            return inner
    """
    assert [*app(f"from .tools import *\n{decorators}\ndef job(): ...", **{"shop/tools.py": tools}).jobs] == [
        id
    ]


def test_a_decorator_of_the_apps_is_read(app):
    found = app("""
        def actor(actor_name=None, **options):
            def decorate(function):
                @functools.wraps(function)
                def inner(*args, **kwargs): return function(*args, **kwargs)
                dramatiq.actor(inner, actor_name=actor_name, **options)
                return inner
            return decorate
        @actor(actor_name="order.paid", queue_name="orders")
        async def paid(order): ...
    """)
    assert [(job.name, job.id, job.id_source, job.queue) for job in found.contracts] == [
        ("paid", "order.paid", "explicit", "orders")
    ]


@pytest.mark.parametrize(
    ("tasks", "files", "message"),
    [
        ("import celery", {"other.py": "x = 1\ndef broken(:"}, "other.py:2: this does not parse"),
        ("import celery", {"other.py": "type X[T = int\n"}, "other.py:1: this does not parse"),
        ("", {"other.py": "# coding: nope"}, "other.py: unknown encoding"),
        ("@shared_task(name=made())\ndef job(): ...", {}, 'jobs."shop.tasks.job".id'),
        ("@dramatiq.actor\ndef job(): ...", {"shop/b.py": "@dramatiq.actor\ndef job(a): ..."}, "also the id"),
    ],
)
def test_what_would_hide_a_task_is_an_error(app, tasks, files, message):
    with pytest.raises(InvalidInput, match=message):
        app(tasks, **files)


@pytest.mark.parametrize(
    "code",
    [
        "type Pair[T = int, *Ts, **P] = tuple[T, T]",
        "class Box[\n  T: (int, str),  # ] '\n](Base): ...",
        "async def first[T: list[int]](items: T) -> T: ...",
        "try: ...\nexcept KeyError, errors[1:2]: ...\nexcept (A, B) as e: ...\nexcept: ...",
        "try: ...\nexcept* A, B: ...",
        'x = f"{row["a"]!r:>{width}} {{ }} {"\\n".join(lines)}"',
        "x = f'{\n  a  # comment '\n}' 'more'",
        "x = t\"{a} \\N{DASH}\" rt'\\{b=}'",
        "x = 'type A[T] = 1'; type = 1; type in [1]  # def f[",
    ],
)
def test_new_syntax_is_respelled_line_for_line(code):
    last = ast.parse(respelled(f"{code}\nlast()"), feature_version=(3, 11)).body[-1]
    assert (ast.unparse(last), last.lineno) == ("last()", code.count("\n") + 2)


def test_a_call_within_a_new_f_string_is_not_lost(app):
    found = app('@shared_task\ndef job(a, b=1): ...\njob.delay(1)\nprint(f"{job.delay("a", "b").id}")')
    assert found.calls("job") == {"1", "2"}
