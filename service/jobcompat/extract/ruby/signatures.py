"""The parameters of a job. A method that hands its `*args` on takes what the next one takes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from jobcompat.extract.model import Parameter
from jobcompat.extract.ruby.analysis.binding import bound, takes_keywords
from jobcompat.extract.ruby.analysis.digests import digest_of
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import entered, invocations, struct_made_by
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.spellings import spelled
from jobcompat.extract.ruby.analysis.syntax import Node, is_logged
from jobcompat.extract.ruby.analysis.values import (
    Array,
    Frame,
    Given,
    Hash,
    Key,
    Opaque,
    Passed,
    Result,
    Value,
    Values,
    pattern_of,
)
from jobcompat.extract.ruby.analysis.variables import Declared, change_of, reads_of
from jobcompat.extract.ruby.body.places import takes_off
from jobcompat.extract.ruby.encoding import constant
from jobcompat.extract.ruby.jobs import Job
from jobcompat.values import MISSING, Json, digest

_KINDS = {
    "required": "positional-only",
    "optional": "positional-only",
    "rest": "var-positional",
    "keyword": "keyword-only",
    "keywords": "var-keyword",
}
_PICKING = ("[]", "fetch", "dig", "first", "second", "third", "last", "shift", "pop", "values_at")
_DEEPEST = 8
_UNPLACED = Opaque("the job's arguments")


class Taker(NamedTuple):
    """A parameter, in the method that has it."""

    declared: Declared
    frame: Frame


class Takers:
    """`stand_ins` are for what a signature in the `call` format cannot say."""

    def __init__(self, evaluator: Evaluator, job: Job) -> None:
        self._evaluator, self._keeps_keywords = evaluator, job.framework.encoding.keeps_symbols
        self.stand_ins: set[str] = set()
        self.found: list[Taker] | None = None
        method = job.method
        if broken := _unparsed(job):
            self.stand_ins.add(f"code that does not parse #{digest(broken.text.split())[:8]}")
        elif method:
            takers = self._of(Frame([job.receiver], method), method, 0, self._keeps_keywords, 0)
            # The worker passes the cursor of a job that can be interrupted.
            is_iterating = method.name == "build_enumerator"
            takers = [each for each in takers if not (is_iterating and each.declared.name == "cursor")]
            kinds = [each.declared.kind for each in takers if not each.declared.kind.startswith("keyword")]
            if kinds == sorted(kinds, key=list(_KINDS).index):
                self.found = takers
            else:
                self.stand_ins.add(f"the order of its parameters #{digest(_outline(takers))[:8]}")

    @property
    def have_keywords(self) -> bool:
        return takes_keywords([each.declared for each in self.found or ()])

    def _of(self, frame: Frame, method: Method, skipped: int, gets_keywords: bool, depth: int) -> list[Taker]:
        """Keywords with defaults are left out where no job can pass them."""
        self._evaluator.program.note(method)
        passed_over = [each for each in method.parameters if each.is_positional][:skipped]
        own = [
            Taker(each, frame)
            for each in method.parameters
            if each not in passed_over
            if gets_keywords or not (each.kind == "keywords" or (each.kind == "keyword" and each.default))
        ]
        rest = next((each for each in own if each.declared.kind == "rest"), None)
        if not rest or depth > _DEEPEST:
            return own
        before, after = own[: own.index(rest)], own[own.index(rest) + 1 :]
        if any(each.declared.kind != "keywords" for each in after):
            return own
        names, picks = _unpacked(rest.declared)
        if picks:
            digests = sorted(digest_of(self._evaluator.program, [each]) for each in picks)
            self.stand_ins.add(f"what is taken from its `*args` #{digest(digests)[:8]}")
        if names:
            return [
                *before,
                *(Taker(Declared("optional", n.text, n), frame) for n in names),
                rest,
                *after,
            ]
        gets_keywords = gets_keywords and (bool(after) or method.passes_keywords)
        inner = [self._of(*each, gets_keywords, depth + 1) for each in self._receivers(frame, method)]
        inner += ([Taker(each, frame) for each in listed] for listed in self._structs(frame, method))
        inner = [each for each in inner if [taker.declared.kind for taker in each][:1] != ["rest"]]
        if len(outlines := {digest(_outline(each)) for each in inner}) > 1:
            self.stand_ins.add(f"what takes its arguments #{digest(sorted(outlines))[:8]}")
        if len(outlines) != 1:
            return own
        # Nothing gets to a `*args` before each parameter ahead of it has its argument.
        if any(each.declared.kind == "required" for each in inner[0]):
            before = [Taker(d._replace(kind="required", default=None), at) for d, at in before]
        return [*before, *inner[0]]

    def _receivers(self, frame: Frame, method: Method) -> Iterator[tuple[Frame, Method, int]]:
        """The methods that get the `*args`, each with how many arguments come before those."""
        for invoked, passed in self._handed_on(frame, method):
            if target := entered(invoked):
                inner = Frame([target[1]], target[0], bound(target[0], Passed(passed)))
                yield inner, target[0], len(passed.items)

    def _structs(self, frame: Frame, method: Method) -> Iterator[list[Declared]]:
        """The fields that get them."""
        for invoked, passed in self._handed_on(frame, method):
            if fields := struct_made_by(invoked):
                self._evaluator.program.footprint.called.add(pattern_of(invoked.receiver).rpartition("::")[2])
                yield fields.parameters[len(passed.items) :]

    def _handed_on(self, frame: Frame, method: Method) -> Iterator[tuple[Result, Array]]:
        evaluator = self._evaluator
        given: dict[str, Values] = {each.name: [Opaque()] for each in method.parameters}
        given |= frame.given or {}
        for each in method.parameters:
            if each.kind == "rest":
                given[each.name] = [Array(rest=[Opaque()], source=_UNPLACED)]
        frame = replace(frame, given=given)
        for call in filter(spreads, method.node.walk()):
            for invoked in invocations(evaluator, call, frame):
                for passed in evaluator.passed_to(invoked):
                    if passed.positional.source == _UNPLACED:
                        yield invoked, passed.positional

    def parameter(self, taker: Taker, taken: set[str]) -> Parameter:
        """Ruby lets several be called `_`, and some have no name."""
        declared = taker.declared
        name = declared.name
        if not name.isidentifier():
            name = {"rest": "args", "keywords": "kwargs"}.get(declared.kind, "_")
        while name in taken:
            name += "_"
        default = None if declared.kind == "optional" else MISSING
        if declared.default:
            default = self._default(declared.default, replace(taker.frame, given=None))
        location = self._evaluator.program.location(declared.node)
        return Parameter(name, location, _KINDS[declared.kind], default=default)

    def _default(self, node: Node, frame: Frame) -> Json:
        values = self._evaluator.values(node, frame)
        if len(values) == 1 and (fixed := as_json(values[0])) is not MISSING:
            return fixed
        spelling = " or ".join(sorted(spelled(each) for each in values))
        if all(isinstance(each, Given) for each in values):
            return f"<{spelling}>"
        return f"<{spelling} #{digest_of(self._evaluator.program, [node])}>"


def as_json(value: Value) -> Json:
    """MISSING where some of it is not known."""
    if isinstance(value, Key):
        return constant(value)
    if isinstance(value, Array) and not value.rest:
        items = [as_json(item[0]) if len(item) == 1 else MISSING for item in value.items]
        return MISSING if MISSING in items else items
    if isinstance(value, Hash) and not value.others:
        values = as_json(Array(tuple(entry.values for entry in value.entries.values())))
        return (
            values
            if values is MISSING
            else dict(zip((str(k.value) for k in value.entries), values, strict=True))
        )
    return MISSING


def _unparsed(job: Job) -> Node | None:
    """The code with a syntax error that may hide the parameters."""
    if job.method is None:
        return next((body for body in job.cls.bodies if body.has_error), None)
    heading = (
        part for part in job.method.node.parts[:3] if part.role == "parameters" or part.kind == "ERROR"
    )
    return next((part for part in heading if part.has_error and part.line == job.method.node.line), None)


def _outline(takers: list[Taker]) -> Json:
    return [[each.declared.kind, each.declared.kind == "keyword" and each.declared.name] for each in takers]


def spreads(node: Node) -> bool:
    if node.kind == "super":
        return node.role != "method"
    return node.kind == "call" and any(
        a.kind in ("splat_argument", "forward_argument") for a in node.arguments
    )


def is_left_whole(rest: Declared) -> bool:
    """Whether the members of this `*args` keep their places, and are no parameters already."""
    is_named = rest.node.kind == "identifier"
    return is_named and not _unpacked(rest)[0] and all(map(takes_off, _changes(rest)))


def _changes(rest: Declared) -> list[Node]:
    return list(filter(None, map(change_of, reads_of(rest.node))))


def _unpacked(rest: Declared) -> tuple[list[Node], list[Node]]:
    """The variables of `a, b = args` or `a = args[0]`, and the calls that pick an argument in other ways."""
    names: list[Node] = []
    picks: list[Node] = []
    for use in reads_of(rest.node) if rest.node.kind == "identifier" else ():
        value = use.parent if use.role != "right" else use
        left = value.parent.parts[0] if value.parent.kind == "assignment" else None
        if use.role in ("receiver", "object"):
            place = "0" if value.name == "first" else value.parts[-1].text if value.name == "[]" else ""
            if left and left.kind == "identifier" and place == str(len(names)):
                names.append(left)
            elif value.name in _PICKING and not is_logged(value):
                picks.append(value)
        elif left and left.kind == "left_assignment_list":
            is_plain = not names and all(each.kind == "identifier" for each in left.parts)
            names, picks = (list(left.parts), picks) if is_plain else (names, [*picks, value.parent])
    # Where members are taken off the list, only the calls tell which is where.
    changes = _changes(rest) if names else []
    return [] if changes and all(map(takes_off, changes)) else names, picks
