"""Where in Redis an app has Sidekiq keep its jobs."""

import re
from collections.abc import Iterator
from functools import partial

from jobcompat.extract.ruby.analysis.digests import digest_of
from jobcompat.extract.ruby.analysis.spellings import spelled
from jobcompat.extract.ruby.analysis.syntax import Node, text_of
from jobcompat.extract.ruby.analysis.values import Hash, Opaque, Result, Text, Value, Values
from jobcompat.extract.ruby.deployment import Deployment, in_production
from jobcompat.values import digest

_DEFAULTS = {"url": "ENV[REDIS_URL]", "db": "0", "namespace": "nil"}
_VARIABLE = re.compile(r"^ENV\.(?:\[\]|fetch)\((\w+).*")
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")


def storage_of(deployment: Deployment) -> Iterator[str]:
    """As stand-ins."""
    for key, default in _DEFAULTS.items():
        found, choices = deployment.chosen(name := f"the {key} in Redis", partial(_stated, deployment, key))
        yield from (f"{name} #{digest(each)[:8]}" for each in found if each != default)
        yield from choices


def _stated(deployment: Deployment, key: str) -> list[str]:
    """In the hash of options, or in the code that makes a pool of connections."""
    program, found = deployment.program, set[str]()
    assignments = (each for each in program.assignments_to("redis") if b"Sidekiq" in each.file.code)
    for node in in_production(assignments):
        hashes = (each for each in deployment.at(node.parts[-1]) if isinstance(each, Hash))
        values = [value for each in hashes for value in each.get(key)]
        for code in (code for each in node.walk() for code in _given_for(key, each)):
            values += (stated := deployment.at(code))
            if any(isinstance(each, Opaque | Text) for each in stated):
                found.add(digest_of(program, [code]))
        values += [default for each in values for default in _defaults_of(each, deployment)]
        found |= set(map(_spelled, values))
    # An address on this machine beside another is for developers.
    remote = sorted(each for each in found - {"nil"} if "//localhost" not in each)
    return remote or sorted(found - {"nil"}) or [_DEFAULTS[key]]


def _given_for(key: str, node: Node) -> list[Node]:
    if key == "namespace" and node.receiver and node.receiver.text.endswith("Redis::Namespace"):
        return node.arguments[:1]
    return [node.value] if node.kind == "pair" and text_of(node["key"]) == key else []


def _defaults_of(value: Value, deployment: Deployment) -> Values:
    if not (isinstance(value, Result) and value.name == "fetch"):
        return []
    given = block.statements[-1:] if (block := value.call["block"]) else value.call.arguments[1:]
    return [each for node in given for each in deployment.values(node, value.frame)]


def _spelled(value: Value) -> str:
    return _VARIABLE.sub(r"ENV[\1]", _CREDENTIALS.sub("", spelled(value, is_whole=True)))
