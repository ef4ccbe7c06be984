"""The GitHub Action, the pre-commit hook and the GitLab job: valid, and their commands run."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from repositories import commit, git, start

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
ACTION = YAML(typ="safe").load(ROOT / "action.yml")


@pytest.fixture
def base(releases, monkeypatch, tmp_path):
    """The commit of origin/main. On HEAD, `jobs` has a break."""
    start(monkeypatch, tmp_path)
    Path("new").rename(".new")
    Path("old").rename("jobs")
    commit()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    Path(".new/invoice.yaml").replace("jobs/invoice.yaml")
    commit()
    return git("rev-parse", "origin/main")


def bash(script, **variables):
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **variables}
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.fixture
def action(base, tmp_path_factory):
    """Runs the action's last step as the runner does, with this environment as the installed one."""
    temporary = tmp_path_factory.mktemp("runner")
    (temporary / "jobcompat").symlink_to(BIN.parent)

    def action(event=(), ref="refs/pull/1/merge", base_ref="main", **inputs):
        step = ACTION["runs"]["steps"][-1]
        defaults = {name: about.get("default", "") for name, about in ACTION["inputs"].items()}
        known = {f"inputs.{name}": value for name, value in (defaults | inputs).items()}
        event = {"repository.default_branch": "main", **dict(event)}
        known |= {f"github.event.{name}": value for name, value in event.items()}
        variables = {name: known.get(value.strip("${} "), "") for name, value in step["env"].items()}
        variables |= {"GITHUB_REF": ref, "GITHUB_BASE_REF": base_ref, "GITHUB_STEP_SUMMARY": "summary.md"}
        return bash(step["run"], RUNNER_TEMP=str(temporary), **variables)

    return action


def lint(schema, file):
    done = bash(f"check-jsonschema --builtin-schema {schema} {shlex.quote(str(file))}")
    return done.returncode, done.stdout.strip()


@pytest.mark.parametrize(
    ("schema", "file"), [("github-actions", "action.yml"), ("gitlab-ci", "docs/gitlab-ci.yml")]
)
def test_the_file_fits_its_published_schema(schema, file):
    assert lint(schema, ROOT / file) == (0, "ok -- validation done")


def test_the_manuals_workflow_is_valid(write):
    (text,) = re.findall(r"```yaml file=\.github.*?\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    assert lint("github-workflows", write("workflow.yml", text)) == (0, "ok -- validation done")


def test_no_expression_is_put_into_a_script():
    assert [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")] == []


def test_the_action_annotates_a_pull_request(action):
    done = action(path="jobs")
    assert done.returncode == 1
    assert done.stdout.startswith("::error file=jobs/invoice.yaml,line=5,")
    assert "### jobcompat: incompatible" in Path("summary.md").read_text()
    assert action(rollout="workers-first", against="git:HEAD").returncode == 0


def test_the_action_finds_the_base_of_each_event(action, base):
    for ref, event, expected in [
        ("main", {"before": base}, base),
        ("main", {"before": "0" * 40}, "origin/main"),
        ("topic", {"before": git("rev-parse", "HEAD")}, "origin/main"),
        ("gh-readonly-queue/main/pr-1", {"merge_group.base_sha": base}, base),
    ]:
        assert f"Compared with {expected} " in action(event, f"refs/heads/{ref}", "").stdout


def test_the_action_never_compares_a_commit_with_itself(action, base):
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    for ref, event in [("tags/v2", {"before": "0" * 40}), ("heads/main", {}), ("heads/production", {})]:
        done = action(event, f"refs/{ref}", "", path="jobs")
        assert (done.returncode, "Set the input `against`" in done.stdout) == (2, True)
    assert action({"before": base}, "refs/heads/production", "", path="jobs").returncode == 1
    assert action({}, "refs/tags/v2", "", path="jobs", against=f"git:{base}").returncode == 1


def test_the_action_sees_a_branch_that_is_pushed_back(action, base):
    before = git("rev-parse", "HEAD")
    git("reset", "--hard", base)
    done = action({"before": before}, "refs/heads/main", "", path="jobs")
    assert (done.returncode, "as a rollback" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"path": "--help $(touch ran)"}, "cannot read --help $(touch ran)"),
        ({"against": 'git:"; touch ran; "'}, "git knows no commit"),
        ({"app": "shop"}, "An app is named, and no registry"),
        ({"command": "--help"}, "The command must be"),
    ],
)
def test_a_wrong_input_fails_the_action(action, inputs, message):
    done = action(**inputs)
    assert (done.returncode, message in done.stdout + done.stderr, Path("ran").exists()) == (2, True, False)


def test_the_action_registers_and_asks_the_gate(action, server, app_name):
    registry = {"url": server.url, "app": app_name, "release": "r1"}
    assert "is registered" in action(command="register", **registry).stdout
    assert "0 of 2 jobs changed" in action(**registry).stdout
    for role, exit_code in (("producer", 1), ("worker", 0)):
        assert (
            action(command="can-i-deploy", environment="production", role=role, **registry).returncode
            == exit_code
        )


def test_the_hook_refuses_a_break(base):
    (hook,) = YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")
    done = bash(f"{hook['entry']} {shlex.join(hook['args'])}")
    assert (done.returncode, "PAYLOAD_REJECTED" in done.stdout) == (1, True)


def test_the_gitlab_job_fails_and_leaves_its_report(base):
    job = YAML(typ="safe").load(ROOT / "docs/gitlab-ci.yml")["jobcompat"]
    variables = {
        name: text.replace("$CI_MERGE_REQUEST_DIFF_BASE_SHA", base) for name, text in job["variables"].items()
    }
    assert bash("\n".join(job["script"]), **variables).returncode == 1
    assert ElementTree.parse(job["artifacts"]["reports"]["junit"]).getroot().get("failures") == "1"
