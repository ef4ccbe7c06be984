"""The middleware that an app adds to Sidekiq's chains."""

from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import Node, call_around

_ADDING = ("add", "prepend", "insert_before", "insert_after")


class Middleware(NamedTuple):
    """One line that adds it. `process` is `client` or `server` where only that kind runs the line."""

    method: Method
    is_for_sending: bool
    process: str | None
    line: Node

    @property
    def message(self) -> Node:
        return self.method.parameters[1].node


def middleware_in(program: Program) -> Iterator[Middleware]:
    for method in program.methods.get("call", ()):
        if len(method.parameters) < 2 or not method.parameters[1].is_positional:
            continue
        for cls in (each for each in program.heirs(method.owner) if each.runs(method, False)):
            for word in program.mentions(cls.short_name):
                name = word.parent if word.role == "name" else word
                call = call_around(name)
                if call and call.name in _ADDING and program.constants.name_of(name) == cls.name:
                    yield from _added(program, method, call)


def _added(program: Program, method: Method, call: Node) -> Iterator[Middleware]:
    """Where the chain is not named, the count of the parameters tells which it is."""
    around = {each.name for each in (*call.outwards(), call.receiver or call)}
    count = len(method.parameters)
    chains = around & {"client_middleware", "server_middleware"}
    if chains or (count in (3, 4) and "yield" in method.node.text):
        program.note(method)
        process = next((each for each in ("client", "server") if f"configure_{each}" in around), None)
        yield Middleware(method, "client_middleware" in chains if chains else count == 4, process, call)
