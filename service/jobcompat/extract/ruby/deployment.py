"""The values of settings in production, and what chooses among them where the source leaves that open."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import TypeAlias, TypeVar

from jobcompat.extract.ruby.analysis.digests import digest_of
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.flow import of_tapped
from jobcompat.extract.ruby.analysis.invocation import callee, invocations
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import (
    BLOCKS,
    CONSTANTS,
    METHODS,
    Node,
    call_named_by,
    is_on_self,
    option,
    text_of,
)
from jobcompat.extract.ruby.analysis.values import (
    Class,
    Frame,
    Hash,
    Instance,
    Key,
    Literal,
    Passed,
    Result,
    Text,
    Value,
    Values,
    pattern_of,
)
from jobcompat.extract.ruby.analysis.variables import ASSIGNMENTS, is_binding, occurrences, precedes_surely
from jobcompat.extract.ruby.analysis.ways import CHOICES, Fact, facts_at
from jobcompat.extract.ruby.outcomes import Assumed, Outcome, Outcomes, ways_of
from jobcompat.extract.ruby.setting_files import SettingFiles
from jobcompat.extract.ruby.setting_names import SettingNames
from jobcompat.extract.ruby.tables import Table, has_default
from jobcompat.values import digest

_T = TypeVar("_T", bound=Hashable)
# The digests of the tests of settings that the source leaves open, each with the ways it may go.
_Tests: TypeAlias = dict[str, tuple[Outcome, ...]]
_CONFIGURING = ("config", "environments", "initializers")
_LOOKUPS = ("[]", "fetch", "dig")
_ATTRIBUTES = ("mattr_accessor", "mattr_reader", "cattr_accessor", "cattr_reader", "class_attribute")
_FLAG = re.compile(r"(?:(?:::)?Rails\.(?:application\.)?)?config(?:uration)?((?:\.\w+)+)")
_ENVIRONMENT = ("Rails.env", "::Rails.env")
_FALSE = (Literal(None), Literal(False))
_DECISIVE = {"&&": False, "and": False, "||": True, "or": True}  # Either side that is so makes the whole so.


class Deployment(Evaluator):
    """Code that production does not run has no values. A test of a job's data goes both ways."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.names, self.files = SettingNames(self), SettingFiles(self)
        self._open: _Tests = {}
        self._assumed: dict[str, Outcome] = {}
        self._set: Collection[str] = ()  # The environment variables that are taken to be set.
        self._granted: set[Fact] = set()
        self._tests: dict[tuple[Node, ...], bool | str | None] = {}
        self._macros: dict[tuple[object, ...], tuple[list[Passed], _Tests]] = {}

    def outcomes(self, read: Callable[[], list[_T]], with_variables: Collection[str] = ()) -> Outcomes[_T]:
        """`read` gives all that a setting may be."""

        def assuming(way: Assumed) -> list[_T]:
            self._assumed = dict(way)
            return read()

        self._open, self._set = {}, with_variables
        plain, alone = read(), dict[Assumed, list[_T]]()
        # The outcome of one test may lead to another.
        while ways := [((t, o),) for t, each in self._open.items() for o in each if ((t, o),) not in alone]:
            alone |= {way: assuming(way) for way in ways}
        together = {way: assuming(way) for way in [*ways_of(self._open)]} if len(self._open) > 1 else {}
        self._assumed, self._set = {}, ()
        return Outcomes(together or alone or {(): plain})

    def arguments_of(self, macro: Node) -> list[Passed]:
        """They are kept, since each heir of a class asks for them."""
        if (key := (macro, *self._assumed.items())) not in self._macros:
            outer, self._open = self._open, {}
            self._macros[key] = self.arguments(macro.arguments, self.frame_at(macro)), self._open
            self._open = outer
        found, tests = self._macros[key]
        self._meet(tests)
        return found

    def at_a_call(self, node: Node) -> Values:
        """The conditions around it only say whether the job is sent."""
        self._granted = set(_conditions(node))
        found = self.at(node)
        self._granted = set()
        return found

    def runs(self, node: Node) -> bool | None:
        facts = (each for each in _conditions(node) if each not in self._granted)
        return _joined([_as(self._truth(test), holds) for test, holds in facts], False)

    def precedes(self, earlier: Node, later: Node) -> bool:
        around = takewhile(lambda each: not each.holds(later), earlier.outwards())
        choices = [each for each in around if each.kind in CHOICES]
        return precedes_surely(choices[-1] if choices and self.runs(earlier) else earlier, later)

    def piece(self, value: Value) -> str:
        return self.names.piece(value)

    def values(self, node: Node | None, frame: Frame) -> Values:
        if node is None:
            return super().values(node, frame)
        if self.runs(node) is False:
            return []
        if node.text in _ENVIRONMENT:
            return [Literal("production")]
        if node.receiver and node.receiver.text in _ENVIRONMENT and node.text.endswith("?"):
            return [Literal(node.name == "production?")]
        if node.operator in ("!", "==", "!=") and (truth := self._truth(node)) is not None:
            return [Literal(truth)]
        if node.operator in _DECISIVE and self.runs(node.parts[-1]):
            return self.values(node.parts[-1], frame)
        return super().values(node, frame)

    def _values(self, node: Node, frame: Frame) -> Values:
        if (found := self._looked_up(node, frame)) is not None:
            return found
        if node.kind == "lambda" or (node.name in ("lambda", "proc") and node["block"]):
            return [Text(f"*{{a lambda #{digest_of(self.program, [node])}}}")]
        for read in (self._stored, self.names.built_by, self.files.read_by, partial(of_tapped, self)):
            if found := read(node, frame):
                return found
        return list(map(self.names.with_its_code, super()._values(node, self._frame_for(node, frame))))

    def _frame_for(self, call: Node, frame: Frame) -> Frame:
        """A method that is defined outside any class is one of all objects."""
        top = self.program.constants.top
        if call.kind == "call" and not call.receiver and top.method(call.name):
            is_own = any(map(callee, invocations(self, call, frame)))
            return frame if is_own else replace(frame, selves=[Instance(top)])
        return frame

    def _stored(self, node: Node, frame: Frame) -> Values:
        """What the app has put into its configuration or a class's attribute. A switch is left open."""
        if node.kind == "call" and (flag := _FLAG.fullmatch(node.text)):
            alike = (
                each
                for each in self.program.assignments_to(node.name)
                if _is_config(each) and each.parts[0].text.endswith(flag[1])
            )
            found = self.in_force(alike)
        elif macros := self._declaring(node, frame):
            defaults = filter(None, (option(each, "default") for each in macros))
            found = self.in_force(self.program.assignments_to(node.name))
            found = found or [value for each in defaults for value in self.at(each)]
        else:
            return []
        self.program.footprint.called.update([node.name] if found else ())
        return [] if any(each in (Literal(True), Literal(False)) for each in found) else found

    def _declaring(self, call: Node, frame: Frame) -> list[Node]:
        """The macros that give a class this attribute."""
        if call.kind not in ("call", "identifier") or occurrences(call) or call.arguments:
            return []
        is_named = call.receiver and call.receiver.kind in CONSTANTS
        owners = self.values(call.receiver, frame) if is_named else frame.selves if is_on_self(call) else []
        classes = (each.namespace for each in owners if isinstance(each, Class))
        macros = (macro for cls in classes for macro in cls.declarations(*_ATTRIBUTES))
        return [each for each in macros if call.name in map(text_of, each.arguments)]

    def in_force(self, assignments: Iterable[Node]) -> Values:
        """The values of those that no later one surely overrules."""
        live = in_production(each for each in assignments if self.runs(each) is not False)
        last = {each.file: each.start for each in live if self.runs(each)}
        return [v for each in live if each.start >= last.get(each.file, 0) for v in self.at(each.parts[-1])]

    def _looked_up(self, node: Node, frame: Frame) -> Values | None:
        """In a table, under a key that a setting gives. None where the code is no such."""
        if node.name not in _LOOKUPS or not node.receiver or not node.arguments:
            return None
        found, may_lack = self.values(node.receiver, frame), False
        for key in node.arguments if node.name == "dig" else node.arguments[:1]:
            tables = list(filter(None, map(Table.of, found)))
            if len(tables) < len(found) or (names := self._lines_picked(key, frame, tables)) is None:
                return None
            found = [value for each in tables for name in names for value in each.at(name)]
            may_lack |= any(not each.surely_has(name) for each in tables for name in names)
        defaults = self.names.defaults_of(Result(Hash(), node.name, node, frame)) if may_lack else []
        return [*found, *defaults] or [Literal(None)]

    def _lines_picked(self, key: Node, frame: Frame, tables: list[Table]) -> list[str] | None:
        """None where data may pick."""
        keys, lines = self.values(key, frame), sorted({name for each in tables for name in each.lines})
        if lines and all(isinstance(each, Key) for each in keys):
            return None if key.text.startswith("-") else list(map(pattern_of, keys))
        if not lines or not all(map(self.names.is_a_setting, keys)):
            return None
        # Without a default, a deployment that names no line is taken not to exist.
        is_open = has_default(key) or any(each.others for each in tables)
        options = [*lines, f"none of {lines}"] if is_open else lines
        self._meet({(test := digest(sorted(map(self.piece, keys)))[:8]): tuple(options)})
        return [str(self._assumed[test])] if test in self._assumed else options

    def _truth(self, test: Node) -> bool | None:
        if test.kind == "parenthesized_statements" and test.parts:
            return self._truth(test.parts[-1])
        if test.operator in ("!", "not"):
            return _as(self._truth(test.parts[0]), False)
        if test.operator in _DECISIVE:
            return _joined(list(map(self._truth, test.parts)), _DECISIVE[test.operator])
        if test.operator in ("==", "!="):
            return _as(self._outcome(*test.parts), test.operator == "==")
        if test.kind == "when":
            subject = test.parent["value"]
            patterns = (each.parts[0] for each in test.parts if each.role == "pattern")
            return _joined([self._outcome(subject, p) if subject else self._truth(p) for p in patterns], True)
        if self._set and (asked := self._variable_asked(test)) and asked in self._set:
            return test.name not in ("nil?", "blank?")
        return self._outcome(test)

    def _variable_asked(self, test: Node) -> str | None:
        """The environment variable, where all that it tests is whether that is set."""
        is_of_it = test.receiver and test.name in ("present?", "nil?", "blank?")
        verbs = ("[]", "fetch", "key?", "include?", "has_key?")
        found = self.at(test.receiver if is_of_it and test.receiver else test)
        return next((self.names.variable_in(each, verbs) for each in found), None)

    def _outcome(self, *sides: Node) -> bool | None:
        """Whether the two are equal, or the one is true."""
        if sides not in self._tests:
            self._tests[sides] = None
            self._tests[sides] = self._settled(sides)
        if not isinstance(found := self._tests[sides], str):
            return found
        self._meet({found: (True, False)})
        return bool(self._assumed[found]) if found in self._assumed else None

    def _meet(self, tests: _Tests) -> None:
        for test, outcomes in tests.items():
            self._open[test] = tuple(dict.fromkeys([*self._open.get(test, ()), *outcomes]))

    def _settled(self, sides: tuple[Node, ...]) -> bool | str | None:
        """Its outcome, or else its digest, or None for a test of data. Nothing that is assumed goes in."""
        outer = self._open, self._assumed, self._set
        self._open, self._assumed, self._set = {}, {}, ()
        code = self._behind(sides)
        values = [self.at(each) for each in sides] if code else []
        self._open, self._assumed, self._set = outer
        if values and all(len(each) == 1 and isinstance(each[0], Key) for each in values):
            return values[0] == values[1] if values[1:] else values[0][0] not in _FALSE
        return digest_of(self.program, code) if code else None

    def _behind(self, sides: tuple[Node, ...]) -> list[Node]:
        """With the code that gives their variables, methods and flags a value. Nothing, if data goes in."""
        found = [*sides]
        for code in found:
            for word in (word for words in code.names.values() for word in words):
                given = self._given_to(word)
                is_own = word.role != "method" or is_on_self(word.parent)
                if is_own and not given and _may_be_data(word):
                    return []
                found += [each for each in given if each not in found]
        return found

    def _given_to(self, word: Node) -> list[Node]:
        if places := occurrences(word):
            steps = [each.parent for each in places if is_binding(each)]
            return [each.parts[-1] for each in steps if each.kind in ASSIGNMENTS]
        if (call := call_named_by(word)) is None:
            return []
        methods = list(filter(None, map(callee, invocations(self, call, self.frame_at(call)))))
        for method in methods:
            self.program.note(method)
        flags = in_production(self.program.assignments_to(call.name)) if _is_config(call) else []
        return [*(code for each in methods for code in each.node.statements), *(f.parts[-1] for f in flags)]


