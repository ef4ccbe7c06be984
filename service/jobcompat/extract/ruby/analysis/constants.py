"""The constants that files define, and which of them a name means where it stands."""

import re
from collections.abc import Iterable, Iterator

from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.syntax import (
    BLOCKS,
    CONDITIONALS,
    CONSTANTS,
    NAMESPACES,
    SEQUENCES,
    Node,
    SourceFile,
)
from jobcompat.extract.ruby.analysis.variables import ASSIGNMENTS

_MOST_ALIASES = 10
_MAKERS = ("Class.new", "Struct.new", "Data.define")


def camelized(text: str) -> str:
    return re.sub(r"(?:^|_|(/))([a-z\d])", lambda m: ("::" if m[1] else "") + m[2].upper(), text)


def underscored(text: str) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", text).replace("::", "/").lower()


def flattened(statements: Iterable[Node]) -> Iterator[Node]:
    """With those under a condition, and those within code that does not parse."""
    todo = list(statements)[::-1]
    while todo:
        node = todo.pop()
        if node.kind in (*SEQUENCES, *CONDITIONALS, "ERROR"):
            todo += (part for part in reversed(node.parts) if part.role != "condition")
        else:
            yield node


def class_made_by(node: Node | None) -> Node | None:
    """The call `Class.new`, `Struct.new` or `Data.define`, where the node is one."""
    is_such = node and node.receiver and f"{node.receiver.text.lstrip(':')}.{node.name}" in _MAKERS
    return node if is_such else None


class Constants:
    """`assigned` has the expressions of those that are no class or module by their own definition."""

    def __init__(self, files: Iterable[SourceFile]) -> None:
        self.namespaces: dict[str, Namespace] = {}
        self.assigned: dict[str, list[Node]] = {}
        self.opened: dict[Node, Namespace] = {}
        self.top = Namespace("")
        self._libraries: dict[str, Namespace] = {}
        self._following: set[str] = set()
        # What `A::B` defines within a module depends on where `A` is, so it waits for the others.
        waiting = [node for file in files for node in self._declare_all(file.root.parts, self.top)]
        while waiting:
            node, outer = waiting.pop(0)
            waiting += self._declare(node, outer)

    def _declare_all(self, statements: list[Node], outer: Namespace) -> Iterator[tuple[Node, Namespace]]:
        for node in flattened(statements):
            name = node["name"] if node.kind in NAMESPACES else node["left"]
            if name and name.kind in CONSTANTS and node.kind in (*NAMESPACES, *ASSIGNMENTS):
                if name["scope"] and outer is not self.top:
                    yield node, outer
                else:
                    yield from self._declare(node, outer)
            elif (block := node["block"]) and re.search(rb"\b(?:class|module) ", _code(block)):
                yield from self._declare_all(block.statements, outer)

    def _declare(self, node: Node, outer: Namespace) -> list[tuple[Node, Namespace]]:
        name, value = self._full_name(node["name"] or node.parts[0], outer), node["right"]
        if value and not class_made_by(value):
            self.assigned.setdefault(name, []).append(value)
            return []
        namespace, body = self._namespace(name), (value["block"] or value) if value else node
        namespace.is_class |= node.kind != "module"
        namespace.bodies.append(body)
        self.opened[body] = namespace
        return list(self._declare_all(body.statements, outer if value else namespace))

    def _namespace(self, name: str) -> Namespace:
        """Zeitwerk makes a module of each folder on the way."""
        if name not in self.namespaces:
            self.namespaces[name] = Namespace(name)
            if outer := name.rpartition("::")[0]:
                self._namespace(outer)
        return self.namespaces[name]

    def _full_name(self, name: Node, outer: Namespace) -> str:
        scope, last = name["scope"], (name["name"] or name).text
        if scope is None:
            return last if name.kind == "scope_resolution" else _joined(outer.name, last)
        holder = self.name_of(scope)
        inner = _joined(outer.name, holder)
        if holder not in self.namespaces and f"::{inner}::" in camelized(name.file.path.as_posix()):
            holder = inner
        return _joined(holder, last)

    def nesting(self, node: Node) -> list[Namespace]:
        """The innermost first. A class's own name and its superclass stand outside it."""
        inside = (each for each in node.outwards() if each.role not in ("name", "superclass"))
        outers = (each.parent for each in inside if each.parent.kind not in (*BLOCKS, "call"))
        return [self.opened[outer] for outer in outers if outer in self.opened]

    def name_of(self, node: Node) -> str:
        """The full name of a constant. One that the app does not define is taken as it is written."""
        last = (node["name"] or node).text
        if scope := node["scope"]:
            if scope.kind not in CONSTANTS:
                return node.text
            holder = self.namespace_of(scope)
            return self.within(holder, last) or _joined(holder.name, last)
        nesting = self.nesting(node) if node.kind == "constant" else []
        # In `class Job < Job`, the second is one from further out.
        heir = self.opened.get(node.parent.parent) if node.parent.kind == "superclass" else None
        lexical = (_joined(each.name, last) for each in nesting)
        found = next((name for name in lexical if self.has(name) and not (heir and heir.name == name)), None)
        return found or (self.within(nesting[0], last) if nesting else None) or last

    def within(self, holder: Namespace, name: str) -> str | None:
        if self.has(own := _joined(holder.name, name)):
            return own
        inherited = (_joined(each.name, name) for each in holder.find_ancestors())
        return next(filter(self.has, inherited), None)

    def has(self, name: str) -> bool:
        return name in self.namespaces or name in self.assigned

    def namespace_of(self, node: Node) -> Namespace:
        # `class Job < Base[1.0]` and `include Mixin.new(…)` are known by their constant.
        while node.kind not in CONSTANTS and node.receiver:
            node = node.receiver
        return self.named(self.name_of(node) if node.kind in CONSTANTS else node.text)

    def named(self, name: str) -> Namespace:
        """Through `Other = Real`."""
        value = self.assigned.get(name, [None])[-1]
        may_follow = name not in self._following and len(self._following) < _MOST_ALIASES
        if value and value.kind in CONSTANTS and may_follow:
            self._following.add(name)
            found = self.namespace_of(value)
            self._following.remove(name)
            return found
        return self.namespaces.get(name) or self._libraries.setdefault(name, Namespace(name))

    def by_text(self, text: str) -> Namespace:
        """As `constantize` finds it."""
        found = self.top
        for name in text.removeprefix("::").split("::"):
            found = self.named(self.within(found, name) or _joined(found.name, name))
        return found

    def aliases(self) -> Iterator[tuple[str, Namespace, Node]]:
        """Each other name of a class, with the line that gives it. A module's goes for all within it."""
        for name, (*_, value) in self.assigned.items():
            if value.kind in CONSTANTS and (real := self.named(name)).name in self.namespaces:
                for inner, namespace in self.namespaces.items():
                    if f"{inner}::".startswith(f"{real.name}::"):
                        yield name + inner.removeprefix(real.name), namespace, value.parent


def _code(node: Node) -> bytes:
    return node.file.code[node.start : node.end]


def _joined(outer: str, name: str) -> str:
    return f"{outer}::{name}" if outer else name
