"""Changes, each with the errors that the real library's behaviour calls for."""

import pytest

REJECTED, REMOVED, UNPROVEN = "PAYLOAD_REJECTED", "JOB_REMOVED", "UNPROVEN"
RENAMED, QUEUE, NO_WORKER = "DEFAULT_DERIVED_JOB_ID_RENAME", "QUEUE_CHANGED", "NO_WORKER_READY"
UNREAD = "FIELD_REMOVED"
ON_SIDEKIQ = "\n--- config/application.rb\nconfig.active_job.queue_adapter = :sidekiq\n"


def sidekiq(body, call="1", more=""):
    return f"class PackJob\ninclude Sidekiq::Job\n{body}\nend\nPackJob.perform_async({call})\n{more}"


def active_job(body, call="1", more=""):
    return f"class PackJob < ActiveJob::Base\n{body}\nend\nPackJob.perform_later({call})\n{more}"


def mailer(body, call):
    return f"class PostMailer < ActionMailer::Base\n{body}\nend\nPostMailer.{call}\n"


def reading(code, sent="1", kind=sidekiq, more=""):
    return kind(f"def perform(data)\n{code}\nend", sent, more)


def new_job(code):
    return sidekiq("def perform(id); end") + f"«→{code}»"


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
    "a record becomes an id under one name": (
        active_job("def perform(user) = «user→User.find(user)».greet", "«user→user.id»"),
        UNPROVEN,
    ),
    "a record's class is renamed": (
        "class PackJob < ActiveJob::Base; def perform(it); end; end\n"
        "class «Box→Crate» < ApplicationRecord; def pack = PackJob.perform_later(self); end",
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
NEW = "class AJob; include Sidekiq::Job; {}; def perform; end; end\nAJob{}.perform_async\n"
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
KEYS = {
    "one is renamed on both sides": (
        reading("use(data['«a→b»'])", "'«a→b»' => x"),
        f"{UNREAD} INTENT_CHANGED",
    ),
    "a symbol is sent as a text": (reading("use(data['a'])", "«a:→'a' =>» x"), ""),
    "a symbol finds nothing in JSON": (reading("use(data[«'a'→:a»])", "a: x"), UNREAD),
    "but does after symbolize_keys": (
        reading("«→data = data.symbolize_keys»\nuse(data[«'a'→:a»])", "a: x"),
        "",
    ),
    "also in place": (reading("«→data.symbolize_keys!»\nuse(data.fetch(«'a'→:a»))", "a: x"), ""),
    "though not further within": (
        reading("use(data.«deep_→»symbolize_keys.dig(:a, :b), data.symbolize_keys[:a][:c])", "a: {b: x}"),
        UNREAD,
    ),
    "a new one is fetched": (reading("use(data['a']«→, data.fetch('b')»)", "a: x«→, b: y»"), REJECTED),
    "a new one is optional": (
        reading("use(data['a']«→, data.fetch('b', 1), data['c']»)", "a: x«→, b: y»"),
        "",
    ),
    "a new one is looked up": (reading("«→id = data['b']; User.find(id)»", "a: x«→, b: y»"), REJECTED),
    "a new one is tested first": (reading("«→data['b'].strip if data['b']»", "a: x«→, b: y»"), ""),
    "a new one is tested in a guard": (
        reading("«→return unless data.key?('b'); data.fetch('b')»", "a: x«→, b: y»"),
        "",
    ),
    "a new one has a method called": (reading("«→data['b'].each { use(_1) }»", "a: x«→, b: y»"), REJECTED),
    "a service needs a new keyword": (
        reading(
            "Pack.new(**data.symbolize_keys).call",
            "a: x«→, b: y»",
            more="class Pack; def initialize(a:«→, b:»); end; end",
        ),
        REJECTED,
    ),
    "a service does not know a new one": (
        reading(
            "Pack.call(**data.symbolize_keys)",
            "a: x«→, b: y»",
            more="class Pack; def self.call(a:«→, b: 1»); end; end",
        ),
        REJECTED,
    ),
    "it is read through an attribute": (
        sidekiq(
            "attr_reader :data\ndef perform(data)\n@data = data.with_indifferent_access\nwork\nend\n"
            "def work = data.fetch(:a)«→ + data.fetch(:b)»",
            "a: x«→, b: y»",
        ),
        REJECTED,
    ),
    "a service gets it through its class": (
        reading(
            "Pack.call(1, data)",
            "a: x«→, b: y»",
            more="class Service; def self.call(...) = new(...).call; end\n"
            "class Pack < Service; def initialize(n, d) = @d = d; def call = @d.fetch('«a→b»'); end",
        ),
        f"{UNREAD} {REJECTED}",
    ),
    "the read moves into a service": (
        reading(
            "«data.fetch('a')→Pack.new(data).call»",
            "a: x",
            more="class Pack; def initialize(d) = @d = d; def call = @d.fetch('a'); end",
        ),
        "",
    ),
    "a wrapper's caller drops one": (
        "class PackJob; include Sidekiq::Job; def perform(data) = data.fetch('a'); end\n"
        "def later(data) = PackJob.perform_async(data.stringify_keys)\nlater(«a: 1, →»b: 2)",
        REJECTED,
    ),
    "it is within JSON text": (
        reading("JSON.parse(data).fetch('«a→b»')", "{«a→b»: x}.to_json"),
        f"{UNREAD} {REJECTED}",
    ),
    "it is in each item": (
        reading("data.each { |row| row.fetch('a')«→ + row.fetch('b')» }", "ids.map { {a: 1«→, b: 2»} }"),
        REJECTED,
    ),
    "a library gets the hash": (reading("Client.post(data)", "«a: x, →»b: y"), UNPROVEN),
    "a job that sends itself again": (
        reading("use(data['«a→b»'], data['c'])\nself.class.perform_in(5, data)", "a: x, c: y"),
        UNREAD,
    ),
    "it is among the options of `*args`": (
        sidekiq("def perform(*args) = use(args.extract_options!['«a→b»'])", "a: x"),
        UNREAD,
    ),
    "it was only logged": (reading("use(data['a'])\n«logger.info(data['b'])→»", "a: x, b: y"), ""),
    "a fallback changes": (reading("use(data['b'] || «1→2»)", "a: x"), "INTENT_CHANGED"),
    "Active Job tells symbols from texts": (
        reading("use(data[«:a→'a'»])", "{«a:→'a' =>» x}", active_job),
        f"{UNREAD} INTENT_CHANGED",
    ),
    "unless the job does not": (
        reading("use(data.with_indifferent_access[:a])", "{«a:→'a' =>» x}", active_job),
        "",
    ),
    "keywords are gathered": (
        active_job("def perform(**data) = use(data[:«a→b»], data[:c])", "a: x, c: y"),
        UNREAD,
    ),
    "a new case comes with its text": (
        reading(
            "case data\nwhen 'a' then a\n«→when 'b' then b»\nend", "'a'", more="«→PackJob.perform_async(:b)»"
        ),
        UNPROVEN,
    ),
}
MAIL = {
    "an argument is added": (mailer("def sent(a«→, b»); end", "sent(1«→, 2»).deliver_later"), REJECTED),
    "one that is delivered at once changes": (
        mailer(
            "def sent(a«→, b»); end; def lost; end",
            "sent(1«→, 2»).deliver_now\nPostMailer.lost.deliver_later",
        ),
        "",
    ),
    "it is delivered later from now on": (
        mailer(
            "def sent(a); end; def lost; end", "sent(1).deliver_«now→later»\nPostMailer.lost.deliver_later"
        ),
        "",
    ),
    "the only one is delivered later from now on": (
        sidekiq("def perform(a); end") + mailer("def sent(a); end", "sent(1).deliver_«now→later»"),
        "",
    ),
    "a method is renamed": (mailer("def «sent→gone»(a); end", "«sent→gone»(1).deliver_later"), RENAMED),
    "a param is renamed": (
        mailer("before_action { @to = params[:«a→b»] }\ndef sent; end", "with(«a→b»: x).sent.deliver_later"),
        f"{UNREAD} INTENT_CHANGED",
    ),
    "a param is added": (
        mailer("def sent = use(params[:a]«→, params[:b]»)", "with(a: x«→, b: y»).sent.deliver_later"),
        "",
    ),
    "the first param is optional": (
        mailer("def sent(a, b = 1) = use(«→params&.dig(:c)»)", "«→with(c: x).»sent(1).deliver_later"),
        "",
    ),
    "the first param is needed": (
        mailer("def sent(a) = use(«→params[:c].name»)", "«→with(c: x).»sent(1).deliver_later"),
        REJECTED,
    ),
    "a template needs a new param": (
        mailer("def sent; end", "with(a: x«→, b: y»).sent.deliver_later")
        + "--- app/views/post_mailer/sent.html.erb\n<% # Why. %><p><%= render 'row' %></p>\n"
        + "--- app/views/post_mailer/_row.html.erb\n<%= params[:a].name %>«→<%= params[:b].name -%>»",
        REJECTED,
    ),
    "the job that delivers it goes": (
        "«class PostJob < ActionMailer::MailDeliveryJob; end→»\n"
        + mailer("«self.delivery_job = PostJob→»\ndef sent; end", "sent.deliver_later"),
        UNPROVEN,
    ),
    "another action's callback changes": (
        mailer(
            "before_action :load, only: :lost\ndef load = params.fetch(:«b→c»)\ndef sent; end",
            "with(a: x).sent.deliver_later",
        ),
        "",
    ),
}
READ = "\n--- config/sidekiq.yml\n:queues:\n  - [default, 2]\n  - high\n"
TO_LOW = "sidekiq_options queue: :«high→low»\ndef perform(a); end"
AS_LOW = "queue_as :«high→low»\ndef perform(a); end"
SOLID = "--- config/queue.yml\nproduction:\n  workers:\n    - queues: [{}]"
SETTINGS = {
    "the old queue is still read": (
        sidekiq("sidekiq_options queue: «:low→'high'»\ndef perform(a); end") + READ + "  - low",
        "",
    ),
    "it is read no more": (
        sidekiq("sidekiq_options queue: «:low→:high»\ndef perform(a); end") + READ + "«  - low→»",
        QUEUE,
    ),
    "the new one is not listed": (sidekiq(TO_LOW) + READ, UNPROVEN),
    "nor is that of a new job": (new_job(NEW.format("", ".set(queue: :low)")) + READ, UNPROVEN),
    "but another job used it": (sidekiq(TO_LOW, more=NEW.format("", ".set(queue: :low)")) + READ, ""),
    "or a command line names it": (
        sidekiq(TO_LOW) + READ + "--- Procfile\na: bundle exec sidekiq\n«→b: bundle exec sidekiq -q low,2»",
        "",
    ),
    "a job leaves an unlisted queue to another": (
        sidekiq(TO_LOW.replace("high→low", "low→high"), more=NEW.format("", ".set(queue: :low)")) + READ,
        "",
    ),
    "Solid Queue does not list it": (active_job(AS_LOW, more=SOLID.format("high")), UNPROVEN),
    "but for a pattern": (active_job(AS_LOW, more=SOLID.format("high, lo*")), ""),
    "a job gets another pool": (sidekiq("sidekiq_options pool: «A→B»\ndef perform(a); end"), UNPROVEN),
    "a queue in use is dropped": (
        sidekiq("sidekiq_options queue: :low\ndef perform(a); end") + READ + "«  - low→»",
        UNPROVEN,
    ),
    "an adapter from the environment is taken for the Sidekiq that is configured": (
        active_job(
            "queue_as :«high→default»\ndef perform(a); end",
            more="config.active_job.queue_adapter = ENV['ADAPTER']",
        )
        + READ,
        "",
    ),
    "Solid Queue reads them all": (
        active_job(
            "queue_as :«low→high»\ndef perform(a); end",
            more="--- config/queue.yml\nproduction:\n  workers:\n    - queues: '*'",
        ),
        "",
    ),
    "queues get a prefix": (
        active_job(
            "queue_as :low\ndef perform(a); end",
            more=ON_SIDEKIQ + "«→config.active_job.queue_name_prefix = 'shop'»",
        ),
        QUEUE,
    ),
    "the adapter changes": (
        active_job("def perform(a); end", more="config.active_job.queue_adapter = :«sidekiq→good_job»"),
        UNPROVEN,
    ),
    "the first adapter is set": (
        active_job("def perform(a); end", more="«→config.active_job.queue_adapter = :sidekiq»"),
        "",
    ),
    "the tests' adapter changes": (
        active_job(
            "def perform(a); end",
            more="--- config/environments/test.rb\nconfig.active_job.queue_adapter = :«sidekiq→que»",
        ),
        "",
    ),
    "Redis gets a namespace": (
        sidekiq(
            "def perform(a); end",
            more="Sidekiq.configure_client { |c| c.redis = {url: x«→, namespace: 'shop'»} }",
        ),
        UNPROVEN,
    ),
    "middleware adds an argument": (
        sidekiq(
            "def perform(a); end",
            more="class Tenant; def call(_, job, queue, pool)\njob['«t'] = 1→args'] << 1»\nyield\nend; end",
        ),
        UNPROVEN,
    ),
    "a job decodes itself otherwise": (
        active_job("def perform(a); end\ndef deserialize(data) = super.tap { @n = data['«a→b»'] }"),
        UNPROVEN,
    ),
    "a callback changes the arguments": (
        active_job("def perform(*a); end\n«→before_enqueue { |job| job.arguments << 1 }»"),
        UNPROVEN,
    ),
}
SERIALIZER = """
class MoneySerializer < ActiveJob::Serializers::ObjectSerializer
  def serialize?(value) = value.is_a?(Money)
  {}
end
"""
CENTS = SERIALIZER.format("def serialize(money) = super('«cents→amount»' => money.cents)")
RESPELLED = SERIALIZER.format(
    "def serialize(«money→it») # «→Why.»\n super(«'cents'→\"cents\"» => «money→it».cents)\nend"
)
SERIALIZERS = {
    "one changes": (active_job("def perform(a); end", "order.total", CENTS), UNPROVEN),
    "the job sends only ids": (active_job("def perform(a); end", "order.id", CENTS), ""),
    "one is written otherwise": (active_job("def perform(a); end", "order.total", RESPELLED), ""),
}
MODELS = "class Box < ApplicationRecord; scope :open, -> { all }; end\n"
EITHER = "data = Box.find(data) unless data.is_a?(Box)"
RECORDS = {
    "a library gets an id for a record": (
        reading("Post.it(data)", "«box→box.id»", active_job, MODELS),
        UNPROVEN,
    ),
    "a record for an id": (reading("Post.it(data)", "«params[:box_id]→@box»", active_job, MODELS), UNPROVEN),
    "an id for some object": (reading("«data→Depot.get(data)».ship", "«a→a.id»", active_job), UNPROVEN),
    "ids for records": (
        reading("«data→Box.where(id: data)».each(&:ship)", "a.«to_a→pluck(:id)»", active_job),
        UNPROVEN,
    ),
    "an id for a job that takes either": (reading(EITHER, "«box→box.id»", active_job, MODELS), ""),
    "which old workers do not": (reading(f"«→{EITHER}»", "«box→box.id»", active_job, MODELS), UNPROVEN),
    "a guard takes one kind": (
        reading("return unless data.is_a?(Box)\nItem.where(box: data)", "«box→box.id»", active_job, MODELS),
        UNPROVEN,
    ),
    "the model of a query is renamed": (
        "class PackJob < ActiveJob::Base; def perform(it); end; end\n"
        + MODELS.replace("Box", "«Box→Crate»")
        + "«Box→Crate».open.where(a: 1).find_each { |one| PackJob.perform_later(one) }",
        UNPROVEN,
    ),
    "one of two models is renamed": (
        reading(
            "", "box", active_job, MODELS + "class «A→B» < Box; def x = PackJob.perform_later(self); end"
        ),
        UNPROVEN,
    ),
    "a class that is passed is renamed": (reading("", "«A→B»", active_job, "class «A→B»; end"), UNPROVEN),
    "or one whose name is": (reading("data.constantize", "«A→B».name", more="class «A→B»; end"), UNPROVEN),
    "or a method that is named": (reading("send(data)", "'«pack→wrap»'"), UNPROVEN),
    "another column finds it": (reading("Box.find_by(«id→uuid»: data)", "box.«id→uuid»"), UNPROVEN),
    "a foreign key for an id": (sidekiq("def perform(«id→box_id»); end", "item.«box.id→box_id»", MODELS), ""),
    "a hash for JSON text": (reading("Post.it(«JSON.parse(data)→data»)", "box.«to_json→as_json»"), UNPROVEN),
    "where the job takes either": (
        reading("data = JSON.parse(data) if data.is_a?(String)\ndata.fetch('a')", "{a: 1}«.to_json→»"),
        "",
    ),
    "a callback needs a new key": (
        active_job(
            "«→before_perform { |job| job.arguments.first.fetch(:b) }»\ndef perform(data) = data[:a]",
            "{a: 1«→, b: 2»}",
        ),
        REJECTED,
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
TWO = MODELS + "class Bag < ApplicationRecord; end; class Crate < Box; end\n"
TABLES = {
    "the id is of another model": (reading("«Box→Bag».find(data)", "x"), UNPROVEN),
    "also under a key": (reading("«Box→Bag».find_by(id: data['id'])", "id: x", more=TWO), UNPROVEN),
    "or through an association": (reading("shop.«boxes→bags».find(data)", "x", more=TWO), UNPROVEN),
    "or by a foreign key": (reading("Item.where(«box→bag»_id: data)", "x", more=TWO), UNPROVEN),
    "or in a finder of the model's": (
        reading(
            "«Box→Bag».get(data)", "x", more=TWO + "class ApplicationRecord; def self.get(id) = find(id); end"
        ),
        UNPROVEN,
    ),
    "or only by its callers": (reading("Post.it(data)", "«box→bag».id", more=TWO), UNPROVEN),
    "it is found in another way": (reading("Box.«find(data)→open.find_by(id: data)»", "x", more=TWO), ""),
    "a subclass finds it": (reading("«Box→Crate».find(data)", "x", more=TWO), ""),
    "its items are found too": (reading("«→Bag.where(box_id: data)»\nBox.find(data)", "x", more=TWO), ""),
    "a library finds it": (reading("«Box.find→Post.it»(data)", "x", more=TWO), ""),
    "it may be of one more model": (reading("a ? Box.find(data) : «nil→Bag.find(data)»", "x", more=TWO), ""),
    "a renamed model keeps its table": (
        reading(
            "«Box→Case».find(data)",
            "x",
            more="class «Box→Case» < ApplicationRecord\n«→self.table_name = 'boxes'»\nend",
        ),
        "",
    ),
    "Sorbet's first type for it": (
        sidekiq("«→sig { params(a: Integer).void }»\ndef perform(a) = Box.find(a)"),
        "",
    ),
}
NILS = {
    "a nil is new": (reading("data.strip", "«x→nil»"), REJECTED),
    "it comes with its guard": (reading("data«→&».strip", "«x→nil»"), REJECTED),
    "its guard came first": (reading("data&.strip", "«x→nil»"), ""),
    "a value may now be nil": (reading("«→return unless data»\nBox.find(data)", "box«→&».id"), REJECTED),
    "but for a fallback": (reading("Box.find(data)", "box«.id→&.id || 1»"), ""),
    "or a condition": (reading("Box.find(data)", "box«→&».id) if (box"), ""),
    "a variable is tested first": (
        reading("data.strip", more="«→x = a ? b : nil\nPackJob.perform_async(x) unless x.nil?»"),
        "",
    ),
    "or it is not": (reading("data.strip", more="«→x = a ? b : nil\nPackJob.perform_async(x)»"), REJECTED),
    "the guard goes with the nil": (reading("data«&→».strip", "«nil→x»"), REJECTED),
    "a nil that failed gets its guard": (reading("data«→&».strip", "nil"), ""),
    "or is sent no more": (reading("data.strip", "«nil→x»"), ""),
    "a keyword is nil": (active_job("def perform(a:) = a«→&».strip", "a: «x→nil»"), REJECTED),
    "a key is nil": (reading("data['a']«→&».strip", "a: «x→nil»"), REJECTED),
    "a key that is only fetched is": (reading("use(data.fetch('a'))", "a: «x→nil»"), ""),
}


def page(body, sent, code="data.strip"):
    """A class that begins to send the job, at its `SEND`."""
    return reading(code, more=f"class Page\n{body}\nend".replace("SEND", f"«→PackJob.perform_async({sent})»"))


EARLY = "def note\nreturn unless shown\nrow.note\nend\n"
UNSET = "def initialize = @note = nil\ndef load = @note = row.note\n"
UNSET_VALUES = {
    "a method returns early": (page(EARLY + "def go\nSEND\nend", "note"), REJECTED),
    "its result is tested": (page(EARLY + "def go\nreturn unless note\nSEND\nend", "note"), ""),
    "its result has a fallback": (page(EARLY + "def go\nSEND\nend", "note || ''"), ""),
    "its condition is tested": (page(EARLY + "def go\nif shown\nSEND\nend\nend", "note"), ""),
    "the job takes its nil": (page(EARLY + "def go\nSEND\nend", "note", "data&.strip"), ""),
    "a block ends early": (
        reading("data.strip", more="«→PackJob.perform_bulk(all.map { next [nil] if a; [x] })»"),
        REJECTED,
    ),
    "a hash that may be nil loses a key": (
        reading("data&.fetch('a')", "row", more="def row\nreturn if x\n{«a: 1, →»b: 2}\nend"),
        REJECTED,
    ),
    "an attribute starts as nil": (page(UNSET + "def go\nSEND\nend", "@note"), REJECTED),
    "it is set first": (page(UNSET + "def go\n@note = x\nSEND\nend", "@note"), ""),
    "or by a method": (page(UNSET + "def go\nload\nSEND\nend", "@note"), ""),
    "or by its caller": (page(UNSET + "def go\nload\npost\nend\ndef post\nSEND\nend", "@note"), ""),
    "or by a callback": (page(UNSET + "before_action :load\ndef go\nSEND\nend", "@note"), ""),
    "or before its reader": (page(UNSET + "attr_reader :note\ndef go\nload\nSEND\nend", "note"), ""),
    "or it is a memo": (page(UNSET + "def note = @note ||= row.note\ndef go\nSEND\nend", "note"), ""),
    "or a memo with a guard": (
        page("def note\nreturn @n if defined?(@n)\n@n = row.note\nend\ndef go\nSEND\nend", "note"),
        "",
    ),
    "or it is given at the start": (page("def initialize(n) = @n = n\ndef go\nSEND\nend", "@n"), ""),
    "an attribute is set only sometimes": (page("def go\n@n = x if a\nSEND\nend", "@n"), REJECTED),
    "a variable is": (page("def go\nn = x if a\nSEND\nend", "n"), REJECTED),
    "each branch sets it": (
        page("def go\nn = nil\nif a then n = x\nelsif b then n = y\nelse return\nend\nSEND\nend", "n"),
        "",
    ),
}
NEW_KEY = "a: x«→, b: y»"
NOTE = "def perform(a, b = nil)\n{}\nend"
BY_CASE = "case a\nwhen 'one' then b.strip\nwhen 'all' then use\nend"
CONDITIONS = {
    "a new key is needed under a condition": (reading("«→data.fetch('b') if late?»", NEW_KEY), UNPROVEN),
    "or in a method that runs under one": (
        sidekiq("def perform(d) = late? && tell(d)\ndef tell(d) = use(«→d['b'].strip»)", NEW_KEY),
        UNPROVEN,
    ),
    "or by one of several handlers": (
        reading(
            "[A, B].sample.run(data)",
            NEW_KEY,
            more="class A; def self.run(d) = use(«→d.fetch('b')»); end; class B; end",
        ),
        UNPROVEN,
    ),
    "or by a service's method": (
        reading(
            "Pack.new(data).ship",
            NEW_KEY,
            more="class Pack; def initialize(d) = @d = d; def ship = use(«→@d.fetch('b')»); end",
        ),
        UNPROVEN,
    ),
    "or as the value of a branch": (reading("«→(late? ? data['b'] : '').strip»", NEW_KEY), UNPROVEN),
    "or in each branch": (reading("«→late? ? data.fetch('b') : data['b'].strip»", "a: x"), REJECTED),
    "a handler only logs its lack": (
        reading("«→data.fetch('b')»\nrescue => e\nlogger.warn(e)", NEW_KEY),
        UNPROVEN,
    ),
    "or does without it": (reading("«→data.fetch('b')»\nrescue KeyError\nuse", NEW_KEY), ""),
    "it was sent before": (reading("«→data.fetch('b') if late?»", "a: x, b: y"), ""),
    "another key tells the new jobs": (reading("«→data.fetch('b') if data['v']»", "a: x«→, v: 2, b: y»"), ""),
    "or another argument does": (
        sidekiq(
            "def perform(n, d) = n == 2 && use(«→d.fetch('b')»)",
            "1, a: x",
            "«→PackJob.perform_async(2, b: y)»",
        ),
        "",
    ),
    "an argument is needed under a condition": (sidekiq(NOTE.format("«→b.strip if a»"), "x«→, y»"), REJECTED),
    "it was passed before": (sidekiq(NOTE.format("«→b.strip if a»"), "x, y"), ""),
    "or is tested": (sidekiq(NOTE.format("«→b.strip if a && b»"), "x«→, y»"), ""),
    "or only a new kind of job has it": (
        sidekiq(NOTE.format(BY_CASE), "'all'", "«→PackJob.perform_async('one', y)»"),
        "",
    ),
    "one kind of job begins to pass it, and to need it": (
        sidekiq(
            NOTE.format(BY_CASE.replace("b.strip", "«use→b.strip»")),
            "'all'",
            "PackJob.perform_async('one'«→, y»)",
        ),
        UNPROVEN,
    ),
    "the kind without it is sent no more": (
        sidekiq(NOTE.format(BY_CASE), "'one', y", "«PackJob.perform_async('all')→»"),
        "",
    ),
    "a nil fails under a condition": (reading("data.strip if late?", "«x→nil»"), REJECTED),
    "so does one under a key": (reading("data['a'].strip if late?", "a: «x→nil»"), REJECTED),
    "a case keeps nil away": (reading("case data\nwhen String then data.strip\nend", "«x→nil»"), ""),
    "an attribute gets a default": (reading("@b = data['b']\n«→@b ||= ''; @b.strip»", NEW_KEY), ""),
    "a test raises": (reading("«→raise Lost if data['b'].blank?»", NEW_KEY), REJECTED),
    "so does one for the key": (reading("«→raise Lost unless data.key?('b')»", NEW_KEY), REJECTED),
    "or only for a wrong value": (reading("«→raise Lost if data['b'] && data['b'].empty?»", NEW_KEY), ""),
    "what is fetched is tested": (reading("«→use if data.fetch('b')»", NEW_KEY), REJECTED),
    "a test guards another line": (reading("use if data['b']\n«→data['b'].strip»", NEW_KEY), REJECTED),
    "or fills the key": (reading("«→data['b'] = '' unless data['b']; data['b'].strip»", NEW_KEY), ""),
    "it has always been sent": (reading("«→data['a'].strip if data['b']»", "a: nil, b: false"), ""),
}


def model(body):
    return f"class Box < ApplicationRecord\n{body}\nend\n"


MAYBE = "def n = box&.name\n"
WRAPPER = "def later(n: nil) = PackJob.perform_async(a: n)\nlater(n: 1)\n«→later»"
NEXT_JOB = "class NextJob; include Sidekiq::Job; def perform(d) = use(«→d.fetch('b')»); end"
SENT = {
    "nil skips the rest of a chain": (reading("data.strip", "box«→&».owner.name"), REJECTED),
    "what it gives is tested": (page("def go\nn = box&.id\nreturn unless n\nSEND\nend", "n"), ""),
    "or the test guards nothing": (page("def go\nn = box&.id\nuse if n\nSEND\nend", "n"), REJECTED),
    "or it was of an earlier value": (
        page("def go(n)\nreturn unless n\nn = box&.id\nSEND\nend", "n"),
        REJECTED,
    ),
    "or a predicate tests it": (
        page(MAYBE + "def ok? = n.present?\ndef go\nif ok?\nSEND\nend\nend", "n"),
        "",
    ),
    "or the method's caller": (page(MAYBE + "def go = n && post\ndef post\nSEND\nend", "n"), ""),
    "or a list": (page(MAYBE + "def go\nhead :ok and return unless A.include?(n)\nSEND\nend", "n"), ""),
    "a service is asked whether it has a result": (
        reading(
            "data.strip",
            more=f"class Pack\nattr_reader :note\n{UNSET}end\np = Pack.new\n"
            "«→PackJob.perform_async(p.note) if p.done?»",
        ),
        "",
    ),
    "a blank becomes nil": (reading("data.strip", "row.n«→.presence»"), REJECTED),
    "a case loses its else": (reading("data.strip", "case k\nwhen 1 then a\n«else b→»\nend"), REJECTED),
    "a wrapper's default goes under a key": (reading("data['a'].strip", "a: 1", more=WRAPPER), REJECTED),
    "a list gets a nil": (reading("data.map(&:strip)", "all.map { _1«→&».name }"), REJECTED),
    "that is taken out again": (reading("data.map(&:strip)", "all.map { _1«→&».name }.compact"), ""),
    "a Struct's field is left out": (
        reading("data.strip", "Slip.new(1«, 2→»).b", more="Slip = Struct.new(:a, :b)"),
        REJECTED,
    ),
    "a controller sets it only sometimes": (
        page("def go\n@n = x if a\nSEND\nend", "@n").replace("Page", "PageController"),
        REJECTED,
    ),
    "a record's method returns early": (
        reading("data.strip", "box.n", more=model("def n\n«→return if a»\nb\nend")),
        REJECTED,
    ),
    "or leaves out a key": (
        reading("data.fetch('a')", "box.n", more=model("def n = {«a: 1, →»b: 2}")),
        REJECTED,
    ),
    "a job hands its hash to another": (
        reading("NextJob.perform_async(data)", NEW_KEY, more=NEXT_JOB),
        REJECTED,
    ),
    "which had the key already": (reading("NextJob.perform_async(data)", "a: x, b: y", more=NEXT_JOB), ""),
}
ROWS = "all.map { {a: 1«→, b: 2»} }"
FETCH = "use(«→d.fetch('b')»)"
ITERATING = "include Sidekiq::IterableJob\ndef build_enumerator(d, cursor:); end\ndef each_iteration(_, d) = "
DEATH = "config.death_handlers << ->(job, _) {{ use(«→job['args'][0].fetch('b')») if job['class'] == '{}' }}"
NEEDS = {
    "a number is added to nil": (reading("use(1 + data)", "«x→nil»"), REJECTED),
    "a time is made of a new key": (reading("«→Time.zone.at(data['b'])»", NEW_KEY), REJECTED),
    "a record must be found by it": (reading("«→Box.find_by!(id: data['b'])»", NEW_KEY), REJECTED),
    "a log line needs it": (reading("«→logger.info(data['b'].upcase)»", NEW_KEY), REJECTED),
    "or only shows it": (reading("«→logger.info(data['b'].inspect)»", NEW_KEY), ""),
    "such a line goes": (reading("use(data['a'])\n«logger.info(data['b'].upcase)→»", "a: x, b: y"), ""),
    "a pattern needs it": (reading("«→case data.symbolize_keys\nin {b:} then b\nend»", NEW_KEY), REJECTED),
    "or has an else": (reading("«→case data.symbolize_keys\nin {b:} then b\nelse 1\nend»", NEW_KEY), ""),
    "what is dug out is needed": (reading("«→data.dig('b', 'c').strip»", "a: x«→, b: {c: y}»"), REJECTED),
    "or has a fallback": (reading("«→(data.dig('b', 'c') || '').strip»", "a: x«→, b: {c: y}»"), ""),
    "only known keys are valid": (reading("data.assert_valid_keys('a'«→, 'b'»)", NEW_KEY), REJECTED),
    "an OpenStruct needs it": (reading("o = OpenStruct.new(data)\n«→o.b.strip»", NEW_KEY), REJECTED),
    "a slice does": (reading("«→data.slice('a', 'b').fetch('b')»", NEW_KEY), REJECTED),
    "the block of then does": (reading(f"data.then {{ |d| {FETCH} }}", NEW_KEY), REJECTED),
    "or one that it is yielded to": (
        sidekiq(f"def perform(h) = on(h) {{ |d| {FETCH} }}\ndef on(h) = yield(h)", NEW_KEY),
        REJECTED,
    ),
    "each row with its index does": (reading(f"data.each_with_index {{ |d, i| {FETCH} }}", ROWS), REJECTED),
    "or each of a slice": (reading(f"data.each_slice(5) {{ |s| s.each {{ |d| {FETCH} }} }}", ROWS), REJECTED),
    "or each that is selected": (
        reading(f"data.select {{ _1['a'] }}.each {{ |d| {FETCH} }}", ROWS),
        REJECTED,
    ),
    "or each with symbols": (
        reading("data.map(&:symbolize_keys).each { use(«→_1.fetch(:b)») }", ROWS),
        REJECTED,
    ),
    "or each of a for": (reading(f"for d in data do {FETCH} end", ROWS), REJECTED),
    "or the first": (reading(f"d = data.first\n{FETCH}", ROWS), REJECTED),
    "the job takes nils out of its list": (reading("data.compact.map(&:strip)", "[x, «y→nil»]"), ""),
    "a record's method needs it": (
        reading("Box.find(1).call(data)", NEW_KEY, more=model(f"def call(d) = {FETCH}")),
        UNPROVEN,
    ),
    "or the one method of that name": (
        reading("depot.stow(data)", NEW_KEY, more=model(f"def stow(d) = {FETCH}")),
        UNPROVEN,
    ),
    "or a class that is named by a text": (
        reading(
            '"On#{kind}".constantize.new.call(data)', NEW_KEY, more=f"class OnA; def call(d) = {FETCH}; end"
        ),
        UNPROVEN,
    ),
    "or a method that is": (
        sidekiq(f'def perform(h) = send("on_#{{a}}", h)\ndef on_a(d) = {FETCH}', NEW_KEY),
        UNPROVEN,
    ),
    "an empty default lacks it": (
        sidekiq(f"def perform(a, d = {{}}) = a && {FETCH}", "x«→, b: y»"),
        REJECTED,
    ),
    "each iteration needs it": (sidekiq(ITERATING + FETCH, NEW_KEY), REJECTED),
    "a lock does": (reading("end\ndef self.lock_args(a)\nuse(«→a[0].fetch('b')»)", NEW_KEY), REJECTED),
    "the handler of dead jobs does": (reading("", NEW_KEY, more=DEATH.format("PackJob")), UNPROVEN),
    "but for another class": (reading("", NEW_KEY, more=DEATH.format("BoxJob")), ""),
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
ENABLED = "Sidekiq::Extensions.enable_delay!\n"


def delayed(body, call, more=ENABLED):
    return f"class Box < ApplicationRecord\n{body}\nend\n{call}\n{more}"


def report(body, call, start=""):
    return f"class Report\ndef initialize\n{start}\nend\n{body}\nend\nReport.new.delay.{call}\n{ENABLED}"


DELAYED = {
    "a delayed method is renamed": (delayed("def self.«a→b»(id); end", "Box.delay.«a→b»(1)"), RENAMED),
    "its old name stays": (delayed("def self.a(id); end; def self.b(id); end", "Box.delay.«a→b»(1)"), ""),
    "it takes more": (
        delayed("def self.a(id«→, n»); end", "Box.delay_for(5, retry: 9).a(1«→, 2»)"),
        REJECTED,
    ),
    "it may take more": (delayed("def self.a(id«→, n = 1»); end", "Box.delay_until(noon).a(1)"), ""),
    "a record's method takes more": (delayed("def a(«→n»); end", "item.owner.delay.a(«→2»)"), REJECTED),
    "a record delays its own": (delayed("def «a→b»; end; def later = delay.«a→b»", ""), RENAMED),
    "one that is not delayed changes": (delayed("def a; end; def «b→c»(«→n»); end", "box.delay.a"), ""),
    "it is delayed no more": (delayed("def self.a; end", "Box«.delay→».a"), ""),
    "it is delayed from now on": (delayed("def self.a; end", "Box«→.delay».a"), ""),
    "an object's method is renamed": (report("def «a→b»; end", "«a→b»"), RENAMED),
    "or takes more": (report("def a(«→n»); end", "a(«→1»)"), REJECTED),
    "or needs an attribute that is new": (
        report("def a = b\ndef b = use(«→@m»)", "a", "«→@m = 1»"),
        UNPROVEN,
    ),
    "or one that was there": (report("def a = use(«→@m»)", "a", "@m = 1"), ""),
    "or has no use for a new one": (report("def a = @k ||= 1\ndef b = use(«→@m»)", "a", "«→@m = 1»"), ""),
    "or is delayed no more": (report("def a = @m", "a", "@m = 1").replace(".delay", "«.delay→»"), ""),
    "the object is not known": (
        "class Report; def a(«→n»); end; end\nlatest.delay.a(«→1»)\n" + active_job(""),
        REJECTED,
    ),
    "the class of a gem's method is renamed": (
        delayed("", "Box.delay.delete_all").replace("Box", "«Box→Bag»"),
        RENAMED,
    ),
    "its alias stays": (
        "class «Box→Bag» < ApplicationRecord; end\n«→Box = Bag»\n«Box→Bag».delay.delete_all\n" + ENABLED,
        "",
    ),
    "a method that a gem makes is renamed": (
        delayed("event :«ship→post»", "box.delay.«ship→post»!"),
        RENAMED,
    ),
    "a gem's class gives way to another": (delayed("", "«Old→New»::Client.delay.track(1)"), RENAMED),
    "a gem's method gets more": (delayed("", "Box.delay.update_all(a: 1«→, b: 2»)"), ""),
    "a delegated one gets more": (delayed("delegate :a, to: :bag", "box.delay.a(«→1»)"), UNPROVEN),
    "a column is called delay": (delayed("def a; end", "box.delay.a\nwait = box.delay.«minutes→hours»"), ""),
    "a variable holds what delays": (
        delayed("def self.a(«→n»); end", "later = Box.delay\nlater.a(«→1»)"),
        REJECTED,
    ),
    "the extension is turned off": (
        sidekiq("def perform(a); end") + delayed("def self.a; end", "Box.delay.a", f"«{ENABLED}→»"),
        UNPROVEN,
    ),
    "delayed mail takes more": (mailer("def sent(a«→, b»); end", "delay.sent(1«→, 2»)") + ENABLED, REJECTED),
    "delayed mail is delivered later": (
        mailer("def sent(a); end", "«delay.sent(1)→sent(1).deliver_later»") + ENABLED + READ + "  - mailers",
        "",
    ),
}


def batch(body, call):
    return f"class Done\n{body}\nend\nbatch = Sidekiq::Batch.new\n{call}\n" + sidekiq("def perform(a); end")


BATCHES = {
    "a callback's class is renamed": (
        batch("def on_success(status, options); end", "batch.on(:success, Done)").replace(
            "Done", "«Done→Over»"
        ),
        RENAMED,
    ),
    "its method is": (batch("def «a→b»(s, options); end", "batch.on(:complete, 'Done#«a→b»')"), RENAMED),
    "it needs a new option": (
        batch("def on_success(_, o) = use(«→o.fetch('b')»)", "batch.on(:success, Done, a: 1«→, b: 2»)"),
        REJECTED,
    ),
    "it may use one": (
        batch("def on_success(_, o) = use(«→o['b']»)", "batch.on(:success, Done, a: 1«→, b: 2»)"),
        "",
    ),
    "it is no longer asked for": (batch("def on_death(_, o); end", "«batch.on(:death, Done)→»"), ""),
    "it comes with its call": (batch("«→def on_death(_, o); end»", "«→batch.on(:death, Done)»"), ""),
}
SLIP = "Slip = Struct.new(:a«→, :b», keyword_init: true)"
STRUCTS = {
    "a Struct gets a field that is sent": (
        reading("Slip.new(**data.symbolize_keys)", "Slip.new(a: 1).to_h", more=SLIP),
        REJECTED,
    ),
    "or one that is not": (reading("Slip.new(data)", "a: 1", more=SLIP), ""),
    "but is needed": (reading("slip = Slip.new(data)\n«→slip.b.strip»", "a: 1", more=SLIP), REJECTED),
    "a Data needs each": (
        reading("Slip.new(**data)", "a: 1", active_job, "Slip = Data.define(:a«→, :b»)"),
        REJECTED,
    ),
    "named fields change places": (
        reading(
            "Slip.new(**data)", "Slip.new(a: 1, b: 2).to_h", active_job, "Slip = Data.define(«:a, :b→:b, :a»)"
        ),
        "",
    ),
    "those that get `*args` do": (
        sidekiq(
            "def perform(*args) = Slip.new(*args)", "1, 2", "class Slip < Struct.new(«:a, :b→:b, :a»); end"
        ),
        "INTENT_CHANGED",
    ),
    "a Struct that a serialiser names changes": (
        active_job(
            "def perform(a); end",
            "x",
            SERIALIZER.format("").replace("\nend", "\ndef deserialize(h) = Slip.new(h)\nend") + SLIP,
        ),
        UNPROVEN,
    ),
}
NEEDED = "«→params[:b].name»"


def viewing(views, body="def sent; end"):
    files = (f"--- app/{name}\n{text}\n" for name, text in views.items())
    return mailer(body, "with(a: x«→, b: y»).sent.deliver_later") + "".join(files)


VIEWS = {
    "Haml needs a param": (viewing({"views/post_mailer/sent.html.haml": f"%p.a Hi #{{{NEEDED}}}"}), REJECTED),
    "Haml may use it": (
        viewing({"views/post_mailer/sent.html.haml": f"- if params[:b]\n  %p= {NEEDED}"}),
        "",
    ),
    "Slim needs it": (viewing({"views/post_mailer/sent.html.slim": f"a href=url({NEEDED}) Go"}), REJECTED),
    "a layout does": (
        viewing({"views/layouts/post.html.erb": f"<%= {NEEDED} %>"}, "layout 'post'\ndef sent; end"),
        REJECTED,
    ),
    "or another layout": (viewing({"views/layouts/application.html.erb": f"<%= {NEEDED} %>"}), ""),
    "a helper does": (
        viewing(
            {
                "views/post_mailer/sent.text.erb": "<%= greeting %>",
                "helpers/post_helper.rb": f"module PostHelper; def greeting = use({NEEDED}); end",
            }
        ),
        REJECTED,
    ),
    "or one that it does not call": (
        viewing({"helpers/post_helper.rb": f"module PostHelper; def greeting = use({NEEDED}); end"}),
        "",
    ),
    "another folder's partial does": (
        viewing(
            {
                "views/post_mailer/sent.html.slim": "== render 'shared/foot'",
                "views/shared/_foot.haml": f"= {NEEDED}",
            }
        ),
        REJECTED,
    ),
    "or a template that it names": (
        viewing(
            {"views/post/note.text.erb": f"<%= {NEEDED} %>"},
            "def sent = mail(template_path: 'post', template_name: 'note')",
        ),
        REJECTED,
    ),
    "a partial's local does": (
        viewing(
            {
                "views/post_mailer/sent.haml": "= render 'row', b: params[:b]",
                "views/post_mailer/_row.haml": "«→= b.name»",
            }
        ),
        REJECTED,
    ),
    "an option beside params is renamed": (
        mailer(
            "def sent(o = {}) = use(o.fetch(:«n→m»), params[:c])", "with(c: x).sent(«n→m»: 2).deliver_later"
        ),
        f"{UNREAD} {REJECTED}",
    ),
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
CHANGES = OBSTACLES | RECORDS | SIGNATURES | IDS | NEW_JOBS | KEYS | MAIL | SETTINGS | SERIALIZERS
CHANGES |= TABLES | NILS | HOOKS | DELAYED | BATCHES | STRUCTS | VIEWS | COMPUTED | FORMS
CHANGES |= UNSET_VALUES | CONDITIONS | SPLATS | NEEDS | SENT


@pytest.mark.parametrize("name", CHANGES)
def test_a_change(errors, name):
    source, expected = CHANGES[name]
    assert errors(source) == expected
