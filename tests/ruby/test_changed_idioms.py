"""Changes written as in real Rails apps, each unsafe one beside its safe neighbours."""

import pytest

from ruby_apps import NEW_KEY, REJECTED, UNPROVEN, cases, reading, sidekiq


def adding(code, more=""):
    """The job begins to do this, after its work."""
    return reading(f"use(data['a'])\n«→{code}»", NEW_KEY, more=more)


def starting(code, more="", sent=NEW_KEY):
    """Or ahead of it."""
    return reading(f"@data = data\n«→{code}»\nuse(data['a'])\nend\n{more or 'def other'}", sent)


TABLE = "KINDS = {'x' => Pack}"
FAILURES = {
    "an id is made a number": (adding("Box.find(data['b'].to_i)"), REJECTED),
    "a count is": (adding("use(data['b'].to_i)"), ""),
    "a class is looked up": (adding("data['b'].to_s.constantize"), REJECTED),
    "a parameter is required": (adding("ActionController::Parameters.new(data).require(:b)"), REJECTED),
    "a table must have it": (adding("KINDS.fetch(data['b'])", TABLE), REJECTED),
    "or has a fallback": (adding("KINDS.fetch(data['b'], Pack)", TABLE), ""),
    "its entry is called": (adding("KINDS[data['b']].call", TABLE), REJECTED),
    "or may be missing": (adding("KINDS[data['b']]&.call", TABLE), ""),
    "a case raises on the others": (
        adding("case data['b']\nwhen 'x' then a\nelse raise Lost\nend"),
        REJECTED,
    ),
    "but not on nil": (adding("case data['b']\nwhen 'x', nil then a\nelse raise Lost\nend"), ""),
    "it names a method": (adding("box.public_send(data['b'])"), REJECTED),
    "or goes to a socket": (adding("socket.send(data['b'])"), ""),
    "it names a file": (adding("File.read(data['b'])"), REJECTED),
    "or a place": (adding("URI(data['b'])"), REJECTED),
    "it is added up": (adding("n = 0\nn += data['b']"), REJECTED),
}
DEFAULTS = {
    "the defaults lack the key": (adding("D.merge(data)['b'].strip", "D = {'c' => ''}"), REJECTED),
    "or have it": (adding("D.merge(data)['b'].strip", "D = {'b' => ''}"), ""),
    "or are not known": (adding("Settings.all.merge(data)['b'].strip"), ""),
    "those of reverse_merge lack it": (adding("data.reverse_merge('c' => 1).fetch('b')"), REJECTED),
    "or put it in place": (adding("data.reverse_merge!('b' => '')\ndata['b'].strip"), ""),
    "the job merges it in": (adding("data.merge('b' => 1).fetch('b')"), ""),
    "a guard's default is false": (starting("return unless data.reverse_merge('b' => false)['b']"), UNPROVEN),
    "or true": (starting("return unless data.reverse_merge('b' => true)['b']"), ""),
}


def service(start, code, making="Pack.new(1, data)"):
    return reading(
        f"use(data['a'])\n{making}.execute",
        NEW_KEY,
        more=f"class Pack\n{start}\ndef execute = use(«→{code}»)\nend",
    )


BOTH = "attr_reader :params\ndef initialize(id, params)\n@id, @params = id, params.dup\nend"
OPTIONS, BOX_ID = "def initialize(options = {}) = @o = options", "Pack.new(box_id: data['b'], n: 1)"
EVENT = "class Event\nattr_reader :data\ndef initialize(data:) = @data = data\nend"
MEMO = "@data = data\n«→box{}ship»\nuse(data['a'])\nend\n"
MEMO += "def box\nstrong_memoize(:box) {{ Box.find_by_id(@data['b']) }}"
WAYS = {
    "a service assigns two at once": (service(BOTH, "params.fetch('b')"), REJECTED),
    "and may use the key": (service(BOTH, "params['b']"), ""),
    "its option is the new key": (service(OPTIONS, "Box.find(@o[:box_id])", BOX_ID), REJECTED),
    "it tests that": (service(OPTIONS, "@o[:box_id] && Box.find(@o[:box_id])", BOX_ID), ""),
    "or takes its nil": (service(OPTIONS, "@o.fetch(:box_id)", BOX_ID), ""),
    "or needs another": (service(OPTIONS, "@o[:n].succ", BOX_ID), ""),
    "the hash is within another": (adding("all = {data: data}\nall[:data].fetch('b')"), REJECTED),
    "the key is, and gets a default": (adding("h = {n: data['b']}\nh[:n] ||= 1\nh[:n].succ"), ""),
    "or is left out if nil": (adding("{n: data['b']}.compact.fetch(:n, 1).succ"), ""),
    "a keyword's default is not for nil": (
        adding("h = {n: data['b']}\nPack.go(**h)", "class Pack; def self.go(n: 1) = n.succ; end"),
        REJECTED,
    ),
    "an object gives the hash back": (adding("Event.new(data: data).data.fetch('b')", EVENT), REJECTED),
    "a Struct gives the key back": (adding("Slip.new(data['b']).b.strip", "Slip = Struct.new(:b)"), REJECTED),
    "a memo finds its record": (reading(MEMO.format("."), NEW_KEY), REJECTED),
    "which may be missing": (reading(MEMO.format("&."), NEW_KEY), ""),
}


def form(body, code="Form.new(data).save"):
    return reading(code, NEW_KEY, more=f"class Form\ninclude ActiveModel::Model\n{body}\nend")


