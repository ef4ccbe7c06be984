"""A contract file beside the source of its task adds to that, and hides nothing of it."""

import json
import shutil
from pathlib import Path

import pytest

import jobcompat
from jobcompat.contracts.parser import parse_contracts
from jobcompat.loading.release import read
from jobcompat.loading.written_tasks import merged


def call(*parameters, **more):
    listed = [{"name": each} if isinstance(each, str) else each for each in parameters]
    return {"format": "call", "schema": {"parameters": listed, **more}}


SIZE = {"name": "size", "default": 1}
ONE = call("tray", calls=[{"args": 1}])
SHOP = {
    "shop/__init__.py": "",
    "shop/main.py": "from celery import Celery\napp = Celery(include=['shop.jobs'])\n",
    "shop/jobs.py": "from .main import app\n@app.task(queue='hot')\ndef bake(): ...\nbake.delay()\n",
}


@pytest.fixture
def release(write):
    def release(folder, signature, arguments="t", **contract):
        caller = f"def view(t, u): bake.delay({arguments})" if arguments is not None else ""
        task = f"@shared_task(name='bake')\ndef bake({signature}): ..."
        write(f"{folder}/tasks.py", f"from celery import shared_task\n{task}\n{caller}\n")
        if contract:
            write(
                f"{folder}/bake.job.json",
                json.dumps({"name": "bake", "id": "bake", "queue": "celery", **contract}),
            )

    return release


@pytest.mark.parametrize(
    ("before", "after", "contract"),
    [
        (("tray", "t"), ("tray, size=1", "t, size=2"), {"input": ONE}),
        (("tray", "t"), ("tray, size=1", "t, size=2"), {"input": call("tray")}),
        (("tray", "t"), ("tray, size=1", "t, size=2"), {"input": call("tray") | {"assumed": True}}),
        (("tray", "t"), ("tray, size=1", "t, size=2"), {"reads": [call("tray")]}),
        (("tray", "t"), ("tray, size", "t, u"), {"taskVersion": 1}),
        (("tray", None), ("tray, size", None), {"input": ONE}),
        (("tray, size=1", "t, size=2"), ("tray", "t"), {"input": ONE, "reads": [call("tray", SIZE)]}),
        (
            ("tray, size", "t, u"),
            ("size, tray", "u, t"),
            {"input": call("tray", "size", calls=[{"args": 2}])},
        ),
        (
            ("tray: int", "t"),
            ("tray: str", "t"),
            {"input": call({"name": "tray", "type": {"type": "integer"}})},
        ),
        (("tray, size=1", "t"), ("tray, size=2", "t"), {"input": call("tray", SIZE, calls=[{"args": 1}])}),
        (("tray, size=1", "t"), ("tray, size", "t, u"), {"input": call("tray", SIZE, calls=[{"args": 1}])}),
        (("tray", "1"), ("tray", "'a'"), {"input": call({"name": "tray", "type": {"type": "integer"}})}),
        (("**kw", "tray=t"), ("**kw", ""), {"input": call({"name": "tray", "kind": "keyword-only"})}),
    ],
)
def test_a_file_that_stays_the_same_hides_no_break(run, release, before, after, contract):
    release("old", *before, **contract)
    release("new", *after, **contract)
    assert run("check", "new", "--against", "old").exit_code == 1
    assert jobcompat.compare("old", "new")["verdict"] != "compatible"
    assert run("check", "old", "--against", "old").exit_code == 0


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ("queue='hot'", "queue='cold'", "QUEUE_CHANGED"),
        ("include=['shop.jobs']", "include=[]", "JOB_REMOVED"),
    ],
)
def test_a_file_hides_no_change_of_what_it_leaves_unsaid(run, write, before, after, code):
    files = SHOP | {"bake.job.yaml": "{name: bake, id: shop.jobs.bake}"}
    for name, text in files.items():
        write(f"old/{name}", text)
        write(f"new/{name}", text.replace(before, after))
    assert f"error[{code}]" in run("check", "new", "--against", "old").stdout


@pytest.mark.parametrize("input", ["", ", input: {format: call, schema: {parameters: []}}"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("queue='hot'", "queue='cold'"),
        ("include=['shop.jobs']", "include=[]"),
        ("def bake(): ...\nbake.delay()", "def other(): ..."),
        ("def bake(): ...\nbake.delay()", "def other(): app.send_task('shop.jobs.bake')"),
    ],
)
def test_a_file_hides_no_change_of_what_it_states(run, write, before, after, input):
    files = SHOP | {"bake.job.yaml": f"{{name: bake, id: shop.jobs.bake, queue: hot, worker: loaded{input}}}"}
    for name, text in files.items():
        write(f"old/{name}", text)
        write(f"new/{name}", text.replace(before, after))
    assert "error[UNPROVEN]" in run("check", "new", "--against", "old").stdout
    assert run("check", "new", "--against", "new").exit_code == 0


