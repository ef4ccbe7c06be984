"""Patches for a new, a renamed, a moved and a deleted task."""

import json

import pytest

OTHER = "@shared_task\ndef other(n=0):\n    done.append('other')\n    return 1\n\n\n"
NEW = "@shared_task\ndef mail(order_id):\n    done.append(['mail', order_id])\n"
IMPORTS = "from celery import chain, group\nfrom functools import partial\nfrom shop import tasks"


@pytest.mark.parametrize(
    "calls",
    [
        "tasks.mail.delay(order)",
        "if order: tasks.mail.delay(order)",
        "for each in [order]:\n    tasks.mail.apply_async(\n        (each,),\n        countdown=1,\n    )",
        "return tasks.mail.delay(order)",
        "return {'job': tasks.mail.delay(order).id}",
        "result = tasks.mail.delay(order)\nprint(result.id)",
        "[tasks.mail.delay(each) for each in [order]]",
        "order and tasks.mail.delay(order)",
        "later = lambda: tasks.mail.delay(order)\nlater()",
        "partial(tasks.mail.delay, order)()",
        "group(tasks.mail.s(each) for each in [order]).delay()",
        "chain(tasks.mail.si(order), tasks.mail.si(order)).delay()",
    ],
)
def test_the_calls_of_a_new_task_wait_for_a_release(team, calls):
    old = team.app(OTHER, "tasks.other.delay()", imports=IMPORTS)
    shipped = team.ship(old, team.app(OTHER + NEW, f"tasks.other.delay()\n{calls}", imports=IMPORTS))
    assert shipped.steps == ["Add the task, and enqueue nothing yet.", "Start to enqueue it."]
    assert shipped.waits == [[], ["workers"]]
    assert "# The next release sends `mail` here." in shipped.code(1, "views")
    assert "can do without that work" in shipped.text
    assert shipped.done["1 on 0"] == ["other"]
    assert ["mail", 7] in shipped.done["2 on 1"]


@pytest.mark.parametrize(
    "calls",
    [
        "(tasks.other.s() | tasks.mail.s()).delay()",
        "chain(tasks.other.s(), tasks.mail.s()).delay()",
        "chain(tasks.mail.si(1), tasks.other.si()).delay()",
        "group([tasks.mail.s(1), tasks.other.s()]).delay()",
        "tasks.other.apply_async(link=tasks.mail.s())",
    ],
)
@pytest.mark.parametrize("before", ["tasks.other.s().delay()", "pass"])
def test_the_rest_of_a_chain_goes_on(team, calls, before):
    shipped = team.ship(
        team.app(OTHER, before, imports=IMPORTS), team.app(OTHER + NEW, calls, imports=IMPORTS)
    )
    assert before == "pass" or shipped.done["1 on 0"] == ["other"]


def test_a_new_actor_waits_too(team):
    actor = "@dramatiq.actor\ndef {0}(n):\n    done.append('{0}')\n\n\n"
    old = team.app(actor.format("other"), "tasks.other.send(1)", "dramatiq")
    new = team.app(
        actor.format("other") + actor.format("mail"), "tasks.other.send(1)\ntasks.mail.send(1)", "dramatiq"
    )
    assert team.ship(old, new, "dramatiq").done["2 on 1"] == ["other", "mail"]


def test_a_schedule_of_a_new_task_waits_with_its_calls(team):
    beat = "beat_schedule = {{\n    'a': {{'task': 'shop.tasks.other', 'schedule': 5}},\n{}}}\n"
    entry = "    'b': {'task': 'shop.tasks.mail', 'schedule': 5, 'args': [1]},\n"
    old = team.app(OTHER, "pass", beat=beat.format(""))
    shipped = team.ship(old, team.app(OTHER + NEW, "tasks.mail.delay(1)", beat=beat.format(entry)))
    assert shipped.code(1, "beat").endswith(beat.format(""))


def test_work_that_moves_into_a_task_is_done_on_the_spot_meanwhile(team):
    old = team.app(OTHER, "done.append(['mail', order])", imports="from shop.log import done")
    shipped = team.ship(old, team.app(OTHER + NEW, "tasks.mail.delay(order)"))
    assert "    done.append(['mail', order])\n" in shipped.code(1, "views")


def test_a_task_that_takes_the_place_of_another(team):
    fax = "@shared_task\ndef fax(number, text):\n    print(text)\n    done.append(number)\n"
    old, new = team.app(fax, "tasks.fax.delay(order, why)"), team.app(NEW, "tasks.mail.delay(order)")
    shipped = team.ship(old, new)
    assert shipped.waits == [[], ["workers"], ["payloads"]]
    assert shipped.done["1 on 0"] == [7]


