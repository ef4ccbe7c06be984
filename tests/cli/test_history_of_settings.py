"""`history` reads a commit that changes only how a framework is set up, though the next one takes it back."""

import json

import pytest

from repositories import commit, git

# The module of the tasks, a line of setup, and an edit to that line.
CASES = {
    "taskiq": (
        "from shop.config import app\n@app.task\ndef job(): ...\njob.kiq()",
        "import taskiq_redis\napp = taskiq_redis.ListQueueBroker(URL, queue_name='a')",
        ("'a'", "'b'"),
    ),
    "procrastinate": (
        "from shop.config import app\n@app.task(queue='a')\ndef job(): ...\njob.defer()",
        "import procrastinate\napp = procrastinate.App()\ndef main(): app.run_worker(queues=['a', 'b'])",
        ("'a', ", ""),
    ),
    "django": (
        "from django.tasks import task\n@task\ndef job(): ...\njob.enqueue()",
        "TASKS = {'default': {'BACKEND': 'backends.DatabaseBackend'}}",
        ("Database", "RQ"),
    ),
    "huey": (
        "from shop.config import app\n@app.task()\ndef job(): ...\njob()",
        "import huey\napp = huey.RedisHuey('a')",
        ("'a'", "'b'"),
    ),
    "arq": (
        "import arq\nasync def job(ctx): ...\npool.enqueue_job('job')",
        "from shop.tasks import job\nclass WorkerSettings:\n functions = [job]\n queue_name = 'a'",
        ("'a'", "'b'"),
    ),
}


@pytest.mark.parametrize(("tasks", "setup", "edit"), CASES.values(), ids=CASES)
def test_a_change_that_does_not_last(run, write, repository, tasks, setup, edit):
    write("shop/__init__.py", "")
    write("shop/tasks.py", tasks)
    for text in (setup, setup.replace(*edit), setup):
        write("shop/config.py", text)
        commit()
    refused = json.loads(run("history", ".", "--format", "json").stdout)["refused"]
    assert git("rev-parse", "HEAD^") in [each["commit"] for each in refused]
