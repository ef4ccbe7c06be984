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

from repositories import commit, git

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
(HOOK,) = YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")
GITLAB = YAML(typ="safe").load(ROOT / "docs/gitlab-ci.yml")["jobcompat"]
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}


@pytest.fixture
def base(releases, repository):
    """The commit of origin/main. On HEAD, `jobs` has a break."""
    Path("new").rename(".new")
    Path("old").rename("jobs")
    commit()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    Path(".new/invoice.yaml").replace("jobs/invoice.yaml")
    commit()
    return git("rev-parse", "origin/main")


def bash(script, programs=BIN, **variables):
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    env = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", **variables}
    return subprocess.run(command, env=env, capture_output=True, text=True)


def install(temporary, **variables):
    (step,) = [step for step in ACTION["runs"]["steps"] if step.get("name") == "Install jobcompat"]
    variables |= {"PYTHON": sys.executable, "GITHUB_ACTION_PATH": str(ROOT), "RUNNER_TEMP": str(temporary)}
    done = bash(step["run"], **variables)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """jobcompat as the action installs it. The tests share the parts that it gains."""
    temporary = tmp_path_factory.mktemp("runner")
    install(temporary)
    return temporary / "jobcompat"


@pytest.fixture
def hook(venv):
    return lambda *args, **variables: bash(f"{HOOK['entry']} {shlex.join(args)}", venv / "bin", **variables)


@pytest.fixture
def action(base, venv):
    """Runs the action's last step as the runner does."""

    def action(event=(), ref="refs/pull/1/merge", base_ref="main", **inputs):
        step = ACTION["runs"]["steps"][-1]
        defaults = {name: about.get("default", "") for name, about in ACTION["inputs"].items()}
        known = {f"inputs.{name}": value for name, value in (defaults | inputs).items()}
        event = {"repository.default_branch": "main", **dict(event)}
        known |= {f"github.event.{name}": value for name, value in event.items()}
        variables = {name: known.get(value.strip("${} "), "") for name, value in step["env"].items()}
        variables |= {"GITHUB_REF": ref, "GITHUB_BASE_REF": base_ref, "GITHUB_STEP_SUMMARY": "summary.md"}
        return bash(step["run"], RUNNER_TEMP=str(venv.parent), **variables)

    return action


def lint(schema, file):
    done = bash(f"check-jsonschema --builtin-schema {schema} {shlex.quote(str(file))}")
    return done.returncode, done.stdout.strip()


@pytest.mark.parametrize(
    ("schema", "file"), [("github-actions", "action.yml"), ("gitlab-ci", "docs/gitlab-ci.yml")]
)
def test_the_file_fits_its_published_schema(schema, file):
    assert lint(schema, ROOT / file) == (0, "ok -- validation done")


def test_the_manuals_workflows_are_valid(write):
    texts = re.findall(r"```yaml file=\.github.*?\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    assert texts
    for text in texts:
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
        ({"command": "deployment"}, "Set the input `state`"),
        ({"command": "deployment", "state": "$(touch ran)"}, "Invalid value for '--state'"),
        ({"retention": "$(touch ran)"}, "--retention"),
    ],
)
def test_a_wrong_input_fails_the_action(action, inputs, message):
    done = action(**inputs)
    assert (done.returncode, message in done.stdout + done.stderr, Path("ran").exists()) == (2, True, False)


def test_the_action_registers_and_asks_the_gate(action, server, app_name):
    registry = {"url": server.url, "app": app_name, "release": "r1"}
    assert "is registered" in action(command="register", **registry).stdout
    assert "0 of 2 tasks changed" in action(**registry).stdout
    for role, exit_code in (("producer", 1), ("worker", 0)):
        assert (
            action(command="can-i-deploy", environment="production", role=role, **registry).returncode
            == exit_code
        )


def test_the_action_records_deployments(action, server, app_name):
    registry = {"url": server.url, "app": app_name}
    action(command="register", release="r1", **registry)
    where = {"command": "deployment", "environment": "production", **registry}
    refused = action(state="started", role="producer", release="r1", **where)
    assert (refused.returncode, "Nothing is recorded" in refused.stdout) == (1, True)
    for state, release, said in [
        ("started", "r1", "The start is recorded"),
        ("finished", "r1", "finished in production"),
        ("stopped", "never-registered", "stopped in production"),
    ]:
        done = action(state=state, release=release, **where)
        assert (done.returncode, said in done.stdout + done.stderr) == (0, True)


