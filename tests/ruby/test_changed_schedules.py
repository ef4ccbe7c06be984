"""Changes to Solid Queue's schedules. It evaluates a `command`, so a class's name there sends nothing."""

import pytest

from ruby_apps import REJECTED, REMOVED, RENAMED, cases

KEPT = "class BoxJob < ActiveJob::Base; def perform; end; end\n"
NAMED, SENT = "a: {command: PackJob, schedule: x}", "a: {command: PackJob.perform_later(1), schedule: x}"


def job(body="def perform(a); end"):
    return f"class PackJob < ActiveJob::Base\n{body}\nend\n"


def recurring(entry, code=None):
    entries = f"b: {{class: BoxJob, schedule: x}}\n{entry}"
    return f"{KEPT}{job() if code is None else code}\n--- config/recurring.yml\n{entries}\n"


CALL, OTHERWISE = "PackJob.perform_later(1)", job("def perform(a«→, b»); end")
COMMANDS = {
    "a command names a new class": (recurring(f"«→{NAMED}»", f"«→{job()}»"), ""),
    "or one that was there": (recurring(f"«→{NAMED}»"), ""),
    "or one that is retried": (recurring(f"«→{NAMED}»", job("retry_on Error\ndef perform(a); end")), ""),
    "or none at all": (recurring(f"«→{NAMED}»", ""), ""),
    "or another": (recurring(NAMED.replace("PackJob", "«Pack→Box»Job")), ""),
    "the class is renamed with it": (recurring(NAMED, job()).replace("PackJob", "«Pack→Ship»Job"), ""),
    "but something sends it": (recurring(NAMED, job() + CALL).replace("PackJob", "«Pack→Ship»Job"), RENAMED),
    "the class goes with it": (recurring(f"«{NAMED}→»", f"«{job()}→»"), ""),
    "or with a call": (recurring(f"«{NAMED}→»", f"«{job()}{CALL}→»"), REMOVED),
    "the class takes more": (recurring(NAMED, OTHERWISE), ""),
    "and the command sends it": (recurring(SENT, OTHERWISE), REJECTED),
    "the command gives way to `class`": (
        recurring(NAMED.replace("command", "«command→class»"), job("def perform; end")),
        "",
    ),
    "whose jobs old workers cannot run": (
        recurring(NAMED.replace("command", "«command→class»"), job("def perform(«a→»); end")),
        REJECTED,
    ),
}


@pytest.mark.parametrize(("source", "expected"), cases(COMMANDS))
def test_a_change(errors, source, expected):
    assert errors(source) == expected


def test_a_command_that_only_names_a_class_gets_a_remark(app):
    (remark,) = app(recurring(NAMED)).remarks
    assert "`PackJob`" in remark.message
    assert "`class`" in remark.message
    assert not app(recurring(SENT)).remarks
