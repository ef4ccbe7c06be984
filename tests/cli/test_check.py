import json
import os
import subprocess
import sys

import pytest

from jobcompat import compare
from jobcompat.checks import offline
from jobcompat.checks.catalogue import catalogue
from jobcompat.cli.output.details import abbreviated

pytestmark = pytest.mark.usefixtures("releases")
CHECK = ("check", "new", "--against", "old")


def blocking_key():
    findings = [finding for job in compare("old", "new")["jobs"] for finding in job["findings"]]
    return next(finding["key"] for finding in findings if finding["severity"] == "error")


def test_a_break_is_shown_with_its_line_witness_and_matrix(run, snapshot):
    result = run(*CHECK)
    assert (result.exit_code, result.stderr) == (1, "")
    assert result.stdout == snapshot


def test_unchanged_jobs_are_quiet(run):
    result = run("check", "old", "--against", "old")
    assert (result.exit_code, result.output) == (0, "compatible: 0 of 2 tasks changed.\n")


def test_a_check_against_nothing_says_so(run, snapshot):
    result = run("check", "new")
    assert result.exit_code == 0
    assert result.output == snapshot


def test_a_removed_job_is_found_in_the_previous_files(run, snapshot):
    result = run("check", "old/quiet.job.yaml", "--against", "old")
    assert result.exit_code == 1
    assert result.output == snapshot


def test_unproven_exits_with_1(run, write):
    write("old/quiet.job.yaml", "name: quiet\nworkerApp: a\ninput: {schema: {type: string}}")
    result = run("check", "old/quiet.job.yaml", "--against", "new/quiet.job.yaml")
    assert (result.exit_code, result.output.splitlines()[-1].split(":")[0]) == (1, "unproven")


def test_the_rollout_comes_from_the_option_or_its_variable(run):
    loosen = ("check", "old", "--against", "new")
    assert run(*loosen).exit_code == 1
    assert run(*loosen, "--rollout", "workers-first").exit_code == 0
    assert run(*loosen, JOBCOMPAT_ROLLOUT="workers-first").exit_code == 0


def test_json_is_the_report_alone(run):
    result = run(*CHECK, "--format", "json", "--acknowledge", "stale", "--reason", "why")
    assert (result.exit_code, json.loads(result.stdout)) == (1, compare("old", "new"))
    assert result.stderr == "warning: no finding has the key `stale`\n"


def test_an_acknowledged_finding_passes_and_stays_visible(run, write, snapshot):
    typed = run(*CHECK, "--acknowledge", blocking_key(), "--reason", "The queue is empty.")
    write("new/acknowledged.yaml", f"- {{key: {blocking_key()}, reason: The queue is empty.}}")
    assert typed.exit_code == 0
    assert typed.output == run(*CHECK).output == snapshot


def test_the_previous_release_acknowledges_nothing(run, write):
    write("old/acknowledged.yaml", f"- {{key: {blocking_key()}, reason: why}}")
    assert run(*CHECK).exit_code == 1


def test_against_wins_over_a_url_from_the_environment(run, stand_in):
    assert run(*CHECK, JOBCOMPAT_URL=stand_in.url, JOBCOMPAT_APP="a").exit_code == 1
    assert not stand_in.requests


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--against", "old", "--url", "URL", "--app", "a"], "not both"),
        (["--url", "URL"], "needs --app"),
        (["--app", "a"], "no registry"),
        (["--url", "", "--app", "a"], "URL must look like"),
        (["--url", "URL", "--app", "a", "--rollout", "mixed"], "jobcompat config --rollout"),
        (["--against", ""], "the path is empty"),
        (["--against", "gone"], "cannot read gone"),
        (["--acknowledge", "k"], "a --reason"),
        (["--reason", "why"], "a --reason"),
        (["--acknowledge", "k", "--reason", " "], "--reason: "),
        (["--acknowledge", "k", "--reason", "WHY"], "is a placeholder"),
    ],
)
def test_options_that_do_not_fit_are_never_a_pass(run, stand_in, arguments, cause):
    result = run("check", "new", *(stand_in.url if word == "URL" else word for word in arguments))
    assert (result.exit_code, result.stdout, stand_in.requests) == (2, "", [])
    assert cause in result.stderr


