"""Which classes are jobs, and which lines send them."""

import pytest

SIDEKIQ = """
class PackJob
  include Sidekiq::Job
  def perform(*args); end
end
"""
ACTIVE_JOB = """
class ApplicationJob < ActiveJob::Base; end
class PackJob < ApplicationJob
  def perform(*args, **options); end
end
"""


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("PackJob.perform_at(Time.now, 1, 2)", {"2"}),
        ("::PackJob.set(queue: :low).set(retry: 2).perform_in 5, 1", {"1"}),
        ("PackJob.perform_async(1, size: 2)", {"2"}),
        ("PackJob.perform_bulk([[1], [1, 2]], batch_size: 9)", {"1", "2"}),
        ("PackJob.perform_bulk(ids.map { |id| [id, 1] })", {"2"}),
        ("PackJob.perform_bulk(ids.zip)", {"1"}),
        ("PackJob.push_bulk(ids) { |id| [id, 1, 2] }", {"3"}),
        ("Sidekiq::Client.push('class' => PackJob, 'args' => [1])", {"1"}),
        ("Sidekiq::Client.new.push({'class' => 'PackJob', 'args' => [], 'at' => 5})", {"0"}),
        ("Sidekiq::Client.push_bulk('class' => PackJob, 'args' => ids.map { [_1] })", {"1"}),
        ("Sidekiq::Client.enqueue_to(:low, PackJob, 1, 2)", {"2"}),
        ("PackJob.public_send(late ? :perform_async : :perform_inline, 1)", {"1"}),
        ("PackJob.perform_async(1) || raise", {"1"}),
        ("PackJob.perform_async(1)\nPackJob.send(how, 1, 2)", {"1", "?"}),
        ("[PackJob].each(&:perform_async)", {"0"}),
        ("job = late ? PackJob : nil\njob&.perform_async(1)", {"1"}),
        ("'pack_job'.camelize.constantize.perform_async(1)", {"1"}),
        ("'Old::PackMailer'.delete_prefix('Old::').sub('Mailer', 'Job').constantize.perform_async(1)", {"1"}),
        ("JOBS = {pack: PackJob}.freeze\nJOBS.fetch(kind).perform_async(1)", {"1"}),
        ("args = [1]\nargs << 2 if late\nPackJob.perform_async(*args)", {"1", "2"}),
        ("Old = PackJob\nOld.perform_async(1)", {"1"}),
        ("class PackJob; def self.later(id) = perform_in(5, id, 1); end\nPackJob.later(3)", {"2"}),
        ("module Bus; def self.put(job, *a) = job.perform_async(1, *a); end\nBus.put(PackJob, 2)", {"2"}),
        ("module Bus; def self.put(job, ...) = job.perform_async(...); end\nBus.put(PackJob, 2)", {"1"}),
        (
            'module Bus; def self.put(name) = "#{name.to_s.camelize}Job".constantize.perform_async(1); end\n'
            "Bus.put(:pack)",
            {"1"},
        ),
        (
            "class Later; def initialize(job) = @job = job; def call(id) = @job.perform_async(id); end\n"
            "Later.new(PackJob).call(1)",
            {"1"},
        ),
        ("class PackJob; def self.perform_async(*a) = super(0, *a); end\nPackJob.perform_async(1)", {"2"}),
        (
            "class Box; def initialize(job: PackJob) = @job = job; def go = @job.perform_async(1); end",
            {"1"},
        ),
        ("class Box; class_attribute :job, default: PackJob; def go = job.perform_async(1); end", {"1", "?"}),
        (
            "module Help; def put(job) = job.perform_async(1); end\nclass Box; def go = put(PackJob); end",
            {"1"},
        ),
        ("PackJob.perform_bulk(Box.pluck(:id, :size))", {"2"}),
        ("class Box; def job = PackJob; end\nbox.job.perform_async(1)", {"1"}),
        ("PackJob.perform_async(*row.values)", {"0", "?"}),
        ("PackJob.perform_async(1)\nOutbox.enqueue(PackJob, 1, 2)", {"1", "?"}),
        ("PackJob.perform_async(1)\nrow.kind.constantize.perform_async(1, 2)", {"1", "?"}),
        ("PackJob.perform_async(1)\nlogger.info(PackJob.name)\nx.is_a?(PackJob)\nPackJob::SIZE", {"1"}),
        ("PackJob.perform_async(1) # PackJob.perform_async\nputs 'PackJob.perform_async(1, 2)'", {"1"}),
        ("PackJob.perform_async(1)\n--- spec/pack_spec.rb\nPackJob.perform_async", {"1"}),
        ("--- lib/tasks/pack.rake\ntask(:pack) { PackJob.perform_async(1) }", {"1"}),
        ("Outbox.put(PackJob, 1, 2)\n--- jobcompat.toml\nwrappers.'Outbox.put' = {}", {"2"}),
        (
            "class Relay; def run = row.kind.constantize.perform_async(1); end\n"
            "--- jobcompat.toml\nsenders.Relay = ['Pack*']",
            {"1"},
        ),
    ],
)
def test_a_call_of_sidekiq(app, code, calls):
    assert app(SIDEKIQ + code).calls("PackJob") == calls


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("PackJob.set(wait: 5).perform_later(1, size: 2)", {"1 size"}),
        ("PackJob.perform_later(1, {size: 2})", {"2"}),
        ("PackJob.perform_later(1, 'size' => 2)", {'1 "size"'}),
        ("more = {a: 1}\nmore[:b] = 2 if late\nPackJob.perform_later(**more)", {"0 a", "0 a b"}),
        ("jobs = ids.map { PackJob.new(_1) }\nActiveJob.perform_all_later(*jobs)", {"1"}),
        ("PackJob.new(1, 2).enqueue(wait: 5)", {"2"}),
        ("ActiveJob.perform_all_later(ids.map { |id| PackJob.new(id, size: 1).set(wait: 5) })", {"1 size"}),
        (
            "class ApplicationJob; def self.soon(...) = set.perform_later(...); end\nPackJob.soon(a: 1)",
            {"0 a"},
        ),
        ("PackJob.perform_later(1)\nclass ApplicationJob; def self.soon(*a) = perform_later(*a); end", {"1"}),
        ("PackJob.perform_later(1)\nPackJob.perform_now(1, 2)", {"1"}),
    ],
)
def test_a_call_of_active_job(app, code, calls):
    assert app(ACTIVE_JOB + code).calls("PackJob") == calls


