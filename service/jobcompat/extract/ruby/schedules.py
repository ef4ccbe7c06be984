"""The entries of schedules, in YAML and in Ruby. What their keys mean is a framework's affair."""

from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.contracts.sources import Location
from jobcompat.extract.ruby.analysis.program import code_of
from jobcompat.extract.ruby.analysis.syntax import Node, call_around, text_of
from jobcompat.extract.ruby.analysis.values import Array, Entry, Hash, Literal, Value, Values, as_array
from jobcompat.extract.ruby.documents import queue_of, value_of
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Sending, Site


class ScheduleEntry(NamedTuple):
    """`node` is its hash, where it is written in Ruby."""

    name: str
    fields: Hash
    location: Location
    code: str
    node: Node | None = None

    @property
    def classes(self) -> Values:
        return self.fields.get("class") or self.fields.get("klass")

    @property
    def arguments(self) -> list[Array]:
        """Anything but a list is one argument."""
        return [as_array(each) for each in self.fields.get("args") or [Array()]]

    def is_on(self, option: str) -> bool:
        return Literal(True) in self.fields.get(option)

    def site(self, sending: Sending) -> Site:
        return Site(sending, self.location, self.code, (self.node,) if self.node else (), self.name)


def entries_with(framework: RubyFramework, timings: tuple[str, ...]) -> Iterator[ScheduleEntry]:
    """Those that have one of these keys."""
    program, evaluator = framework.program, framework.evaluator
    for section in framework.sections:
        if any(key in section.entries for key in timings) and section.keys:
            fields = Hash({Literal(key): Entry([value_of(node)]) for key, node in section.entries.items()})
            if queue := section.entries.get("queue"):
                fields = fields.merged(Hash({Literal("queue"): Entry([queue_of(queue)])}))
            name, location = (
                section.text("name") or section.keys[-1],
                program.folder.tree.location(section.file, section.line),
            )
            yield ScheduleEntry(name, fields, location, f"{name}:")
    words = (word for key in timings for word in program.mentions(key))
    pairs = (word.enclosing("pair") for word in words if word.role == "key" or word.parent.role == "key")
    for node in dict.fromkeys(pair.parent for pair in pairs if pair):
        keys = {text_of(part.parts[0]) for part in node.parts if part.kind == "pair"}
        if keys & {"class", "klass"} and keys.intersection(timings):
            parts = [part for part in node.parts if part.kind in ("pair", "hash_splat_argument")]
            for fields in evaluator.hashes(parts, evaluator.frame_at(node)):
                yield ScheduleEntry(
                    _name_of(node, fields), fields, program.location(node), code_of(node), node
                )


def _name_of(node: Node, fields: Hash) -> str:
    stated: Value | None = next(iter(fields.get("name")), None)
    if isinstance(stated, Literal):
        return str(stated.value)
    call = call_around(node) or node.parent
    return text_of(node.parent["key"]) or text_of(next(iter(call.arguments), None)) or ""
