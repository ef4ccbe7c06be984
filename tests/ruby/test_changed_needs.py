"""Changes to what a job needs in ways that are not plain to see, with the errors that they call for."""

import pytest

from ruby_apps import NEW_KEY, REJECTED, UNPROVEN, UNREAD, active_job, reading, sidekiq

FIND = "box = Box.find_by(id: data['b'])\n"
FOUND = {
    "a record is found by a new key": (reading(f"«→{FIND}box.ship»", NEW_KEY), REJECTED),
    "or by `where`": (reading("«→Box.where(id: data['b']).first.ship»", NEW_KEY), REJECTED),
    "or in a method": (
        sidekiq("def perform(d) = use(«→box(d).ship»)\ndef box(d) = Box.find_by_id(d['b'])", NEW_KEY),
        REJECTED,
    ),
    "it may be missing": (reading(f"«→{FIND}box&.ship»", NEW_KEY), ""),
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


def guarded(guard, sent=NEW_KEY):
    return reading(f"«→{guard}»\nuse(data['a'])", sent)


DROPPED = {
    "a guard asks for a new key": (guarded("return unless data['b']"), UNPROVEN),
    "by its name": (guarded("return unless data.key?('b')"), UNPROVEN),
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
KINDS = (
    DROPPED,
    FOUND,
)
CHANGES = [pytest.param(*change, id=name) for table in KINDS for name, change in table.items()]


@pytest.mark.parametrize(("source", "expected"), CHANGES)
def test_a_change(errors, source, expected):
    assert errors(source) == expected
