"""Each framework's patches are in its own syntax."""

import json
from dataclasses import replace

import pytest

from jobcompat.frameworks import FRAMEWORKS
from jobcompat.frameworks.base import RUBY

HEADS = {
    "taskiq": "from typing import Annotated\nfrom taskiq import TaskiqDepends\n"
    "from taskiq_redis import ListQueueBroker\n"
    "app = ListQueueBroker(URL)\nDb = Annotated[int, TaskiqDepends(get)]\n@app.task\ndef other(): ...",
    "procrastinate": "from procrastinate import App, Blueprint\napp, bp = App(), Blueprint()\n"
    "@app.task\ndef other(): ...",
    "django": "from django.tasks import task\n@task\ndef other(): ...",
    "huey": "from huey import RedisHuey\napp = RedisHuey()\n@app.task()\ndef other(): ...",
    "arq": "import arq\nasync def other(ctx): ...",
}
ADDED = "\napp.add_tasks_from(bp, namespace='n')"


def release(framework, tasks, call, **more):
    files = {"__init__": "", "tasks": f"{HEADS[framework]}\n{tasks}\n", **more}
    files["views"] = f"from shop import tasks\n\n\nasync def go(order, why):\n    {call}\n"
    return {f"shop/{name}.py": text for name, text in files.items()}


def listed(function, name="job"):
    return f"{function}\nclass WorkerSettings:\n    functions = [other, {name}]"


