"""What a format itself knows to be decoded as something else: another unit, another field, a lost value."""

from collections.abc import Iterator
from dataclasses import replace

from jobcompat.checks.pairs.differences import Concern, Difference
from jobcompat.checks.pairs.field_diff import Reading, between, places
from jobcompat.checks.pairs.first_fit import Landing
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rule import Rule
from jobcompat.checks.rules.intent import INTENT_CHANGED
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.fingerprints import tag_of
from jobcompat.values import MISSING, Json, Path, get

LOSSY_PROMOTION = Rule(
    "LOSSY_PROMOTION",
    "error",
    rank=270,
    when="A promotion that the format allows, though it changes some values: Avro's int or long to float, "
    "long to double, or bytes to string.",
    why="The specification calls it readable, yet the job runs with another value than was sent, or "
    "fails. The witness is such a value.",
    help="Keep the old type, and add a field of the new one. If no such value can occur, acknowledge this.",
    exceptions="A warning for a symbol that is read as its Avro enum's default, for a number that an open "
    "Protobuf enum has no name for, and under `/confluent`.",
    sentence="{workers} may lose values in {jobs}",
    outcome="changes-intent",
    plan_avoids=True,
)
TURN = 2


def in_pair(reading: Reading) -> Iterator[Problem]:
    return misreadings(reading.writer, reading.landing)


def misreadings(writer: Writer, landing: Landing, among: Difference | None = None) -> Iterator[Problem]:
    """`among` is needed where the reader does not take all of the landing's payloads."""
    if landing.shape.schema.verbatim:
        return
    views = writer.view, landing.view
    below = places(writer, landing.payloads, *views, among or between(*views), Concern.MISREAD)
    for view in [landing.view, *(place.other for place in below)]:
        for guard, note in view.each(t.Misread):
            if note.kind == "moved" and landing.covers(view.path):
                continue
            suffering = t.omitted(view.path) if note.when is None else t.at(view.path, note.when)
            shown_by = t.all_of(landing.payloads, guard, suffering)
            if (witness := writer.witness(shown_by)) is not MISSING:
                witness = _telling(writer, shown_by, view.path, witness) if note.kind == "moved" else witness
                rule = LOSSY_PROMOTION if note.kind in ("promoted", "lossy") else INTENT_CHANGED
                detail = f"{named(view.path)} is written as {note.written} and read as {note.read}"
                identity = sorted((tag_of(note.written), tag_of(note.read)))
                problem = Problem(
                    rule, view.path, detail, identity, witness, shown_by=shown_by, shape=landing.index
                )
                yield as_specified(problem) if note.kind == "lossy" else problem


def as_specified(problem: Problem) -> Problem:
    """A promotion as a mere warning, since the format's specification allows it."""
    if problem.rule != LOSSY_PROMOTION:
        return problem
    help = "Keep the old type if such values can occur."
    return replace(problem, rule=replace(LOSSY_PROMOTION, severity="warning", outcome=None, help=help))


def _telling(writer: Writer, shown_by: t.Term, path: Path, witness: Json) -> Json:
    """Equal values that change places show nothing, so the one at `path` is made unlike the others."""
    holder = get(witness, path[:-1])
    beside = holder.items() if isinstance(holder, dict) else enumerate(holder)
    others = {(*path[:-1], step): value for step, value in beside if step != path[-1]}
    kept = (t.at(place, t.one_of_values([value])) for place, value in others.items())
    unlike = writer.try_to_find(shown_by, *kept, t.at(path, t.negate(t.one_of_values(others.values()))))
    return witness if unlike is MISSING else unlike