@pytest.mark.parametrize(
    ("files", "calls"),
    [
        ("--- config/schedule.yml\npack:\n  cron: '* * * * *'\n  class: PackJob\n  args: [1, 2]", {"2"}),
        ("--- config/sidekiq.yml\n:scheduler:\n  :schedule:\n    PackJob:\n      every: <%= 5 %>", {"0"}),
        (
            "--- config/schedule.yml\n- {cron: x, class: PackJob, args: {a: 1}, date_as_argument: true}",
            {"2"},
        ),
        (
            "--- config/recurring.yml\nproduction:\n  a: {class: PackJob, schedule: x, args: [1, {b: 2}]}\n"
            "test:\n  b: {class: PackJob, schedule: x}",
            {"1 b"},
        ),
        ("--- config/recurring.yml\na:\n  command: PackJob.perform_later(1)\n  schedule: x", {"1"}),
        ("--- config/schedule.rb\nevery(1.day) { runner 'PackJob.perform_later(1, 2)' }", {"2"}),
        ("config.good_job.cron = {a: {cron: 'x', class: 'PackJob', args: [1], kwargs: {b: 2}}}", {"1 b"}),
        ("Sidekiq::Cron::Job.load_from_hash!('a' => {'cron' => 'x', 'class' => 'PackJob'})", {"0"}),
        ("config.periodic { |all| all.register('x', 'PackJob', args: [1]) }", {"1"}),
    ],
)
def test_a_schedule(app, files, calls):
    found = app(ACTIVE_JOB + files)
    assert (found.calls("PackJob"), found.jobs["PackJob"].callers) == (calls, "schedule")


