"""Changes to what `send(action, *args)` runs, with the errors that they call for."""

import pytest

from ruby_apps import UNPROVEN, active_job, cases, sidekiq


def dispatching(methods, sent="'ship', x", to="send(action"):
    return sidekiq(f"def perform(action, *args) = {to}, *args)\n{methods}", sent)


DISPATCHED = {
    "a named method takes more": (dispatching("def ship(a«→, b»); end", "'ship', x«→, y»"), UNPROVEN),
    "or in another order": (dispatching("def ship(«a, b→b, a»); end", "'ship', x, y"), UNPROVEN),
    "or it has a prefix": (dispatching("def on_ship(a«→, b»); end", to='send("on_#{action}"'), UNPROVEN),
    "or is another class's": (
        dispatching("class Dock; def self.ship(a«→, b»); end; end", to="Dock.public_send(action"),
        UNPROVEN,
    ),
    "or its name is not known": (dispatching("def ship(a«→, b»); end", "name, x"), UNPROVEN),
    "its body changes": (dispatching("def ship(a) = «pack→wrap»(a)"), ""),
    "one that no call names changes": (dispatching("def ship(a); end\ndef tell(a«→, b»); end"), ""),
    "one is added": (dispatching("def ship(a); end\n«→def tell(a); end»"), ""),
}


def through(perform, dock, sent="'ship', x"):
    return sidekiq(f"def perform(action, *args) = {perform}", sent, f"class Dock\n{dock}\nend")


RUN, RUNS = "Dock.new.run(action, *args)", "def run(name, *rest) = public_send(name, *rest)\n"
KEEPS = "def initialize(name, rest)\n@name = name\n@rest = rest\nend\ndef call = send(@name, *@rest)\n"
ELSEWHERE = {
    "a helper sends to a method that takes more": (
        dispatching("def run(n, *a) = send(n, *a)\ndef ship(a«→, b»); end", "'ship', x«→, y»", "run(action"),
        UNPROVEN,
    ),
    "a service does": (through(RUN, RUNS + "def ship(a«→, b»); end", "'ship', x«→, y»"), UNPROVEN),
    "or to one that is renamed": (through(RUN, RUNS + "def «ship→post»(a); end", "name, x"), UNPROVEN),
    "or one that keeps them": (
        through("Dock.new(action, args).call", KEEPS + "def ship(a«→, b»); end"),
        UNPROVEN,
    ),
    "another of its methods changes": (
        through("Dock.new(action, args).call", KEEPS + "def ship(a); end\ndef tell(a«→, b»); end"),
        "",
    ),
    "the dispatch moves within the service": (
        through(RUN, "«→def run(n, *a) = go(n, *a)»\ndef «run→go»(n, *a) = send(n, *a)\ndef ship(a); end"),
        "",
    ),
    "the name is under a key": (
        sidekiq(
            "def perform(h) = Dock.new.run(h['do'], *h['with'])",
            "do: 'ship', with: [x]",
            f"class Dock\n{RUNS}def ship(a«→, b»); end\nend",
        ),
        UNPROVEN,
    ),
    "a service sends what is not the job's": (
        through("Dock.new.run(Config.step, *Config.list)", RUNS + "def ship(a«→, b»); end"),
        "",
    ),
}
BY_KEYWORDS = "def perform(action, **options) = send(action, **options)\ndef ship(a:, b: 1); end"
CALLS = {
    "a call passes too many": (dispatching("def ship(a); end", "'ship', x«→, y»"), UNPROVEN),
    "or too few": (dispatching("def ship(a, b); end", "'ship', x«, y→»"), UNPROVEN),
    "or too many for a service": (through(RUN, RUNS + "def ship(a); end", "'ship', x«→, y»"), UNPROVEN),
    "or one more that is taken": (through(RUN, RUNS + "def ship(a, b = 1); end", "'ship', x«→, y»"), ""),
    "or a keyword that is not": (active_job(BY_KEYWORDS, "'ship', a: x«→, c: y»"), UNPROVEN),
    "or a keyword that is": (active_job(BY_KEYWORDS, "'ship', a: x«→, b: y»"), ""),
}


def naming(methods, sent="box.state, x", to="send(action, id)"):
    return sidekiq(f"def perform(action, id) = {to}\n{methods}", sent)


RUNS_ONE = "def run(name, id) = public_send(name, id)\n"
RENAMED = "def «ship→post»(a); end"
WITHOUT_A_SPLAT = {
    "a method that data may name is renamed": (naming(RENAMED), UNPROVEN),
    "or one that a call names": (naming(RENAMED, "'«ship→post»', x"), UNPROVEN),
    "or a service's": (
        naming(f"class Dock; {RUNS_ONE}{RENAMED}; end", to="Dock.new.run(action, id)"),
        UNPROVEN,
    ),
    "or one with the prefix": (naming("def on_«ship→post»(a); end", to='send("on_#{action}", id)'), UNPROVEN),
    "it needs more than it is given": (naming("def ship(a«→, b»); end"), UNPROVEN),
    "or may take more": (naming("def ship(«a→id, b = 1»); end"), ""),
    "it is given more, and takes it": (naming("def ship(a«→, b»); end", to="send(action, id«→, 1»)"), ""),
    "one that the call does not fit is renamed": (naming("def «ship→post»(a, b); end"), ""),
    "or a private one": (naming(f"private {RENAMED}", to="public_send(action, id)"), ""),
    "or one that no call names": (naming(f"def tell(a); end\n{RENAMED}", "'tell', x"), ""),
    "the name is not in the job": (naming(RENAMED, to="send(Config.step, id)"), ""),
    "or is that of its record's state": (naming(RENAMED, to="send(Box.find(id).state, id)"), ""),
    "a method is added": (naming("def ship(a); end\n«→def tell(a); end»"), ""),
}


@pytest.mark.parametrize(("source", "expected"), cases(DISPATCHED, ELSEWHERE, CALLS, WITHOUT_A_SPLAT))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
