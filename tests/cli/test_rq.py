"""An RQ function counts for as long as its jobs may be queued, in `check`, `history` and `plan`."""

import json

import pytest

from repositories import git


@pytest.fixture
def edit(write):
    """`brew` has these parameters, or with None it is gone."""

    def edit(parameters, call="pass"):
        brew = "" if parameters is None else f"def brew({parameters}): ...\n"
        write("mill/__init__.py", "")
        write("mill/work.py", f"def other(a): ...\n{brew}")
        later = "def later(job, *args, **kwargs): django_rq.enqueue(job, *args, **kwargs)"
        write("mill/views.py", f"import django_rq\nfrom . import work\n{later}\ndef view(cup):\n    {call}\n")

    return edit


@pytest.fixture
def refused(run):
    def refused(*options):
        result = run("history", ".", "--format", "json", *options)
        assert result.exit_code == 0, result.output
        return [each["subject"] for each in json.loads(result.stdout)["refused"]]

    return refused


SEND = "later(work.brew, cup)"


@pytest.mark.parametrize("parameters", [None, "cup, sugar"])
@pytest.mark.parametrize(("days_ago", "exit_code"), [(3, 1), (20, 0)])
def test_a_function_is_held_until_its_jobs_have_drained(edit, merge, run, parameters, days_ago, exit_code):
    edit("cup", SEND)
    merge(40)
    edit("cup")
    assert run("check", ".", "--against", "git:main").exit_code == 0
    merge(days_ago)
    edit(parameters)
    result = run("check", ".", "--against", "git:main")
    assert result.exit_code == exit_code, result.output


@pytest.mark.parametrize("options", [(), ("--since", "18d")])
def test_history_sees_a_former_job_break_for_one_commit(edit, merge, refused, options):
    for days_ago, subject, parameters, call in [
        (60, "Start", "cup", SEND),
        (25, "Stop sending", "cup", "pass"),
        (17, "Break", "cup, sugar", "pass"),
        (16, "Mend", "cup", "pass"),
        (0, "Send again", "cup", SEND),
    ]:
        edit(parameters, call)
        merge(days_ago, subject)
    assert refused(*options) == ["Break"]


def test_history_knows_a_function_from_a_commit_that_it_passed_over(edit, merge, refused, write, readings):
    def change(days_ago, parameters, call="pass", subject="Change"):
        edit(parameters, f"later(work.other, 1); {call}")
        merge(days_ago, subject)

    change(90, None)
    for number in range(12):
        write("mill/more.py", f"def rinse(cup{number}): ...")
        change(80 - number, None)
    change(60, "cup")
    change(50, "cup", SEND)
    change(40, "cup, sugar", "later(work.brew, cup, 1)", "Hasty")
    assert refused("--since", "85d") == ["Hasty"]
    assert len(set(readings)) < 12


@pytest.mark.parametrize(
    ("old", "new", "steps"),
    [
        (("cup", SEND), (None,), ["Remove its calls, and keep the function.", "Delete the task."]),
        ((None,), ("cup", SEND), ["Add the task, and enqueue nothing yet.", "Start to enqueue it."]),
        (
            ("cup", SEND),
            ("cup, sugar=0", "later(work.brew, cup, 2, ttl=5)"),
            [
                "Add the parameter `sugar`, with a default. Its calls pass what they did.",
                "Start to pass `sugar`.",
            ],
        ),
    ],
)
def test_each_patch_of_a_plan_passes(edit, merge, run, write, tmp_path_factory, old, new, steps):
    write("mill/more.py", "import django_rq\ndjango_rq.enqueue('mill.work.other', 1)")
    edit(*old)
    merge(90)
    edit(*new)
    output = tmp_path_factory.mktemp("plan")
    plan = json.loads(
        run("plan", ".", "--against", "git:main", "--output", str(output), "--format", "json").stdout
    )
    assert [action["does"] for each in plan["releases"] for action in each["actions"]] == steps
    assert "noPatch" not in plan
    for number in (1, 2):
        git("apply", str(output / f"release-{number}.patch"))
        assert run("check", ".", "--against", "git:main").exit_code == 0
        merge(90 - 20 * number)


@pytest.mark.parametrize("left", ["", "django_rq.enqueue(brew, row)"])
@pytest.mark.parametrize(("days_ago", "exit_code"), [(3, 1), (20, 0)])
def test_a_class_is_held_until_its_jobs_have_drained(write, merge, run, left, days_ago, exit_code):
    def release(classes, call):
        write("cups.py", f"class Mug: ...\n{classes}")
        write("work.py", f"import cups, django_rq\ndef other(): ...\ndef brew(cup): ...\n{left}\n{call}")

    release("class Cup: ...", "")
    merge(60)
    release("class Cup: ...", "django_rq.enqueue(brew, cups.Cup())")
    merge(days_ago + 2)
    release("class Cup: ...", "")
    merge(days_ago)
    write("cups.py", "class Cup: ...")
    assert run("check", ".", "--against", "git:main").exit_code == 0
    release("", "")
    result = run("check", ".", "--against", "git:main")
    assert result.exit_code == exit_code, result.output


@pytest.mark.parametrize(("days_ago", "exit_code"), [(3, 1), (20, 0)])
def test_a_key_of_meta_is_needed_only_once_all_jobs_have_it(write, merge, run, days_ago, exit_code):
    source = "import django_rq, rq\ndef brew(): rq.get_current_job().meta{}\ndjango_rq.enqueue(brew, meta={})"
    write("work.py", source.format("", "{}"))
    merge(40)
    write("work.py", source.format("", "{'shop': 1}"))
    merge(days_ago)
    write("work.py", source.format("['shop']", "{'shop': 1}"))
    assert run("check", ".", "--against", "git:main").exit_code == exit_code
