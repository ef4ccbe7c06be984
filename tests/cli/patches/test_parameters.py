"""Patches for a new, a dropped and a renamed parameter."""

import re

import pytest

DECORATORS = {"celery": "@shared_task", "dramatiq": "@dramatiq.actor"}


@pytest.fixture
def app(team):
    def app(parameters, body, calls, framework="celery", **more):
        return team.app(
            f"{DECORATORS[framework]}\ndef refund({parameters}):\n    {body}", calls, framework, **more
        )

    return app


@pytest.mark.parametrize(
    ("framework", "call"),
    [
        ("celery", "tasks.refund.delay(order, why)"),
        ("celery", "tasks.refund.delay(order, reason=why)"),
        ("celery", "tasks.refund.delay(\n    order,  # first, of two\n    reason=(why),  # second\n)"),
        ("celery", "tasks.refund.apply_async((order, why), countdown=1)"),
        ("celery", "tasks.refund.apply_async(args=[order], kwargs={'reason': why})"),
        ("celery", "named = dict(reason=why)\ntasks.refund.apply_async([order], named)"),
        ("celery", "tasks.refund.s(order, why).delay()"),
        ("celery", "import functools\nfunctools.partial(tasks.refund.delay, order, why)()"),
        (
            "celery",
            "import celery\ncelery.current_app.send_task('shop.tasks.refund', [order, why])",
        ),
        ("dramatiq", "tasks.refund.send(order, reason=why)"),
        ("dramatiq", "tasks.refund.send_with_options(args=(order, why), delay=5)"),
    ],
)
def test_a_new_parameter_is_passed_one_release_later(team, app, framework, call):
    method = "delay" if framework == "celery" else "send"
    old = app("order_id", "done.append([order_id])", f"tasks.refund.{method}(order)", framework)
    new = app("order_id, reason=None", "done.append([order_id, reason])", call, framework)
    shipped = team.ship(old, new, framework)
    assert shipped.steps == [
        "Add the parameter `reason`, with a default. Its calls pass what they did.",
        "Start to pass `reason`.",
    ]
    assert shipped.waits == [[], ["workers"]]
    assert (shipped.done["1 on 0"], shipped.done["2 on 1"]) == ([[7]], [[7, "late"]])


def test_old_jobs_do_not_get_the_constant_that_new_callers_pass(team, app):
    old = app("order_id: int", "done.append(order_id)", "tasks.refund.delay(order)")
    new = app("order_id: int, unit: str", "done.append(unit.upper())", "tasks.refund.delay(order, 'eur')")
    shipped = team.ship(old, new)
    assert shipped.done["0 on 1"] == [7]
    assert shipped.waits == [[], ["workers"], ["payloads"]]
    assert shipped.steps[2].startswith("Take the default from `unit`.")


@pytest.mark.parametrize("parameter", ["reason", "reason: str"])
def test_a_job_without_a_value_that_the_body_needs_runs_the_old_body(team, app, parameter):
    old = app("order_id: int", "done.append(order_id)", "tasks.refund.delay(order)")
    new = app(f"order_id: int, {parameter}", "done.append(reason.upper())", "tasks.refund.delay(order, why)")
    done = team.ship(old, new).done
    assert (done["0 on 1"], done["1 on 2"], done["2 on 1"]) == ([7], [7], ["LATE"])


def test_a_parameter_that_the_body_only_tests_gets_an_empty_default(team, app):
    old = app("order_id: int", "done.append(order_id)", "tasks.refund.delay(order)")
    new = app(
        "order_id: int, *, reason: str",
        "done.append(reason or 'none')",
        "tasks.refund.delay(order, reason=why)",
    )
    assert 'def refund(order_id: int, *, reason: str = ""):' in team.ship(old, new).code(1)


@pytest.mark.parametrize(("framework", "method"), [("celery", "delay"), ("dramatiq", "send")])
def test_a_dropped_parameter_comes_back_until_its_jobs_have_drained(team, app, framework, method):
    old = app("order_id, note='x'", "done.append(note)", f"tasks.refund.{method}(order, note=why)", framework)
    new = app("order_id", "done.append(order_id)", f"tasks.refund.{method}(order)", framework)
    shipped = team.ship(old, new, framework)
    assert "def refund(order_id, note='x'):" in shipped.code(1)
    assert shipped.steps == [
        "Stop passing `note`.",
        "Drop the parameter `note`. Its calls pass what they did.",
    ]
    assert shipped.waits == [[], ["payloads"]]


