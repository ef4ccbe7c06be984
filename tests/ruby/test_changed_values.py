"""Changes to the keys and the nils that jobs hold and need, with the errors that they call for."""

import pytest

from ruby_apps import (
    NEW_KEY,
    REJECTED,
    SERIALIZER,
    UNPROVEN,
    UNREAD,
    active_job,
    cases,
    reading,
    sidekiq,
)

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
    "a new one is tested first": (reading("ship\n«→data['b'].strip if data['b']»", "a: x«→, b: y»"), ""),
    "a new one is tested in a guard": (
        reading("use(data['a'])\n«→return unless data.key?('b'); data.fetch('b')»", "a: x«→, b: y»"),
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
    "another key tells the new jobs": (
        reading("ship\n«→data.fetch('b') if data['v']»", "a: x«→, v: 2, b: y»"),
        "",
    ),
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
    "or is tested": (sidekiq(NOTE.format("ship\n«→b.strip if a && b»"), "x«→, y»"), ""),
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


@pytest.mark.parametrize(
    ("source", "expected"), cases(KEYS, NILS, UNSET_VALUES, CONDITIONS, SENT, NEEDS, STRUCTS)
)
def test_a_change(errors, source, expected):
    assert errors(source) == expected
