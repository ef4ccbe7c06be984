"""A team that changes its tasks, asks for a plan, and ships each patch."""

import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from repositories import git

RUNNER = Path(__file__).parents[2] / "release_runner.py"
HEADS = {
    "celery": "from celery import shared_task\n\nfrom shop.log import done\n\n\n",
    "dramatiq": "import dramatiq\n\nfrom shop.log import done\n\n\n",
}


class Shipped(NamedTuple):
    """`releases` start with today's. `done` has what the jobs of one did on the workers of another."""

    text: str
    plan: dict
    releases: list[dict[str, bytes]]
    done: dict[str, list]

    def code(self, number, name="tasks"):
        return self.releases[number][f"shop/{name}.py"].decode()

    @property
    def steps(self):
        return [" ".join(action["does"] for action in each["actions"]) for each in self.plan["releases"]]

    @property
    def waits(self):
        return [[wait["role"] for wait in each["waitFor"]] for each in self.plan["releases"]]


class Team:
    def __init__(self, run, merge, folder):
        self.run, self._merge, self.folder, self.days_ago = run, merge, folder, 200

    def app(self, tasks, calls, framework="celery", imports="from shop import tasks", **more):
        """`calls` are the body of a view, which has `order` and `why`."""
        body = textwrap.indent(textwrap.dedent(calls).strip("\n"), "    ")
        files = {"views": f"{imports}\n\n\ndef go(order=7, why='late'):\n{body}\n", **more}
        if tasks is not None:
            files["tasks"] = HEADS[framework] + textwrap.dedent(tasks).strip("\n") + "\n"
        files = {"__init__": "", "log": "done = []\n", **files}
        return {f"shop/{name}.py": textwrap.dedent(text) for name, text in files.items()}

    def put(self, files):
        shutil.rmtree("shop", ignore_errors=True)
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def merge(self):
        self.days_ago -= 20
        self._merge(self.days_ago)

    def change(self, old, new):
        Path(".git/info/exclude").write_text(".plan\n.runs\n")
        self.put(old)
        self.merge()
        self.put(new)

    def files(self):
        return {file.as_posix(): file.read_bytes() for file in Path("shop").rglob("*.py")}

    def plan(self, *options):
        return self.run("plan", ".", "--against", "git:main", "--output", ".plan", *options)

    def ship(self, old, new, framework="celery", pins=False):
        """Every patch applies and passes the check, and the last gives what was wanted."""
        self.put(old)
        releases = [self.files()]
        self.change(old, new)
        wanted, text = self.files(), self.plan().stdout
        plan = json.loads(self.plan("--format", "json").stdout)
        assert plan["found"] and "noPatch" not in plan, text
        assert self.files() == wanted
        assert not re.search(r"\b(reads|input|shapes?)\b|jobcompat (deployment|retire|status|config)", text)
        for release in plan["releases"]:
            git("apply", f".plan/release-{release['number']}.patch")
            result = self.run("check", ".", "--against", "git:main")
            assert result.exit_code == 0, result.output
            releases.append(self.files())
            self.merge()
        assert pins or releases[-1] == wanted
        return Shipped(text, plan, releases, self._run(framework, releases) if framework else {})

    def refusal(self, old, new):
        """Why there is no patch. None is written."""
        self.change(old, new)
        result = self.plan("--format", "json")
        assert not list(Path(".plan").glob("*.patch"))
        return json.loads(result.stdout)["noPatch"]["why"]

    def _run(self, framework, releases):
        folders = [self.folder / ".runs" / str(number) for number in range(len(releases))]
        for folder, files in zip(folders, releases, strict=True):
            for name, data in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(data)
        command = [sys.executable, RUNNER, framework, *folders]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout.splitlines()[-1])


@pytest.fixture
def team(run, merge, tmp_path):
    return Team(run, merge, tmp_path)
