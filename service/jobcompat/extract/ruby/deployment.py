"""The values of settings in production, and what chooses among them where the source leaves that open."""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import TypeVar

from jobcompat.extract.ruby.analysis.digests import digest_of
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import callee, invocations
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import BLOCKS, METHODS, Node, call_named_by, is_on_self
from jobcompat.extract.ruby.analysis.values import Frame, Key, Literal, Passed, Values
from jobcompat.extract.ruby.analysis.variables import ASSIGNMENTS, is_binding, occurrences
from jobcompat.extract.ruby.analysis.ways import Fact, facts_at
from jobcompat.formats.call.choices import Choice
from jobcompat.values import digest

_T = TypeVar("_T")
_ENVIRONMENT = ("Rails.env", "::Rails.env")
_FALSE = (Literal(None), Literal(False))
_DECISIVE = {"&&": False, "and": False, "||": True, "or": True}  # Either side that is so makes the whole so.


class Deployment(Evaluator):
    """Code that production does not run has no values. A test of a job's data goes both ways."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._open: list[str] = []  # The digests of the tests of settings that may go either way.
        self._assumed: dict[str, bool] = {}
        self._granted: set[Fact] = set()
        self._tests: dict[tuple[Node, ...], bool | str | None] = {}
        self._macros: dict[tuple[object, ...], tuple[list[Passed], list[str]]] = {}

    def chosen(self, name: str, read: Callable[[], list[_T]]) -> tuple[list[_T], set[str]]:
        """All that a setting may be, and a stand-in for each with the outcomes of tests that it needs."""
        self._open = []
        found, outcomes = read(), {}
        for test in self._open:
            for holds in (True, False):
                self._assumed = {test: holds}
                outcomes[test, holds] = read()
        self._assumed = {}
        found = list(dict.fromkeys(v for each in sorted(outcomes.values(), key=str) for v in each)) or found
        needs = {
            str(value): sorted(key for key, each in outcomes.items() if value not in each) for value in found
        }
        choices = (Choice(name, digest(value)[:8], digest(each)[:8]) for value, each in needs.items())
        return found, set(map(str, choices)) if any(needs.values()) else set()

    def arguments_of(self, macro: Node) -> list[Passed]:
        """They are kept, since each heir of a class asks for them."""
        if (key := (macro, *self._assumed.items())) not in self._macros:
            outer, self._open = self._open, []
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
        """None where the source does not show."""
        facts = (each for each in _conditions(node) if each not in self._granted)
        return _joined([_as(self._truth(test), holds) for test, holds in facts], False)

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
        return self._outcome(test)

    def _outcome(self, *sides: Node) -> bool | None:
        """Whether the two are equal, or the one is true."""
        if sides not in self._tests:
            self._tests[sides] = None
            self._tests[sides] = self._settled(sides)
        if not isinstance(found := self._tests[sides], str):
            return found
        self._meet([found])
        return self._assumed.get(found)

    def _meet(self, tests: list[str]) -> None:
        self._open += [each for each in tests if each not in self._open]

    def _settled(self, sides: tuple[Node, ...]) -> bool | str | None:
        """Its outcome, or else its digest, or None for a test of data. Nothing that is assumed goes in."""
        outer, self._open, self._assumed = (self._open, self._assumed), [], {}
        code = self._behind(sides)
        values = [self.at(each) for each in sides] if code else []
        self._open, self._assumed = outer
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
                if is_own and not given and word.enclosing(*METHODS, *BLOCKS) and not _is_config(word):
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


def _is_config(node: Node) -> bool:
    return node.text.startswith(("config", "Rails.config", "Rails.application.config"))


def _conditions(node: Node) -> Iterator[Fact]:
    """The test of a branch of a `case` is its `when`."""
    yield from (
        each for each in facts_at(node, lambda code: code.kind == "return") if each.test.role != "value"
    )
    for inner in takewhile(lambda each: each.kind not in METHODS, node.outwards()):
        if inner.role == "body" and inner.parent.kind == "when":
            yield Fact(inner.parent, True)
        elif inner.kind == "else" and inner.parent.kind == "case":
            yield from (Fact(each, False) for each in inner.parent.parts if each.kind == "when")


def _as(truth: bool | None, wanted: bool) -> bool | None:
    return None if truth is None else truth == wanted


def _joined(truths: list[bool | None], decisive: bool) -> bool | None:
    return decisive if decisive in truths else None if None in truths else not decisive
