"""Parameters and local variables: where each is bound, changed and read."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Final, Literal, NamedTuple

from jobcompat.extract.ruby.analysis.syntax import BLOCKS, HANDLERS, METHODS, NAMESPACES, SEQUENCES, Node

Kind = Literal["required", "optional", "rest", "keyword", "keywords"]
ASSIGNMENTS: Final = ("assignment", "operator_assignment")
# What `...` and `*`, and `...` and `**`, are called.
REST: Final = "*"
KEYWORDS: Final = "**"
_CHANGING = (
    *("push", "append", "unshift", "prepend", "insert", "concat", "pop", "shift", "delete", "delete_at"),
    *("delete_if", "keep_if", "clear", "replace", "store", "update", "fill"),
)
_LISTS = ("method_parameters", "block_parameters", "lambda_parameters", "destructured_parameter")
_TARGETS = (
    *("left_assignment_list", "rest_assignment", "destructured_left_assignment", "exception_variable"),
    *("array_pattern", "find_pattern"),
)
_BRANCHING = ("if", "unless", "elsif", "conditional", "case", "case_match")


class Declared(NamedTuple):
    """A parameter. `node` is its name, or all of it where it has none."""

    kind: Kind
    name: str
    node: Node
    default: Node | None = None

    @property
    def is_positional(self) -> bool:
        return self.kind in ("required", "optional")


def parameters_of(definition: Node) -> list[Declared]:
    listed = definition["parameters"]
    return [each for node in (listed.parts if listed else ()) for each in _declared(node)]


def _declared(node: Node) -> Iterator[Declared]:
    name = node["name"] or node
    match node.kind:
        case "identifier" if node.role != "locals":
            yield Declared("required", node.text, node)
        case "destructured_parameter":
            yield Declared("required", "_".join(node.names), node)
        case "optional_parameter":
            yield Declared("optional", name.text, name, node["value"])
        case "keyword_parameter":
            yield Declared("keyword", name.text, name, node["value"])
        case "splat_parameter":
            yield Declared("rest", name.text, name)
        case "hash_splat_parameter":
            yield Declared("keywords", name.text, name)
        case "forward_parameter":
            yield from (Declared("rest", REST, node), Declared("keywords", KEYWORDS, node))


def is_parameter(name: Node) -> bool:
    return name.parent.kind in _LISTS or (name.role == "name" and name.parent.parent.kind in _LISTS)


def is_binding(name: Node) -> bool:
    above = name.parent
    if above.kind in ASSIGNMENTS:
        return name.role == "left"
    if above.kind == "keyword_pattern" or name.role == "pattern":
        return above.kind != "when"
    is_in_a_pattern = above.kind in ("as_pattern", "splat_parameter", "hash_splat_parameter")
    return above.kind in _TARGETS or is_parameter(name) or (is_in_a_pattern and name.role == "name")


def occurrences(name: Node) -> list[Node]:
    """All places of the local variable of this name, in order. None where it is a method's name."""
    if name.role == "method":
        return []
    alike = _by_block(scope_of(name), name.text).get(_block_with(name), [])
    return alike if alike and alike[0].start <= name.start else []


@lru_cache(maxsize=4096)
def _by_block(scope: Node, name: str) -> dict[Node | None, list[Node]]:
    """The places of a name, by the block that has it as a parameter. Those before a binding are calls."""
    found: dict[Node | None, list[Node]] = {}
    for each in scope.names.get(name, ()):
        is_a_method = "method" in (each.role, each.parent.role) or _names_a_method(each)
        if not is_a_method and scope_of(each) is scope:
            alike = found.setdefault(_block_with(each), [])
            alike += [each] if alike or is_binding(each) else []
    return found


def _names_a_method(name: Node) -> bool:
    return name.role == "name" and name.parent.kind in METHODS


def scope_of(node: Node) -> Node:
    return node.enclosing(*METHODS, *NAMESPACES, "singleton_class") or node.file.root


def _block_with(name: Node) -> Node | None:
    """The block that has a parameter of this name."""
    for outer in name.outwards():
        if outer.kind in METHODS:
            break
        listed = outer["parameters"] if outer.kind in (*BLOCKS, "lambda") else None
        if listed and any(map(is_parameter, listed.names.get(name.text, ()))):
            return outer
    return None


def reads_of(binding: Node) -> list[Node]:
    return [each for each in occurrences(binding) if each.start > binding.start and not is_binding(each)]


def is_changing(name: str) -> bool:
    return name in (*_CHANGING, "<<") or name.endswith("!")


def change_of(use: Node) -> Node | None:
    """The assignment or the call that changes the object in place."""
    above = use.parent
    if above.kind == "binary" and above.operator == "<<" and use.role == "left":
        return above
    if use.role not in ("receiver", "object"):
        return None
    if above.role == "left" and above.parent.kind in ASSIGNMENTS:
        return above.parent
    if is_changing(above.name):
        return above
    return change_of(above) if above.name in ("[]", "first", "last") else None


def precedes_surely(earlier: Node, later: Node) -> bool:
    """Whether each way to `later` leads through `earlier`."""
    for node in earlier.outwards():
        if node.holds(later):
            return True
        above = node.parent
        if above.kind == "begin" and any(part.kind in HANDLERS for part in above.parts):
            return above.holds(later)
        if above.kind not in (*SEQUENCES, *ASSIGNMENTS) and node.role != "condition":
            return False
    return False


def are_exclusive(one: Node, other: Node) -> bool:
    """Whether they stand in different branches of one test."""
    side = next((node for node in one.outwards() if node.parent.holds(other)), one)
    if side.parent.kind not in _BRANCHING or side.role in ("condition", "value"):
        return False
    return not side.holds(other)
