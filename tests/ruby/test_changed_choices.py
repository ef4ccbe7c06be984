"""Changes to which value a setting has in production, with the errors that they call for."""

import pytest

from ruby_apps import ON_SIDEKIQ, QUEUE, UNPROVEN, active_job, cases, sidekiq

PERFORM, LIVE, SWAPPED = "def perform(a); end", "Rails.env.production?", "«:a : :b→:b : :a»"
FLAG = "USE_NEW = «false→true»\n"
BOTH = "\n--- config/sidekiq.yml\n:queues: [a, b]\n"


def queued(queue, more=""):
    return sidekiq(f"sidekiq_options queue: {queue}\n{PERFORM}", more=more)


def queued_as(queue):
    return active_job(f"queue_as {queue}\n{PERFORM}", more=ON_SIDEKIQ)


def sent_to(queue, start=""):
    return sidekiq(PERFORM, more=f"def ship(box)\n{start}PackJob.set(queue: {queue}).perform_async(1)\nend\n")


BRANCHES = "«if→unless» ENV['NEW']\nsidekiq_options queue: {}\nelse\nsidekiq_options queue: {}\nend\n"
QUEUES = {
    "environments exchange their queues": (queued(f"{LIVE} ? {SWAPPED}"), QUEUE),
    "in a `case`": (queued("(case Rails.env\nwhen 'production' then «:a→:b»\nelse «:b→:a»\nend)"), QUEUE),
    "or in a table": (queued("{'production' => «:a→:b», 'staging' => «:b→:a»}[Rails.env]"), QUEUE),
    "or under Active Job": (queued_as(f"{LIVE} ? {SWAPPED}"), QUEUE),
    "workers read both": (queued(f"{LIVE} ? {SWAPPED}") + BOTH, ""),
    "the test is put otherwise": (queued(f"«{LIVE} ? :a : :b→Rails.env != 'production' ? :b : :a»"), ""),
    "only the tests' queue changes": (queued("Rails.env.test? ? «:b→:c» : :a"), ""),
    "a flag is turned": (queued("USE_NEW ? :b : :a", FLAG), QUEUE),
    "or negated": (queued("LIVE ? :a : :b", f"LIVE = «→!»{LIVE}"), QUEUE),
    "or goes with the queue that it ruled out": (queued("«USE_NEW ? :b : :a→:b»", "USE_NEW = true"), ""),
    "a variable's queues change places": (queued(f"ENV['NEW'] ? {SWAPPED}"), UNPROVEN),
    "and workers read both": (queued(f"ENV['NEW'] ? {SWAPPED}") + BOTH, ""),
    "or the test is turned with them": (queued(f"ENV['NEW'] «==→!=» '1' ? {SWAPPED}"), ""),
    "its default is turned": (queued("NEW ? :b : :a", "NEW = ENV.fetch('NEW', '«0→1»') == '1'"), UNPROVEN),
    "a flag of the configuration is": (
        queued("Rails.configuration.x.split ? :b : :a")
        + "--- config/environments/production.rb\nconfig.x.split = «false→true»",
        UNPROVEN,
    ),
    "a method chooses": (
        queued("Lanes.main")
        + "module Lanes\ndef self.main\nreturn :a «if→unless» ENV['A'] && ENV['B']\n:b\nend\nend",
        UNPROVEN,
    ),
    "the test around two macros is turned": (sidekiq(BRANCHES.format(":a", ":b") + PERFORM), UNPROVEN),
    "or with them": (sidekiq(BRANCHES.format("«:a→:b»", "«:b→:a»") + PERFORM), ""),
    "a block asks a setting": (queued_as(f"{{ Settings.split? ? {SWAPPED} }}"), UNPROVEN),
    "or the job's data": (queued_as(f"{{ Box.find(arguments.first).big? ? {SWAPPED} }}"), ""),
    "a call's flag is turned": (sent_to("USE_NEW ? :b : :a") + FLAG, QUEUE),
    "or only says whether it is made": (sent_to(":a", "return if USE_NEW\n") + FLAG, ""),
    "or is in its options": (
        sidekiq(
            PERFORM, more=FLAG + "options = {queue: USE_NEW ? :b : :a}\nPackJob.set(options).perform_async(1)"
        ),
        QUEUE,
    ),
    "a call's variable chooses otherwise": (sent_to(f"ENV['NEW'] ? {SWAPPED}"), UNPROVEN),
    "workers exchange their lists": (
        queued(":a", f"Sidekiq.configure_server {{ |c| c.queues = {LIVE} ? «%w[a] : %w[b]→%w[b] : %w[a]» }}"),
        UNPROVEN,
    ),
    "a job's pools change places": (queued("'a', pool: ENV['NEW'] ? «A : B→B : A»"), UNPROVEN),
    "a call asks its data": (sent_to(f"box.big? ? {SWAPPED}"), ""),
}


