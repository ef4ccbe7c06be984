"""`jobcompat history` gives each commit the verdict that `check` would have given it."""

import json
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest

from jobcompat.loading.branch import Branch
from jobcompat.loading.git import Repository
from jobcompat.loading.release import read
from repositories import git


@pytest.fixture
def today():
    return datetime(2024, 6, 1, tzinfo=UTC)


@pytest.fixture
def history(run):
    def history(*options, path="."):
        result = run("history", path, "--format", "json", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return history


@pytest.fixture
def hasty(edit, merge):
    """The one commit that adds a parameter and sends it."""
    edit("cup", "tasks.brew.delay(cup)")
    merge(30)
    edit("cup, sugar=0", "tasks.brew.delay(cup, sugar=1)")
    found = merge(20, "Add sugar")
    merge(0)
    return found


def refused(found):
    return {
        each["commit"]: [finding["code"] for job in each["jobs"] for finding in job["findings"]]
        for each in found["refused"]
    }


def test_a_refusal_is_one_line_and_the_exit_is_0(run, hasty):
    result = run("history", ".")
    assert result.exit_code == 0
    assert result.stderr == ""
    line, _, summary, spared = result.stdout.splitlines()
    assert line == f"{hasty[:7]} 2024-05-12 Add sugar  PAYLOAD_REJECTED brew"
    assert summary == "3 commits since 2023-06-02: 2 changed a task, and 1 would have been refused."
    assert spared.startswith('`rollout = "workers-first"` would have spared 1 of them.')


def test_the_rollout_comes_from_the_option_or_else_from_todays_settings(history, hasty, write):
    assert refused(history("--rollout", "workers-first")) == {}
    write("pyproject.toml", '[tool.jobcompat]\nrollout = "workers-first"\n')
    assert refused(history()) == {}
    assert list(refused(history("--rollout", "mixed"))) == [hasty]


def test_a_commit_with_settings_of_its_own_is_judged_by_those(history, edit, merge, write):
    write("pyproject.toml", '[tool.jobcompat]\nrollout = "workers-first"\n')
    edit("cup", "tasks.brew.delay(cup)")
    merge(30)
    edit("cup, sugar=0", "tasks.brew.delay(cup, sugar=1)")
    merge(20)
    write("pyproject.toml", '[tool.jobcompat]\nrollout = "mixed"\n')
    assert refused(history()) == {}


def test_a_job_that_another_app_runs_today_is_taken_to_have_been_run_there(history, edit, merge, write):
    edit(None)
    merge(30)
    edit(None, "from celery import current_app; current_app.send_task('brew', [cup])")
    sent = merge(20)
    assert list(refused(history())) == [sent]
    write("pyproject.toml", '[tool.jobcompat]\njobs.brew.worker-app = "bar"\n')
    assert refused(history()) == {}


def test_but_not_where_this_app_had_its_task(history, hasty, write):
    write("pyproject.toml", '[tool.jobcompat]\njobs.brew.worker-app = "bar"\n')
    assert list(refused(history())) == [hasty]


def test_todays_paths_start_where_todays_settings_are(history, hasty, write, merge):
    write("mill/attic/old.py", "print 'two'")
    merge(0)
    write("pyproject.toml", '[tool.jobcompat]\nexclude = ["mill/attic"]\n')
    assert history(path="mill")["unreadable"] == []


@pytest.mark.parametrize(
    ("since", "commits"), [("25d", 2), ("10d", 1), ("2024-05-12", 2), ("999999d", 3), ("0001-01-01", 3)]
)
def test_since_counts_back_from_the_tip(history, hasty, since, commits):
    found = history("--since", since)
    assert (found["commits"], len(found["refused"])) == (commits, int(commits > 1))


def test_another_ref_is_replayed(history, hasty):
    assert history("--ref", "HEAD~2")["commits"] == 1


@pytest.mark.parametrize("options", [("--since", "soon"), ("--ref", "nowhere")])
def test_what_cannot_be_replayed_exits_2(run, hasty, options):
    result = run("history", ".", *options)
    assert result.exit_code == 2
    assert "fault in jobcompat" not in result.output


@pytest.mark.parametrize("options", [(), ("--since", "1d"), ("--processes", "3")])
@pytest.mark.parametrize(("days", "codes"), [(3, [["PAYLOAD_REJECTED"]]), (15, [])])
def test_retention_counts_from_each_commits_own_time(history, edit, merge, options, days, codes):
    edit("cup, sugar=0", "tasks.brew.delay(cup, sugar=1)")
    merge(40)
    edit("cup, sugar=0", "tasks.brew.delay(cup)")
    merge(days)
    edit("cup", "tasks.brew.delay(cup)")
    merge(0)
    assert list(refused(history(*options)).values()) == codes


def test_a_task_goes_once_its_last_caller_is_long_gone(history, edit, merge):
    edit("cup", "tasks.brew.delay(cup)")
    merge(500)
    edit("cup")
    merge(400)
    edit(None)
    merge(0)
    assert refused(history()) == {}


def test_a_task_that_came_and_went_between_quiet_commits_is_seen(history, edit, merge, write):
    edit("cup", "tasks.brew.delay(cup)")
    merge(400)
    write("mill/extra.py", "from celery import shared_task\n@shared_task\ndef grind(): ...\ngrind.delay()")
    came = merge(20)
    Path("mill/extra.py").unlink()
    went = merge(19)
    merge(0)
    assert refused(history()) == {came: ["NO_WORKER_READY"], went: ["JOB_REMOVED"]}


def test_a_change_far_from_the_call_that_is_undone_is_seen(history, edit, merge):
    def send(keys):
        edit("cup, sugar=0", f"more = {keys}\n" + "    pass\n" * 9 + "    tasks.brew.delay(cup, **more)")

    send({})
    merge(400)
    send({"milk": 1})
    broke = merge(20)
    send({})
    merge(0)
    assert broke in refused(history())


def test_a_change_that_shows_no_sign_is_found_by_halving(history, edit, merge, write, readings):
    edit("cup: Cup", "tasks.brew.delay(cup)")
    write("mill/tasks.py", "from .kinds import Cup\n" + Path("mill/tasks.py").read_text())
    commits = []
    for number in range(24):
        write("mill/kinds.py", f"Size = {'int' if number < 9 else 'str'}\nCup = Size\nOTHER = {number}")
        commits.append(merge(400 if number == 0 else 30 - number))
    assert list(refused(history())) == [commits[9]]
    assert len(readings) < 10


def test_an_acknowledgement_counts_for_the_commit_that_brings_it(history, edit, merge, write, hasty):
    ((job,),) = (each["jobs"] for each in history()["refused"])
    git("reset", "--hard", "HEAD~2")
    edit("cup, sugar=0", "tasks.brew.delay(cup, sugar=1)")
    write("acknowledged.yaml", f"- {{key: '{job['findings'][0]['key']}', reason: Nobody orders at night.}}")
    merge(90)
    edit("cup, sugar=0", "tasks.brew.delay(cup)")
    merge(-20)
    edit("cup", "tasks.brew.delay(cup)")
    merge(-40)
    edit("cup, sugar=0", "tasks.brew.delay(cup, sugar=1)")
    again = merge(-60)
    assert list(refused(history())) == [again]


@pytest.mark.parametrize("options", [(), ("--processes", "4")])
def test_a_commit_that_cannot_be_read_is_named_and_hides_no_break(history, edit, merge, write, options):
    edit("cup", "tasks.brew.delay(cup)")
    first = merge(30)
    write("mill/unrelated.py", "def (")
    broken = [merge(20), merge(19)]
    write("mill/unrelated.py", "")
    edit("cup, sugar", "tasks.brew.delay(cup, 1)")
    mended = merge(0)
    found = history(*options)
    assert [each["commit"] for each in found["unreadable"]] == broken
    assert "mill/unrelated.py:1: this does not parse" in found["unreadable"][0]["cause"]
    assert [(each["commit"], each["against"]) for each in found["refused"]] == [(mended, first)]


def test_a_submodule_that_is_gone_is_passed_over_with_a_warning(run, edit, merge):
    edit("cup", "tasks.brew.delay(cup)")
    Path("theme").mkdir()
    git("update-index", "--add", "--cacheinfo", f"160000,{merge(30)},theme")
    edit("cup, sugar=0", "tasks.brew.delay(cup)")
    merge(20)
    Path("theme").rmdir()
    merge(0)
    result = run("history", ".")
    assert "not checked" not in result.stdout
    assert "the submodule theme is not checked out" in result.stderr


def test_a_merge_is_one_commit(history, edit, merge):
    edit("cup", "tasks.brew.delay(cup)")
    merge(30)
    git("switch", "-c", "side")
    edit("cup, sugar=0", "tasks.brew.delay(cup)")
    merge(20)
    edit("cup, sugar=0", "tasks.brew.delay(cup, sugar=1)")
    merge(0)
    git("switch", "main")
    git("merge", "--no-ff", "side")
    assert list(refused(history())) == [git("rev-parse", "HEAD")]


@pytest.mark.parametrize("options", [(), ("--processes", "2")])
def test_written_contracts_are_replayed_too(history, merge, write, options):
    write("jobs/pay.job.yaml", "name: pay\ninput: {schema: ../amount.yaml}\n")
    write("amount.yaml", "type: integer")
    merge(30)
    write("amount.yaml", "type: string")
    changed = merge(0)
    assert list(refused(history(*options, path="jobs"))) == [changed]


def test_a_shallow_clone_that_ends_too_soon_says_what_to_do(run, hasty, tmp_path, monkeypatch):
    git("clone", "--depth", "2", tmp_path.as_uri(), "clone")
    monkeypatch.chdir("clone")
    result = run("history", ".")
    assert result.exit_code == 2
    assert "git fetch --unshallow" in result.stderr
    assert run("history", ".", "--since", "5d").exit_code == 0


def test_a_subject_stays_text(run, edit, merge):
    edit("cup", "tasks.brew.delay(cup)")
    merge(30)
    edit("cup, sugar", "tasks.brew.delay(cup, 1)")
    merge(0, "[red]\x1b[2J ##[error] done")
    assert "[red]\\u001b[2J ##\\u005berror] done" in run("history", ".").stdout


def test_progress_shows_on_a_terminal(hasty, on_a_terminal):
    command = [sys.executable, "-m", "jobcompat", "history", ".", "--format", "json", "--processes", "2"]
    shown, printed = on_a_terminal(command, "stderr", COLUMNS="100")
    assert json.loads(printed)["commits"] == 3
    assert "Replaying commits" in shown


def test_commits_read_one_after_another_are_as_when_read_alone(edit, merge, write):
    def link(target):
        Path("mill/kinds.py").unlink(missing_ok=True)
        Path("mill/kinds.py").symlink_to(target)

    edit("cup: Cup", "tasks.brew.delay(cup)")
    write("mill/tasks.py", "from .kinds import Cup\n" + Path("mill/tasks.py").read_text())
    changes = [
        lambda: write("mill/kinds.py", "Cup = int"),
        lambda: (write("shared/kinds.txt", "Cup = str"), link("../shared/kinds.txt")),
        lambda: write("shared/kinds.txt", "Cup = float"),
        lambda: (Path("mill/kinds.py").unlink(), write("mill/kinds/__init__.py", "Cup = bool")),
        lambda: write("__init__.py", ""),
        lambda: (write("mill/manage.py", ""), Path("mill/__init__.py").unlink()),
        lambda: write("mill/kinds/pyvenv.cfg", ""),
    ]
    for change in changes:
        change()
        merge(0)
    with ExitStack() as stack:
        repository = stack.enter_context(Repository(Path()))

        def branch():
            return Branch(repository, repository.commit("HEAD"), Path("mill"), read(Path("mill")), stack)

        def documents(branch, index):
            return json.dumps(branch.release(index).extraction.contracts)

        alone, shared = [documents(branch(), index) for index in range(len(changes))], branch()
        assert len(set(alone)) > 4
        for index in (6, 5, 4, 3, 2, 1, 0, 4, 6, 1, 5, 3):
            assert documents(shared, index) == alone[index]
