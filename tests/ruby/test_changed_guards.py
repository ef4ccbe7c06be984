"""Changes by which queued jobs silently do nothing, with the errors that they call for."""

import pytest

from ruby_apps import NEW_KEY, REJECTED, UNPROVEN, active_job, cases, reading, sidekiq

FIND = "box = Box.find_by(id: data['b'])\n"


def guarded(guard, sent=NEW_KEY):
    return reading(f"«→{guard}»\nuse(data['a'])", sent)


DROPPED = {
    "a guard asks for a new key": (guarded("return unless data['b']"), UNPROVEN),
    "by its name": (guarded("return unless data.key?('b')"), UNPROVEN),
    "with nil for a fallback": (guarded("return unless data.fetch('b', nil)"), UNPROVEN),
    "and logs": (guarded("b = data['b']\nif b.blank?\nlogger.warn('no')\nreturn\nend"), UNPROVEN),
    "or for its record": (guarded(FIND + "return unless box"), UNPROVEN),
    "or in the method that does all": (
        sidekiq("def perform(d) = go(d)\ndef go(d)\n«→return unless d['b']»\nship\nend", NEW_KEY),
        UNPROVEN,
    ),
    "or for a new argument": (
        sidekiq("def perform(a, b = nil)\n«→return unless b»\nship\nend", "x«→, y»"),
        REJECTED,
    ),
    "a guard asks for one that was sent": (guarded("return unless data['b']", "a: x, b: y"), ""),
    "or that none sends": (guarded("return unless data['b']", "a: x"), ""),
    "or for either": (guarded("return unless data['b'] || data['a']"), ""),
    "old jobs go another way": (guarded("return old_way unless data['b']"), ""),
    "or have done their work": (guarded("ship\nreturn unless data['b']"), ""),
    "or skip only a step": (
        sidekiq("def perform(d)\n«→go(d)»\nship\nend\ndef go(d)\nreturn unless d['b']\ntell\nend", NEW_KEY),
        "",
    ),
}


def wrapped(start, end="end", sent=NEW_KEY):
    return reading(f"«→{start}»\nuse(data['a'])\n«→{end}»", sent)


WRAPPED = {
    "all is under a new key": (wrapped("if data['b']"), UNPROVEN),
    "or under one that was sent": (wrapped("if data['b']", sent="a: x, b: y"), ""),
    "or under its lack": (wrapped("unless data['b']"), ""),
    "or under its presence": (wrapped("unless data['b'].blank?"), UNPROVEN),
    "or under its value": (wrapped("case data['b']\nwhen 1"), UNPROVEN),
    "or under either key": (wrapped("if data['b'] || data['a']"), ""),
    "the others are logged": (wrapped("if data.key?('b')", "else\nlogger.warn('no')\nend"), UNPROVEN),
    "or go the old way": (wrapped("if data['b']", "else\nold_way\nend"), ""),
    "or have work after it": (wrapped("if data['b']", "end\nship"), ""),
    "or work that is assigned": (wrapped("if data['b']", "end\n@result = Pack.call"), ""),
    "or work before it": (wrapped("box = Box.create!\nif data['b']"), ""),
    "only a lookup comes first": (
        wrapped("box = Box.find(1)\nif data['b']", "end\nlogger.info(box)"),
        UNPROVEN,
    ),
    "it is within a transaction": (wrapped("Box.transaction do\nif data['b']", "end\nend"), UNPROVEN),
    "that is not all": (wrapped("Box.transaction do\nif data['b']", "end\nend\nship"), ""),
    "a block is left": (wrapped("with_lock do\nnext unless data['b']"), UNPROVEN),
    "and the job goes on": (wrapped("with_lock do\nnext unless data['b']", "end\nship"), ""),
    "its one line gets a condition": (reading("use(data['a'])«→ if data['b']»", NEW_KEY), UNPROVEN),
    "each of its lines does": (
        reading("ship«→ if data['b']»\nuse(data['a'])«→ if data['b']»", NEW_KEY),
        UNPROVEN,
    ),
    "or each gets another": (reading("ship«→ if data['b']»\nuse«→ if data['a']»", NEW_KEY), ""),
    "only a check comes first": (wrapped("authorize(user)\nif data['b']"), UNPROVEN),
    "the condition is ahead of `&&`": (reading("«→data['b'] && »use(data['a'])", NEW_KEY), UNPROVEN),
    "or by `&.`": (reading("«Box→Box.find_by(id: data['b'])&».ship(data['a'])", NEW_KEY), UNPROVEN),
    "only a log line does": (reading("n = Pack.call\n«→logger.info(n) if data['b']»", NEW_KEY), ""),
    "a new argument is the condition": (
        sidekiq("def perform(a, b = nil) = (ship«→ if b»)", "x«→, y»"),
        REJECTED,
    ),
}