def in_production(nodes: Iterable[Node]) -> list[Node]:
    """Those in the file that Rails reads last, or in several that it reads together."""
    kept = [node for node in nodes if not _is_for_another_environment(node)]
    last = max(map(_turn, kept), default=0)
    return [node for node in kept if _turn(node) == last]


def _is_for_another_environment(node: Node) -> bool:
    path = node.file.path
    return path.parent.name == "environments" and path.stem != "production"


def _turn(node: Node) -> int:
    return {"config": 0, "environments": 1}.get(node.file.path.parent.name, 2)


def _may_be_data(word: Node) -> bool:
    """For a name that the source gives no value. The blocks in Rails's configuration see no job."""
    is_configuring = word.file.path.parent.name in _CONFIGURING and not occurrences(word)
    return not _is_config(word) and bool(word.enclosing(*METHODS, *(() if is_configuring else BLOCKS)))


def _is_config(node: Node) -> bool:
    return node.text.startswith(("config", "Rails.config", "Rails.application.config"))


def _conditions(node: Node) -> Iterator[Fact]:
    """The test of a branch of a `case` is its `when`."""

    def ends_the_way(code: Node) -> bool:
        block = code.enclosing(*BLOCKS) if code.kind == "next" else None
        return code.kind == "return" or bool(block and block.holds(node))

    yield from (each for each in facts_at(node, ends_the_way) if each.test.role != "value")
    for inner in takewhile(lambda each: each.kind not in METHODS, node.outwards()):
        if inner.role == "body" and inner.parent.kind == "when":
            yield Fact(inner.parent, True)
        elif inner.kind == "else" and inner.parent.kind == "case":
            yield from (Fact(each, False) for each in inner.parent.parts if each.kind == "when")


def _as(truth: bool | None, wanted: bool) -> bool | None:
    return None if truth is None else truth == wanted


def _joined(truths: list[bool | None], decisive: bool) -> bool | None:
    return decisive if decisive in truths else None if None in truths else not decisive
