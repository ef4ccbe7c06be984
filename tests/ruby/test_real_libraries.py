"""Ids, queues and verdicts, held against the real Sidekiq, Active Job and Action Mailer."""

import json
import os
import random
import shutil
import subprocess
from functools import cache
from itertools import combinations, product
from pathlib import Path

import jsonschema_rs
import pytest

from jobcompat.checks import offline
from jobcompat.frameworks.active_job.arguments import call_of, mail_in

MOST_PAIRS = int(os.environ.get("JOBCOMPAT_TEST_PAIRS", "60"))
SIGNATURES = [
    "",
    "a",
    "a, b",
    "a, b = nil",
    "a, b = {}",
    "a, *more",
    "a, k: 1",
    "a, k:",
    "a, **more",
    "k: 1, j: 2",
]
CALLS = ["", "1", "1, 2", "1, k: 2", "1, {k: 2}", "1, 'k' => 2", "k: 1", "1, j: 2"]
KINDS = {
    "sidekiq": "class Probe; include Sidekiq::Job; def perform({}); {}; end; end; Probe.perform_async({})",
    "active_job": "class Probe < ActiveJob::Base; def perform({}); {}; end; end; Probe.perform_later({})",
    "mailer": "class Probe < ActionMailer::Base; def note({}); {}; end; end; Probe.note({}).deliver_later",
}
READS = [
    *("data.fetch(:k)", "data.fetch('k')", "data.symbolize_keys.fetch(:k)", "data.stringify_keys.fetch('k')"),
    *("data.with_indifferent_access.fetch(:k)", "data[:k].abs", "data['j'].abs", "data.fetch(:j, 1)"),
]
HASHES = ["{k: 1}", "{'k' => 1}", "{k: 1, j: 2}", "{'k' => 1, 'j' => 2}"]


@cache
def has_the_libraries():
    check = ["ruby", "-e", 'gem "sidekiq"; gem "activejob"; gem "actionmailer"']
    return bool(shutil.which("ruby")) and subprocess.run(check, capture_output=True).returncode == 0


def really(releases):
    return in_ruby([Path(__file__).with_name("real_workers.rb")], json.dumps(releases))


def in_ruby(arguments, given):
    if not has_the_libraries():
        pytest.skip("Ruby with sidekiq, activejob and actionmailer is not installed")
    done = subprocess.run(["ruby", "-W0", *arguments], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def verdicts(app, releases):
    """For two releases that run their own jobs: whether either rejects the other's, and the errors found."""
    runs = really(releases)["runs"]
    sound = {index: app(code).contracts for index, code in enumerate(releases) if runs[index][index]}
    pairs = list(combinations(sound, 2))
    for old, new in random.Random(0).sample(pairs, min(MOST_PAIRS, len(pairs))):
        findings = (each for job in offline.compare(sound[old], sound[new]).jobs for each in job.findings)
        codes = {each.code for each in findings if each.severity == "error"}
        yield (releases[old], releases[new]), not (runs[old][new] and runs[new][old]), codes


@pytest.mark.parametrize("kind", KINDS)
def test_a_call_is_rejected_just_where_it_really_does_not_bind(app, kind):
    found = list(
        verdicts(app, [KINDS[kind].format(each, "", call) for each, call in product(SIGNATURES, CALLS)])
    )
    assert {fails for _, fails, _ in found} == {True, False}
    assert [pair for pair, fails, codes in found if fails != ("PAYLOAD_REJECTED" in codes)] == []


@pytest.mark.parametrize("kind", ["sidekiq", "active_job"])
def test_no_pair_passes_in_which_a_key_is_really_missing(app, kind):
    found = list(
        verdicts(app, [KINDS[kind].format("data", read, sent) for read, sent in product(READS, HASHES)])
    )
    assert any(fails for _, fails, _ in found)
    assert [pair for pair, fails, codes in found if fails and not codes] == []


def test_a_scan_spells_arguments_as_the_contract_does(app):
    sent = [
        *(":full, 'full', nil", "{k: :a, 'j' => {i: 'b'}}", "1, k: {j: :a}, 'i' => 2", "[{k: 1}]"),
        *("{k: {j: 1}, i: [{h: 2}]}.with_indifferent_access", "{k: {j: :a}}.deep_stringify_keys"),
    ]
    code = "".join(
        f"class Probe{n} < ActiveJob::Base; def perform(*a, **k); end; end; Probe{n}.perform_later({each})\n"
        for n, each in enumerate(sent)
    )
    code += "class Post < ActionMailer::Base; def a(n, k:); end; def b(options); end; end\n"
    code += (
        "Post.with(to: :x, 'by' => 1).a(:y, k: 1).deliver_later; Post.with(to: 1).b(k: :z).deliver_later\n"
    )
    jobs = in_ruby(
        ["-ractive_job", "-raction_mailer", "-ractive_support/all", "-rjson"],
        "ActiveJob::Base.logger = nil; ActiveJob::Base.queue_adapter = :test\n"
        f"ActionMailer::Base.delivery_job = ActionMailer::MailDeliveryJob\n{code}"
        "puts JSON.dump(ActiveJob::Base.queue_adapter.enqueued_jobs.map { [_1[:job].name, _1[:args]] })",
    )
    found = app(code)
    assert len(jobs) == len(sent) + 2
    for name, arguments in jobs:
        id, forms = mail_in(name, arguments) or (name, [call_of(arguments)])
        (call,) = found.schema(id)["calls"]
        keywords = call.get("kwargs", {})
        args = {"prefixItems": call["args"], "items": False, "minItems": len(call["args"])}
        kwargs = {"properties": keywords, "required": [*keywords], "additionalProperties": False}
        schema = {"properties": {"args": args, "kwargs": kwargs}}
        assert any(jsonschema_rs.is_valid(schema, form) for form in forms), (call, forms)


def test_ids_and_queues_are_those_of_the_real_jobs(app):
    code = """
        module Probe
          module Queued; extend ActiveSupport::Concern; included { sidekiq_options queue: :slow }; end
          class Base; include Sidekiq::Job; sidekiq_options queue: "base"; def perform; end; end
          class Plain < Base; end
          module Inner; class Plain < Base; include Queued; end; Plain.perform_async; end
          Made = Class.new(Base)
          Other = Plain
          class Active < ActiveJob::Base; queue_as :low; def perform; end; end
          class Inner::Heir < Active; end
          class Post < ActionMailer::Base; def sent; end; end
          class Express < Post; end
          Other.perform_async
          Made.perform_in(5)
          Inner::Heir.perform_later
          Express.with(a: 1).sent.deliver_later
        end
    """
    real, found = really([code]), app(code)
    assert {id: job.queue for id, job in found.jobs.items() if job.input} == dict(
        zip(real["ids"][0], real["queues"][0], strict=True)
    )
