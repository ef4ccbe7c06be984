"""Declared intent, fact by fact, for the payloads that land in one shape."""

from collections.abc import Iterator, Sequence
from functools import partial

from jobcompat.checks.intent.tree import Failed, Use
from jobcompat.checks.pairs.field_diff import Reading, concrete, places
from jobcompat.checks.pairs.first_fit import Landing
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rule import Rule
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED
from jobcompat.checks.rules.unproven import UNPROVEN, undecided
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.fingerprints import fingerprint
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Path, show

INTENT_CHANGED = Rule(
    "INTENT_CHANGED",
    "error",
    rank=210,
    when="A worker reads a payload without an error, and takes it to mean something else.",
    why="Nothing fails, so nobody notices: the job charges another amount, or waits in another unit.",
    help="Give the new meaning a field or a version of its own, and have workers read both before "
    "producers send it.",
    sentence="{workers} misread {jobs}",
    outcome="changes-intent",
    plan_avoids=True,
)
# What an intent has answered for is left alone by the other rules.
TURN = 1


def in_pair(reading: Reading) -> Iterator[Problem]:
    return meaning(reading.writer, reading.landing, reading.own if reading.since is None else ())


def meaning(writer: Writer, landing: Landing, earlier_workers: Sequence[Landing]) -> Iterator[Problem]:
    """`earlier_workers` are the writer's own, where the reader is newer than they are."""
    for fact in writer.shape.intent | landing.shape.intent:
        try:
            if fact in landing.shape.intent:
                yield from _compared(writer, landing, fact)
            else:
                dropped = _dropped(writer, landing, fact)
                yield from dropped or _forgotten(writer, landing, fact, earlier_workers)
        except Undecided as doubt:
            doubt.reason = f"for `{fact}`, {doubt.reason}"
            yield undecided(doubt, (fact, writer.shape.digest, landing.shape.digest), landing.index)


def _compared(writer: Writer, landing: Landing, fact: str) -> Iterator[Problem]:
    from jobcompat.checks.intent.agreement import Agreement

    # A list promises equal values only of what its own release sends; its workers go by the first.
    meant, read = writer.shape.intent.get(fact, ()), landing.shape.intent[fact][0]
    agreement = Agreement(writer, meant, landing.shape, read, landing.payloads)
    witness = agreement.counterexample()
    used = writer.uses(meant) + landing.shape.uses([read], writer.shape)
    if meant:
        landing.covered += used
    if witness is MISSING:
        return
    witness = writer.like_an_example(witness, landing.payloads, agreement.disagrees)
    result = read.evaluate(landing.shape.sees(witness, writer.shape))
    path = concrete(writer.view, used[0].path) if used else ()
    # What the schemas say of those fields is part of it: another enum member is another break.
    declared = writer.shape.schema.declared
    said = [View.of(declared, concrete(writer.view, use.path)).constraints for use in used]
    identity = fact, sorted({expression.source for expression in (*meant, read)}), fingerprint(*said)
    problem = partial(Problem, shown_by=t.one_of_values([witness]), shape=landing.index, fact=fact)
    if isinstance(result, Failed):
        detail = f"their `{fact}`, `{read.source}`, fails: {result.reason}"
        help = "Have the expression cope with that payload, for example with `has(payload.field) ? … : …`."
        yield problem(PAYLOAD_REJECTED, path, detail, identity, witness, help=help)
    else:
        means = show(meant[0].evaluate(writer.sees(witness)))
        detail = f"{writer.senders} mean `{fact}` to be {means}, and workers take it for {show(result)}"
        yield problem(INTENT_CHANGED, path, detail, identity, witness)


def _dropped(writer: Writer, landing: Landing, fact: str) -> list[Problem]:
    """Only the writer declares the fact, so the reader must read all that one of its expressions uses."""
    expressions = writer.shape.intent[fact]
    losses = [
        dict(loss for use in writer.uses([e]) for loss in _unread(writer, landing, use)) for e in expressions
    ]
    shown_by = t.all_of(landing.payloads, *(t.any_of(*lost.values()) for lost in losses))
    witness = writer.witness(shown_by)
    if len(expressions) > 1 or witness is not MISSING:
        landing.covered += writer.uses(expressions)
    if witness is MISSING:
        return []
    path = next(path for path, lost in losses[0].items() if holds(lost, witness))
    detail = f"{writer.senders} give `{fact}` in {named(path)}, which these workers do not read"
    identity = fact, [expression.source for expression in expressions], list(map(list, losses[0]))
    help = "Deploy workers that read the field first, and send it one release later."
    problem = partial(Problem, shown_by=shown_by, shape=landing.index, fact=fact)
    return [problem(INTENT_CHANGED, path, detail, identity, witness, help=help)]


def _unread(writer: Writer, landing: Landing, use: Use) -> Iterator[tuple[Path, t.Term]]:
    """The fields on the way to a used part and within it, each with the payloads that lose it."""
    view, sent = landing.view, writer.view
    for step in concrete(writer.view, use.path):
        if (reads := view.reading(step, step in sent.names)) != t.TRUE:
            yield (*view.path, step), t.all_of(t.at((*view.path, step)), t.negate(reads))
        view, sent = view.child(step), sent.child(step)
    if use.whole:
        for place in places(writer, landing.payloads, sent, view):
            if place.other_reads != t.TRUE:
                yield place.path, t.all_of(t.at(place.path), place.base_reads, t.negate(place.other_reads))


def _forgotten(
    writer: Writer, landing: Landing, fact: str, earlier_workers: Sequence[Landing]
) -> list[Problem]:
    declaring = (own for own in earlier_workers if fact in own.shape.intent)
    if not any(writer.may_send(own.payloads, landing.payloads) for own in declaring):
        return []
    expressions = writer.shape.intent[fact]
    detail = f"new workers no longer declare `{fact}`, so nothing says that they read it as it was meant"
    identity = fact, [expression.source for expression in expressions], landing.shape.digest
    path = next((concrete(writer.view, use.path) for use in writer.uses(expressions)), ())
    help = f"Keep `{fact}` in the `intent` of the schema that reads those jobs, until they have drained."
    problem = partial(Problem, shown_by=landing.payloads, shape=landing.index, fact=fact)
    return [problem(UNPROVEN, path, detail, identity, help=help)]
