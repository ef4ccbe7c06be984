"""Where in Redis an app has Sidekiq keep its jobs."""

import re
from collections.abc import Iterator
from functools import partial

from jobcompat.extract.ruby.analysis.digests import digest_of
from jobcompat.extract.ruby.analysis.syntax import Node, text_of
from jobcompat.extract.ruby.analysis.values import Hash, Opaque, Text, Value
from jobcompat.extract.ruby.deployment import Deployment, in_production
from jobcompat.values import digest

_DEFAULTS = {"url": "ENV[REDIS_URL]", "db": "0", "namespace": "nil"}
_VARIABLE = re.compile(r"ENV\[(\w+)\]")
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")


def storage_of(deployment: Deployment) -> Iterator[str]:
    """As stand-ins. The default has one only beside another value, which is then not always in force."""
    assignments = (
        each for each in deployment.program.assignments_to("redis") if b"Sidekiq" in each.file.code
    )
    live = in_production(each for each in assignments if deployment.runs(each) is not False)
    for key, default in _DEFAULTS.items():
        name, read = f"the {key} in Redis", partial(_stated, deployment, key, live)
        found = deployment.outcomes(read)
        # Without its variable, a setting has the default or a developer's value, tested for or not.
        variables = [each[1] for each in map(_VARIABLE.fullmatch, found.values) if each]
        usual = deployment.outcomes(read, variables).values if variables else found.values
        stated = [each for each in found.values if each in usual or not (each == default or _is_local(each))]
        yield from (f"{name} #{digest(each)[:8]}" for each in stated if stated != [default])
        yield from found.open_choices(name)


def _is_local(address: str) -> bool:
    return "//localhost" in address


def _stated(deployment: Deployment, key: str, assignments: list[Node]) -> list[str]:
    """For senders and for workers, as far as the app configures each."""
    found: set[str] = set()
    for other in ("configure_client", "configure_server"):
        own = [each for each in assignments if all(outer.name != other for outer in each.outwards())]
        found.update(_stated_by(deployment, key, own) if own else ())
    return sorted(found) or [_DEFAULTS[key]]


def _stated_by(deployment: Deployment, key: str, assignments: list[Node]) -> list[str]:
    """In the hash of options, or in the code that makes a pool of connections."""
    program, names, found = deployment.program, deployment.names, set[str]()
    for node in assignments:
        hashes = (each for each in deployment.at(node.parts[-1]) if isinstance(each, Hash))
        values = [value for each in hashes for value in each.get(key)]
        for code in (code for each in node.walk() for code in _given_for(key, each)):
            values += (stated := deployment.at(code))
            if any(isinstance(each, Opaque | Text) and not names.is_a_setting(each) for each in stated):
                found.add(digest_of(program, [code]))
        values += [default for each in values for default in names.defaults_of(each)]
        found |= {_spelled(deployment, each) for each in values}
    # An address on this machine beside another is for developers.
    remote = sorted(each for each in found - {"nil"} if not _is_local(each))
    return remote or sorted(found - {"nil"}) or [_DEFAULTS[key]]


def _given_for(key: str, node: Node) -> list[Node]:
    if key == "namespace" and node.receiver and node.receiver.text.endswith("Redis::Namespace"):
        return node.arguments[:1]
    return [node.value] if node.kind == "pair" and text_of(node["key"]) == key else []


def _spelled(deployment: Deployment, value: Value) -> str:
    variable = deployment.names.variable_in(value)
    return f"ENV[{variable}]" if variable else _CREDENTIALS.sub("", deployment.names.of(value))
