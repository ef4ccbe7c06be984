"""Changes to the classes and the parameters of jobs, with the errors that they call for."""

import pytest

from ruby_apps import (
    MODELS,
    NEW,
    NEW_KEY,
    NO_WORKER,
    ON_SIDEKIQ,
    REJECTED,
    REMOVED,
    RENAMED,
    UNPROVEN,
    active_job,
    cases,
    mailer,
    new_job,
    reading,
    sidekiq,
    viewing,
)

SIGNATURES = {
    "a parameter is added with its argument": (sidekiq("def perform(a«→, b»); end", "1«→, 2»"), REJECTED),
    "an unused one gets an underscore": (sidekiq("def perform(a, «b→_b»); end", "1, 2"), ""),
    "two change places": (sidekiq("def perform(«a, b→b, a»); end", "«x, y→y, x»"), "INTENT_CHANGED"),
    "a default changes": (sidekiq("«N = 1→N = 2»\ndef perform(a, b = N); end"), "INTENT_CHANGED"),
    "a default is written otherwise": (sidekiq("def perform(a, b = «Time.now→Time.now()»); end"), ""),
    "a computed default changes": (sidekiq("def perform(a, b = «5→6».minutes); end"), "INTENT_CHANGED"),
    "a keyword that Sidekiq cannot pass goes": (sidekiq("def perform(a«, b: 1→»); end", "*row"), ""),
    "a keyword is required of Sidekiq": (sidekiq("def perform(a, «b→b:»); end", "1, b: 2"), REJECTED),
    "an id becomes a record": (
        active_job("def perform(«user_id→user»); end", "«user.id→user»"),
        UNPROVEN,
    ),
    "it takes records of one more class": (
        active_job(
            "def perform(it); end",
            "Box.find(1)",
            "class Box; end; class Bag; end\n«→PackJob.perform_later(Bag.find(1))»",
        ),
        "",
    ),
    "an id becomes a list": (
        sidekiq("def perform(a) = «use(a)→a.each { use(_1) }»", "«box.id→[box.id]»"),
        UNPROVEN,
    ),
    "an id becomes a hash": (sidekiq("def perform(a) = use(a«→['id']»)", "«box.id→{id: box.id}»"), UNPROVEN),
    "a concern's method changes": (
        "module Packing; extend ActiveSupport::Concern; included { include Sidekiq::Job }\n"
        "def perform(a«→, b»); end; end\nclass PackJob; include Packing; end\nPackJob.perform_async(1«→, 2»)",
        REJECTED,
    ),
    "a reopened class takes more": (
        sidekiq(
            "def perform(a); end", more="--- lib/patch.rb\n«→class PackJob; def perform(a, b); end; end»"
        ),
        REJECTED,
    ),
    "a module is put before it": (
        sidekiq("«→prepend Timed»\ndef perform(a); end", more="module Timed; def perform(*) = super; end"),
        "",
    ),
    "what a base class hands its arguments to": (
        "class Base; include Sidekiq::Job; def perform(*args) = time { run(*args) }; end\n"
        "class PackJob < Base; def run(a«→, b = 1»); end; end\nPackJob.perform_async(1«→, 2»)",
        REJECTED,
    ),
    "unpacked arguments change places": (
        sidekiq("def perform(*args)\n«a, b→b, a» = args\nend", "«x, y→y, x»"),
        "INTENT_CHANGED",
    ),
    "arguments that are taken by index": (
        sidekiq("def perform(*args)\n«→b = args.first»\na = args[«0→1»]\nend", "«→y, »x"),
        "INTENT_CHANGED",
    ),
    "or from the end": (
        sidekiq("def perform(*args) = use(args.«last→first»)", "x, y"),
        f"INTENT_CHANGED {UNPROVEN}",
    ),
    "a default before a required parameter": (sidekiq("def perform(a = 1, b«→, c»); end", "1, 2"), UNPROVEN),
    "a job that can be interrupted": (
        "class PackJob; include Sidekiq::IterableJob; def build_enumerator(a«→, b», cursor:); end; end\n"
        "PackJob.perform_async(1«→, 2»)",
        REJECTED,
    ),
    "it moves to Active Job": (
        "class PackJob «; include Sidekiq::Job→< ActiveJob::Base»; def perform(a); end; end\n"
        "PackJob.«perform_async→perform_later»(1)",
        REJECTED,
    ),
}
IDS = {
    "a rename": (
        "class «A→B»Job; include Sidekiq::Job; def perform; end; end\n«A→B»Job.perform_async",
        RENAMED,
    ),
    "a rename with an alias": (
        "class «A→B»Job; include Sidekiq::Job; def perform; end; end\n«→AJob = BJob»\n«A→B»Job.perform_async",
        "",
    ),
    "a module's rename with an alias": (
        "module «A→B»; class Job; include Sidekiq::Job; def perform; end; end; end\n«→A = B»\n"
        "«A→B»::Job.perform_async",
        "",
    ),
    "a class goes, and its schedule stays": (
        sidekiq("def perform(a); end")
        + "«class AJob; include Sidekiq::Job; def perform; end; end→»\n"
        + "--- config/schedule.yml\na: {cron: x, class: AJob}",
        REMOVED,
    ),
    "a class goes with its schedule": (
        sidekiq("def perform(a); end")
        + "«class AJob; include Sidekiq::Job; def perform; end; end→»\n"
        + "--- config/schedule.yml\n«a: {cron: x, class: AJob}→»",
        "",
    ),
    "an unused base class goes": (
        "«class Base; include Sidekiq::Job; def perform(a); end; end→»\n"
        "class AJob «< Base→; include Sidekiq::Job»; def perform(a); end; end\nAJob.perform_async(1)",
        "",
    ),
}
NEW_ACTIVE = "class AJob < ActiveJob::Base; {}; def perform; end; end\nAJob.perform_later\n"
NEW_JOBS = {
    "Sidekiq retries it": (new_job(NEW.format("", "")), ""),
    "not without retries": (new_job(NEW.format("sidekiq_options retry: false", "")), NO_WORKER),
    "nor with a few": (new_job(NEW.format("sidekiq_options retry: 4", "")), NO_WORKER),
    "five last long enough": (new_job(NEW.format("sidekiq_options retry: 5", "")), ""),
    "the workers allow few": (
        new_job(NEW.format("", "")) + "--- config/sidekiq.yml\n:max_retries: 1",
        NO_WORKER,
    ),
    "Delayed Job makes few attempts": (
        new_job(NEW_ACTIVE.format(""))
        + "config.active_job.queue_adapter = :delayed_job\nDelayed::Worker.max_attempts = 2",
        NO_WORKER,
    ),
    "nor where a call turns them off": (new_job(NEW.format("", ".set(retry: 0)")), NO_WORKER),
    "nor where the app does": (
        new_job(NEW.format("", "") + "Sidekiq.default_job_options = {'retry' => false}"),
        NO_WORKER,
    ),
    "nor where that is not known": (new_job(NEW.format("sidekiq_options retry: Env.tries", "")), NO_WORKER),
    "unless the settings say so": (
        new_job(
            NEW.format("sidekiq_options retry: Env.tries", "") + "--- jobcompat.toml\nassume-retries = true"
        ),
        "",
    ),
    "Active Job on Sidekiq": (
        new_job(NEW_ACTIVE.format("discard_on ActiveRecord::RecordNotFound")) + ON_SIDEKIQ,
        "",
    ),
    "one that discards all": (new_job(NEW_ACTIVE.format("discard_on StandardError")) + ON_SIDEKIQ, NO_WORKER),
    "production has another adapter": (
        new_job(NEW_ACTIVE.format(""))
        + ON_SIDEKIQ
        + "--- config/environments/production.rb\nconfig.active_job.queue_adapter = :solid_queue",
        NO_WORKER,
    ),
}
SIG = "sig {{ params({}).void }}\ndef perform({}); end"
LOCATOR = "GlobalID::Locator.use(:shop) { |id| id.model_class.«find→find_by_uuid»(id.model_id) }"
OBSTACLES = {
    "perform becomes private": (sidekiq("«→private»\ndef perform(a); end"), UNPROVEN),
    "Active Job may have it private": (active_job("«→private»\ndef perform(a); end"), ""),
    "initialize needs an argument": (sidekiq("«→def initialize(api); end»\ndef perform(a); end"), UNPROVEN),
    "initialize has a default": (sidekiq("«→def initialize(api = 1); end»\ndef perform(a); end"), ""),
    "a delegated perform gets more": (sidekiq("delegate :perform, to: :packer", "1«→, 2»"), UNPROVEN),
    "a delegated perform gets the same": (sidekiq("delegate :perform, to: :packer", "«1→2»"), ""),
    "Sorbet asks for another type": (sidekiq(SIG.format("a: «Integer→String»", "a"), "x"), UNPROVEN),
    "Sorbet gets an optional one": (
        sidekiq(SIG.format("a: Integer«→, b: Integer»", "a«→, b = 1»")),
        "",
    ),
    "records are found anew": (
        active_job("def perform(a); end", "Box.first", MODELS + LOCATOR),
        UNPROVEN,
    ),
    "that is nothing to a job with no record": (active_job("def perform(a); end", "1", MODELS + LOCATOR), ""),
}
EXHAUSTED = "sidekiq_retries_exhausted do |message, error|\n{}\nend\ndef perform(a, b = nil); end"
HOOKS = {
    "the last hook needs a new key": (
        sidekiq(EXHAUSTED.format("«→message['args'].first.fetch('b')»"), "a: x«→, b: y»"),
        REJECTED,
    ),
    "or only uses it": (
        sidekiq(EXHAUSTED.format("«→use(message.dig('args', 0, 'b'))»"), "a: x«→, b: y»"),
        "",
    ),
    "it needs a new argument": (
        sidekiq(EXHAUSTED.format("«→a, b = message['args']; Box.find(b)»"), "x«→, y»"),
        REJECTED,
    ),
    "or one that was always passed": (
        sidekiq(EXHAUSTED.format("«→Box.find(message['args'][1])»"), "x, y"),
        "",
    ),
    "it hands them to a method that needs more": (
        sidekiq(EXHAUSTED.format("new.lost(*message['args'])") + "\ndef lost(a«→, b»); end", "x«→, y»"),
        REJECTED,
    ),
    "it takes the id for another model's": (
        sidekiq(EXHAUSTED.format("«Box→Bag».find(message['args'][0])")),
        UNPROVEN,
    ),
    "it only logs them": (sidekiq(EXHAUSTED.format("«→logger.warn(message['args'][1].inspect)»")), ""),
    "the wait depends on a new key": (
        sidekiq(
            "«→sidekiq_retry_in { |n, e, job| job['args'][0].fetch('b') }»\ndef perform(a); end",
            "a: x«→, b: y»",
        ),
        REJECTED,
    ),
    "a discarded job needs a new keyword": (
        active_job(
            "«→discard_on(Lost) { |job| job.arguments.last[:b].close }»\ndef perform(a, b: nil); end",
            "1«→, b: y»",
        ),
        REJECTED,
    ),
    "a retried one does without it": (
        active_job(
            "«→retry_on(Lost) { |job| job.arguments.last[:b]&.close }»\ndef perform(a, b: nil); end",
            "1«→, b: y»",
        ),
        "",
    ),
}


