"""Changes to what Sidekiq's middleware and hooks need of a job, with the errors that they call for."""

import pytest

from ruby_apps import NEW_KEY, ON_SIDEKIQ, REJECTED, UNPROVEN, UNREAD, active_job, cases, mailer, sidekiq

PERFORM = "def perform(a); end"
SET, FIND = "job['shop'] = Current.shop", "Shop.find(job['shop'])"
CHAINS = """
class Sending; def call(cls, job, queue, pool)\n{}\nyield\nend; end
class Serving; def call(worker, job, queue)\n{}\nyield\nend; end
Sidekiq.configure_client {{ |c| c.client_middleware {{ |chain| chain.add Sending }} }}
Sidekiq.configure_server {{ |c| c.server_middleware {{ |chain| {} }} }}
"""
OTHER = "class BoxJob; include Sidekiq::Job; def perform; end; end\n"


def chains(sending, serving, added="chain.add Serving", kind=sidekiq):
    return kind(PERFORM, more=CHAINS.format(sending, serving, added))


def exhausted(code, options):
    job = sidekiq(f"sidekiq_retries_exhausted {{ |job| {code} }}\n{PERFORM}")
    return job.replace(".perform_async", f".set({options}).perform_async")


def around(serving, sent=NEW_KEY, perform="def perform(h) = use(h['a'])", kind=sidekiq, sending=""):
    return kind(perform, sent, CHAINS.format(sending, serving, "chain.add Serving"))


B, FIRST = "job['args'].first['b']", "h = job['args'].first\n"
WRAPPED_B = "job['args'].first['arguments'].first['b']"
APPENDING = "job['args'] << {'a' => 1, 'b' => 2}"
IN_THE_ARGUMENTS = {
    "middleware needs a new key of an argument": (around(f"«→{B}.upcase»"), REJECTED),
    "or one that calls passed": (around(f"«→{B}.upcase»", "a: x, b: y"), ""),
    "or may use it": (around(f"«→Shop.find({B}) if {B}»"), ""),
    "or fetches it from the last": (around("«→job['args'].last.fetch('b')»"), REJECTED),
    "or needs it of any hash": (around(FIRST + "«→h.fetch('b') if h.is_a?(Hash)»"), UNPROVEN),
    "or needs it of another class's": (around(f"«→{B}.upcase if worker.is_a?(BoxJob)»") + OTHER, ""),
    "or drops the jobs without it": (around(f"«→return unless {B}»"), UNPROVEN),
    "or needs a new argument": (
        around("«→Shop.find(job['args'][1])»", "x«→, y»", "def perform(a, b = 1); end"),
        REJECTED,
    ),
    "or one of `*args`": (
        around("«→job['args'][1].fetch('b')»", "x, " + NEW_KEY, "def perform(*args); end"),
        REJECTED,
    ),
    "or reads another key than was sent": (around("use(job['args'][0]['«b→c»'])", "a: x, b: y"), UNREAD),
    "or only logs the arguments": (
        around("«→logger.info(job['args'].last)»", "x«→, y»", "def perform(a, b = 1); end"),
        "",
    ),
    "its test does not guard the job": (
        around(f"use if {B}", perform="def perform(h) = late? && use(«→h['b'].strip»)"),
        UNPROVEN,
    ),
    "nor does the job's guard it": (
        around(f"«→{B}.strip if late?»", perform="def perform(h)\nship\nuse if h['b']\nend"),
        UNPROVEN,
    ),
    "a job without a hash takes one more": (
        around("h = job['args'].last\nuse(h['b']) if h.is_a?(Hash)", "x«→, y»", "def perform(a, b = 1); end"),
        "",
    ),
    "nor is its first hash Active Job's": (
        around("job['args'][0].fetch('job_class') if job['wrapped']", "«→a: x»", "def perform(h = {}); end"),
        "",
    ),
    "it needs one within Active Job's hash": (
        around(f"«→{WRAPPED_B}.upcase»", "{a: x«→, b: y»}", "def perform(h); end", active_job) + ON_SIDEKIQ,
        REJECTED,
    ),
    "or a keyword there": (
        around(f"«→{WRAPPED_B}.upcase»", NEW_KEY, "def perform(a:, b: nil); end", active_job) + ON_SIDEKIQ,
        REJECTED,
    ),
    "or one that was there": (
        around(f"«→{WRAPPED_B}.upcase»", "{a: x, b: y}", "def perform(h); end", active_job) + ON_SIDEKIQ,
        "",
    ),
    "it needs more of what middleware appends": (
        around("h = job['args'].pop\n«→h.fetch('b')»", "x", sending=APPENDING),
        UNPROVEN,
    ),
    "or may use more": (around("h = job['args'].pop\nuse(«→h['b']»)", "x", sending=APPENDING), ""),
}


def mailing(serving, call="sent(a: x«→, b: y»)", action="def sent(h); end"):
    mail = mailer(action, f"{call}.deliver_later")
    return mail + CHAINS.format("", f"«→{serving}»", "chain.add Serving") + ON_SIDEKIQ


