"""Each example's own outcome, through the real codec and against the intent that it states."""

from collections.abc import Sequence

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.intent.tree import EACH, Failed
from jobcompat.checks.pairs.first_fit import first_fit
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.report import ExampleOutcome, Outcome, worst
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
        p.outcome for p in known if p.outcome and p.code != "PAYLOAD_REJECTED" and holds(p.shown_by, payload)
    ]
    shape, delivered = first_fit(payload, writer.shape, reader)
    if shape is None:
        explained = holds(writer.sends, payload) and any(p.code == "PAYLOAD_REJECTED" for p in known)
        problem = Problem(
            "PAYLOAD_REJECTED", (), f"an example fits no shape: {delivered.reason}", payload, payload
        )
        return ExampleOutcome("rejected", intended, {}), [] if explained else [problem]

    seen, index = shape.sees(payload, writer.shape), reader.index(shape)
    read = {fact: expressions[0].evaluate(seen) for fact, expressions in shape.intent.items()}
    outcomes: list[Outcome] = ["preserves-intent" if intended.keys() & read.keys() else "accepted", *shown]
    problems = []
    for fact, value in read.items():
        if isinstance(value, Failed):
            code, detail = "PAYLOAD_REJECTED", f"their `{fact}` fails on an example: {value.reason}"
        elif fact in intended and not same(value, intended[fact]):
            code = "INTENT_CHANGED"
            detail = (
                f"an example means `{fact}` to be {show(intended[fact])}, and workers take it for "
                f"{show(value)}"
            )
        else:
            continue
        path = next(
            (use.path for use in shape.uses(shape.intent[fact], writer.shape) if EACH not in use.path), ()
        )
        as_declared = fact not in stated or (fact in meant and same(meant[fact], stated[fact]))
        help = (
            None
            if as_declared
            else f"Give the payload a field that carries `{fact}`, or mend the example or the expression."
        )
        problem = Problem(
            code,
            path,
            detail,
            (fact, intended.get(fact), _tag_of(value)),
            payload,
            shape=index,
            fact=fact,
            help=help,
        )
        outcomes.append(problem.outcome or "accepted")
        if not (as_declared and any((p.code, p.fact, p.shape) == (code, fact, index) for p in known)):
            problems.append(problem)
    values = {fact: value for fact, value in read.items() if not isinstance(value, Failed)}
    return ExampleOutcome(worst(outcomes), intended, values), problems


def _tag_of(value: Json | Failed) -> str:
    """Part of a finding's key, so it must never change."""
    return f"Failed(reason={value.reason!r})" if isinstance(value, Failed) else str(value)