@pytest.mark.parametrize("call", ["delay({})", "apply_async([{}])"])
@pytest.mark.parametrize(
    ("parameters", "arguments"),
    [("order_id: int, note: str", "order, why"), ("note: str, order_id: int", "why, order")],
)
def test_a_dropped_parameter_that_old_workers_need_is_passed_at_first(team, app, parameters, arguments, call):
    old = app(parameters, "done.append([order_id, note])", "tasks.refund." + call.format(arguments))
    new = app("order_id: int", "done.append(order_id)", "tasks.refund." + call.format("order"))
    done = team.ship(old, new).done
    assert done.pop("0 on 0") == done.pop("1 on 0") == [[7, "late"]]
    assert all(each == [7] for each in done.values())


def test_a_parameter_in_the_middle_goes_to_the_end_at_first(team, app):
    old = app("order_id, note", "done.append([order_id, note])", "tasks.refund.delay(order, why)")
    new = app("order_id, cents, note", "done.append([order_id, note])", "tasks.refund.delay(order, 5, why)")
    shipped = team.ship(old, new)
    assert "def refund(order_id, note, cents=None):" in shipped.code(1)
    assert all(each == [[7, "late"]] for each in shipped.done.values())


@pytest.mark.parametrize(
    ("framework", "parameters", "calls"),
    [
        ("celery", "order_id, {0}", "tasks.refund.delay(order, {0}=why)"),
        ("celery", "order_id: int, {0}: str = 'none'", "tasks.refund.apply_async([order], {{'{0}': why}})"),
        ("celery", "{0}: str, order_id: int", "tasks.refund.delay({0}=why, order_id=order)"),
        ("celery", "order_id, *, {0}: str | None", "tasks.refund.delay(order, {0}=why)"),
        ("celery", "order_id, {0}", "tasks.refund.delay(order, {0}=why)\ntasks.refund.delay(order, why)"),
        (
            "dramatiq",
            "order_id, {0}: str",
            "tasks.refund.send_with_options(args=(order,), kwargs={{'{0}': why}})",
        ),
    ],
)
def test_a_renamed_parameter_is_taken_under_both_names(team, app, framework, parameters, calls):
    old, new = (
        app(parameters.format(name), f"done.append({name})", calls.format(name), framework)
        for name in ("note", "reason")
    )
    shipped = team.ship(old, new, framework)
    assert all(set(each) == {"late"} for each in shipped.done.values())
    assert "Start to pass `reason`." in shipped.steps[1]


def test_another_value_in_the_same_place_is_no_rename(team, app):
    old = app("user_id", "done.append(['id', user_id])", "tasks.refund.delay(user_id=order + 1)")
    new = app("email", "done.append(['email', email])", "tasks.refund.delay(email=why.upper())")
    done = team.ship(old, new).done
    assert done["0 on 1"] == done["1 on 0"] == [["id", 8]]
    assert done["2 on 1"] == [["email", "LATE"]]


def test_a_step_of_a_chain_and_a_schedule_are_rewritten(team):
    def app(parameter, passed, scheduled):
        tasks = f"""
            @shared_task
            def first(): return 1

            @shared_task(bind=True)
            def refund(self, order_id{parameter}): done.append(order_id)
        """
        entry = f"{{'task': 'shop.tasks.refund', 'schedule': 5, 'args': (1,{scheduled})}}"
        beat = f"beat_schedule = {{'often': {entry}}}\n"
        return team.app(tasks, f"(tasks.first.s() | tasks.refund.s({passed})).delay()", beat=beat)

    old = app("", "", "")
    shipped = team.ship(old, app(", reason=None", "why", " 'timer'"))
    assert [shipped.code(1, name) for name in ("views", "beat")] == [
        old["shop/views.py"],
        old["shop/beat.py"],
    ]


def test_calls_through_the_apps_wrapper_are_rewritten(team, app):
    more = {
        "queue": "def put(name, *args, delay=0, **kwargs): ...\n",
        "imports": "from shop.queue import put",
    }
    settings = {"pyproject.toml": '[tool.jobcompat]\nwrappers."shop.queue.put" = {}\n'}
    old = app("order_id", "pass", "put('refund', order, delay=3)", "dramatiq", **more)
    new = app("order_id, reason=None", "pass", "put('refund', order, why, delay=3)", "dramatiq", **more)
    assert team.ship(old | settings, new, None).code(1, "views") == old["shop/views.py"]


