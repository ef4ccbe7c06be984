"""All that can go wrong with the payloads that a reader does take."""

from collections.abc import Iterator, Sequence

from jobcompat.checks.pairs.defaults import changed_defaults
from jobcompat.checks.pairs.ignored import as_a_rename, ignored, maybe_given_up
from jobcompat.checks.pairs.landing import Landing
from jobcompat.checks.pairs.meaning import meaning
from jobcompat.checks.pairs.misreadings import misreadings
from jobcompat.checks.pairs.places import places
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.shapes import Ready
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.view import View


def reading(
    writer: Writer, own: Sequence[Landing], landing: Landing, since: Sequence[Ready] | None
) -> Iterator[Problem]:
    """`own` is how the writer's own workers take its payloads. `since` is as in a `Question`."""
    yield from meaning(writer, landing, own if since is None else ())
    yield from misreadings(writer, landing)
    unread: list[Problem] = []
    for workers in own:
        payloads = t.all_of(workers.payloads, landing.payloads)
        differing = list(places(writer, payloads, workers.view, landing.view))
        yield from changed_defaults(writer, payloads, landing, differing)
        unread += ignored(
            "FIELD_REMOVED" if since is None else "FIELD_IGNORED", writer, payloads, landing, differing
        )
    if since and since[0] != writer.shape and [workers.shape for workers in own] != [writer.shape]:
        # A new field may be one that not even the writer's own workers read.
        differing = list(places(writer, landing.payloads, writer.view, landing.view))
        problems = ignored("FIELD_IGNORED", writer, landing.payloads, landing, differing)
        unread += (problem for problem in problems if not Writer(since[0]).may_send(t.at(problem.path)))
    candidates = maybe_given_up(writer, landing) if since and unread else []
    for problem in {(problem.path, problem.detail): problem for problem in unread}.values():
        yield as_a_rename(problem, writer, landing, since, candidates) if since and candidates else problem


def behind_a_refusal(
    writer: Writer, own: Sequence[Landing], shape: Ready, since: Sequence[Ready] | None
) -> Iterator[Problem]:
    """Every payload is refused. Say now what would go wrong next, once that is mended."""
    view = View.of(shape.takes(writer.shape))
    if shape.schema.format != writer.shape.schema.format or not view.each(t.Props):
        return
    shared = {fact: read for fact, read in shape.intent.items() if fact in writer.shape.intent}
    landing = Landing(
        0, shape, view, t.TRUE, writer.uses(e for fact in shared for e in writer.shape.intent[fact])
    )
    if shared and shape.schema.verbatim:
        lenient = Landing(0, Ready(shape.digest, writer.shape.schema, shared), writer.view, t.TRUE)
        yield from (
            p for p in meaning(writer, lenient, ()) if p.code == "INTENT_CHANGED" and p.fact in shared
        )
    yield from misreadings(writer, landing)
    for workers in own:
        differing = list(places(writer, workers.payloads, workers.view, view))
        yield from changed_defaults(writer, workers.payloads, landing, differing)
        # A refused payload is in no branch of a union, so only a field that no branch names is sure.
        unnamed = [
            p for p in differing if p.path[-1] not in View.of(shape.takes(writer.shape), p.path[:-1]).names
        ]
        yield from (
            ignored("FIELD_REMOVED", writer, workers.payloads, landing, unnamed) if since is None else ()
        )
