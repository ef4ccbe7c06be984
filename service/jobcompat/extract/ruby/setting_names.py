"""Values that settings make, in a spelling that says which settings those are."""

import re
from itertools import islice, product

from jobcompat.extract.ruby.analysis.digests import digest_of
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import callee
from jobcompat.extract.ruby.analysis.spellings import spelled
from jobcompat.extract.ruby.analysis.syntax import CONSTANTS, Node, is_on_self, text_of
from jobcompat.extract.ruby.analysis.values import (
    MOST_FORMS,
    Array,
    Class,
    Frame,
    Hash,
    Key,
    Literal,
    Opaque,
    Result,
    Text,
    Value,
    Values,
    pattern_of,
    text_like,
    texts,
)

_CONVERTING = ("to_s", "to_sym")
_PLACEHOLDER = re.compile(r"%(?:\{(\w+)\}|<(\w+)>[sd]|[sd])")
_DATA = re.compile(r"\*(?!\{)")


class SettingNames:
    """In a text, `*` stands for data, and `*{ENV[APP]}` for a setting."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._active: set[Node] = set()

    def of(self, value: Value) -> str:
        """With the default that a block gives it."""
        defaults = self._defaults(value) if isinstance(value, Result) and value.call["block"] else []
        return " or ".join([spelled(value, self._argument), *defaults])

    def is_a_setting(self, value: Value) -> bool:
        """Whether nothing of a job's data goes into it."""
        if isinstance(value, Result):
            return (value.name == "config" or self.is_a_setting(value.receiver)) and all(
                self._given(each, value.frame) for each in value.call.arguments
            )
        if isinstance(value, Text):
            return not _DATA.search(value.pattern)
        return isinstance(value, Key | Class)

    def piece(self, value: Value) -> str:
        """As a part of a text."""
        while isinstance(value, Result) and value.name in _CONVERTING:
            value = value.receiver
        if not (isinstance(value, Result) and self.is_a_setting(value)):
            return pattern_of(value)
        if not (variable := self.variable_in(value)):
            return f"*{{{self.of(value)}}}"
        return f"*{{{' or '.join([f'ENV[{variable}]', *self._defaults(value)])}}}"

    def _defaults(self, value: Result) -> list[str]:
        if value.call in self._active:
            return []
        self._active.add(value.call)
        found = sorted(filter(None, map(self.piece, self.defaults_of(value))))
        self._active.remove(value.call)
        return found

    def variable_in(self, value: Value, verbs: tuple[str, ...] = ("[]", "fetch")) -> str | None:
        """The name of the environment variable that it is."""
        if not (isinstance(value, Result) and value.name in verbs and pattern_of(value.receiver) == "ENV"):
            return None
        names = texts([v for each in value.call.arguments[:1] for v in self._given(each, value.frame)])
        return names[0] if names and len(names) == 1 else None

    def defaults_of(self, value: Value) -> Values:
        """Those of a `fetch`."""
        if not (isinstance(value, Result) and value.name == "fetch"):
            return []
        given = block.statements[-1:] if (block := value.call["block"]) else value.call.arguments[1:]
        return [each for node in given for each in self._evaluator.values(node, value.frame)]

    def _given(self, argument: Node, frame: Frame) -> Values:
        """None where data may go in."""
        if argument in self._active:
            return []
        self._active.add(argument)
        found = self._evaluator.values(argument.value if argument.kind == "pair" else argument, frame)
        are_settings = all(map(self.is_a_setting, found))
        self._active.remove(argument)
        return found if are_settings else []

    def _argument(self, node: Node, frame: Frame) -> str:
        if (text := text_of(node)) is not None or not (found := self._given(node, frame)):
            return text or node.text
        self._active.add(node)
        names = sorted(
            {pattern_of(each) or "nil" if isinstance(each, Key) else self.of(each) for each in found}
        )
        self._active.remove(node)
        return (f"{node.parts[0].text}:" if node.kind == "pair" else "") + "|".join(names)

    def built_by(self, node: Node, frame: Frame) -> Values:
        """By `+`, `%`, `format` or `join`. None where the code is no such."""
        values = self._evaluator.values
        if node.kind == "binary" and node.operator in ("+", "<<"):
            sides = [values(each, frame) for each in node.parts]
            is_a_text = any(isinstance(v, Text) or texts([v]) for side in sides for v in side)
            is_a_list = any(isinstance(v, Array) for side in sides for v in side)
            return self._joined(sides) if is_a_text and not is_a_list else []
        if node.kind == "binary" and node.operator == "%":
            lists = [v if isinstance(v, Array) else Array(([v],)) for v in values(node["right"], frame)]
            return self._formatted(values(node["left"], frame), lists)
        if node.name in ("format", "sprintf") and is_on_self(node) and node.arguments:
            forms = self._evaluator.arguments(node.arguments[1:], frame)
            return self._formatted(values(node.arguments[0], frame), [each.gathered for each in forms])
        if node.name == "join" and (receiver := node.receiver):
            is_compact = receiver.name in ("compact", "compact_blank")
            listed = values(receiver.receiver if is_compact else receiver, frame)
            lists = [each for each in listed if isinstance(each, Array) and not each.rest]
            glue = [v for each in node.arguments for v in values(each, frame)] or [Literal("")]
            is_known = len(lists) == len(listed)
            return [text for each in lists if is_known for text in self._glued(each, glue, is_compact)]
        return []

    def _glued(self, array: Array, glue: Values, is_compact: bool) -> Values:
        forms = islice(product(*array.items), MOST_FORMS)
        kept = ([v for v in form if not (is_compact and v == Literal(None))] for form in forms)
        return [
            text_like(self.piece(between).join(map(self.piece, form))) for form in kept for between in glue
        ]

    def _formatted(self, templates: Values, lists: list[Array]) -> Values:
        found: Values = []
        for template, array in product(filter(lambda v: isinstance(v, Literal | Text), templates), lists):
            hashes, items = [v for v in array.members if isinstance(v, Hash)], iter(array.items)
            first, *rest = _PLACEHOLDER.split(pattern_of(template))
            parts: list[Values] = [[Literal(first)]]
            for braced, angled, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
                name = braced or angled
                given = [v for each in hashes for v in each.get(name)] if name else next(items, [])
                parts += given or [Opaque()], [Literal(text)]
            # What a placeholder of another kind gets still counts.
            found += self._joined([*parts, *([] if hashes else items)])
        return found

    def _joined(self, parts: list[Values]) -> Values:
        pieces = (sorted(set(map(self.piece, each))) for each in parts)
        return [text_like("".join(each)) for each in islice(product(*pieces), MOST_FORMS)]

    def with_its_code(self, value: Value) -> Value:
        """A method of the app's that is not understood may still put a name together."""
        if not (isinstance(value, Result) and (method := callee(value))):
            return value
        code = (node for each in method.owner.reached_from([method.node]) for node in each.walk())
        if not any(node.kind in ("string_content", *CONSTANTS) for node in code):
            return value
        program = self._evaluator.program
        program.note(method)
        return Text(f"*{{{self.of(value)} #{digest_of(program, [method.node], method.owner)}}}")
