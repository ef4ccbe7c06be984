"""Running the bodies of classes and modules, as far as they define methods and mix modules in."""

from dataclasses import replace
from typing import Final

from jobcompat.extract.ruby.analysis.constants import Constants, camelized, class_made_by, flattened
from jobcompat.extract.ruby.analysis.fields import fields_in
from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace, Side
from jobcompat.extract.ruby.analysis.syntax import CONSTANTS, METHODS, Node, SourceFile, is_on_self, text_of

DEFINING: Final = ("define_method", "define_singleton_method")
_MIXING = ("include", "prepend", "extend")
_REOPENING = ("class_eval", "module_eval", "class_exec", "instance_eval")
_HOOKS = ("included", "prepended", "extended")
_VISIBILITIES = ("public", "private", "protected")
# GitLab's way to mix in the module of the same name from a paid edition, which other apps have taken over.
_EDITIONS = ("EE", "Enterprise")
_BY_EDITION = ("prepend_mod", "prepend_mod_with", "include_mod", "include_mod_with")


class Members:
    """`methods` go by their nodes. `owners` has the blocks that run as the body of a class."""

    def __init__(self, constants: Constants, files: list[SourceFile]) -> None:
        self._constants = constants
        self.methods: dict[Node, Method] = {}
        self.owners: dict[Node, Namespace] = dict(constants.opened)
        self._filled: set[Namespace] = set()
        self._hooked: set[tuple[Namespace, Namespace]] = set()
        for namespace in list(constants.namespaces.values()):
            self._fill(namespace)
        for file in files:
            self._run(file.root.parts, constants.top, constants.top.instance)

    def _fill(self, namespace: Namespace) -> None:
        if namespace in self._filled:
            return
        self._filled.add(namespace)
        for body in namespace.bodies:
            made = class_made_by(body) or class_made_by(body.parent)
            bases = made.arguments if made else base.parts if (base := body["superclass"]) else []
            if fields := fields_in(made) or (bases and fields_in(class_made_by(bases[0]))):
                namespace.own_fields = fields
            elif bases:
                namespace.superclass = self._constants.namespace_of(bases[0])
                self._fill(namespace.superclass)
        for body in namespace.bodies:
            self._run(body.statements, namespace, namespace.instance)

    def _run(self, statements: list[Node], owner: Namespace, side: Side, alias: str = "self") -> None:
        """`alias` is the variable that holds the class, as in `def self.included(base)`."""
        is_public = True
        for node in flattened(statements):
            receiver = node.receiver
            if node.kind in METHODS:
                self.define(node, owner, side, is_public)
            elif node.kind == "singleton_class":
                self._run(node.statements, owner, owner.singleton)
            elif node.kind == "alias":
                self._alias(side, *(text_of(each) or each.text for each in node.parts))
            elif node.kind == "identifier" and node.text in _VISIBILITIES:
                is_public = node.text == "public"
            elif node.kind == "identifier" and node.text == "module_function":
                owner.singleton.included.append(owner)
            elif is_on_self(node) or (receiver and receiver.text == alias):
                self._macro(node, owner, side)
            elif receiver and receiver.name == "singleton_class":
                is_own = is_on_self(receiver) or (receiver.receiver and receiver.receiver.text == alias)
                holder = owner if is_own else self._constants.namespace_of(receiver)
                self._macro(node, holder, holder.singleton)
            else:
                self._from_outside(node, owner)

    def _from_outside(self, call: Node, owner: Namespace) -> None:
        receiver, block = call.receiver, call["block"]
        if call.name == "on_load" and block and call.arguments:
            base = self._constants.named(f"{camelized(text_of(call.arguments[0]) or '')}::Base")
            self.owners[block] = base
            self._run(block.statements, base, base.instance)
        elif receiver and receiver.kind in CONSTANTS and _changes_a_class(call):
            other = self._constants.namespace_of(receiver)
            self._fill(other)
            self._macro(call, other, other.instance)
        elif block and owner is self._constants.top:
            self._run(block.statements, owner, owner.instance)

    def define(self, node: Node, owner: Namespace, side: Side, is_public: bool, name: str = "") -> Method:
        side = owner.singleton if node.kind == "singleton_method" else side
        name = name or (node["name"] or node).text
        method = Method(name, node, owner, side is owner.singleton, is_public)
        self.methods.setdefault(node, method)
        if earlier := side.methods.get(name):
            side.replaced.setdefault(name, []).append(earlier)
        side.methods[name] = method
        side.aliases.pop(name, None)
        return method

    def _alias(self, side: Side, *names: str) -> None:
        if len(names) == 2 and names[1] in side.methods:
            side.methods[names[0]] = side.methods[names[1]]
        elif len(names) == 2:
            side.aliases[names[0]] = names[1]

    def _macro(self, call: Node, owner: Namespace, side: Side) -> None:
        name, arguments, block = call.name, call.arguments, call["block"]
        if name == "send" and arguments:
            name, arguments = text_of(arguments[0]) or "", arguments[1:]
        defined = [self.define(each, owner, side, True) for each in arguments if each.kind in METHODS]
        names = [*filter(None, map(text_of, arguments)), *(method.name for method in defined)]
        if name in _MIXING:
            for each in reversed(arguments):
                module = owner if each.kind == "self" else self._constants.namespace_of(each)
                self._mix(name, module, owner, side)
        elif name in _BY_EDITION:
            for edition in _EDITIONS:
                if found := self._constants.namespaces.get(f"{edition}::{names[0] if names else owner.name}"):
                    self._mix(name.partition("_")[0], found, owner, side)
        elif name in _HOOKS and block:
            owner.hooks.append(block)
        elif name == "class_methods" and block:
            module = self._constants.named(f"{owner.name}::ClassMethods")
            self._run(block.statements, module, module.instance)
        elif name in _REOPENING and block:
            self.owners.setdefault(block, owner)
            self._run(block.statements, owner, side)
        elif name in DEFINING and names and (body := body_given(call)):
            self.define(body, owner, side if name == "define_method" else owner.singleton, True, names[0])
        elif name == "alias_method":
            self._alias(side, *names)
        elif name in ("attr_reader", "attr_accessor", "attr_writer"):
            side.readers.update(names if name != "attr_writer" else ())
            side.writers.update(names if name != "attr_reader" else ())
        elif name in (*_VISIBILITIES, "ruby2_keywords", "module_function"):
            for method in filter(None, map(side.methods.get, names)):
                method.is_public = name == "public" if name in _VISIBILITIES else method.is_public
                method.passes_keywords |= name == "ruby2_keywords"
                if name == "module_function":
                    owner.singleton.methods[method.name] = replace(method, is_singleton=True)
        elif block and owner is self._constants.top:
            self._run(block.statements, owner, side)
        else:
            owner.macros.append(call)

    def _mix(self, how: str, module: Namespace, owner: Namespace, side: Side) -> None:
        self._fill(module)
        side = owner.singleton if how == "extend" else side
        (side.prepended if how == "prepend" else side.included).append(module)
        # A concern's hooks wait for the class that includes it, through however many other concerns.
        for each in reversed(module.find_ancestors()) if owner.is_class or not owner.bodies else ():
            if (owner, each) in self._hooked:
                continue
            self._hooked.add((owner, each))
            if (extension := self._constants.named(f"{each.name}::ClassMethods")).instance.methods or (
                extension.bodies
            ):
                (owner.singleton.prepended if how == "prepend" else owner.singleton.included).append(
                    extension
                )
            for block in each.hooks:
                self._run(block.statements, owner, owner.instance)
            for hook in filter(None, map(each.singleton.methods.get, _HOOKS)):
                for base in hook.parameters[:1]:
                    self._run(hook.node.statements, owner, owner.instance, alias=base.name)


def _changes_a_class(call: Node) -> bool:
    name = text_of(call.arguments[0]) if call.name == "send" and call.arguments else call.name
    return name in (*_MIXING, *_REOPENING, *_BY_EDITION)


def body_given(call: Node) -> Node | None:
    return call["block"] or next((each for each in call.arguments if each.kind == "lambda"), None)
