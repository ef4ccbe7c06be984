"""A digest of code that rewrites arguments, with its conditions and all that goes into it."""

from collections.abc import Iterator, Sequence

from jobcompat.extract.ruby.analysis.digests import digest_of
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import entered, invocations
from jobcompat.extract.ruby.analysis.syntax import CONSTANTS, Node, is_logged
from jobcompat.extract.ruby.analysis.variables import ASSIGNMENTS, change_of, is_binding, occurrences
from jobcompat.extract.ruby.analysis.ways import facts_at
from jobcompat.extract.ruby.rewrites import Rewrite, calls_in
from jobcompat.values import digest

_MOST_PARTS = 100


def digest_of_rewrites(evaluator: Evaluator, rewrites: Sequence[Rewrite]) -> str:
    """Their order counts."""
    parts = [part for each in rewrites for part in _parts(evaluator, each)]
    return parts[0] if len(parts) == 1 else digest(parts)[:8]


def _parts(evaluator: Evaluator, rewrite: Rewrite) -> Iterator[str]:
    program, calls = evaluator.program, calls_in(rewrite.way)
    code = [rewrite.change, *(argument for call in calls for argument in call.arguments)]
    facts = list(dict.fromkeys(fact for each in (*calls, rewrite.change) for fact in facts_at(each)))
    code += (each.test for each in facts)
    code += (test for each in (*calls, rewrite.change) for test in _cases_around(each))
    yield from (str(each.holds) for each in facts)
    if _follows_a_yield(calls[0] if calls else rewrite.change):
        yield "after the job"
    carriers = {place for each in rewrite.way if each.kind == "identifier" for place in occurrences(each)}
    for node in code:
        owner = program.owner_around(node)[0]
        yield digest_of(program, [node], owner)
        sources = (each for each in _sources(evaluator, node, carriers) if not node.holds(each))
        code += [each for each in dict.fromkeys(sources) if each not in code][
            : max(0, _MOST_PARTS - len(code))
        ]


def _cases_around(node: Node) -> Iterator[Node]:
    """The patterns that it runs for, or in an `else` those that it does not."""
    for inner in node.outwards():
        is_otherwise = inner.kind == "else" and inner.parent.kind.startswith("case")
        arms = inner.parent.parts if is_otherwise else [inner]
        yield from (part for arm in arms for part in arm.parts if part.role == "pattern")


def _follows_a_yield(node: Node) -> bool:
    method = node.enclosing("method")
    return method is not None and any(e.kind == "yield" and e.end <= node.start for e in method.walk())


def _sources(evaluator: Evaluator, code: Node, carriers: set[Node]) -> Iterator[Node]:
    """What gives its variables their values, and the methods of other classes that it calls.

    `carriers` are the variables that hold the job, whose other changes do not count.
    """
    for node in (each for each in code.walk() if not is_logged(each)):
        if node.kind in ("identifier", "instance_variable") or node.is_shorthand:
            for place in _places_of(evaluator, node):
                step = _assignment_of(place) or (None if place in carriers else change_of(place))
                yield from (step, *(each.test for each in facts_at(step))) if step else ()
                if place.parent.kind == "block_parameters" and place not in carriers:
                    yield from filter(None, [place.parent.parent.parent.receiver])
        elif node.kind == "call" and _is_on_a_constant(node):
            for invoked in invocations(evaluator, node, evaluator.frame_at(node)):
                if target := entered(invoked):
                    evaluator.program.note(target[0])
                    yield target[0].node


def _places_of(evaluator: Evaluator, name: Node) -> list[Node]:
    if name.kind != "instance_variable":
        return [each for each in occurrences(name) if each.start < name.start]
    places = evaluator.program.owner_around(name)[0].places_of(name.text)
    return [place for _, place in places if is_binding(place)]


def _assignment_of(name: Node) -> Node | None:
    step = name.parent.parent if name.parent.kind == "left_assignment_list" else name.parent
    return step if is_binding(name) and step.kind in ASSIGNMENTS else None


def _is_on_a_constant(call: Node) -> bool:
    while call.receiver:
        call = call.receiver
    return call.kind in CONSTANTS