# The framework, the old task and call, the new ones, and pieces of the first release.
CASES = {
    "taskiq: a required parameter before a dependency": (
        "taskiq",
        ("@app.task\nasync def job(a, db: Db): ...", "await tasks.job.kiq(order)"),
        ("@app.task\nasync def job(a, b, db: Db): ...", "await tasks.job.kicker().kiq(order, why)"),
        ["job(a, b=None, *, db: Db)", "kicker().kiq(order)"],
    ),
    "taskiq: a dropped parameter before a dependency": (
        "taskiq",
        ("@app.task\nasync def job(a, db: Db): ...", "await tasks.job.kiq(order)"),
        ("@app.task\nasync def job(db: Db): ...", "await tasks.job.kiq()"),
        ["job(a=None, *, db: Db)", "kiq(a=order)"],
    ),
    "taskiq: an argument in a schedule": (
        "taskiq",
        ("@app.task(schedule=[{'cron': C, 'args': [1]}])\ndef job(a): ...", "pass"),
        ("@app.task(schedule=[{'cron': C, 'args': [1, 2]}])\ndef job(a, b=1): ...", "pass"),
        ["'args': [1]}", "job(a, b=1)"],
    ),
    "taskiq: a new task with a schedule": (
        "taskiq",
        ("", "pass"),
        ("@app.task(schedule=[{'cron': C}])\ndef job(): ...", "await tasks.job.kiq()"),
        ["schedule=[{'cron': C}]", "# await tasks.job.kiq()"],
    ),
    "taskiq: a renamed task": (
        "taskiq",
        ("@app.task\ndef job(a): print(a)", "await tasks.job.kiq(order)"),
        ("@app.task\ndef new(a): print(a)", "await tasks.new.kiq(order)"),
        ['@app.task(task_name="shop.tasks:job")'],
    ),
    "taskiq: a name by position": (
        "taskiq",
        ("@app.task('old')\ndef job(a): ...", "await tasks.job.kiq(order)"),
        ("@app.task('new')\ndef job(a): ...", "await tasks.app.find_task('new').kiq(order)"),
        ['@app.task("old")', "find_task('old')"],
    ),
    "taskiq: a function in the place of the name": (
        "taskiq",
        ("def f(a): print(a)\njob = app.task(f)", "await tasks.job.kiq(order)"),
        ("def g(a): print(a)\njob = app.task(g)", "await tasks.job.kiq(order)"),
        ['app.task(task_name="shop.tasks:f")(g)'],
    ),
    "taskiq: a registered function": (
        "taskiq",
        ("def f(a): print(a)\njob = app.register_task(f)", "await tasks.job.kiq(order)"),
        ("def g(a): print(a)\njob = app.register_task(g)", "await tasks.job.kiq(order)"),
        ['app.register_task(g, task_name="shop.tasks:f")'],
    ),
    "taskiq: a deleted task": (
        "taskiq",
        ("@app.task\ndef job(a): ...", "await tasks.job.kiq(order)"),
        ("", "pass"),
        ["@app.task\ndef job(a)"],
    ),
    "procrastinate: a required parameter that comes first": (
        "procrastinate",
        ("@app.task\ndef job(a): ...", "tasks.job.defer(a=order)"),
        (
            "@app.task\ndef job(b, a): ...",
            "tasks.job.configure(task_kwargs={'b': why}).defer(a=order)",
        ),
        ["job(b=None, *, a)", "task_kwargs={}"],
    ),
    "procrastinate: a renamed parameter in a batch": (
        "procrastinate",
        ("@app.task(pass_context=True)\ndef job(ctx, a): print(a)", "tasks.job.batch_defer({'a': order})"),
        ("@app.task(pass_context=True)\ndef job(ctx, b): print(b)", "tasks.job.batch_defer({'b': order})"),
        ["job(ctx, b=None, *, a=None)", "batch_defer({'a': order})"],
    ),
    "procrastinate: a renamed task of a blueprint": (
        "procrastinate",
        (f"@bp.task\ndef job(a): print(a){ADDED}", "tasks.job.defer(a=order)"),
        (f"@bp.task\ndef new(a): print(a){ADDED}", "tasks.new.defer(a=order)"),
        ['@bp.task(name="shop.tasks.job")'],
    ),
    "procrastinate: a new name with the old one as an alias": (
        "procrastinate",
        (f"@bp.task(name='old')\ndef job(a): ...{ADDED}", "tasks.job.defer(a=order)"),
        (f"@bp.task(name='new', aliases=['old'])\ndef job(a): ...{ADDED}", "tasks.job.defer(a=order)"),
        ['name="old", aliases=["new"]', "    tasks.job.defer(a=order)"],
    ),
    "procrastinate: a new task": (
        "procrastinate",
        ("", "pass"),
        ("@app.task\ndef job(a): ...", "await tasks.job.configure(lock=why).defer_async(a=order)"),
        ["# await tasks.job.configure"],
    ),
    "django: a new argument on commit": (
        "django",
        ("@task\ndef job(a): ...", "on_commit(lambda: tasks.job.enqueue(order))"),
        (
            "@task(takes_context=True)\ndef job(context, a, b=1): ...",
            "on_commit(lambda: tasks.job.using(priority=1).enqueue(order, why))",
        ),
        ["using(priority=1).enqueue(order))"],
    ),
    "django: a renamed task stands beside the old one": (
        "django",
        ("@task\ndef job(a): print(a)", "tasks.job.enqueue(order)"),
        ("@task\ndef new(a): print(a)", "tasks.new.enqueue(order)"),
        ["def job(a)", "def new(a)", "    tasks.job.enqueue(order)"],
    ),
    "huey: a new argument": (
        "huey",
        ("@app.task()\ndef job(a): ...", "tasks.job(order)"),
        ("@app.task()\ndef job(a, b=1): ...", "tasks.job.schedule((order, why), delay=1)"),
        ["schedule((order,), delay=1)"],
    ),
    "huey: a renamed function behind a call of the decorator": (
        "huey",
        ("def f(a): print(a)\njob = app.task()(f)", "tasks.job(order)"),
        ("def g(a): print(a)\njob = app.task()(g)", "tasks.job(order)"),
        ['app.task(name="f")(g)'],
    ),
    "arq: a required parameter": (
        "arq",
        (listed("async def job(ctx, a): ..."), "await pool.enqueue_job('job', order)"),
        (listed("async def job(ctx, a, b): ..."), "await pool.enqueue_job('job', order, why, _defer_by=1)"),
        ["job(ctx, a, b=None)", "enqueue_job('job', order, _defer_by=1)"],
    ),
}


