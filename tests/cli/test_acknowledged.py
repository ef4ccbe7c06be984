"""Offline, an entry that the previous release had excuses nothing new."""

import json
from pathlib import Path

import pytest

import jobcompat
from repositories import commit

SPENT = "does not apply: the previous release had it already"


def blocking(report):
    return [f["key"] for job in report["jobs"] for f in job["findings"] if f["severity"] == "error"]


@pytest.fixture
def accept(write):
    def accept(folder, keys, reason="The queue is drained."):
        write(f"{folder}/acknowledged.yaml", json.dumps([{"key": key, "reason": reason} for key in keys]))

    return accept


@pytest.fixture
def keys(releases, accept):
    """Those of the break, which both releases have an entry for."""
    keys = blocking(jobcompat.compare("old", "new"))
    accept("old", keys)
    accept("new", keys)
    return keys


def test_an_old_entry_does_not_count_and_the_report_says_why(run, keys, accept):
    accept("new", keys, "The queue\n is drained.\n")
    for format in ("text", "json", "github", "markdown", "junit", "sarif"):
        result = run("check", "new", "--against", "old", "--format", format)
        assert (result.exit_code, SPENT in result.stdout) == (1, True)
    assert jobcompat.compare("old", "new")["verdict"] == "incompatible"


def test_a_new_reason_or_a_typed_key_counts(run, keys, accept):
    typed = [word for key in keys for word in ("--acknowledge", key, "--reason", "The queue is drained.")]
    assert run("check", "new", "--against", "old", *typed).exit_code == 0
    accept("new", keys, "It is drained again.")
    result = run("check", "new", "--against", "old")
    assert (result.exit_code, SPENT in result.output) == (0, False)


def test_the_previous_entries_are_read_from_git(run, keys, accept, repository):
    commit()
    Path("new/invoice.yaml").replace("old/invoice.yaml")
    assert SPENT in run("check", "old", "--against", "git:main").stdout
    accept("old", keys, "It is drained again.")
    assert run("check", "old", "--against", "git:main").exit_code == 0


def test_two_files_in_one_folder_share_entries_that_count(run, write, accept):
    write("a.yaml", "{name: j, input: {schema: {type: string}}}")
    write("b.yaml", "{name: j, input: {schema: {type: integer}}}")
    accept(".", blocking(jobcompat.compare("a.yaml", "b.yaml")))
    assert run("check", "b.yaml", "--against", "a.yaml").exit_code == 0


def test_what_a_release_has_against_itself_stays_excused(run, write, accept):
    for folder in ("old", "new"):
        write(
            f"{folder}/j.job.yaml",
            "{name: j, input: {schema: {type: string}}, reads: [{schema: {type: integer}}]}",
        )
    keys = blocking(jobcompat.compare([], "new"))
    assert keys
    accept("old", keys)
    accept("new", keys)
    result = run("check", "new", "--against", "old")
    assert (result.exit_code, "acknowledged[PAYLOAD_REJECTED]" in result.stdout) == (0, True)


def test_a_plan_does_not_lean_on_an_old_entry(run, keys, accept):
    result = run("plan", "new", "--against", "old", "--output", "plan")
    assert SPENT in result.stderr
    assert len(jobcompat.plan("old", "new")["releases"]) > 1
    assert list(Path("plan").rglob("acknowledged.yaml")) == []
    accept("new", keys, "It is drained again.")
    assert len(jobcompat.plan("old", "new")["releases"]) == 1


def test_an_entry_counts_in_whichever_release_of_a_plan_needs_it(run, releases, write, accept):
    write("new/invoice.job.yaml", "name: send_invoice\ndedupeScope: day\ninput: {schema: invoice.yaml}\n")
    planned = jobcompat.plan("old", "new")["releases"]
    accept("new", [finding["key"] for release in planned for finding in release["acknowledge"]])
    run("plan", "new", "--against", "old", "--output", "plan")
    assert run("check", "plan/release-1", "--against", "old").exit_code == 0
    assert "(release 2 of the plan)" in Path("plan/release-2/acknowledged.yaml").read_text()


def test_a_committed_placeholder_can_be_mended(run, keys, accept, repository):
    accept("old", keys, "WHY")
    commit()
    assert "is a placeholder" in run("check", "old", "--against", "git:main").stderr
    accept("old", keys)
    assert run("check", "old", "--against", "git:main").exit_code == 0
