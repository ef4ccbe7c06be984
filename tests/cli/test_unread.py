"""Jobs of a framework that is seen and not read are named, and change no verdict."""

import json
from pathlib import Path

import pytest

import jobcompat
from jobcompat.frameworks import FRAMEWORKS
from jobcompat.frameworks.unread import UNREAD
from jobcompat.loading.release import new_release

CELERY = "from celery import Celery\napp = Celery()\n@app.task\ndef ping(): ...\nping.delay()\n"
RQ = "from rq import Queue\nQueue().enqueue(resize, 1)\n"
SEEN = [
    ("RQ", {"a.py": RQ}, ["resize a.py:2"]),
    (
        "RQ",
        {
            "a.py": "from django_rq import job\n@job('low')\ndef crop(): ...\n",
            "b.py": "q.enqueue(crop, 1)\nq.enqueue_in(timedelta(1, 2), 'x.trim')\ncrop.enqueue(a=1)",
        },
        ["crop a.py:3", "x.trim b.py:2"],
    ),
    ("RQ", {"a.py": "\nimport rq\n"}, ["None a.py:2"]),
    (
        "Taskiq",
        {"a.py": "import taskiq_redis", "b.py": "@broker.task(\n)\nasync def crop(): ..."},
        ["crop b.py:3"],
    ),
    ("Procrastinate", {"a.py": "import procrastinate\n@jobs.task\ndef crop(): ..."}, ["crop a.py:3"]),
    ("Django's tasks", {"a.py": "from django.tasks import task\n@task\ndef crop(): ..."}, ["crop a.py:3"]),
    (
        "Temporal",
        {"a.py": "from temporalio import workflow\n@workflow.defn\nclass Trip: ..."},
        ["Trip a.py:3"],
    ),
    ("Django Q", {"a.py": "from django_q.tasks import async_task\nasync_task('x.trim')"}, ["x.trim a.py:2"]),
    (
        "Sidekiq",
        {
            "a.rb": "class Plain\nend\nclass Base\n  include Sidekiq::Job\nend",
            "b.rb": "class Shop::Crop < Base\n  def perform(id); end\nend",
        },
        ["Shop::Crop b.rb:1"],
    ),
    (
        "Active Job",
        {"a.rb": "class ApplicationJob < ActiveJob::Base\nend", "b.rb": "class Crop < ApplicationJob\nend"},
        ["Crop b.rb:1"],
    ),
    (
        "BullMQ",
        {
            "a.ts": 'import { Worker } from "bullmq";\nnew Worker<Crop>(CROPS, run);\nnew Queue("crops");',
            "b.ts": 'export const CROPS = "crops";\nnew Worker(new URL("w.js"));\nnew Worker("./w.js");',
        },
        ["crops a.ts:2"],
    ),
    ("pg-boss", {"a.js": "const B = require('pg-boss');\nboss.work('crop', run);"}, ["crop a.js:2"]),
]


@pytest.fixture
def found(write):
    def found(files):
        for name, text in {"tasks.py": CELERY, **files}.items():
            write(name, text)
        return new_release(Path()).unread

    return found


@pytest.mark.parametrize(("framework", "files", "jobs"), SEEN)
def test_jobs_are_found_with_their_places(found, framework, files, jobs):
    assert [(job.framework, f"{job.name} {job.file}:{job.line}") for job in found(files)] == [
        (framework, job) for job in jobs
    ]


def test_each_entry_has_a_case_and_no_reader():
    titles = {framework.title for framework in UNREAD}
    assert titles == {framework for framework, _, _ in SEEN}
    assert not titles & {framework.title for framework in FRAMEWORKS.values() if framework.has("source")}


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": '# import rq\n"""\nimport rq\n"""\nimport rquests\nq.enqueue(resize)'},
        {"a.rb": "class A\n  # include Sidekiq::Job\nend\n=begin\nclass B < ApplicationJob\n=end"},
        {"a.rb": "class ApplicationJob < ActiveJob::Base\nend"},
        {"a.ts": '// import {Queue} from "bullmq"\n/* require("pg-boss") */\nnew Queue("a")'},
        {"vendor/a.py": RQ, "node_modules/a.py": RQ, "tests/a.py": RQ, "env/a.py": RQ, "env/pyvenv.cfg": ""},
        {"old/a.py": RQ, "pyproject.toml": "[tool.jobcompat]\nexclude = ['old']"},
        {"a.py": RQ, "a.job.yaml": "name: shop.resize"},
        {
            "a.py": "import procrastinate\n@jobs.task(name='trim')\ndef crop(): ...",
            "a.job.yaml": "name: trim",
        },
        {"a.ts": 'import {Queue} from "bullmq"\nnew Queue("crops")', "a.job.yaml": "name: 'crops:small'"},
    ],
)
def test_nothing_is_said_of_prose_of_others_code_or_of_a_covered_job(found, files):
    assert found(files) == ()


def test_a_task_or_a_contract_of_a_like_name_covers_nothing(found):
    files = {"a.py": RQ + "q.enqueue(ping)", "a.job.yaml": "name: bulk_resize"}
    assert [job.name for job in found(files)] == ["resize", "ping"]


@pytest.fixture
def app(write):
    write("app/tasks.py", CELERY)
    write("app/images.py", RQ)


@pytest.mark.parametrize("format", ["text", "github", "markdown", "junit", "sarif"])
def test_each_format_names_them(run, app, format):
    result = run("check", "app", "--against", "app", "--format", format)
    assert result.exit_code == 0
    assert (
        "Jobs of RQ are not read from source, and so not checked: `resize` at app/images.py:2."
        in result.stdout
    )


def test_each_command_and_the_library_name_them(run, app, server, app_name):
    unread = [{"framework": "RQ", "name": "resize", "file": "app/images.py", "line": 2}]
    offline, registry = ["--against", "app"], ["--url", server.url, "--app", app_name]
    for command, *options in (
        ["register", *registry, "--release", "r1"],
        *([command, *options] for command in ("check", "plan") for options in (offline, registry)),
    ):
        assert "`resize` at app/images.py:2" in run(command, "app", *options).stdout
        assert json.loads(run(command, "app", *options, "--format", "json").stdout)["unread"] == unread
    assert "`resize` at app/images.py:2" in run("extract", "app").stderr
    assert jobcompat.compare("app", "app")["unread"] == jobcompat.plan("app", "app")["unread"] == unread
    with jobcompat.Client(server.url, app_name) as client:
        assert client.check("app").report.json()["unread"] == unread
        assert client.plan("app").unread[0].name == "resize"


@pytest.mark.parametrize("command", ["check", "extract"])
def test_a_folder_with_only_such_jobs_is_an_error_that_names_them(run, write, command):
    write("app/images.py", RQ)
    result = run(command, "app")
    assert (result.exit_code, "RQ are not read" in result.stderr, "`resize`" in result.stderr) == (
        2,
        True,
        True,
    )