def test_a_result_that_is_waited_for_cannot_be_done_without(team):
    new = team.app(OTHER + NEW, "result = tasks.mail.delay(order)\nreturn result.get() + 1")
    assert "needs the result" in team.refusal(team.app(OTHER, "pass"), new)


@pytest.mark.parametrize(
    ("framework", "decorator", "method", "pinned"),
    [
        ("celery", "@shared_task", "delay", '@shared_task(name="shop.tasks.refund")'),
        ("celery", "@shared_task(acks_late=True)", "delay", '(acks_late=True, name="shop.tasks.refund")'),
        (
            "celery",
            "@shared_task(\n    acks_late=True,  # why\n)",
            "delay",
            '# why\n    name="shop.tasks.refund",\n)',
        ),
        ("dramatiq", "@dramatiq.actor()", "send", '@dramatiq.actor(actor_name="refund")'),
    ],
)
def test_a_rename_is_one_patch_that_pins_the_name(team, framework, decorator, method, pinned):
    old, new = (
        team.app(
            f"{decorator}\ndef {name}(n):\n    done.append(n)", f"tasks.{name}.{method}(order)", framework
        )
        for name in ("refund", "pay_back")
    )
    shipped = team.ship(old, new, framework, pins=True)
    assert pinned in shipped.code(1)
    (step,) = shipped.steps
    assert step.startswith("Keep the id that queued jobs have, with `")
    assert shipped.done["0 on 1"] == shipped.done["1 on 0"] == [7]


def test_a_moved_module_has_all_its_tasks_pinned_and_keeps_its_schedule(team):
    tasks = "".join(f"@shared_task\ndef {name}(n):\n    done.append('{name}')\n\n\n" for name in "abc")
    calls = "tasks.a.delay(1)\ntasks.b.delay(1)"
    beat = "beat_schedule = {{'c': {{'task': 'shop.{}.c', 'schedule': 5, 'args': [1]}}}}\n"
    old = team.app(tasks, calls, beat=beat.format("tasks"))
    new = team.app(tasks, calls, imports="from shop import jobs as tasks", beat=beat.format("jobs"))
    new["shop/jobs.py"] = new.pop("shop/tasks.py")
    shipped = team.ship(old, new, pins=True)
    assert (len(shipped.steps), shipped.code(1, "jobs").count('name="shop.tasks.')) == (1, 3)
    assert shipped.code(1, "beat") == beat.format("tasks")


def test_a_rename_with_a_new_parameter_is_pinned_throughout(team):
    old = team.app("@shared_task\ndef refund(n):\n    done.append(n)", "tasks.refund.delay(order)")
    new = team.app(
        "@shared_task\ndef pay_back(n, r=None):\n    done.append(n)", "tasks.pay_back.delay(order, r=why)"
    )
    shipped = team.ship(old, new, pins=True)
    assert "Keep the id" in shipped.steps[0] and "Add the parameter `r`" in shipped.steps[0]
    assert shipped.code(2).replace('(name="shop.tasks.refund")', "") == new["shop/tasks.py"]


def test_other_code_with_the_same_parameters_is_no_rename(team):
    old = team.app("@shared_task\ndef wipe(n):\n    done.clear()", "tasks.wipe.delay(order)")
    new = team.app(
        "@shared_task\ndef greet(n):\n    print('hello', n)",
        "tasks.greet.delay(order)",
    )
    assert len(team.ship(old, new).steps) == 3


def test_a_class_is_pinned_in_its_own_way(team):
    actor = "class {}(dramatiq.GenericActor):\n    def perform(self, n):\n        done.append(n)"
    old, new = (
        team.app(actor.format(n), f"tasks.{n}.send(order)", "dramatiq") for n in ("Refund", "PayBack")
    )
    assert 'class Meta:\n        actor_name = "Refund"' in team.ship(old, new, "dramatiq", pins=True).code(1)


def huey(team, module, name):
    task = f"from huey import RedisHuey\nhuey = RedisHuey()\n@huey.task()\ndef {name}(n): print(n)\n"
    return team.app(None, f"{name}(order)", imports=f"from shop.{module} import {name}", **{module: task})


def test_huey_pins_a_name_within_the_module(team):
    shipped = team.ship(huey(team, "jobs", "refund"), huey(team, "jobs", "pay_back"), None, pins=True)
    assert '@huey.task(name="refund")' in shipped.code(1, "jobs")


