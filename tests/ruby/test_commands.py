"""The commands on an app in Ruby, and the words of their help."""

from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from jobcompat.cli import main
from jobcompat.cli.commands.plan.contract_file import as_yaml
from repositories import commit, start

JOB = """\
class {name}
  include Sidekiq::Job

  def perform({parameters})
    {body}
  end
end
"""


def write(name="PackJob", parameters="id, data = {}", body="data['a']", sent="1, a: 2"):
    Path("app").mkdir(exist_ok=True)
    Path("app/job.rb").write_text(JOB.format(name=name, parameters=parameters, body=body))
    Path("app/depot.rb").write_text(f"module Depot\n  def self.later(*a) = {name}.perform_async(*a)\nend\n")
    Path("app/desk.rb").write_text(f"class Desk\n  def close\n    Depot.later({sent})\n  end\nend\n")


def jobcompat(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    return result.exit_code, " ".join(result.output.split())


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    start(monkeypatch, tmp_path)
    write()
    commit()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"parameters": "id, data = {}, pace = :slow", "sent": "1, {a: 2}, :fast"},
            ["raises ArgumentError", "`(id, data = {}, pace = :slow)`", "app/desk.rb:3"],
        ),
        ({"body": "data.fetch('b')", "sent": "1, b: 2"}, ["`key?`"]),
        (
            {"name": "BoxJob"},
            ["`PackJob = NewName`"],
        ),
    ],
)
def test_a_refusal_speaks_ruby(change, words):
    write(**change)
    code, output = jobcompat("check", ".", "--against", "git:main")
    assert code == 1 and [each for each in words if each not in output] == []


def test_history_finds_a_change_that_only_a_wrappers_caller_shows_and_the_next_commit_undoes():
    for sent in ("1, {a: 2}, 3", "1, a: 2"):
        write(sent=sent)
        commit()
    code, output = jobcompat("history", ".")
    assert code == 0 and "PAYLOAD_REJECTED" in output


def test_init_names_the_jobs():
    code, output = jobcompat("init", ".")
    assert code == 0 and "Sidekiq" in output


def test_what_is_extracted_is_yaml_to_older_parsers_too():
    document = {"passed": ["a?", ":b", "c ? d : e", "f"], "names": {"g?": ":h"}}
    assert yaml.safe_load(as_yaml(document)) == document
