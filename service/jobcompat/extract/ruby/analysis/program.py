"""An app's Ruby files, taken together."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from jobcompat.contracts.sources import Location
from jobcompat.extract.language import Folder
from jobcompat.extract.model import Footprint
from jobcompat.extract.ruby.analysis.constants import Constants
from jobcompat.extract.ruby.analysis.members import Members
from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.syntax import BLOCKS, Node, SourceFile, call_named_by
from jobcompat.extract.ruby.analysis.variables import occurrences
from jobcompat.extract.ruby.files import TEMPLATES

_RECORDS = ("ActiveRecord::Base", "ApplicationRecord", "Mongoid::Document", "GlobalID::Identification")


class Program:
    def __init__(self, folder: Folder, files: list[SourceFile]) -> None:
        self.folder, self.files, self.footprint = folder, files, Footprint()
        self.constants = Constants(files)
        self._members = Members(self.constants, files)
        self._mentions: dict[str, list[Node]] = {}

    @cached_property
    def classes(self) -> list[Namespace]:
        return [each for each in self.constants.namespaces.values() if each.is_class]

    @cached_property
    def models(self) -> dict[str, Namespace]:
        """By their last names in lower case, where no other has the same."""
        found = [each for each in self.classes if is_a_model(each)]
        counts = Counter(each.short_name.lower() for each in found)
        return {name: each for each in found if counts[name := each.short_name.lower()] == 1}

    @cached_property
    def views(self) -> dict[str, list[SourceFile]]:
        """By their paths below `views/`, without any endings."""
        found: dict[str, list[SourceFile]] = {}
        for file in (each for each in self.files if each.path.suffix in TEMPLATES):
            found.setdefault(file.path.as_posix().rpartition("views/")[2].partition(".")[0], []).append(file)
        return found

    @cached_property
    def _heirs(self) -> dict[tuple[Namespace, bool], list[Namespace]]:
        found: dict[tuple[Namespace, bool], list[Namespace]] = {}
        for namespace in self.constants.namespaces.values():
            for ancestor in namespace.ancestors if namespace.is_class else ():
                found.setdefault((ancestor, False), []).append(namespace)
            sides = (cls.singleton for cls in namespace.lineage)
            for module in (each for side in sides for each in (*side.included, *side.prepended)):
                for ancestor in module.ancestors:
                    found.setdefault((ancestor, True), []).append(namespace)
        return found

    def heirs(self, namespace: Namespace) -> list[Namespace]:
        """The classes whose instances have its methods. A class is among its own."""
        return self._heirs.get((namespace, False), [])

    def extended_by(self, module: Namespace) -> list[Namespace]:
        return list(dict.fromkeys(self._heirs.get((module, True), ())))

    @cached_property
    def methods(self) -> dict[str, list[Method]]:
        found: dict[str, list[Method]] = {}
        for method in self._members.methods.values():
            found.setdefault(method.name, []).append(method)
        return found

    def define(self, body: Node, owner: Namespace, name: str, is_singleton: bool) -> None:
        """One more method, once its name has been worked out."""
        known = self.methods.setdefault(name, [])
        side = owner.singleton if is_singleton else owner.instance
        known.append(self._members.define(body, owner, side, True, name))

    def method_around(self, node: Node) -> Method | None:
        return next(filter(None, map(self._members.methods.get, node.outwards())), None)

    def owner_around(self, node: Node) -> tuple[Namespace, bool]:
        """The class in whose body it stands, and whether a block of that body is between them."""
        is_in_a_block = False
        for outer in node.outwards():
            if owner := self._members.owners.get(outer):
                return owner, is_in_a_block
            is_in_a_block |= outer.kind in BLOCKS
        return self.constants.top, True

    def mentions(self, word: str) -> list[Node]:
        if word not in self._mentions:
            self._mentions[word] = [node for file in self.files for node in file.mentions(word)]
        return self._mentions[word]

    def calls_of(self, name: str) -> Iterator[Node]:
        for word in self.mentions(name):
            if word.text == name and (call := call_named_by(word)) and not occurrences(word):
                yield call

    def assignments_to(self, attribute: str) -> Iterator[Node]:
        """Such as `config.attribute = value`."""
        return (call.parent for call in self.calls_of(attribute) if call.is_assigned)

    def note(self, method: Method) -> None:
        """What the jobs are rests on this method."""
        # A patch is searched for `def name`, which is not how one of a class is written.
        names = self.footprint.called if method.is_singleton else self.footprint.defined
        names.add(method.name.rstrip("?!"))

    def location(self, node: Node) -> Location:
        return self.folder.tree.location(node.file.path, node.line)

    def place_name(self, node: Node) -> str:
        """As the setting `senders` has it."""
        method, owner = self.method_around(node), self.owner_around(node)[0]
        if method and method.owner.name:
            return method.title
        return owner.name or node.file.path.relative_to(self.folder.home).as_posix()


def is_a_model(cls: Namespace) -> bool:
    return bool(cls.bodies) and cls.inherits(*_RECORDS)


def code_of(node: Node) -> str:
    return node.file.lines[node.line - 1].strip()
