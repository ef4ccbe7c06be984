"""The manual's links lead somewhere, and what it shows is what the product does."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from jobcompat import compare
from jobcompat.cli import main

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
TUTORIALS = [ROOT / "docs/guide.md", ROOT / "docs/quick-start.md"]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("schemas/**/*.md")])
FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A command goes on over line ends for as long as a single quote is open.
COMMAND = re.compile(r"^\$ ((?:[^'\n]|'[^']*')*)\n(.*?)(?=^\$ |\Z)", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [text for info, text in FENCE.findall(page.read_text(encoding="utf-8")) if info == language]


def every_block(language):
    """A tutorial's blocks need each other, and have a test of their own."""
    pages = (page for page in PAGES if page not in TUTORIALS)
    return [pytest.param(text, id=page.name) for page in pages for text in blocks(page, language)]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def session(page):
    return [step for block in blocks(page, "console") for step in COMMAND.findall(block)]


def assert_shown(shown, output):
    """`...` stands for any text."""
    pattern = ".*".join(map(re.escape, shown.strip().split("...")))
    assert re.fullmatch(pattern, output.strip(), re.DOTALL), f"the docs show:\n{shown}\nand it is:\n{output}"


def replay(steps):
    """Run the `jobcompat` commands in order, and those on files. Gives how many of the first there were."""
    results = []
    for command, shown in steps:
        program, *arguments = shlex.split(command)
        if program == "jobcompat":
            results.append(CliRunner().invoke(main, arguments))
            assert_shown(shown, results[-1].output)
        elif program in ("cp", "rm", "touch", "git"):
            subprocess.run([program, *arguments], check=True)
        elif command == "echo $?":
            assert results[-1].exit_code == int(shown)
    return len(results)


@pytest.fixture(autouse=True)
def in_a_fresh_shell(clean_room, monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    pages = (page.relative_to(ROOT) for page in ROOT.glob("docs/**/*.md"))
    assert [page for page in pages if f"({page})" not in prose(README)] == []


@pytest.mark.parametrize(
    ("text", "is_safe"),
    [
        pytest.param(*block.values, info == "diff", id=block.id)
        for info in ("diff", "diff refused")
        for block in every_block(info)
    ],
)
def test_an_edit_gets_the_verdict_that_its_page_gives(text, is_safe, tmp_path):
    for side, other in ("old", "+"), ("new", "-"):
        (package := tmp_path / side / "shop").mkdir(parents=True)
        lines = (line[1:] for line in text.splitlines(keepends=True) if not line.startswith(other))
        (package / "__init__.py").touch()
        (package / "tasks.py").write_text("".join(["from celery import shared_task\n", *lines]))
    assert (compare(tmp_path / "old", tmp_path / "new")["verdict"] == "compatible") == is_safe


@pytest.mark.parametrize("text", every_block("yaml"))
def test_a_contract_is_valid_and_reads_its_own_jobs(text, tmp_path):
    (tmp_path / "shown.job.yaml").write_text(text, encoding="utf-8")
    report = compare(tmp_path, tmp_path)
    assert [finding for job in report["jobs"] for finding in job["findings"]] == []


def test_the_acknowledgement_is_that_of_a_worked_example(tmp_path):
    charge = ROOT / "schemas/examples/charge"
    (text,) = blocks(ROOT / "docs/findings.md", "yaml file=acknowledged.yaml")
    (tmp_path / "acknowledged.yaml").write_text(text, encoding="utf-8")
    (tmp_path / "charge.job.yaml").write_bytes((charge / "shortcut/charge.job.yaml").read_bytes())
    (job,) = compare(charge / "0-start", tmp_path)["jobs"]
    assert [finding["path"] for finding in job["findings"] if finding["acknowledged"]] == ["/price"]


@pytest.mark.parametrize("text", every_block("python"))
def test_python_runs(text):
    exec(text, {})


def test_the_readmes_checks_give_what_it_shows():
    assert replay(session(README))


def test_the_readmes_request_is_refused_as_it_shows(start_server, database_url):
    ((command, shown),) = (step for step in session(README) if step[0].startswith("curl "))
    _, _, address, _, body = shlex.split(command)
    server = start_server("--database", database_url, "--examples")
    answer = server.http.post(address.removeprefix("localhost:8080"), content=body)
    assert_shown(shown, f"{answer.http_version} {answer.status_code} {answer.reason_phrase}\n\n{answer.text}")


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_goes_as_it_shows(page, start_server, database_url, tmp_path, monkeypatch):
    url, commands = start_server("--database", database_url).url, 0
    monkeypatch.chdir(tmp_path)
    for name in "AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL":
        monkeypatch.setenv(f"GIT_{name}", "test")
    for info, text in FENCE.findall(page.read_text(encoding="utf-8")):
        if " file=" in info:
            file = Path(info.partition(" file=")[2])
            file.parent.mkdir(exist_ok=True)
            file.write_text(text, encoding="utf-8")
        elif info == "python":
            exec(text, {})
        elif info == "console":
            for name, value in re.findall(r"(JOBCOMPAT_\w+)=(\S+)", text):
                monkeypatch.setenv(name, url if name == "JOBCOMPAT_URL" else value)
            commands += replay(COMMAND.findall(text))
    assert commands == page.read_text(encoding="utf-8").count("$ jobcompat ")


def test_the_findings_page_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate_findings.py"))
    current = generator["PAGE"].read_text(encoding="utf-8")
    assert current == generator["page"](), "run: python docs/generate_findings.py"