def test_arq_has_its_calls_rewritten(team):
    def app(parameter, passed):
        worker = f"""
            import arq
            async def refund(ctx, order_id, {parameter}): print({parameter})
            class WorkerSettings:
                functions = [refund]
        """
        return team.app(
            None, f"order.enqueue_job('refund', 1, {passed}=why, _defer_by=3)", imports="", worker=worker
        )

    shipped = team.ship(app("note", "note"), app("reason", "reason"), None)
    assert "enqueue_job('refund', 1, note=why, _defer_by=3)" in shipped.code(1, "views")


def test_a_value_that_is_gone_cannot_be_passed_to_old_workers(team, app):
    old = app("order_id, note", "done.append(note)", "text = why * 2\ntasks.refund.delay(order, text)")
    assert "needs `text`" in team.refusal(old, app("order_id", "pass", "tasks.refund.delay(order)"))
    text = team.plan().stdout
    assert "No patch for shop.tasks.refund" in text
    assert "Give `note` a default." in text


def test_arguments_that_are_built_elsewhere_get_no_patch(team, app):
    calls = "named = {{'order_id': order{}}}\nprint(len(named))\ntasks.refund.delay(**named)"
    old = app("order_id", "pass", calls.format(""))
    assert "PAYLOAD_REJECTED" in team.refusal(
        old, app("order_id, reason=None", "pass", calls.format(", 'reason': 1"))
    )


def test_a_parameter_that_a_recent_commit_sent_stays_for_a_release(team, app):
    team.put(app("order_id, note=None", "pass", "tasks.refund.delay(order, note=why)"))
    team.merge()
    team.days_ago = 23
    call = "tasks.refund.delay(order)"
    team.change(app("order_id, note=None", "pass", call), app("order_id", "print(1)", call))
    assert "Before release 2, wait for the old payloads" in team.plan().stdout


def test_a_call_that_may_send_another_task_keeps_its_arguments(team):
    tasks = "@shared_task\ndef a(n{}): ...\n@shared_task\ndef b(n, r=0): ..."
    old = team.app(tasks.format(""), "tasks.a.delay(1)\ntasks.b.delay(1, r=2)")
    new = team.app(tasks.format(", r=0"), "task = tasks.a if order else tasks.b\ntask.delay(1, r=2)")
    assert "may also send `shop.tasks.b`" in team.refusal(old, new)


def test_a_task_that_sends_itself_again_does_so_in_the_old_way(team):
    tasks = """
        @shared_task(bind=True)
        def refund(self, order_id, {0}):
            if not order_id:
                self.retry(kwargs={{"order_id": 1, "{0}": {0}}}, args=[])
            done.append({0})
    """
    call = "tasks.refund.delay(order, {0}=why)"
    old, new = (team.app(tasks.format(name), call.format(name)) for name in ("note", "reason"))
    assert '{"order_id": 1, "note": reason}' in team.ship(old, new).code(1)


def test_a_parameter_that_becomes_required_keeps_its_default_for_a_while(team, app):
    old = app("order_id, unit='eur'", "done.append(unit)", "tasks.refund.delay(order)")
    new = app("order_id, unit", "done.append(unit)", "tasks.refund.delay(order, why)")
    assert team.ship(old, new).done["0 on 1"] == ["eur"]


def test_workers_first_spares_a_release(team, app):
    settings = {"pyproject.toml": "[tool.jobcompat]\nrollout = 'workers-first'\n"}
    old, new = (app(name, f"done.append({name})", f"tasks.refund.delay({name}=why)") for name in ("a", "b"))
    assert team.ship(old | settings, new, None).waits == [[], ["payloads"]]


def test_a_changed_type_is_left_to_the_user_in_their_words(team, app):
    call = "tasks.refund.delay(order)"
    team.change(app("order_id: int", "pass", call), app("order_id: str", "pass", call))
    result = team.plan()
    assert "No plan for shop.tasks.refund" in result.stdout
    assert not re.search(r"`reads`|`input`|schema", result.stdout)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            ("user", "done.append(user)", "user=order.real"),
            ("mail=None", "done.append(mail)", "mail=why.lower()"),
            "may have replaced `user`",
        ),
        (
            ("n", "refund.delay(n)", "1"),
            ("n, tries=0", "tries or refund.delay(n, tries=1)", "1"),
            "may never end",
        ),
        (("n", "pass", "1"), ("n, token=0", "pass", "1, token=(made := why)"), "sets a variable"),
    ],
)
def test_an_edit_that_would_change_what_the_app_does_is_not_made(team, app, old, new, said):
    sides = (app(parameters, body, f"tasks.refund.delay({call})") for parameters, body, call in (old, new))
    assert said in team.refusal(*sides)
