"""Changes to what a job needs in ways that are not plain to see, with the errors that they call for."""

import pytest

from ruby_apps import NEW_KEY, REJECTED, UNPROVEN, UNREAD, active_job, cases, reading, sidekiq

FIND = "box = Box.find_by(id: data['b'])\n"
FOUND = {
    "a record is found by a new key": (reading(f"«→{FIND}box.ship»", NEW_KEY), REJECTED),
    "or by `where`": (reading("«→Box.where(id: data['b']).first.ship»", NEW_KEY), REJECTED),
    "or in a method": (
        sidekiq("def perform(d) = use(«→box(d).ship»)\ndef box(d) = Box.find_by_id(d['b'])", NEW_KEY),
        REJECTED,
    ),
    "it may be missing": (reading(f"ship\n«→{FIND}box&.ship»", NEW_KEY), ""),
    "or is tested": (reading(f"use(data['a'])\n«→{FIND}box.ship if box»", NEW_KEY), ""),
    "or has a fallback": (reading("«→(Box.find_by(id: data['b']) || Box.new).ship»", NEW_KEY), ""),
    "another column may be null": (reading("«→Box.find_by(note: data['b']).ship»", NEW_KEY), ""),
    "its id may now be nil": (reading("Box.find_by(id: data)«→&».ship", "box«→&».id"), REJECTED),
    "which the job took already": (reading("Box.find_by(id: data)&.ship", "box«→&».id"), ""),
    "its id was left out": (
        sidekiq("def perform(a, b = nil) = use(«→Box.find_by(id: b).ship»)", "x«→, y»"),
        REJECTED,
    ),
}


def taking(code, sent, kind=sidekiq):
    return kind(f"def perform(*args)\n{code}\nend", sent)


def last_of(hook, sent):
    return sidekiq(f"sidekiq_retries_exhausted do |m|\n{hook}\nend\ndef perform(a, b, c = 1); end", sent)


TAKEN = "o = args.extract_options!\nuse(args[0])\n"
IF_A_HASH = "o = args.last.is_a?(Hash) ? args.pop : {}\nuse(args[0])\n"
OPTIONS = {
    "the options need a new key": (taking(TAKEN + "«→o.fetch(:b)»", "x, " + NEW_KEY, active_job), REJECTED),
    "or may use it": (taking(TAKEN + "use(«→o[:b]»)", "x, " + NEW_KEY, active_job), ""),
    "or need their first": (taking(TAKEN + "«→o.fetch('b')»", "x«→, b: y»"), REJECTED),
    "or may use their first": (taking(TAKEN + "use(o['b'])", "x«→, b: y»"), ""),
    "they follow a named member": (
        taking("id = args[0]\nuse(«→args.extract_options!.fetch('b')»)", "x, " + NEW_KEY),
        REJECTED,
    ),
    "they are popped": (taking("id = args.shift\no = args.pop\n«→o.fetch('b')»", "x, " + NEW_KEY), REJECTED),
    "or the one before them is": (
        taking("args.pop\no = args.pop\n«→o.fetch('b')»", f"{{{NEW_KEY}}}, b: y"),
        REJECTED,
    ),
    "they are popped if a hash": (taking(IF_A_HASH + "«→o.fetch('b')»", "x, " + NEW_KEY), UNPROVEN),
    "and had the key": (taking(IF_A_HASH + "«→o.fetch('b')»", "x, a: x, b: y"), ""),
    "calls differ in length": (
        taking(TAKEN + "«→o.fetch('b')»", "x, y, b: y)\nPackJob.perform_async(x, " + NEW_KEY),
        REJECTED,
    ),
    "and all had the key": (
        taking(TAKEN + "«→o.fetch('b')»", "x, y, b: y)\nPackJob.perform_async(x, b: y"),
        "",
    ),
    "a hook's last argument moves": (last_of("Box.find(m['args']«.last→[1]»)", "x, y«→, 2»"), REJECTED),
    "also if it is unpacked": (last_of("«*→_», id = m['args']\nBox.find(id)", "x, y«→, 2»"), REJECTED),
    "the hook stops counting first": (last_of("Box.find(m['args']«.last→[1]»)", "x, y"), ""),
    "or only logs it": (last_of("logger.warn(m['args'].last)", "x, y«→, 2»"), ""),
}


def owned(test, asked="box"):
    sending = f"«→PackJob.perform_async(owner_id(box)) if tell?({asked})»"
    methods = f"def owner_id(b) = b.owner&.id\ndef tell?(b)\n{test}\nend"
    return reading("Box.find(data)", more=f"class Page\ndef go(box, bag)\n{sending}\nend\n{methods}\nend")


TESTED = {
    "a method tests what is sent": (owned("return false if shut?\nowner_id(b).present?"), ""),
    "but of another object": (owned("owner_id(b).present?", "bag"), REJECTED),
    "or not on each way": (owned("return true if b.urgent?\nowner_id(b).present?"), REJECTED),
    "or after it has replaced it": (owned("b = b.parent\nowner_id(b).present?"), REJECTED),
}


def delegating(options, sending):
    model = f"class Box < ApplicationRecord; delegate :id, to: :owner, {options}; end\n"
    return reading("Owner.find(data)", more=f"{model}«→PackJob.perform_async{sending}»")


DELEGATED = {
    "a delegate allows nil": (delegating("prefix: true, allow_nil: true", "(box.owner_id)"), REJECTED),
    "or does not": (delegating("prefix: true", "(box.owner_id)"), ""),
    "it is tested": (delegating("prefix: :boss, allow_nil: true", "(box.boss_id) if box.boss_id"), ""),
    "or its target is": (delegating("prefix: true, allow_nil: true", "(box.owner_id) if box.owner"), ""),
    "another object has that name": (delegating("prefix: true, allow_nil: true", "(bag.owner_id)"), ""),
}


def dying(code):
    return reading("", NEW_KEY, more=f"config.death_handlers << ->(job, _) do\n«→{code}»\nend")


SYMBOLS = "data.symbolize_keys"
NAMED = {
    "each of a list of keys is demanded": (
        reading("«→raise unless %w[a b].all? { |k| data.key?(k) }»", NEW_KEY),
        REJECTED,
    ),
    "none may be missing": (reading("«→raise if %w[a b].any? { |k| !data.key?(k) }»", NEW_KEY), REJECTED),
    "or one is enough": (reading("«→raise unless %w[a b].any? { |k| data.key?(k) }»", NEW_KEY), ""),
    "a template names a new key": (reading(f"format('%{{a}}«→ %{{b}}»', {SYMBOLS})", NEW_KEY), REJECTED),
    "also with `%`": (reading(f"use('%{{a}}«→ %<b>d»' % {SYMBOLS})", NEW_KEY), REJECTED),
    "or one that was sent": (reading(f"format('%{{a}}«→ %{{b}}»', {SYMBOLS})", "a: x, b: y"), ""),
    "or it names one no more": (reading(f"format('%{{a}}« %{{b}}→»', {SYMBOLS})", "a: x, b: y"), UNREAD),
    "the handler of all dead jobs needs one": (
        dying("tell(job['class'], job['args'][0].fetch('b'))"),
        UNPROVEN,
    ),
    "or that of some others": (
        dying("c = job['class']\njob['args'][0].fetch('b') if c.end_with?('Mail')"),
        "",
    ),
}


@pytest.mark.parametrize(("source", "expected"), cases(NAMED, DELEGATED, TESTED, OPTIONS, FOUND))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