MAIL = "job['args'][0]['arguments']"
WITH_B, IS_MAIL = "with(a: x«→, b: y»).sent(1)", "job['wrapped'] == 'ActionMailer::MailDeliveryJob'"
IN_A_MAIL = {
    "middleware needs a new key of a mail": (mailing(f"{MAIL}[3]['args'][0].fetch('b')"), REJECTED),
    "or one that it had": (mailing(f"{MAIL}[3]['args'][0].fetch('b')", "sent(a: x, b: y)"), ""),
    "or a keyword of it": (
        mailing(f"{MAIL}.last['args'].last.fetch('b') if {IS_MAIL}", action="def sent(a:, b: 1); end"),
        REJECTED,
    ),
    "or a new param": (
        mailing(f"*, mail = {MAIL}\nmail['params'].fetch('b') if {IS_MAIL}", WITH_B),
        UNPROVEN,
    ),
    "or digs for it": (
        mailing("Shop.find(job.dig('args', 0, 'arguments', 3, 'params', 'b'))", WITH_B),
        REJECTED,
    ),
    "or may use it": (mailing(f"use({MAIL}[3].dig('params', 'b'))", WITH_B), ""),
    "a mail's first argument is not the job's": (mailing(f"{MAIL}[0].fetch('b') if late?"), ""),
}
RAILS_5, RAILS_6 = (f"config.load_defaults {version}\n" for version in ("5.2", "6.0"))
OLD_B, IS_OLD = f"{MAIL}[3].fetch('b')", "job['wrapped'] == 'ActionMailer::DeliveryJob'"
IN_A_MAIL_OF_RAILS_5 = {
    "middleware needs a new key of an old mail": (mailing(OLD_B) + RAILS_5, REJECTED),
    "or one that was always there": (mailing(OLD_B, "sent(a: x, b: y)") + RAILS_5, ""),
    "or may use that": (mailing(f"use({MAIL}[3]['b'])") + RAILS_5, ""),
    "the app states no defaults": (mailing(f"{MAIL}.last.fetch('b') if {IS_OLD}"), UNPROVEN),
    "or has those of Rails 6": (mailing(f"{MAIL}.last.fetch('b') if {IS_OLD}") + RAILS_6, ""),
    "and keeps the old job": (
        mailing(OLD_B) + RAILS_6 + "config.action_mailer.delivery_job = 'ActionMailer::DeliveryJob'",
        REJECTED,
    ),
    "it needs a keyword of an old mail": (
        mailing(OLD_B, action="def sent(a:, b: 1); end") + RAILS_5,
        REJECTED,
    ),
    "or a new argument of it": (
        mailing(f"Shop.find({MAIL}[4])", "sent(x«→, y»)", "def sent(a, b = nil); end") + RAILS_5,
        REJECTED,
    ),
    "or drops the names first": (mailing(f"{MAIL}.drop(3).first.fetch('b')") + RAILS_5, REJECTED),
    "or unpacks them": (mailing(f"_, _, _, *given = {MAIL}\ngiven[0].fetch('b')") + RAILS_5, REJECTED),
    "params come before the arguments": (mailing(OLD_B, WITH_B) + RAILS_5, REJECTED),
    "which then come later": (
        mailing(f"{MAIL}[4].fetch('b')", "with(c: 1).sent(a: x«→, b: y»)") + RAILS_5,
        REJECTED,
    ),
    "it reads only the names": (
        mailing(f"use({MAIL}[0].underscore, {MAIL}[1].to_sym)", "sent(x«→, y»)", "def sent(a, b = 1); end")
        + RAILS_5,
        "",
    ),
    "a newer Rails has the old defaults": (mailing(f"{MAIL}[3]['args'][0].fetch('a')") + RAILS_5, ""),
}
BESIDE_THEM = {
    "middleware needs a new key": (chains(f"«→{SET}»", f"«→{FIND}»"), UNPROVEN),
    "or one that was sent": (chains(SET, f"«→{FIND}»"), ""),
    "or merged in": (chains("job.merge!('shop' => 1)", f"«→{FIND}»"), ""),
    "or sent at times": (chains(f"{SET} if open?", f"«→{FIND}»"), UNPROVEN),
    "or not sent by workers": (
        chains(SET, f"«→{FIND}»") + OTHER.replace("; end; end", "; PackJob.perform_async(1); end; end"),
        UNPROVEN,
    ),
    "it tests for the key": (chains(f"«→{SET}»", f"«→{FIND} if job['shop']»"), ""),
    "or goes on without it": (chains(f"«→{SET}»", f"«→return yield unless job['shop']\n{FIND}»"), ""),
    "or drops the job": (chains(f"«→{SET}»", "«→return unless job['shop']»"), UNPROVEN),
    "or yields only with it": (
        chains(f"«→{SET}»", "").replace("queue)\n\nyield", "queue)\nyield«→ if job['shop']»"),
        UNPROVEN,
    ),
    "it needs one of Sidekiq's": (chains("", "«→Time.at(job['enqueued_at'])»"), ""),
    "it is only now added": (chains("", FIND, "«→chain.add Serving»"), UNPROVEN),
    "or never": (chains("", f"«→{FIND}»", ""), ""),
    "the key goes with its reader": (chains(f"«{SET}→»", f"«{FIND}→»"), UNPROVEN),
    "or after it": (chains(f"«{SET}→»", ""), ""),
    "Active Job goes through it too": (chains("", f"«→{FIND}»", kind=active_job) + ON_SIDEKIQ, UNPROVEN),
    "a hook needs a new key": (exhausted(f"«→{FIND}»", "queue: 'default'«→, shop: 1»"), UNPROVEN),
    "or one that was set": (exhausted(f"«→{FIND}»", "shop: 1"), ""),
}


@pytest.mark.parametrize(
    ("source", "expected"), cases(IN_THE_ARGUMENTS, IN_A_MAIL, IN_A_MAIL_OF_RAILS_5, BESIDE_THEM)
)
def test_a_change(errors, source, expected):
    assert errors(source) == expected


def test_middleware_that_tests_the_class_needs_nothing_of_others(app):
    found = app(chains("", f"{FIND} if job['class'] == 'BoxJob'") + OTHER)
    assert found.schema("BoxJob")["labels"]["needed"] == ["shop"]
    assert not found.schema("PackJob").get("labels")
