"""Changes to what the lambdas of a class's macros need of a job, with the errors that they call for."""

import pytest

from ruby_apps import NEW_KEY, ON_SIDEKIQ, REJECTED, UNPROVEN, active_job, cases, sidekiq

BY_SYMBOLS, OPTIONAL = "{a: x«→, b: y»}", "def perform(a, b = nil); end"


def declaring(macro, sent=NEW_KEY, perform="def perform(data) = use(data['a'])", kind=sidekiq):
    return kind(f"{macro}\n{perform}", sent)


def throttled(code, *more):
    return declaring(f"sidekiq_throttle(concurrency: {{limit: 1, key_suffix: {code}}})", *more)


def active(macro, sent=BY_SYMBOLS):
    return declaring(macro, sent, "def perform(data) = use(data[:a])", active_job)


FETCHING = "->(h) { h.fetch('«a→b»') }"
THROTTLES = {
    "a throttle needs a new key": (throttled(FETCHING), UNPROVEN),
    "or one that was sent": (throttled(FETCHING, "a: x, b: y"), ""),
    "or may use it": (throttled("->(h) { [h['a']«→, h['b']»] }"), ""),
    "it takes them all": (throttled("->(*all) { all.first.fetch('«a→b»') }"), UNPROVEN),
    "it is in a constant": (throttled("KEY") + f"KEY = {FETCHING}", UNPROVEN),
    "or shared": (
        declaring("sidekiq_throttle_as :api")
        + f"Sidekiq::Throttled::Registry.add(:api, threshold: {{period: {FETCHING}}})",
        UNPROVEN,
    ),
    "or in a macro of the app's": (
        declaring(f"def self.slow = sidekiq_throttle(threshold: {{limit: {FETCHING}}})\nslow"),
        UNPROVEN,
    ),
    "or on an Active Job": (
        active(f"sidekiq_throttle(threshold: {{key_suffix: {FETCHING}}})") + ON_SIDEKIQ,
        UNPROVEN,
    ),
    "it needs a new argument": (throttled("->(x, y« = 1→») { x }", "x«→, y»", OPTIONAL), REJECTED),
    "or one that some jobs lack": (
        throttled("->(x, y« = 1→») { x }", "x, y", OPTIONAL) + "«PackJob.perform_async(x)→»",
        REJECTED,
    ),
    "it did not take what is passed now": (throttled("->(x«→, y = 1») { x }", "x«→, y»", OPTIONAL), REJECTED),
    "or it did": (throttled("->(x, y = 1) { x }", "x«→, y»", OPTIONAL), ""),
    "a proc takes any": (throttled("proc { |x| x }", "x«→, y»", OPTIONAL), ""),
    "a throttle is added": (
        declaring("«→sidekiq_throttle(threshold: {key_suffix: ->(h) { h.fetch('a').to_s }})»", "a: x"),
        "",
    ),
}
LOCK = "sidekiq_options lock: :until_executed, lock_args_method: "
LOCKS = {
    "a lock needs a new key": (declaring(LOCK + "->(list) { [list[0].fetch('«a→b»')] }"), UNPROVEN),
    "or its method does": (declaring(LOCK + ":key\ndef self.key(all) = all[0].fetch('«a→b»')"), REJECTED),
    "it takes any number of arguments": (declaring(LOCK + "->(a) { [a.first] }", "x«→, y»", OPTIONAL), ""),
}
B = "arguments.first.fetch(:«a→b»)"
LIMIT = "limits_concurrency key: ->(data) { data.fetch(:«a→b») }"
OF_ACTIVE_JOB = {
    "GoodJob's limit needs a new key": (
        active(f"good_job_control_concurrency_with(perform_limit: -> {{ {B} }})"),
        UNPROVEN,
    ),
    "its key is stored with the job": (active(f"good_job_control_concurrency_with(key: -> {{ {B} }})"), ""),
    "but not that of a rule": (active(f"good_job_concurrency_rule(key: -> {{ {B} }})"), UNPROVEN),
    "Solid Queue's key is stored": (active(LIMIT), ""),
    "and made anew for a retry": (active(f"retry_on Timeout::Error\n{LIMIT}"), UNPROVEN),
    "the queue is chosen by the sender": (active(f"queue_with_priority {{ {B} }}"), ""),
    "a callback's job is no argument": (
        active("before_perform { |job| job.fetch(:«a→b») }"),
        "",
    ),
}
KEYWORDS = "def perform(a:, b: nil); end"


def limited(code, sent="a: x«→, b: y»", perform=KEYWORDS):
    return declaring(f"retry_on Timeout::Error\nlimits_concurrency key: {code}", sent, perform, active_job)


WITH_KEYWORDS = {
    "a lambda declares a new keyword": (limited("->(a:«→, b:», **) { a }"), REJECTED),
    "or one that was sent": (limited("->(a:«→, b:», **) { a }", "a: x, b: y"), ""),
    "or has a default for it": (limited("->(a:«→, b: nil», **) { a }"), ""),
    "on which it fails": (limited("->(a:, b: nil) { «a→b.upcase» }"), REJECTED),
    "or declares it first": (limited("->(«→b:, »a:, **) { a }"), REJECTED),
    "or fetches it from the rest": (limited("->(a:, **rest) { «a→rest.fetch(:b)» }"), REJECTED),
    "a proc declares it": (limited("proc { |a:«→, b:», **| a }"), REJECTED),
    "the task takes a hash for them": (
        limited("->(id«→, b:», **) { id }", "x, a: x«→, b: y»", "def perform(id, options = {}); end"),
        REJECTED,
    ),
    "or takes them all": (
        limited("->(id«→, b:», **) { id }", "x, a: x«→, b: y»", "def perform(id, **options); end"),
        REJECTED,
    ),
    "it did not take the keyword that is passed now": (limited("->(a:«→, b: nil») { a }"), REJECTED),
    "or took it": (limited("->(a:, b: nil) { a }"), ""),
    "a throttle gets no keywords": (throttled("->(«h→a:») { 1 }", "a: x"), REJECTED),
    "even from an Active Job": (
        declaring(
            "sidekiq_throttle(threshold: {key_suffix: ->(«h→a:») { 1 }})", "a: x", KEYWORDS, active_job
        ),
        REJECTED,
    ),
    "so the hash is one argument too many": (throttled("->(«h→a: nil») { 1 }", "a: x"), REJECTED),
    "but it may have one with a default": (throttled("->(h«→, b: nil») { 1 }", "a: x"), ""),
    "another macro's keywords are not the job's": (
        declaring("on_error ->(error:«→, attempt:») { 1 }", "a: x«→, b: y»", KEYWORDS, active_job),
        "",
    ),
}
UNKNOWN = {
    "any macro's lambda needs a new key": (declaring(f"rate by: {FETCHING}"), UNPROVEN),
    "or its block does, of the list": (declaring("rate { |args| args[0].fetch('«a→b»') }"), UNPROVEN),
    "or of `arguments`": (active(f"rate by: -> {{ {B} }}"), UNPROVEN),
    "it names the job's parameters": (declaring("rate ->(a«→, b») { a }", "x«→, y»", OPTIONAL), REJECTED),
    "or others": (declaring("on_error ->(job, error) { error.message }", "x«→, y»", OPTIONAL), ""),
    "it needs a key that no call has": (declaring("on_error { |job| job.fetch('«jid→class»') }"), ""),
}


@pytest.mark.parametrize(
    ("source", "expected"), cases(THROTTLES, LOCKS, OF_ACTIVE_JOB, WITH_KEYWORDS, UNKNOWN)
)
def test_a_change(errors, source, expected):
    assert errors(source) == expected