def configuring(code):
    return active_job(PERFORM, more=f"--- config/application.rb\n{code}")


def exchanged(setting, one, other):
    line = "\n--- config/environments/{}.rb\nconfig.active_job.{} = «{}→{}»"
    return line.format("production", setting, one, other) + line.format("staging", setting, other, one)


ADAPTER, PREFIX = "config.active_job.queue_adapter = ", "config.active_job.queue_name_prefix = "
SIDEKIQ = f"{ADAPTER}:sidekiq\n"
OF_ACTIVE_JOB = {
    "files exchange their adapters": (configuring(exchanged("queue_adapter", ":sidekiq", ":que")), UNPROVEN),
    "or their prefixes": (configuring(SIDEKIQ + exchanged("queue_name_prefix", "'a'", "'b'")), QUEUE),
    "branches exchange theirs": (configuring(f"{ADAPTER}{LIVE} ? «:que : :async→:async : :que»"), UNPROVEN),
    "or by a variable": (configuring(f"{ADAPTER}ENV['Q'] ? «:que : :sidekiq→:sidekiq : :que»"), UNPROVEN),
    "development gets another": (configuring(f"{SIDEKIQ}«→{ADAPTER}:que if Rails.env.development?»"), ""),
    "production loses its prefix": (configuring(f"{SIDEKIQ}{PREFIX}'a'«→ unless {LIVE}»"), QUEUE),
    "a flag overrules it": (configuring(f"{FLAG}{SIDEKIQ}{PREFIX}'a'\n{PREFIX}'b' if USE_NEW"), QUEUE),
}


def stored(options, start=""):
    return sidekiq(PERFORM, more=f"{start}\nSidekiq.configure_server {{ |c| c.redis = {options} }}")


IN_REDIS = {
    "addresses change places": (
        stored(f"{{url: {LIVE} ? «'redis://a' : 'redis://b'→'redis://b' : 'redis://a'»}}"),
        UNPROVEN,
    ),
    "or databases": (stored("{db: ENV['NEW'] ? «0 : 1→1 : 0»}"), UNPROVEN),
    "with their test": (stored("{db: «→!»ENV['NEW'] ? «0 : 1→1 : 0»}"), ""),
    "a namespace's condition is turned": (
        stored("options", "options = {}\noptions[:namespace] = 'a' «if→unless» ENV['SHARED']"),
        UNPROVEN,
    ),
    "or that of all options": (stored("{namespace: 'a'} «if→unless» " + LIVE), UNPROVEN),
    "a pool's namespace changes": (stored("Pool.new { Redis::Namespace.new('«a→b»', redis: x) }"), UNPROVEN),
    "or its size": (stored("Pool.new(size: «1→2») { Redis::Namespace.new('a', redis: x) }"), ""),
    "the address is another variable": (stored("{url: ENV['«REDIS→JOBS»_URL']}"), UNPROVEN),
    "or has another default": (stored("{url: ENV.fetch('REDIS_URL', 'redis://jobs/«0→1»')}"), UNPROVEN),
    "which is for developers": (stored("{url: ENV.fetch('REDIS_URL') { 'redis://localhost/«0→1»' }}"), ""),
    "or is fetched": (stored("{url: ENV«['JOBS_URL']→.fetch('JOBS_URL')»}"), ""),
    "Sidekiq's own is stated": (stored("{size: 5«→, url: ENV['REDIS_URL']»}"), ""),
    "the password changes": (stored("{url: 'redis://:«a→b»@jobs/1'}"), ""),
}


@pytest.mark.parametrize(("source", "expected"), cases(QUEUES, OF_ACTIVE_JOB, IN_REDIS))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