@pytest.mark.parametrize(
    ("code", "callers"),
    [
        ("", "none"),
        ("PackJob.perform_inline(1)", "inline"),
        ("PackJob.new.perform(1)", "inline"),
        ("class PackJob; def again = self.class.perform_in(5, 1); end", "itself"),
        ("Sidekiq::Cron::Job.create(name: 'a', cron: 'x', class: 'PackJob')", "stored-schedule"),
        (
            "Sidekiq::Cron::Job.load_from_hash(x)\n--- config/jobs.yml\na: {cron: x, class: PackJob}",
            "stored-schedule",
        ),
        ("--- config/recurring.yml\na: {command: PackJob, schedule: x}", "inline"),
        ("--- lib/clock.rb\nevery(60, 'pack') { PackJob.perform_async }", "schedule"),
        ("--- app/models/schedule.rb\nPackJob.perform_async", None),
        ("--- config/charts.yml\nPackJob: {every: 5}", "none"),
        ("row.job.perform_async(1)", "unresolved"),
    ],
)
def test_what_else_sends_a_job(app, code, callers):
    assert app(SIDEKIQ + code).jobs["PackJob"].callers == callers


def test_a_constant_is_looked_up_where_it_stands(app):
    found = app("""
        class PackJob; include Sidekiq::Job; def perform(*); end; end
        module Depot
          class PackJob < ::PackJob; end
          class Near; def go = PackJob.perform_async(1); end
        end
        class Depot::Far; def go = PackJob.perform_async(1, 2); end
    """)
    assert (found.calls("Depot::PackJob"), found.calls("PackJob")) == ({"1"}, {"2"})


@pytest.mark.parametrize("cls", ["PackJob", "ApplicationJob"])
def test_a_job_that_runs_on_the_spot_may_be_queued_by_its_own_retry(app, cls):
    found = app(ACTIVE_JOB + f"class {cls}; retry_on Timeout::Error; end\nPackJob.perform_now(1)")
    assert found.jobs["PackJob"].input and found.calls("PackJob") == {"1", "?"}


def test_a_mailers_method_is_a_job_only_where_it_is_delivered_later(app):
    found = app("""
        class PostMailer < ActionMailer::Base
          def sent(id); end
          def lost(id); end
          def late(id); end
          private
          def sign; end
        end
        mail = PostMailer.with(user: user).sent(1)
        mail.deliver_later(wait: 5)
        PostMailer.lost(1).deliver_now
        def post(mail) = mail.deliver_later
        post(PostMailer.late(1))
    """)
    assert {id: found.calls(id) for id in found.jobs} == {
        "PostMailer#sent": {"1 with"},
        "PostMailer#late": {"1"},
    }
    assert [list(each.functions) for each in found.contracts if each.functions] == [["PostMailer#lost"]]


@pytest.mark.parametrize(
    ("code", "words", "setting"),
    [
        ("class Relay; def run = kind.constantize.perform_async; end", "not known", 'senders."Relay#run"'),
        ("Outbox.put(PackJob)", "cannot be followed", 'jobs."PackJob".other-calls'),
        ("PackJob.perform_async(*row)", "the arguments", 'jobs."PackJob" = {calls'),
        ("Gem::SomeJob.perform_async(1)", "`Gem::SomeJob`", ""),
        ("class PackJob; sidekiq_options retry: Settings.tries; end", "retried", "assume-retries"),
        ("PackJob.perform_async\n--- config/sidekiq.yml\n:queues: [low]", 'the queue "default"', ""),
        ("--- config/schedule.yml\ncron: [", "not read", ""),
        ('eval("class #{kind}Job < ApplicationJob; end")', "`eval` makes", ""),
        ("Object.const_set(name, Class.new(ApplicationJob))", "`const_set` makes", ""),
        ("eval('1 + 1')\nclass Box; end\nBox.delay.send(name)", "`delay`", ""),
    ],
)
def test_what_cannot_be_resolved_is_remarked(app, code, words, setting):
    (remark,) = app(SIDEKIQ + code).remarks
    assert words in remark.message and remark.setting.startswith(setting)
