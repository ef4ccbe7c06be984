"""Fields that jobs carry and a reader does not read, and whether such a field is one renamed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.differences import ANY, Concern, Difference
from jobcompat.checks.pairs.field_diff import FieldDiff, Reading, between, places
from jobcompat.checks.pairs.first_fit import Landing
from jobcompat.checks.pairs.problem import Problem, named, where
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rule import Rule
from jobcompat.checks.rules.intent import INTENT_CHANGED
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.view import View, tagged
from jobcompat.values import MISSING, digest, freeze

FIELD_REMOVED = Rule(
    "FIELD_REMOVED",
    "error",
    rank=220,
    when="New workers ignore a field that queued jobs still carry, and that their own workers read.",
    why="Those jobs run without it. A renamed optional field loses its value in just this way.",
    help="Stop sending the field, keep it in `reads` until those jobs have drained, and then drop it. For "
    "a rename, read both names first.",
    sentence="{workers} drop part of {jobs}",
    outcome="changes-intent",
    plan_avoids=True,
)
FIELD_IGNORED = Rule(
    "FIELD_IGNORED",
    "warning",
    rank=250,
    when="Old workers ignore a field that new producers send.",
    why="During the rollout and after a rollback, some jobs run as if it were not there.",
    help="If a job goes wrong without the field, declare that as `intent`, and deploy the workers first.",
    sentence="{workers} ignore part of {jobs}",
)
TURN = 4


def in_pair(reading: Reading) -> Iterator[Problem]:
    """A mere warning is given once for a shared definition. An error is given at each of its places."""
    writer = reading.writer
    sent = between(writer.view, reading.landing.view) if reading.since else ANY
    if not writer.shape.intent and not sent.concerns & Concern.GAINED:
        warnings = list(_unread(reading, sent, once=True))
        if not any(problem.outcome for problem in warnings):
            return iter(warnings)
    return _unread(reading, sent, once=False)


def _unread(reading: Reading, sent: Difference, once: bool) -> Iterator[Problem]:
    """`sent` is how the reader differs from the writer's own schema."""
    writer, landing, since = reading.writer, reading.landing, reading.since
    rule = FIELD_REMOVED if since is None else FIELD_IGNORED
    unread: list[Problem] = []
    for payloads, differing in reading.differences(Concern.LOST, once):
        unread += ignored(rule, writer, payloads, landing, differing)
    if since and since[0] != writer.shape and [workers.shape for workers in reading.own] != [writer.shape]:
        # A new field may be one that not even the writer's own workers read.
        differing = list(
            places(writer, landing.payloads, writer.view, landing.view, sent, Concern.LOST, once)
        )
        problems = ignored(FIELD_IGNORED, writer, landing.payloads, landing, differing)
        unread += (problem for problem in problems if not Writer(since[0]).may_send(t.at(problem.path)))
    candidates = _maybe_given_up(writer, landing, sent if once else ANY, once) if since and unread else []
    for problem in {(problem.path, digest(problem.identity)): problem for problem in unread}.values():
        yield _as_a_rename(problem, writer, landing, since, candidates) if since and candidates else problem


def ignored(
    rule: Rule, writer: Writer, payloads: t.Term, landing: Landing, among: list[FieldDiff]
) -> Iterator[Problem]:
    """The places that the base side of `among` reads, and the reader does not."""
    reported: list[FieldDiff] = []
    for place in sorted(among, key=lambda place: len(place.path)):
        if place.other_reads == t.TRUE or landing.covers(place.path) or landing.covers_within(place.path):
            continue
        lost = t.all_of(t.at(place.path), place.base_reads, t.negate(place.other_reads))
        shown_by = t.all_of(payloads, lost, _reaches(place, landing))
        writer.look_at(place.path)
        if any(map(place.repeats, reported)) or not writer.may_send(shown_by):
            continue
        if _says_nothing(writer, landing.payloads, place.base):
            continue
        # The default would show nothing: the job runs the same without it.
        defaults = t.Values(tuple(default for default in place.base.defaults if default is not MISSING))
        telling = t.at(place.path, t.negate(defaults))
        for witness, tags in writer.witnesses(shown_by, place.path, landing.view, best=telling):
            reported.append(place)
            detail = f"they do not read {named(place.path)}{where(tags)}"
            in_branch = t.all_of(shown_by, tagged(tags))
            yield Problem(rule, place.path, detail, tags, witness, shown_by=in_branch, shape=landing.index)


def _reaches(place: FieldDiff, landing: Landing) -> t.Term:
    """Where the reader ignores a whole object, that is the finding, and not each field in it."""
    parents = []
    while place.parent and not landing.covers_within(place.parent.path):
        place = place.parent
        parents += [place.base_reads, place.other_reads]
    return t.all_of(*parents)


def _says_nothing(writer: Writer, payloads: t.Term, view: View) -> bool:
    """Whether a field has one possible value. Leaving it out is another, unless the default is that value."""
    # That callers happen to pass one value does not make it the only possible one.
    values = writer.values(payloads, view.path, most=1) if writer.shape.schema.observed == t.FALSE else None
    if values is None:
        return False
    if not values or list(view.defaults) == [freeze(values[0])]:
        return True
    return not writer.may_send(payloads, t.omitted(view.path))


def _maybe_given_up(writer: Writer, landing: Landing, among: Difference, once: bool) -> list[FieldDiff]:
    """The fields that the reader reads, and that the writer does not simply declare as well."""
    differing = places(writer, landing.payloads, landing.view, writer.view, among, once=once)
    fields = (place for place in differing if isinstance(place.path[-1], str))
    return [place for place in fields if place.base_reads != t.FALSE and not landing.covers(place.path)]


def _as_a_rename(
    problem: Problem,
    writer: Writer,
    landing: Landing,
    earlier: Sequence[CompiledShape],
    among: list[FieldDiff],
) -> Problem:
    """An ignored new field changes intent where, with it, producers gave up one that the reader reads.

    `earlier` are the inputs from the reader's own release up to the writer's, the oldest first.
    """
    before = [Writer(shape) for shape in earlier if shape.schema.format == writer.shape.schema.format]
    # Within the writer's branch of a union: another branch may well keep a field of the old name.
    branch = tagged(View.of(writer.shape.schema.declared).tags(problem.path, problem.witness))
    for place in among:
        read = t.all_of(landing.payloads, branch, place.base_reads)
        schema = landing.shape.schema
        path = schema.as_read(place.path, writer.shape.schema)
        present = map(t.at, schema.origins(path, writer.shape.schema) or [place.path])
        if writer.may_send(read, t.any_of(*present)) or not writer.may_send(read, t.omitted(place.path)):
            continue
        for old in reversed(before):
            takes = landing.shape.takes(old.shape)
            fits = t.all_of(takes, branch, place.base_reads) if schema.verbatim else takes
            origins = schema.origins(path, old.shape.schema)
            sent = (origin for origin in origins if old.may_send(fits, t.at(origin)))
            if any(not _says_nothing(old, fits, View.of(takes, origin)) for origin in sent):
                given_up = f"{writer.senders} no longer send {named(path)}, which they do read"
                detail, identity = f"{problem.detail}, and {given_up}", (problem.identity, path)
                help = "Have workers read both fields first. Producers can switch in the release after that."
                return replace(problem, rule=INTENT_CHANGED, detail=detail, identity=identity, help=help)
            if not old.may_send(t.at(problem.path)):
                break
    return problem
