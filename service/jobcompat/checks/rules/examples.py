"""Each example's own outcome, through the real codec and against the intent that it states."""

from collections.abc import Sequence

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.intent.tree import EACH, Failed
from jobcompat.checks.pairs.first_fit import deliver
from jobcompat.checks.pairs.problem import Advice, Problem
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.report import ExampleOutcome, Outcome, worst
from jobcompat.checks.rules.intent import INTENT_CHANGED
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED, advice
from jobcompat.formats.solver.membership import holds
from jobcompat.values import Json, same, show


def try_example(
    payload: Json,
    stated: dict[str, Json],
    writer: Writer,
    reader: Sequence[CompiledShape],
    known: Sequence[Problem],
) -> tuple[ExampleOutcome, list[Problem]]:
    """The outcome, and the problems that this example shows and that are not `known` already."""
    sent = writer.sees(payload)
    meant = {fact: expressions[0].evaluate(sent) for fact, expressions in writer.shape.intent.items()}
    intended = meant | stated
    shown = [
        p.outcome for p in known if p.outcome and p.rule != PAYLOAD_REJECTED and holds(p.shown_by, payload)
    ]
    delivery = deliver(payload, writer.shape, reader)
    if (shape := delivery.shape) is None:
        explained = holds(writer.sends, payload) and any(p.rule == PAYLOAD_REJECTED for p in known)
        detail = f"an example fits no schema: {delivery.value.reason}"
        problem = Problem(PAYLOAD_REJECTED, (), detail, payload, witness=payload, help=advice)
        return ExampleOutcome("rejected", intended, {}), [] if explained else [problem]

    read, index = delivery.facts, reader.index(shape)
    outcomes: list[Outcome] = ["preserves-intent" if intended.keys() & read.keys() else "accepted", *shown]
    problems = []
    for fact, value in read.items():
        if isinstance(value, Failed):
            rule, detail = PAYLOAD_REJECTED, f"their `{fact}` fails on an example: {value.reason}"
        elif fact in intended and not same(value, intended[fact]):
            rule = INTENT_CHANGED
            means, takes = show(intended[fact]), show(value)
            detail = f"an example means `{fact}` to be {means}, and workers take it for {takes}"
        else:
            continue
        uses = shape.uses(shape.intent[fact], writer.shape)
        path = next((use.path for use in uses if EACH not in use.path), ())
        as_declared = fact not in stated or (fact in meant and same(meant[fact], stated[fact]))
        help: str | Advice | None = advice if rule == PAYLOAD_REJECTED else None
        if not as_declared:
            help = f"Give the payload a field that carries `{fact}`, or mend the example or the expression."
        identity = fact, intended.get(fact), _tag_of(value)
        problem = Problem(rule, path, detail, identity, witness=payload, shape=index, fact=fact, help=help)
        outcomes.append(problem.outcome or "accepted")
        if not (as_declared and any((p.rule, p.fact, p.shape) == (rule, fact, index) for p in known)):
            problems.append(problem)
    values = {fact: value for fact, value in read.items() if not isinstance(value, Failed)}
    return ExampleOutcome(worst(outcomes), intended, values), problems


def _tag_of(value: Json | Failed) -> str:
    """Part of a finding's key, so it must never change."""
    return f"Failed(reason={value.reason!r})" if isinstance(value, Failed) else str(value)