def handing_on(hook, call, body="Gem.run(*args)"):
    return sidekiq(f"sidekiq_retries_exhausted do |m|\n{hook}\nend\ndef perform(*args)\n{body}\nend", call)


SPLATS = {
    "a hook needs a new one of `*args`": (
        handing_on("«→Box.find(m['args'][1])»", "x«→, y»"),
        REJECTED,
    ),
    "or one of them that was passed": (handing_on("«→Box.find(m['args'].last)»", "x, y"), ""),
    "or it reads them all": (handing_on("«→tell(m['args'])»", "x, y"), ""),
    "or it takes another place": (handing_on("tell(m['args'][«0→1»])", "«x, y→y, x»"), "INTENT_CHANGED"),
    "or unpacks them in another order": (handing_on("«a, b→b, a» = m['args']", "x, y"), "INTENT_CHANGED"),
    "or gives one to another method": (handing_on("«tell→warn_of»(m['args'][0])", "x, y"), ""),
    "or needs a key of one": (handing_on("«→m['args'][0].fetch('b')»", NEW_KEY), REJECTED),
    "a callback takes another place": (
        active_job(
            "after_perform { |j| tell(j.arguments.«first→second») }\ndef perform(*a) = Gem.run(*a)", "x, y"
        ),
        "INTENT_CHANGED",
    ),
    "a gem gets one more of `*args`": (handing_on("", "x«→, y»"), ""),
    "the body needs a key of its last": (handing_on("", NEW_KEY, "o = args.last\n«→o.fetch('b')»"), REJECTED),
    "it takes any number of them": (handing_on("", "x«→, y»", "args.each { use(_1) }"), ""),
}
KINDS = 'KINDS = %w[{}].freeze\nKINDS.each {{ |kind| define_method("#{{kind}}_note") {{ |{}| }} }}'
MIGRATIONS = (
    "--- db/migrate/20200101000000_fill.rb\nPackJob.perform_async(1, 2)\n--- db/migrate/{}000000_last.rb\n"
)
IN_A_TEXT = "class_eval <<~RUBY\ndef perform(a)\n{}\nend\nRUBY"
COMPUTED = {
    "a computed action takes more": (
        mailer(KINDS.format("a b", "x«→, y»"), "b_note(1«→, 2»).deliver_later"),
        REJECTED,
    ),
    "another one is added": (mailer(KINDS.format("a b«→ c»", "x"), "b_note(1).deliver_later"), ""),
    "a macro's action is renamed": (
        mailer("def self.note(name) = define_method(name) { |x| }\nnote :«a→b»", "«a→b»(1).deliver_later"),
        RENAMED,
    ),
    "an evaluated perform takes more": (
        sidekiq("class_eval <<~RUBY\ndef perform(a«→, b»)\nend\nRUBY"),
        UNPROVEN,
    ),
    "its body changes": (sidekiq("class_eval <<~RUBY\ndef perform(a)\n«a→b»\nend\nRUBY"), ""),
    "it reads another key": (sidekiq(IN_A_TEXT.format("a['«b→c»']"), "x"), UNPROVEN),
    "or it needs the one that it read": (sidekiq(IN_A_TEXT.format("a«['b']→.fetch('b')»"), "x"), UNPROVEN),
    "or its callers send another": (sidekiq(IN_A_TEXT.format("Pack.call(a)"), "«b→c»: x"), UNPROVEN),
    "or it does more with the same": (sidekiq(IN_A_TEXT.format("«a['b']→tell(a[\"b\"])»"), "b: «1→2»"), ""),
    "an old migration passed more": (
        sidekiq("def perform(a«, b = 1→»); end") + MIGRATIONS.format(20220101),
        "",
    ),
    "a recent one does": (sidekiq("def perform(a«, b = 1→»); end") + MIGRATIONS.format(20200301), REJECTED),
}
EVALUATED = "eval 'class PackJob < ApplicationJob; def perform({}); {}; end; end'\nPackJob.perform_later({})"
FORMS = {
    "one value becomes a list": (
        reading("«data.downcase→Array(data).each(&:downcase)»", "«u.email→[u.email]»"),
        UNPROVEN,
    ),
    "once the job takes both": (reading("Array(data).each(&:downcase)", "«u.email→[u.email]»"), ""),
    "or asks which it is": (reading("Post.it(data.is_a?(Array) ? data : [data])", "«u.email→[u.email]»"), ""),
    "a place is reused": (sidekiq("def perform(id, «notify→purge» = false); end", "1«, true→»"), UNPROVEN),
    "callers switch to a spelling that is read": (
        reading("data.with_indifferent_access.fetch(:a)", "{«a:→'a' =>» 1}", active_job),
        "",
    ),
    "or to a key that is": (reading("Box.find(data['b'] || data['a'])", "«a→b»: 1"), ""),
    "or to one that is not": (reading("Box.find(data['b'] || data['a'])", "«a→c»: 1"), REJECTED),
    "an id under a key goes to a library": (
        reading("«Box.find(data['a'])→Post.it(data['a'].strip)»", "a: x"),
        "",
    ),
    "an evaluated class takes more": (EVALUATED.format("a«→, b»", "", "1«→, 2»"), UNPROVEN),
    "or does more": (EVALUATED.format("a", "«→a.pack»", "1"), ""),
    "or reads another key": (EVALUATED.format("a", "a.dig(:b, :«c→d»)", "x"), UNPROVEN),
    "or is sent another": (EVALUATED.format("a", "Pack.call(a)", "{b: {«c→d»: 1}}"), UNPROVEN),
    "an evaluated action reads another key": (
        mailer("class_eval 'def sent(o) = mail(to: o[:«a→b»])'", "sent(x).deliver_later"),
        UNPROVEN,
    ),
    "a row needs one more member": (
        reading("data.each { |a, b«→, c»| use(«→c.strip») }", "all.map { [1, 2«→, x»] }"),
        REJECTED,
    ),
    "or may use it": (reading("data.each { |a, b«→, c»| use(«→c») }", "all.map { [1, 2«→, x»] }"), ""),
    "a Struct takes a list in another order": (
        reading("Span.new(*data)", "x", more="Span = Struct.new(«:a, :b→:b, :a»)"),
        "INTENT_CHANGED",
    ),
    "a nil is added to": (reading("use(«data→data.to_i» + 1)", "«1→nil»"), REJECTED),
    "a nil default is converted": (sidekiq("def perform(a, b = nil) = use(«→b.to_h['a']»)"), ""),
    "the members of a list change places": (reading("«a, b→b, a» = data", "[x, y]"), "INTENT_CHANGED"),
    "each row gets one ahead": (reading("data.each { |«→kind, »id, n| use(id) }", "rows"), "INTENT_CHANGED"),
    "or other names": (reading("data.each { |«id, n→key, count»| use }", "rows"), ""),
    "a flag becomes a text": (reading("use if data«→ == 'full'»", "«true→'full'»"), UNPROVEN),
    "a text is encoded": (reading("use(«data→Base64.decode64(data)»)", "«x→Base64.encode64(x)»"), UNPROVEN),
    "a record becomes its attributes": (reading("data«.a→['a']»", "x«→.attributes»", active_job), UNPROVEN),
    "a nil default is no longer enough": (
        sidekiq("def perform(a, b = nil) = b«&→».strip", "1«→, x»"),
        REJECTED,
    ),
    "it was always passed": (sidekiq("def perform(a, b = nil) = b«&→».strip", "1, x"), ""),
    "another spelling is read too": (reading("Box.find(data[:a]«→ || data['a']»)", "{a: 1}", active_job), ""),
    "neither was sent": (reading("«→Box.find(data['b'] || data['c'])»", "a: 1«→, b: 2»"), REJECTED),
    "a hook calls a record's method": (
        active_job("«→discard_on(Lost) { |job| job.arguments.first.cancel! }»\ndef perform(a); end"),
        "",
    ),
    "a view needs a param through a variable": (
        viewing(
            {"views/post_mailer/sent.haml": "«→= @b.name»"},
            "before_action { @b = params[:b] }\ndef sent; end",
        ),
        REJECTED,
    ),
    "only another action's does": (
        viewing(
            {"views/post_mailer/lost.haml": "«→= @b.name»"},
            "before_action { @b = params[:b] }\ndef sent; end",
        ),
        "",
    ),
}


@pytest.mark.parametrize(
    ("source", "expected"), cases(SIGNATURES, IDS, NEW_JOBS, OBSTACLES, COMPUTED, FORMS, SPLATS, HOOKS)
)
def test_a_change(errors, source, expected):
    assert errors(source) == expected
