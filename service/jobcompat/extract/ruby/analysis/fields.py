"""The fields of a class that `Struct.new` or `Data.define` makes."""

from typing import NamedTuple

from jobcompat.extract.ruby.analysis.syntax import Node, option, text_of
from jobcompat.extract.ruby.analysis.variables import Declared


class Fields(NamedTuple):
    """A Struct has nil for a field that it is not given, and a Data raises."""

    nodes: dict[str, Node]
    are_required: bool
    takes_a_hash: bool

    @property
    def parameters(self) -> list[Declared]:
        """Of `new`, where it is called by position."""
        return [
            Declared("required" if self.are_required else "optional", name, node)
            for name, node in self.nodes.items()
        ]


def fields_in(call: Node | None) -> Fields | None:
    """None where they are not all written out."""
    if call is None or call.receiver is None or call.receiver.text.endswith("Class"):
        return None
    listed = [each for each in call.arguments if each.kind not in ("pair", "string")]
    nodes = {name: each for each in listed if (name := text_of(each))}
    if not nodes or len(nodes) < len(listed):
        return None
    return Fields(nodes, call.name == "define", takes_a_hash=option(call, "keyword_init") is not None)