FORMS = {
    "old workers' form has no such attribute": (form("attr_accessor :a«→, :b»"), REJECTED),
    "it came first": (form("attr_accessor :a, :b"), ""),
    "the form needs it": (form("attr_accessor :a, :b\ndef save = use(«→b.strip»)"), UNPROVEN),
    "or has a default": (form("attribute :a\nattribute :b, default: ''", "Form.new(data)«→.b.strip»"), ""),
}
BASE = "class Base\ninclude Sidekiq::Job\ndef perform(h)\nconnect\n{0}(h)\nclose\nend\nend\n"
HEIR = BASE + "class PackJob < Base\ndef {0}(h)\n«→return if h['b'].blank?»\nuse(h['a'])\nend\nend\n"
SENDING = f"PackJob.perform_async({NEW_KEY})"
GUARDS = {
    "a version must match": (starting("return unless box.version == data['b']"), UNPROVEN),
    "if it is sent": (starting("return if data['b'] && data['b'] != box.version"), ""),
    "only false stops the job": (starting("return if data['b'] == false"), ""),
    "a flag is cast": (starting("return unless Boolean.new.cast(data['b'])"), UNPROVEN),
    "a record must exist": (starting("return unless Box.exists?(id: data['b'])"), UNPROVEN),
    "or must not": (starting("return if Box.exists?(id: data['b'])"), ""),
    "a key is dug for": (starting("return unless data.dig('b', 'c')", sent="a: x«→, b: {c: y}»"), UNPROVEN),
    "the keys become symbols first": (
        starting("data.symbolize_keys!\nreturn unless data[:b]").replace(
            "use(data['a'])", "use(data[«'a'→:a»])"
        ),
        UNPROVEN,
    ),
    "a predicate returns early": (
        starting("return unless ok?", "def ok?\n«→return false unless @data['b']»\nready?"),
        UNPROVEN,
    ),
    "in favour of old jobs": (
        starting("return unless ok?", "def ok?\n«→return true unless @data['b']»\nready?"),
        "",
    ),
    "or asks for the key": (starting("return unless ok?(data)", "def ok?(h)\n«true→h.key?('b')»"), UNPROVEN),
    "the work is for each of a new list": (
        reading("«all→Array(data['b'])».each { use(_1, data['a']) }", NEW_KEY),
        UNPROVEN,
    ),
    "or for the records with a new id": (
        reading("Box«→.where(id: data['b'])».update_all(n: data['a'])", NEW_KEY),
        UNPROVEN,
    ),
    "or only a further step is": (adding("Box.where(id: data['b']).update_all(n: 1)"), ""),
    "a step follows a service": (reading("result = Sync.new.execute\n«→tell if data['b']»", NEW_KEY), ""),
    "or is all that uses its result": (
        reading("result = Sync.new.execute\n«→tell(result) if data['b']»", NEW_KEY),
        UNPROVEN,
    ),
    "all follows a finder": (
        reading("all = BoxFinder.new.execute\ntell(all)«→ if data['b']»", NEW_KEY),
        UNPROVEN,
    ),
    "a base class runs the job's `execute`": (HEIR.format("execute") + SENDING, UNPROVEN),
    "or one of its hooks": (HEIR.format("after_connect") + SENDING, ""),
}


def calling(code, sent, body):
    return sidekiq(f"def perform(name, *args) = {code}", sent, f"class Dock\n{body}\nend")


BY_CLASS = "name.constantize.new.call(*args)"
LISTED = "Dock.new.call(1, *data)"
NAMES = {
    "a part of a method's name changes": (reading('send("on_#{data}")', "'«made→opened»'"), UNPROVEN),
    "or of a class's": (reading('"On::#{data.camelize}".constantize', "'«made→opened»'"), UNPROVEN),
    "or of a message": (reading('tell("It is #{data}")', "'«made→opened»'"), ""),
    "a named class takes more": (calling(BY_CLASS, "'Dock', x«→, y»", "def call(a«→, b»); end"), UNPROVEN),
    "or does other things": (calling(BY_CLASS, "'Dock', x", "def call(a) = «a→b»"), ""),
    "one of a pattern takes more": (
        calling('"Do#{name}".constantize.call(*args)', "kind, x", "def self.call(a«→, b»); end"),
        UNPROVEN,
    ),
    "a named mail does": (
        calling("Post.public_send(name, *args)", "'hi', x«→, y»", "")
        + "\nclass Post < ActionMailer::Base; def hi(a«→, b»); end; end",
        UNPROVEN,
    ),
    "a named method needs a new key": (
        calling("Dock.new.send(name, *args)", f"'ship', {NEW_KEY}", "def ship(h) = use(«→h.fetch('b')»)"),
        UNPROVEN,
    ),
    "or one that is not named does": (
        calling(
            "Dock.new.send(name, *args)",
            f"'ship', {NEW_KEY}",
            "def ship(h); end\ndef tell(h) = use(«→h.fetch('b')»)",
        ),
        "",
    ),
    "a list is too short for its method": (
        reading(LISTED, "[x«→, y»]", more="class Dock; def call(n, a«→, b»); end; end"),
        REJECTED,
    ),
    "or too long": (
        reading(LISTED, "[x«→, y»]", more="class Dock; def call(n, a«→, b = 1»); end; end"),
        REJECTED,
    ),
    "the method took more first": (
        reading(LISTED, "[x«→, y»]", more="class Dock; def call(n, a, b = 1); end; end"),
        "",
    ),
    "the method takes more, and no call passes it": (
        reading(LISTED, "[x]", more="class Dock; def call(n, a«→, b = 1»); end; end"),
        "",
    ),
}


@pytest.mark.parametrize(("source", "expected"), cases(FAILURES, DEFAULTS, WAYS, FORMS, GUARDS, NAMES))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
