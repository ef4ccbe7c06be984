"""The formats for CI, each read back as its consumer reads it."""

import json
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from jobcompat.checks.catalogue import catalogue
from repositories import commit

ODD = "a`b``<img src=x>&amp;|@team #1 [l](//x.test) https://x.test *_%0A,::{0}\\"
CONTROLS = "\n::error::\r##[error]\x00\x1b\ufffe\u2028é"
ODD_FILE = "new/a,b%2C #é.job.json"


@pytest.fixture(autouse=True)
def outside_actions(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@pytest.fixture
def show(run):
    def show(format, *more, exit_code=1, **variables):
        result = run("check", "new", "--against", "old", "--format", format, *more, **variables)
        assert (result.exit_code, result.stderr) == (exit_code, "")
        return result.stdout

    return show


@pytest.fixture
def key(show):
    findings = (finding for job in json.loads(show("json"))["jobs"] for finding in job["findings"])
    return next(finding["key"] for finding in findings if finding["severity"] == "error")


@pytest.fixture
def odd(write):
    """A break, with markup in the job's name, the file's name, the field and the witness."""
    for file, kind in (("old/a.job.json", "string"), (ODD_FILE, "integer")):
        schema = {
            "type": "object",
            "required": [ODD + CONTROLS],
            "properties": {ODD + CONTROLS: {"type": kind}},
        }
        write(file, json.dumps({"name": ODD, "input": {"schema": schema}}))


def annotations(output):
    """Each line but the last is a command. Gives its level, properties and message."""
    *lines, last = output.splitlines()
    assert not last.startswith("::") and "##[" not in last
    for line in lines:
        level, listed, message = re.fullmatch("::(error|warning|notice) (.*?)::(.*)", line).groups()
        pairs = (pair.split("=", 1) for pair in listed.split(","))
        yield level, {name: unquote(value) for name, value in pairs}, unquote(message)


def results(output):
    (run,) = json.loads(output)["runs"]
    return run["results"]


@pytest.mark.parametrize("format", ["github", "markdown", "junit"])
def test_a_refusal(releases, show, format, snapshot):
    output = show(format)
    assert "jobcompat plan" in output
    assert re.sub("[0-9a-f]{12}", "KEY", output) == snapshot


def test_annotations_hold_any_text(odd, show):
    level, properties, message = next(annotations(show("github")))
    assert (level, properties) == (
        "error",
        {"file": ODD_FILE, "line": "1", "title": f"PAYLOAD_REJECTED {ODD}"},
    )
    assert message.startswith(f"error[PAYLOAD_REJECTED] {ODD}, at ")


def test_files_are_named_from_the_top_of_the_repository(run, write, repository, monkeypatch):
    write("app/jobs/a.job.yaml", "name: gone")
    commit()
    write("app/jobs/a.job.yaml", "name: added")
    monkeypatch.chdir("app")
    added, removed, _ = annotations(
        run("check", "jobs", "--against", "git:main", "--format", "github").stdout
    )
    assert added[1]["file"] == "app/jobs/a.job.yaml"
    assert "file" not in removed[1]
    assert "--> main:app/jobs/a.job.yaml:1" in removed[2]


def test_in_actions_the_step_gets_a_summary(releases, show, write):
    show("github", GITHUB_STEP_SUMMARY=write("summary.md", "Earlier.\n"))
    assert Path("summary.md").read_text() == f"Earlier.\n{show('markdown')}\n"


def test_markdown_makes_no_markup_of_users_text(odd, show, key):
    output = show("markdown", "--acknowledge", key, "--reason", ODD, exit_code=0)
    mark, *blocks = MarkdownIt("commonmark").enable("table").parse(output)
    assert mark.content == "<!-- jobcompat -->\n"
    assert "html_block" not in {block.type for block in blocks}
    inline = [token for block in blocks for token in block.children or []]
    assert {token.type for token in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert ODD in [token.content for token in inline if token.type == "code_inline"]
    texts = [token.content for token in inline if token.type == "text"]
    assert ODD in [text.replace("\u200b", "") for text in texts]
    assert not any(re.search(r"@\w|#\d", text) for text in texts)


def test_markdown_fits_in_a_comment_with_errors_first(show, write):
    write("old/jobs.job.json", '{"name": "gone"}')
    write(
        "new/jobs.job.json", json.dumps([{"name": f"{'語' * 100}{n}", "callers": "none"} for n in range(400)])
    )
    output = show("markdown")
    assert 60_000 < len(output.encode()) <= 65_536
    assert re.search("#### (.*)", output)[1] == "error: `JOB_REMOVED` in `gone`"
    assert output.count("####") + int(re.search(r"No room for (\d+) more findings", output)[1]) == 401


def test_junit_holds_any_text(odd, show):
    output = show("junit")
    (case,) = ElementTree.fromstring(output.encode("ascii")).iter("testcase")
    assert case.get("name") == ODD
    assert "\\u0000\\u001b\\ufffe\\u2028é" in case.find("failure").text


def test_in_junit_an_acknowledged_finding_passes_and_stays(releases, show, key):
    root = ElementTree.fromstring(show("junit", "--acknowledge", key, "--reason", "Drained.", exit_code=0))
    assert (root.get("tests"), root.get("failures"), root.find(".//failure")) == ("2", "0", None)
    assert "reason: Drained." in root.find(".//testcase/system-out").text


def test_sarif_has_the_rules_the_place_and_the_key(releases, show, key):
    (run,) = json.loads(show("sarif"))["runs"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == list(catalogue())
    first = run["results"][0]
    assert (first["ruleId"], first["level"], first["suppressions"]) == ("PAYLOAD_REJECTED", "error", [])
    assert first["partialFingerprints"] == {"primaryLocationLineHash": key}
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "new/invoice.yaml"},
        "region": {"startLine": 5},
    }


def test_in_sarif_an_acknowledgement_is_a_suppression(releases, show, key):
    found = results(show("sarif", "--acknowledge", key, "--reason", "Drained.", exit_code=0))
    assert [(result["level"], result["suppressions"]) for result in found if result["suppressions"]] == [
        ("note", [{"kind": "external", "status": "accepted", "justification": "Drained."}])
    ]


def test_sarif_makes_no_link_and_no_placeholder_of_users_text(odd, show):
    first = results(show("sarif"))[0]
    assert "[l] (//x.test)" in first["message"]["text"] and "{{0}}" in first["message"]["text"]
    uri = first["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert uri == "new/a%2Cb%252C%20%23%C3%A9.job.json"


@pytest.mark.parametrize(
    ("format", "errors"),
    [
        ("github", lambda output: sum(level == "error" for level, _, _ in annotations(output))),
        ("markdown", lambda output: output.count("#### error")),
        ("junit", lambda output: len(ElementTree.fromstring(output).findall(".//failure"))),
        ("sarif", lambda output: sum(result["level"] == "error" for result in results(output))),
    ],
)
def test_the_registrys_answers_come_in_every_format(releases, run, server, app_name, format, errors):
    steps = [
        ("register old --release ##[error]r1", 0),
        ("check new", 1),
        ("register new --release r2", 1),
        ("can-i-deploy --environment production --release ##[error]r1 --role producer", 1),
        ("can-i-deploy --environment production --release ##[error]r1 --role worker", 0),
    ]
    for command, exit_code in steps:
        result = run(*command.split(), "--format", format, JOBCOMPAT_URL=server.url, JOBCOMPAT_APP=app_name)
        assert (result.exit_code, bool(errors(result.stdout))) == (exit_code, bool(exit_code)), result.output
