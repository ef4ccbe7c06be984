"""Classes and modules, with what they inherit."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from jobcompat.extract.ruby.analysis.fields import Fields
from jobcompat.extract.ruby.analysis.syntax import METHODS, Node, call_named_by, is_on_self, text_of
from jobcompat.extract.ruby.analysis.variables import Declared, parameters_of


@dataclass(eq=False)
class Method:
    """`node` is its `def`, or the block of `define_method`."""

    name: str
    node: Node
    owner: "Namespace"
    is_singleton: bool = False
    is_public: bool = True
    passes_keywords: bool = False  # Through its `*args`, by `ruby2_keywords`.

    @cached_property
    def parameters(self) -> list[Declared]:
        return parameters_of(self.node)

    @cached_property
    def returns(self) -> list[Node]:
        found = (each for each in self.node.walk() if each.kind == "return")
        return [each for each in found if each.enclosing(*METHODS, "lambda") is self.node]

    @property
    def supers(self) -> list[Node]:
        return [each.parent if each.role == "method" else each for each in self.node.names.get("super", ())]

    @property
    def title(self) -> str:
        return f"{self.owner.name}{'.' if self.is_singleton else '#'}{self.name}"


@dataclass(eq=False)
class Side:
    """What a class gives to its instances, or has itself. Later modules come first."""

    methods: dict[str, Method] = field(default_factory=dict)
    included: list["Namespace"] = field(default_factory=list)
    prepended: list["Namespace"] = field(default_factory=list)
    readers: set[str] = field(default_factory=set)
    writers: set[str] = field(default_factory=set)
    aliases: dict[str, str] = field(default_factory=dict)  # Of methods that it inherits.
    replaced: dict[str, list[Method]] = field(default_factory=dict)  # By a later `def` of the same name.


@dataclass(eq=False)
class Namespace:
    """One without `bodies` is a library's, or only holds others."""

    name: str
    is_class: bool = False
    bodies: list[Node] = field(default_factory=list)
    superclass: "Namespace | None" = None
    instance: Side = field(default_factory=Side)
    singleton: Side = field(default_factory=Side)
    # Its statements that define no method, such as `queue_as :low`, with those that its modules run in it.
    macros: list[Node] = field(default_factory=list)
    hooks: list[Node] = field(default_factory=list)  # These run in each class that includes it.
    own_fields: Fields | None = None

    def __repr__(self) -> str:
        return self.name

    @property
    def short_name(self) -> str:
        return self.name.rpartition("::")[2]

    @property
    def lineage(self) -> list["Namespace"]:
        """Itself and its superclasses."""
        found: list[Namespace] = []
        current: Namespace | None = self
        while current and current not in found:
            found.append(current)
            current = current.superclass
        return found

    @property
    def fields(self) -> Fields | None:
        """Those of a Struct or a Data."""
        return next(filter(None, (each.own_fields for each in self.lineage)), None)

    def find_ancestors(self) -> list["Namespace"]:
        found: list[Namespace] = []
        for cls in reversed(self.lineage):
            found = [*_with_modules(cls, {*found}), *found]
        return found

    @cached_property
    def ancestors(self) -> list["Namespace"]:
        """In the order in which Ruby looks for a method. Only for a program that is complete."""
        return self.find_ancestors()

    @cached_property
    def _singleton_sides(self) -> list[Side]:
        def sides(modules: list[Namespace]) -> Iterator[Side]:
            return (each.instance for module in reversed(modules) for each in module.ancestors)

        return [
            side
            for cls in self.lineage
            for side in (*sides(cls.singleton.prepended), cls.singleton, *sides(cls.singleton.included))
        ]

    def sides(self, is_singleton: bool = False) -> list[Side]:
        return self._singleton_sides if is_singleton else [each.instance for each in self.ancestors]

    def chain(self, name: str, is_singleton: bool = False) -> list[Method]:
        """The method that a call gets, and then those that `super` does."""
        found = []
        for side in self.sides(is_singleton):
            name = side.aliases.get(name, name)
            found += [side.methods[name]] if name in side.methods else []
        return found

    def method(self, name: str, is_singleton: bool = False) -> Method | None:
        return next(iter(self.chain(name, is_singleton)), None)

    def methods(self, is_singleton: bool = False) -> list[tuple[str, Method]]:
        """All that it answers to, each under each of its names."""
        names = (name for side in self.sides(is_singleton) for name in (*side.methods, *side.aliases))
        return [(name, each) for name in dict.fromkeys(names) if (each := self.method(name, is_singleton))]

    def places_of(self, name: str) -> list[tuple[Method, Node]]:
        """Where the name stands in the methods of its objects."""
        methods = (method for side in self.sides() for method in side.methods.values())
        return [(method, word) for method in methods for word in method.node.names.get(name, ())]

    def calls_of(self, name: str) -> list[tuple[Method, Node]]:
        """Where the methods of an object call this one on it."""
        words = self.places_of(name)
        return [
            (method, call) for method, word in words if (call := call_named_by(word)) and is_on_self(call)
        ]

    def reached_from(self, start: list[Node]) -> list[Node]:
        """That code, and each method of its own that the code names, directly or not."""
        found = [*start]
        for code in found:
            symbols = (text_of(node) or "" for node in code.walk() if node.kind == "simple_symbol")
            for name in (*code.names, *symbols):
                method = self.method(name) or self.method(name, is_singleton=True)
                found += [method.node] if method and method.node not in found else []
        return found

    def runs(self, method: Method, is_singleton: bool) -> bool:
        """Whether no method of its own has taken the place of this one."""
        for each in self.chain(method.name, is_singleton):
            if each.node is method.node or not each.supers:
                return each.node is method.node
        return True

    def inherits(self, *names: str) -> bool:
        return any(each.name in names for each in self.ancestors)

    def declarations(self, *names: str) -> list[Node]:
        """The macros of these names that count for it, in the order in which they run."""
        macros = (macro for cls in reversed(self.lineage) for macro in cls.macros)
        return [macro for macro in macros if (macro["left"] or macro).name in names]


def _with_modules(namespace: Namespace, seen: set[Namespace]) -> list[Namespace]:
    if namespace in seen:
        return []
    seen.add(namespace)
    after: list[Namespace] = []
    before: list[Namespace] = []
    for modules, found in (namespace.instance.included, after), (namespace.instance.prepended, before):
        for module in modules:
            found[:0] = _with_modules(module, seen)
    return [*before, namespace, *after]