def test_huey_cannot_pin_a_move(team):
    assert "puts the module into every id" in team.refusal(
        huey(team, "jobs", "refund"), huey(team, "work", "refund")
    )
    assert "Keep the id" not in team.plan().stdout


def arq(team, *names):
    functions = "".join(f"async def {name}(ctx, n): print(n)\n" for name in names)
    worker = f"from arq import cron\n{functions}class WorkerSettings:\n    functions = [{', '.join(names)}]\n"
    return team.app(
        None, "\n".join(f"order.enqueue_job('{name}', 1)" for name in names), imports="", worker=worker
    )


def test_arq_pins_in_the_workers_list_and_in_the_calls(team):
    shipped = team.ship(arq(team, "refund"), arq(team, "pay_back"), None, pins=True)
    assert 'functions = [arq.func(pay_back, name="refund")]' in shipped.code(1, "worker")
    assert "enqueue_job('refund', 1)" in shipped.code(1, "views")


def test_arq_lists_a_deleted_function_again(team):
    assert "[other, refund]" in team.ship(arq(team, "other", "refund"), arq(team, "other"), None).code(
        1, "worker"
    )


def test_a_deleted_task_comes_back_with_what_it_needs(team):
    fax = """
import json
from shop.text import shout, whisper

LIMIT = 3


def cut(text):
    return text[:LIMIT]


# Slow.
@shared_task
def fax(text):
    done.append(json.dumps(cut(shout(text))))
"""
    text = "def whisper(text): return text.lower()\n"
    old = team.app(OTHER + fax, "tasks.fax.delay(why)", text=f"{text}def shout(text): return text.upper()\n")
    shipped = team.ship(old, team.app(OTHER, "pass", text=text))
    assert shipped.steps == ["Remove its calls, and keep the function.", "Delete the task."]
    assert shipped.waits == [[], ["payloads"]]
    assert shipped.done["0 on 1"] == ['"LAT"']
    assert "# Slow.\n@shared_task" in shipped.code(1) and "whisper" not in shipped.code(1)


def test_a_deleted_package_comes_back_and_is_loaded_again(team):
    app = "from celery import Celery\napp = Celery(include=['shop.tasks'{}], set_as_current=False)\n"
    jobs = "from celery import shared_task\nfrom . import line\n@shared_task\ndef fax(n): line.dial(n)\n"
    gone = {
        "fax/__init__": "",
        "fax/jobs": jobs,
        "fax/line": "from ..log import done\ndef dial(n): done.append(n)\n",
    }
    imports = "from shop.fax.jobs import fax"
    old = team.app(OTHER, "fax.delay(order)", imports=imports, app=app.format(", 'shop.fax.jobs'"), **gone)
    shipped = team.ship(old, team.app(OTHER, "pass", app=app.format("")))
    assert shipped.done["0 on 1"] == [7]
    assert shipped.code(1, "app") == old["shop/app.py"]


def test_a_function_that_is_no_task_any_more_gets_its_decorator_back(team):
    old = team.app(OTHER + NEW, "tasks.mail.delay(order)")
    new = team.app(OTHER + NEW.removeprefix("@shared_task\n"), "tasks.mail(order)")
    assert team.ship(old, new).code(1) == old["shop/tasks.py"]


def test_a_deleted_task_whose_method_is_gone_gets_no_patch(team):
    fax = "from shop.line import Line\n@shared_task\ndef fax(n): Line().dial(n)\n"
    old = team.app(OTHER + fax, "tasks.fax.delay(1)", line="class Line:\n    def dial(self, n): ...\n")
    assert "`dial`" in team.refusal(old, team.app(OTHER, "pass", line="class Line: ...\n"))


def test_a_task_that_never_had_a_caller_needs_an_acknowledgement_at_the_end(team):
    team.change(team.app(OTHER + NEW, "pass"), team.app(OTHER, "pass"))
    first, last = json.loads(team.plan("--format", "json").stdout)["releases"]
    assert (first["acknowledge"], [each["code"] for each in last["acknowledge"]]) == ([], ["JOB_REMOVED"])


def test_a_function_that_huey_now_queues_is_not_left_undone(team):
    new = huey(team, "jobs", "refund")
    other = "@huey.task()\ndef other(): ...\n"
    old = new | {"shop/jobs.py": new["shop/jobs.py"].replace("@huey.task()\n", "") + other}
    new["shop/jobs.py"] += other
    assert "did its work before" in team.refusal(old, new)
