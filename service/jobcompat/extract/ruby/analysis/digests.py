"""Code in a spelling that comments, formatting, logging and the names of variables do not change."""

from collections.abc import Iterable, Iterator

from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import (
    CONSTANTS,
    METHODS,
    SEQUENCES,
    SYMBOLS,
    Node,
    is_logging,
    is_on_self,
    text_of,
)
from jobcompat.extract.ruby.analysis.variables import occurrences
from jobcompat.values import digest

_ALIKE = {"do_block": "block", "if_modifier": "if", "unless_modifier": "unless", "conditional": "if"}
_MOST_PARTS = 200


def digest_of(program: Program, nodes: Iterable[Node], owner: Namespace | None = None) -> str:
    """With the constants that the code names, and the methods of `owner` that it calls."""
    speller = _Speller(program, owner)
    speller.todo += nodes
    words = [list(speller.words(node)) for node in speller.todo]
    return digest(words)[:8]


def stand_in(program: Program, method: Method, owner: Namespace | None = None) -> str:
    program.note(method)
    return f"{method.name} #{digest_of(program, [method.node], owner or method.owner)}"


class _Speller:
    """`todo` grows by what the code refers to."""

    def __init__(self, program: Program, owner: Namespace | None) -> None:
        self._program, self._owner = program, owner
        self._variables: dict[Node, int] = {}
        self.todo: list[Node] = []

    def words(self, start: Node) -> Iterator[str]:
        stack: list[Node | str] = [start]
        while stack:
            node = stack.pop()
            if isinstance(node, str):
                yield node
            elif not is_logging(node):
                stack += reversed(self._parts(node))

    def _parts(self, node: Node) -> list[Node | str]:
        if node.kind == "pair" and node.parts[0].is_shorthand:
            return ["pair", "", f":{node.parts[0].text}", self._name(node.parts[0]), "end"]
        if (text := text_of(node)) is not None:
            return [f":{text}" if node.kind in SYMBOLS else f'"{text}"']
        if node.kind in CONSTANTS:
            name = self._program.constants.name_of(node)
            values = self._program.constants.assigned.get(name)
            fields = self._program.constants.named(name).fields
            self._program.footprint.called.update([name.rpartition("::")[2]] if values or fields else ())
            return [self._referred(values[-1]) if values else name, *(fields.nodes if fields else ())]
        if node.kind == "identifier":
            return [self._name(node)]
        if node.kind in (*SEQUENCES, "argument_list"):
            return [*node.children]
        if not node.children:
            return [node.text]
        parts = [each for each in node.children if not (node.kind in METHODS and each.role == "name")]
        parts.sort(key=lambda each: each.role != "condition")
        return [_ALIKE.get(node.kind, node.kind), node.operator, *parts, "end"]

    def _name(self, name: Node) -> str:
        if (places := occurrences(name)) and name.parent.kind != "keyword_parameter":
            return f"${self._variables.setdefault(places[0], len(self._variables))}"
        is_own = name.role != "method" or is_on_self(name.parent)
        owner = self._owner if is_own else None
        if owner and (method := owner.method(name.text) or owner.method(name.text, is_singleton=True)):
            self._program.note(method)
            return self._referred(method.node)
        return name.text

    def _referred(self, node: Node) -> str:
        if node not in self.todo and len(self.todo) < _MOST_PARTS:
            self.todo.append(node)
        return f"@{self.todo.index(node)}" if node in self.todo else "@"
