"""Jobs of a framework that is seen and not read are named, and change no verdict."""

import json
from pathlib import Path

import pytest

import jobcompat
from jobcompat.frameworks import FRAMEWORKS
from jobcompat.frameworks.unread import UNREAD
from jobcompat.loading.release import new_release

CELERY = "from celery import Celery\napp = Celery()\n@app.task\ndef ping(): ...\nping.delay()\n"
DJANGO_Q = "from django_q.tasks import async_task\nasync_task(resize, 1)\n"
SEEN = [
    (
        "Django Q",
        {"a.py": DJANGO_Q + "async_task('x.trim')\nasync_task(resize)"},
        ["resize a.py:2", "x.trim a.py:3"],
    ),
    ("SAQ", {"a.py": "import saq", "b.py": "await q.enqueue('crop')\nq.enqueue(item)"}, ["crop b.py:1"]),
    (
        "Resque",
        {"a.rb": "Resque.enqueue(Shop::Crop, 1)", "b.rb": "class Trim\n  @queue = :low\nend"},
        ["Shop::Crop a.rb:1", "Trim b.rb:1"],
    ),
    ("Delayed Job", {"a.rb": "class A\n  handle_asynchronously :crop\nend"}, ["crop a.rb:2"]),
    (
        "Shoryuken",
        {
            "a.rb": "class Plain\nend\nclass Base\n  include Shoryuken::Worker\nend",
            "b.rb": "class Shop::Crop < Base\n  def perform(id); end\nend",
        },
        ["Shop::Crop b.rb:1"],
    ),
    ("Que", {"a.rb": "class Crop < Que::Job\n  def run; end\nend"}, ["Crop a.rb:1"]),
    (
        "Bull",
        {
            "a.ts": 'import Queue from "bull";\nnew Queue<Crop>(CROPS);\nnew Queue("crops");',
            "b.ts": 'export const CROPS = "crops";',
        },
        ["crops a.ts:2"],
    ),
    (
        "BullMQ Pro",
        {"a.ts": "import { WorkerPro } from '@taskforcesh/bullmq-pro';\nnew WorkerPro('crop', run);"},
        ["crop a.ts:2"],
    ),
    (
        "GroupMQ",
        {"a.ts": "import { Queue } from 'groupmq';\nnew Queue({ namespace: 'crop' });"},
        ["crop a.ts:2"],
    ),
    (
        "Graphile Worker",
        {"a.js": "const w = require('graphile-worker');\nutils.addJob('crop');"},
        ["crop a.js:2"],
    ),
    (
        "Temporal's TypeScript SDK",
        {"a.ts": '\nimport { sleep } from "@temporalio/workflow";'},
        ["None a.ts:2"],
    ),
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


def test_jobs_behind_a_link_are_found(write):
    write("app/tasks.py", CELERY)
    write("shared/a.py", DJANGO_Q)
    Path("app/shared").symlink_to("../shared")
    assert [job.name for job in new_release(Path("app")).unread] == ["resize"]


def test_each_entry_has_a_case_and_no_reader():
    titles = {framework.title for framework in UNREAD}
    assert titles == {framework for framework, _, _ in SEEN}
    assert not titles & {framework.title for framework in FRAMEWORKS.values() if framework.has("source")}


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": '# import saq\n"""\nimport saq\n"""\nimport saqs\nq.enqueue("resize")'},
        {"a.rb": "class A\n  # include Shoryuken::Worker\nend\n=begin\nclass B < Que::Job\n=end"},
        {"a.ts": '// import Queue from "bull"\n/* require("bull") */\nnew Queue("a")'},
        dict.fromkeys(["vendor/a.py", "node_modules/a.py", "tests/a.py", "env/a.py"], DJANGO_Q)
        | {"env/pyvenv.cfg": ""},
        {"old/a.py": DJANGO_Q, "pyproject.toml": "[tool.jobcompat]\nexclude = ['old']"},
        {"a.py": DJANGO_Q, "a.job.yaml": "name: shop.resize"},
        {"a.ts": 'import Queue from "bull"\nnew Queue("crops")', "a.job.yaml": "name: 'crops:small'"},
    ],
)
def test_nothing_is_said_of_prose_of_others_code_or_of_a_covered_job(found, files):
    assert found(files) == ()


def test_a_task_or_a_contract_of_a_like_name_covers_nothing(found):
    files = {"a.py": DJANGO_Q + "async_task(ping)", "a.job.yaml": "name: bulk_resize"}
    assert [job.name for job in found(files)] == ["resize", "ping"]


@pytest.fixture
def app(write):
    write("app/tasks.py", CELERY)
    write("app/images.py", DJANGO_Q)


@pytest.mark.parametrize("format", ["text", "github", "markdown", "junit", "sarif"])
def test_each_format_names_them(run, app, format):
    result = run("check", "app", "--against", "app", "--format", format)
    assert result.exit_code == 0
    assert (
        "Tasks of Django Q are not read from source, and so not checked: `resize` at app/images.py:2."
        in result.stdout
    )


def test_each_command_and_the_library_name_them(run, app, server, app_name):
    unread = [{"framework": "Django Q", "name": "resize", "file": "app/images.py", "line": 2}]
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
    write("app/images.py", DJANGO_Q)
    result = run(command, "app")
    assert (result.exit_code, "Django Q are not read" in result.stderr, "`resize`" in result.stderr) == (
        2,
        True,
        True,
    )