def test_the_action_passes_no_flag_for_an_empty_input():
    """A flag would win over what [tool.jobcompat] states."""
    step = ACTION["runs"]["steps"][-1]
    variables = dict.fromkeys(step["env"], "") | {"INPUT_COMMAND": "check", "INPUT_AGAINST": "old"}
    script = step["run"].replace("exec ", "echo ")
    assert re.findall(r"--(\w+)=", bash(script, **variables).stdout) == ["format", "against"]
    assert " --retention=7d " in bash(script, **variables | {"INPUT_RETENTION": "7d"}).stdout


def test_a_second_step_of_the_action_installs_nothing(venv):
    install(venv.parent, **OFFLINE)


def test_the_hook_refuses_a_break(base, hook):
    done = hook(*HOOK["args"])
    assert (done.returncode, "PAYLOAD_REJECTED" in done.stdout) == (1, True)


def test_the_gitlab_job_fails_and_leaves_its_report(base, venv):
    variables = {
        name: text.replace("$CI_MERGE_REQUEST_DIFF_BASE_SHA", base)
        for name, text in GITLAB["variables"].items()
    }
    assert bash("\n".join(GITLAB["script"]), venv / "bin", **variables).returncode == 1
    assert ElementTree.parse(GITLAB["artifacts"]["reports"]["junit"]).getroot().get("failures") == "1"


def parts(venv):
    return {folder.name.split("-")[0] for folder in venv.glob("jobcompat-parts/*")}


def test_source_needs_only_the_core_and_then_no_index(hook, venv, write):
    task = "from celery import shared_task\n@shared_task\ndef refund({}): ...\n"
    write("old/tasks.py", task.format("order: int"))
    write("new/tasks.py", task.format("order: int, reason: str"))
    # Neither the launcher nor pip may take the user's modules for their own.
    write("msgspec.py", "raise SystemExit(9)")
    write("pip.py", "raise SystemExit(9)")
    before = parts(venv)
    cold, warm = hook("new", "--against=old"), hook("new", "--against=old", **OFFLINE)
    assert (cold.returncode, "PAYLOAD_REJECTED" in cold.stdout) == (1, True)
    assert (warm.returncode, warm.stdout, warm.stderr) == (1, cold.stdout, "")
    assert parts(venv) == before | {"core"}
    (core,) = venv.glob("jobcompat-parts/core-*")
    assert sum(file.stat().st_size for file in core.rglob("*")) < 35e6


def test_avro_and_intent_are_installed_when_a_contract_uses_them(hook, run, venv, write):
    contract = """
        name: remind
        input:
          format: avro
          schema: {type: record, name: Remind, fields: [{name: delay, type: int}]}
          intent: {delayMs: %s}
        """
    write("old/remind.job.yaml", contract % "payload.delay * 1000")
    write("new/remind.job.yaml", contract % "payload.delay")
    write("plain/remind.job.yaml", "name: remind")
    assert hook("plain").returncode == 0
    before = parts(venv)

    # Only the previous release needs the part, and it cannot be had.
    done = hook("plain", "--against=old", **OFFLINE)
    assert (done.returncode, done.stdout, parts(venv)) == (2, "", before)
    assert "cannot install the part `avro`" in done.stderr and "Traceback" not in done.stderr

    done, full = (
        hook("new", "--against=old", "--format=json"),
        run("check", "new", "--against=old", "--format=json"),
    )
    assert (done.returncode, done.stdout) == (1, full.stdout)
    assert parts(venv) == before | {"avro", "intent"}


def test_protobuf_is_installed_when_a_contract_uses_it(hook, venv, write):
    for folder, kind in (("old", "string"), ("new", "int32")):
        write(f"{folder}/ping.job.yaml", "name: ping\ninput: {schema: ping.proto}")
        write(f"{folder}/ping.proto", f'syntax = "proto3"; message Ping {{ {kind} id = 1; }}')
    before = parts(venv)
    assert hook("new", "--against=old").returncode == 1
    assert parts(venv) == before | {"protobuf"}


def test_what_is_in_no_part_is_named(venv):
    done = bash("python -I -m jobcompat.launcher serve --port 0", venv / "bin")
    assert (done.returncode, "Install jobcompat with its dependencies" in done.stderr) == (2, True)