def exporting(start, rest):
    return reading(f"{start}\n«→if data['b']»\n{rest}", NEW_KEY)


EXPORT = "file = Exporter.call(data['a'])"
PREPARED = {
    "a service's result is used only under a new key": (exporting(EXPORT, "post(file)\n«→end»"), UNPROVEN),
    "or only past a guard": (reading(f"{EXPORT}\n«→return unless data['b']»\npost(file)", NEW_KEY), UNPROVEN),
    "or by way of another": (exporting(f"{EXPORT}\nrows = file.rows", "post(rows)\n«→end»"), UNPROVEN),
    "or is kept for a method": (exporting(f"@{EXPORT}", "post\n«→end»"), UNPROVEN),
    "it is also logged": (exporting(EXPORT, "post(file)\n«→end»\nlogger.info(file)"), UNPROVEN),
    "only a check with `!` comes first": (exporting("authorize!(user)", "post\n«→end»"), UNPROVEN),
    "the condition does not use it": (exporting(f"{EXPORT}\nraise unless file", "tell\n«→end»"), ""),
    "or it is the job's result": (exporting(EXPORT, "tell(file)\n«→end»\nfile"), ""),
}
FALLBACKS = {
    "the fallback is false": (guarded("return unless data.fetch('b', false)"), UNPROVEN),
    "or true": (guarded("return unless data.fetch('b', true)"), ""),
    "true stops the job": (guarded("return if data.fetch('b', true)"), UNPROVEN),
    "false does not": (guarded("return if data.fetch('b', false)"), ""),
    "false is no nil": (guarded("return if data.fetch('b', false).nil?"), ""),
    "it follows `||`": (guarded("b = data['b'] || false\nreturn unless b"), UNPROVEN),
    "or is in a block": (wrapped("if data.fetch('b') { false }"), UNPROVEN),
    "it is an empty list": (guarded("return if data.fetch('b', []).empty?"), UNPROVEN),
    "which is true": (guarded("return unless data.fetch('b', [])"), ""),
    "only a stated false stops it": (guarded("if data.key?('b')\nreturn unless data['b']\nend"), ""),
    "a new argument defaults to false": (
        sidekiq("def perform(a, b = false)\n«→return unless b»\nship\nend", "x«→, y»"),
        REJECTED,
    ),
}


def served(guard, more="", perform="Pack.new(data).call"):
    methods = f"def initialize(d) = @d = d\ndef call\n«→{guard}»\nuse(@d['a'])\nend\n{more}"
    return reading(perform, NEW_KEY, more=f"class Pack\n{methods}\nend")


GUARD = "return unless @d['b']"
SERVICES = {
    "a service has the guard": (served(GUARD), UNPROVEN),
    "it is only one step": (served(GUARD, perform="Pack.new(data).call\nship"), ""),
    "it is run by its class": (
        served(GUARD, "def self.call(...) = new(...).call", "Pack.call(data)"),
        UNPROVEN,
    ),
    "its result is checked": (
        served(GUARD, perform="pack = Pack.new(data)\nresult = pack.call\nlogger.info(result)"),
        UNPROVEN,
    ),
    "it asks a predicate": (served("return unless ok?", "def ok? = @d['b'].present?"), UNPROVEN),
    "or one for the lack": (served("return if skip?", "def skip? = shut? || @d['b'].blank?"), UNPROVEN),
    "which lets old jobs by": (served("return if skip?", "def skip? = @d['b'].present?"), ""),
    "it gives an error": (served("return Response.error('no') unless @d['b']"), UNPROVEN),
    "one of its steps has the guard": (served("tell", f"def tell\n{GUARD}\npost\nend"), ""),
}


def called_back(callback):
    return active_job(f"«→{callback}»\ndef perform(data) = use(data[:a])", "{a: x«→, b: y»}")


B = "job.arguments.first[:b]"
CALLBACKS = {
    "a callback holds the job back": (
        called_back(f"around_perform {{ |job, go| go.call if {B} }}"),
        UNPROVEN,
    ),
    "or its method does": (
        called_back("around_perform :gate\ndef gate\nyield if arguments.first[:b]\nend"),
        UNPROVEN,
    ),
    "or it aborts": (called_back(f"before_perform {{ |job| throw :abort unless {B} }}"), UNPROVEN),
    "it runs the job either way": (
        called_back(f"around_perform {{ |job, go| {B} ? scoped(&go) : go.call }}"),
        "",
    ),
    "or skips only its own work": (called_back(f"before_perform {{ |job| tell if {B} }}"), ""),
}


@pytest.mark.parametrize(
    ("source", "expected"), cases(DROPPED, WRAPPED, PREPARED, FALLBACKS, SERVICES, CALLBACKS)
)
def test_a_change(errors, source, expected):
    assert errors(source) == expected