@pytest.mark.parametrize("side", ["old", "new"])
def test_a_bad_schema_is_blamed_on_its_own_side(run, write, side):
    write(f"{side}/invoice.yaml", "type: object\nminProperties: few")
    result = run(*CHECK)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"error: {side}/invoice.yaml:2: ")


@pytest.mark.parametrize("error", [RecursionError("deep"), BaseException("panic"), KeyboardInterrupt()])
def test_whatever_goes_wrong_exits_with_2_and_one_line(run, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(offline, "compare", fail)
    result = run(*CHECK)
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)


def test_users_text_is_neither_markup_nor_a_command(run, write):
    field = json.dumps("\x1b[2J\n\x9b\u202e")
    write("a.yaml", "name: '[red]a[/]'\ninput: {schema: {type: object}}")
    write("b.yaml", f"name: '[red]a[/]'\ninput: {{schema: {{type: object, required: [{field}]}}}}")
    output = run("check", "b.yaml", "--against", "a.yaml").output
    assert r"[red]a[/], at /\u001b[2J\n\u009b\u202e" in output
    assert output.replace("\n", "").isprintable()


def test_a_huge_witness_keeps_the_field_in_question():
    witness = {"text": "x" * 5000, "list": list(range(500)), **{f"f{n}": n for n in range(99)}}
    shown = abbreviated(witness, ("f70",))
    assert len(shown) <= 400
    assert all(part in shown for part in ('…" (5000 characters)', "… 488 more]", '"f70": 70, … 88 more}'))


def test_a_terminal_gets_colour_unless_it_is_not_wanted(on_a_terminal):
    command = [sys.executable, "-m", "jobcompat", *CHECK]
    coloured, _ = on_a_terminal(command, "stdout", COLUMNS="70", NO_COLOR="")
    plain, _ = on_a_terminal(command, "stdout", COLUMNS="70", NO_COLOR="1")
    assert "\x1b[31m" in coloured
    assert "\x1b" not in plain
    assert max(map(len, plain.splitlines())) <= 70


def test_an_offline_check_imports_no_server_and_no_http_client():
    command = [sys.executable, "-X", "importtime", "-m", "jobcompat", *CHECK]
    process = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in process.stderr.splitlines()}
    assert (process.returncode, "jobcompat" in imported) == (1, True)
    assert not imported & {"litestar", "sqlalchemy", "httpx", "alembic", "asyncpg"}


def test_a_console_that_lacks_a_character_still_gets_the_answer(write):
    command = [sys.executable, "-m", "jobcompat", "check", write("a.yaml", "name: 請求")]
    process = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (process.returncode, rb"\u8acb" in process.stdout) == (0, True)


def test_explain(run, snapshot):
    assert run("explain", "task-version-changed").output == snapshot
    assert all(f"[{code}]" in run("explain").output for code in catalogue())
    near = run("explain", "JOB_REMOVE")
    assert (near.exit_code, "did you mean `JOB_REMOVED`?" in near.stderr) == (2, True)


def test_version_and_help(run):
    assert run("--version").output.startswith("jobcompat 0.")
    assert "Run the registry." in run("--help").output
    assert "did you mean `check`?" in run("chek").stderr


def test_source_that_lies_only_behind_a_link_is_read(run, write, tmp_path):
    for side, parameters in ("one", "to"), ("two", "to, cc"):
        task = f"@shared_task\ndef mail({parameters}): ...\nmail.delay({parameters})\n"
        write(f"sources/{side}/tasks.py", f"from celery import shared_task\n{task}")
        write(f"{side}/other.job.yaml", "name: other")
        (tmp_path / side / "shop").symlink_to(f"../sources/{side}")
        (tmp_path / side / "circle").symlink_to(".")
    assert "error[PAYLOAD_REJECTED]" in run("check", "two", "--against", "one").stdout
