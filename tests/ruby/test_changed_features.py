"""Changes to mailers, settings, delayed methods and batches, with the errors that they call for."""

import pytest

from ruby_apps import (
    NEW,
    ON_SIDEKIQ,
    QUEUE,
    REJECTED,
    RENAMED,
    UNPROVEN,
    UNREAD,
    active_job,
    cases,
    mailer,
    new_job,
    sidekiq,
    viewing,
)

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
NEEDED = "«→params[:b].name»"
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


@pytest.mark.parametrize(("source", "expected"), cases(MAIL, VIEWS, SETTINGS, DELAYED, BATCHES))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