@pytest.mark.parametrize(("framework", "old", "new", "pieces"), CASES.values(), ids=CASES)
def test_patches(team, framework, old, new, pieces):
    is_pinned = any('name="' in piece or 'task("' in piece for piece in pieces) and "alias" not in new[0]
    shipped = team.ship(release(framework, *old), release(framework, *new), None, pins=is_pinned)
    first = shipped.code(1) + shipped.code(1, "views")
    assert all(piece in first for piece in pieces), first


MOVED = "from django.tasks import task\n@task\ndef job(a): ...\njob.enqueue(1)"
REFUSALS = [
    (
        release("django", "@task\ndef job(a): ...", "tasks.job.enqueue(1)"),
        release("django", "from shop.store import job", "tasks.job.enqueue(1)", store=MOVED),
        "import it under its new path in one release",
    ),
    (
        release("django", "@task\ndef job(a): ...", "tasks.job.enqueue(1)"),
        release("django", "", "pass", store=MOVED),
        "Django has no option for an id",
    ),
    (
        release("procrastinate", f"@bp.task\ndef job(a): ...{ADDED}", "tasks.job.defer(a=1)"),
        release("procrastinate", f"@bp.task\ndef job(a): ...{ADDED[:-3]}m')", "tasks.job.defer(a=1)"),
        "its blueprint puts `m:` before every name",
    ),
    (
        release("procrastinate", "@app.task(aliases=['x'])\ndef job(): ...", "tasks.job.defer()"),
        release("procrastinate", "@app.task\ndef job(): ...", "tasks.job.defer()"),
        "it was an alias of a task that stays",
    ),
    (
        release("huey", "@app.task()\ndef job(a, id=0): ...", "tasks.job(order, 1)"),
        release("huey", "@app.task()\ndef job(id=0): ...", "tasks.job(1)"),
        "would keep `id=` for itself",
    ),
]


@pytest.mark.parametrize(("old", "new", "why"), REFUSALS)
def test_it_says_why_there_is_none(team, old, new, why):
    assert why in team.refusal(old, new)


def test_an_alias_that_never_had_a_caller_is_acknowledged_last(team):
    team.change(
        release("procrastinate", "@app.task(aliases=['x'])\ndef job(a): ...", "tasks.job.defer(a=1)"),
        release("procrastinate", "@app.task(aliases=['x'])\ndef job(a, b): ...", "tasks.job.defer(a=1, b=2)"),
    )
    plan = json.loads(team.plan("--format", "json").stdout)
    codes = [[finding["code"] for finding in each["acknowledge"]] for each in plan["releases"]]
    assert "noPatch" not in plan and codes == [[], [], ["READER_DROPPED"]]


def test_the_functions_that_are_no_jobs_are_no_step(team):
    old = release("django", "@task\ndef job(a): ...", "tasks.job.enqueue(1)", a="from shop.tasks import job")
    new = release(
        "django", "@task\ndef job(a, b=1): ...", "tasks.job.enqueue(1, 2)", b="from shop.tasks import job"
    )
    releases = team.ship(old, new, None).plan["releases"]
    assert [[action["job"] for action in each["actions"]] for each in releases] == [["shop.tasks.job"]] * 2
    assert all("*" in [contract["name"] for contract in each["contracts"]] for each in releases)


def test_a_framework_without_patches_is_planned_from_its_contracts(team, monkeypatch):
    team.change(
        release("taskiq", "@app.task\ndef job(a): ...", "tasks.job.kiq(1)"),
        release("taskiq", "@app.task\ndef job(a, b=1): ...", "tasks.job.kiq(1, 2)"),
    )
    monkeypatch.setattr(type(FRAMEWORKS["taskiq"]), "has_patches", False)
    plan = json.loads(team.plan("--format", "json").stdout)
    assert (len(plan["releases"]), plan["noPatch"]["why"]) == (2, "no patches are written for Taskiq")


def test_only_python_tasks_get_patches():
    assert not replace(FRAMEWORKS["celery"], language=RUBY).has_patches
    assert not FRAMEWORKS["temporal"].has_patches
