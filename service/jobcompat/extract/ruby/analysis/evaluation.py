"""The values that an expression may have."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, product
from math import isfinite

from jobcompat.extract.ruby.analysis import flow, invocation
from jobcompat.extract.ruby.analysis.builtins import of_builtin
from jobcompat.extract.ruby.analysis.delegates import Delegates
from jobcompat.extract.ruby.analysis.presence import is_checked
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import (
    CONSTANTS,
    HANDLERS,
    SEQUENCES,
    SYMBOLS,
    Node,
    text_of,
    unescaped,
)
from jobcompat.extract.ruby.analysis.values import (
    MOST_FORMS,
    Array,
    Class,
    Entry,
    Frame,
    Hash,
    Instance,
    Key,
    Literal,
    Opaque,
    Passed,
    Result,
    Symbol,
    Text,
    Value,
    Values,
    as_array,
    distinct,
    pattern_of,
    spread_out,
    text_like,
    without_nil,
)
from jobcompat.extract.ruby.analysis.variables import KEYWORDS, REST, change_of, occurrences, precedes_surely
from jobcompat.extract.ruby.analysis.ways import CHOICES, arms_of, leaves

_MOST_STEPS = 3000
_DEEPEST = 40
_MOST_VALUES = 400
_WORDS = {"nil": None, "true": True, "false": False}


class Evaluator:
    """`followed` has the constants that were evaluated, `asked` the frames whose callers would tell more."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.followed: set[Node] = set()
        self.asked: set[Frame] = set()
        self._active: set[Node] = set()
        self._steps = 0

    @cached_property
    def delegates(self) -> Delegates:
        return Delegates(self.program)

    def frame_at(self, node: Node) -> Frame:
        """For code whose caller is not known. `self` is of any class that gets there."""
        program, method = self.program, self.program.method_around(node)
        owner, is_instance = program.owner_around(node)
        if method:
            owner, is_instance = method.owner if method.is_singleton else owner, not method.is_singleton
            owner = method.owner if method.owner.short_name == "ClassMethods" else owner
        heirs = [each for each in program.heirs(owner) if not method or each.runs(method, not is_instance)]
        selves: Values
        if is_instance:
            extended = (each for each in program.extended_by(owner) if method and each.runs(method, True))
            selves = [*map(Instance, heirs), *(Class(each, is_named=False) for each in extended)]
            return Frame(selves or [Instance(owner)], method)
        selves = [Class(each, is_named=False) for each in heirs] if method and owner.is_class else []
        return Frame(selves if len(selves) > 1 else [Class(owner)], method)

    def runs(self, node: Node) -> bool | None:
        """None where the source does not show."""
        return None

    def precedes(self, earlier: Node, later: Node) -> bool:
        """Whether each way to `later` leads through `earlier`."""
        return precedes_surely(earlier, later)

    def piece(self, value: Value) -> str:
        """As a part of a text."""
        return pattern_of(value)

    def at(self, node: Node) -> Values:
        return self.values(node, self.frame_at(node))

    def values(self, node: Node | None, frame: Frame) -> Values:
        """None of them where the code never gives one, as when it raises."""
        if node is None:
            return [Literal(None)]
        self._steps = self._steps + 1 if self._active else 0
        if node in self._active or len(self._active) > _DEEPEST or self._steps > _MOST_STEPS:
            return [Opaque()]
        self._active.add(node)
        try:
            found = self._values(node, frame)
        finally:
            self._active.remove(node)
        if len(found) > 1 and Literal(None) in found:
            cls = next((each.namespace for each in frame.selves if isinstance(each, Instance)), None)
            found = without_nil(found) if is_checked(node, cls, frame.method) else found
        return distinct(found) if len(found) <= _MOST_VALUES else [Opaque()]

    def _values(self, node: Node, frame: Frame) -> Values:
        kind = node.kind
        if kind == "identifier" or node.is_shorthand:
            if occurrences(node):
                return flow.of_local(self, node, frame)
            return flow.of_implicit(self, node, frame) or invocation.result(self, node, frame)
        if leaves(node):
            return []
        if kind in ("call", "element_reference", "super"):
            return invocation.result(self, node, frame)
        if kind in CONSTANTS:
            return self._constant(node, frame)
        if kind in (*SYMBOLS, "string", "bare_string", "chained_string"):
            return self._text(node, frame)
        if kind in (*SEQUENCES, "interpolation"):
            return self.last_of(node.parts, frame)
        if kind in CHOICES:
            return self._any_of(arms_of(node), frame)
        return self._of_other(node, frame)

    def _of_other(self, node: Node, frame: Frame) -> Values:
        match node.kind:
            case "nil" | "true" | "false":
                return [Literal(_WORDS[node.kind])]
            case "integer" | "float" | "unary":
                return [_number(node.text)]
            case "self":
                return self.selves(frame)
            case "instance_variable":
                return flow.of_attribute(self, node.text, frame, node, frame)
            case "hash":
                return [*self.hashes(node.parts, frame)]
            case "array" | "string_array" | "symbol_array" | "right_assignment_list":
                return [each.gathered for each in self.arguments(node.parts, frame)]
            case "rescue_modifier":
                return self._any_of([*node.parts], frame)
            case "assignment":
                return self.values(node["right"], frame)
            case "operator_assignment" if node.operator == "||=":
                return without_nil(self.values(node["left"], frame)) + self.values(node["right"], frame)
            case "binary":
                return self._binary(node, frame)
            case "heredoc_beginning":
                return [Text()]
        return [Opaque()]

    def selves(self, frame: Frame) -> Values:
        if any(isinstance(each, Class) and not each.is_named for each in frame.selves):
            self.asked.add(frame)
        return frame.selves

    def _any_of(self, nodes: list[Node | None], frame: Frame) -> Values:
        return [value for node in nodes for value in self.values(node, frame)]

    def last_of(self, statements: list[Node], frame: Frame) -> Values:
        rescued = [each["body"] for each in statements if each.kind == "rescue"]
        plain = [each for each in statements if each.kind not in HANDLERS]
        return self._any_of([plain[-1] if plain else None, *rescued], frame)

    def _binary(self, node: Node, frame: Frame) -> Values:
        if node.operator not in ("||", "or", "&&", "and", "+", "<<"):
            return [Opaque()]
        left, right = self.values(node["left"], frame), self.values(node["right"], frame)
        if node.operator in ("||", "or"):
            return [each for each in left if each not in (Literal(None), Literal(False))] + right
        if node.operator in ("&&", "and"):
            return [Literal(None), *right]
        passed = Passed(Array((right,)))
        return [value for each in left for value in of_builtin(each, node.operator, passed) or [Opaque()]]

    def _text(self, node: Node, frame: Frame) -> Values:
        # In `"name": 1`, the key is a symbol.
        is_label = node.role == "key" and node.file.code[node.end : node.end + 1] == b":"
        is_symbol = node.kind in SYMBOLS or is_label
        if (text := text_of(node)) is not None:
            return [Symbol(text) if is_symbol else Literal(text)]
        pieces = [
            [unescaped(part)]
            if part.kind in ("string_content", "escape_sequence")
            else sorted(set(map(self.piece, self.values(part, frame)))) or ["*"]
            for part in node.parts
        ]
        joined = ["".join(each) for each in islice(product(*pieces), _MOST_VALUES + 1)]
        return [Symbol(each) if is_symbol and "*" not in each else text_like(each) for each in joined]

    def _constant(self, node: Node, frame: Frame) -> Values:
        self.followed.add(node)
        constants, scope = self.program.constants, node["scope"]
        if scope is None or scope.kind in CONSTANTS:
            return self.named(constants.name_of(node))
        holders = (each.namespace if isinstance(each, Class) else None for each in self.values(scope, frame))
        names = [holder and constants.within(holder, node.parts[-1].text) for holder in holders]
        return [value for name in names if name for value in self.named(name)] or [Opaque()]

    def named(self, name: str) -> Values:
        """Those of the constant with this full name."""
        if name not in self.program.constants.assigned:
            return [Class(self.program.constants.named(name))]
        last = name.rpartition("::")[2]
        self.program.footprint.called.add(last)
        found = [value for node in self.program.constants.assigned[name] for value in self.at(node)]
        uses = (each.parent if each.role == "name" else each for each in self.program.mentions(last))
        is_changed = any(isinstance(each, Hash | Array) for each in found) and any(map(change_of, uses))
        return list(map(flow.opened, found)) if is_changed else found

    def hashes(self, pairs: list[Node], frame: Frame) -> list[Hash]:
        forms = [Hash()]
        for pair in pairs:
            parts = list(self._entries(pair, frame)) or [Opaque()]
            parts = parts if len(forms) * len(parts) <= MOST_FORMS else [Opaque()]
            forms = [form.merged(part) for form in forms for part in parts]
        return forms

    def _entries(self, pair: Node, frame: Frame) -> Iterator[Value]:
        if pair.kind != "pair":
            spread = (
                self.values(pair.parts[0], frame) if pair.parts else flow.of_parameter(self, KEYWORDS, frame)
            )
            yield from (Hash() if each == Literal(None) else each for each in spread)
            return
        key = pair.parts[0]
        for name in [Symbol(key.text)] if key.is_shorthand else self.values(key, frame):
            yield Hash({name: Entry(self.values(pair.value, frame))}) if isinstance(name, Key) else Opaque()

    def arguments(self, nodes: list[Node], frame: Frame) -> list[Passed]:
        """Each form that a list of arguments may have."""
        arrays, pairs = [Array()], []
        for node in nodes:
            if node.kind in ("pair", "hash_splat_argument", "forward_argument"):
                pairs.append(node)
            if node.kind in ("splat_argument", "forward_argument"):
                spread = (
                    self.values(node.parts[0], frame) if node.parts else flow.of_parameter(self, REST, frame)
                )
                spread = spread if 0 < len(arrays) * len(spread) <= MOST_FORMS else [Opaque()]
                arrays = [array + as_array(each) for array in arrays for each in spread]
            elif node not in pairs[-1:]:
                item = Array((self.values(node, frame) or [Opaque()],))
                arrays = [array + item for array in arrays]
        if pairs:
            return [Passed(array, each) for array in arrays for each in self.hashes(pairs, frame)]
        return [spread_out(array) for array in arrays]

    def passed_to(self, result: Result) -> list[Passed]:
        if result.call.kind == "super":
            return flow.passed_on(self, result.call, result.frame)
        return [each.after(result.skipped) for each in self.arguments(result.call.arguments, result.frame)]


def _number(text: str) -> Value:
    with suppress(ValueError):
        return Literal(int(text, 8 if text[:1] == "0" and text.isdigit() else 0))
    with suppress(ValueError):
        if isfinite(number := float(text)):
            return Literal(number)
    return Opaque()