def test_what_was_extracted_does_not_outlast_the_last_task(run, write):
    app = "from celery import Celery\napp = Celery()\n"
    write("old/tasks.py", f"{app}@app.task\ndef bake(): ...\nbake.delay()\n")
    write("new/tasks.py", app)
    write("kept/script.py", "print()\n")
    for folder in "new", "kept":
        run("extract", "old", "--output", f"{folder}/tasks.job.yaml")
    assert run("check", "new", "--against", "old").exit_code == 2
    assert run("check", "kept", "--against", "old").exit_code == 0


def test_a_file_that_states_no_result_has_that_of_the_source():
    written, task = parse_contracts([{"name": "bake"}, {"name": "task", "input": ONE, "output": ONE}])
    assert merged(written, task).output == task.output


def test_a_file_may_describe_an_id_that_no_task_here_has(run, write):
    write(
        "app/views.py",
        "from celery import Celery\napp = Celery()\n@app.task\ndef f(): app.send_task('bake')\n",
    )
    write("app/bake.job.yaml", "name: bake")
    assert [job.worker for job in read(Path("app")).contracts if job.id == "bake"] == [None]


def test_a_safe_change_passes_and_the_stale_file_is_named(run, release):
    release("old", "tray", input=ONE)
    release("new", "tray, size=1", input=ONE)
    result = run("check", "new", "--against", "old")
    assert result.exit_code == 0
    assert "new/bake.job.json:1: the parameters or calls of `bake` are not those of the task" in result.stderr


@pytest.mark.parametrize(
    ("signature", "arguments", "contract"),
    [
        ("tray: int", "t", {"input": call({"name": "tray", "type": {"type": "integer", "minimum": 1}})}),
        ("tray", "t", {"input": call("tray", calls=[{"args": [{"enum": [1, 2]}]}])}),
        ("tray", "1", {"input": call("tray", calls=[{"args": [{"enum": [1, 2]}]}])}),
        ("tray, size=1", "t", {"input": call("tray", SIZE, calls=[{"args": 1}, {"args": 2}])}),
        ("tray, size=1", "t", {"input": ONE, "reads": [call("tray", SIZE)]}),
        (
            "tray",
            "t",
            {"input": ONE | {"intent": {"a": "payload.tray"}}, "examples": [{"payload": {"args": [1]}}]},
        ),
        ("**kw", "tray=t", {"input": call({"name": "tray", "kind": "keyword-only"})}),
        ("tray", None, {"reads": [call("tray")]}),
        ("tray", "t", {"input": {"schema": {"type": "string"}}}),
    ],
)
def test_an_honest_file_keeps_what_it_says(run, release, signature, arguments, contract):
    release("app", signature, arguments, **contract)
    result = run("check", "app")
    assert (result.exit_code, result.stderr) == (0, "")
    (whole,), (written,) = read(Path("app")).contracts, read(Path("app/bake.job.json")).contracts
    assert (whole.examples, whole.states_reads) == (written.examples, written.states_reads)
    for ours, theirs in zip((whole.input, *whole.reads), (written.input, *written.reads), strict=True):
        if theirs and theirs.format == "call":
            assert ours.intent == theirs.intent
            assert ours.schema.get("calls", [])[: len(theirs.schema.get("calls", []))] == theirs.schema.get(
                "calls", []
            )
            for real, stated in zip(ours.schema["parameters"], theirs.schema["parameters"], strict=True):
                assert real.items() >= stated.items()
        else:
            assert ours == theirs


def test_the_files_of_a_plan_pass_beside_the_source_of_their_release(run, release):
    release("old", "tray")
    release("wanted", "tray, size=1", "t, size=2")
    assert run("plan", "wanted", "--against", "old", "--output", "plan").exit_code == 0
    release("first", "tray, size=1")
    release("second", "tray, size=1", "t, size=2")
    for number, folder, earlier in (1, "first", "old"), (2, "second", "first"):
        shutil.copytree(f"plan/release-{number}", folder, dirs_exist_ok=True)
        result = run("check", folder, "--against", earlier)
        assert (result.exit_code, result.stderr) == (0, "")


def test_merging_twice_changes_nothing_more(release):
    release("bare", "tray: int, size=1", "t, size=2")
    release("app", "tray: int, size=1", "t, size=2", input=call("tray"))
    (task,), (whole,) = read(Path("bare")).contracts, read(Path("app")).contracts
    assert merged(whole, task) == whole


def test_a_fault_in_the_file_is_still_located_there(run, release):
    release("app", "tray", input=call("tray", "tray"))
    result = run("check", "app")
    assert (result.exit_code, "app/bake.job.json:1: no function has these" in result.stderr) == (2, True)
