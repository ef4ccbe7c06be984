"""Payloads that fit no shape of the reader."""

from collections.abc import Iterator, Sequence

from jobcompat.checks.change import Party
from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.field_diff import Reading
from jobcompat.checks.pairs.first_fit import deliver
from jobcompat.checks.pairs.problem import Problem, named, where
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rule import Rule
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.causes import causes
from jobcompat.formats.solver.implication import implies
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.phrases import Form
from jobcompat.formats.solver.view import View, tagged

PAYLOAD_REJECTED = Rule(
    "PAYLOAD_REJECTED",
    "error",
    rank=200,
    when="Some payload fits no schema of a worker that may get it, or the worker's intent fails on it.",
    why="The job fails on every attempt, until it is dropped or a worker that can read it gets it.",
    help="Ship it in three releases: read both schemas; once those workers are everywhere, write the new "
    "one; once the old jobs have drained, stop reading the old one.",
    exceptions="a warning where older workers have the guard, and it would put the job back",
    sentence="{workers} reject {jobs}",
    outcome="rejected",
    plan_avoids=True,
)

_KEEP_READING = "Keep a schema in `reads` that takes those jobs, until they have drained."
_WORKERS_FIRST = (
    "Release the workers first: add the new schema to `reads`, and leave `input` as it was. Change `input` "
    "once those workers run everywhere."
)

MEND = "Mend the call or the function, so that they fit."
_FOR_OLDER_CALLS = (
    "Keep taking those calls until they have drained: keep old parameters, and give new ones a default."
)
_FOR_NEWER_CALLS = "Release the function first, with a default for what is new. Pass it one release later."

_NO_SHAPE = t.Refusal("reads", Form.HAS_NO_SHAPE(), Form.SEND_IT())


def rejections(writer: Writer, reader: Sequence[CompiledShape]) -> Iterator[Problem]:
    """Raises Undecided, maybe after some problems."""
    alike = [shape for shape in reader if shape.schema.format == writer.shape.schema.format]
    shapes = [shape.takes(writer.shape) for shape in alike or reader[:1]]
    takes: t.Term = t.AnyOf(tuple(shapes)) if shapes else _NO_SHAPE
    takes = shapes[0] if len(shapes) == 1 else takes
    if implies(writer.sends, takes):
        return
    view = View.of(takes)
    try:
        for cause in causes(writer.find, writer.shape.schema.declared, takes):
            branch = tagged(view.tags(cause.path, cause.witness))
            witness = writer.like_an_example(cause.witness, t.all_of(cause.shown_by, branch))
            if not holds(writer.shape.schema.observed, witness):
                writer.sees(witness)
            if deliver(witness, writer.shape, reader).shape:
                doubt = "the real decoder reads a payload that its schema seems to refuse"
                raise Undecided(doubt, cause.path)
            keyword, needs, sends, identity = cause.wording
            tags = view.tags(cause.path, witness)
            path = cause.path
            if keyword == "parameters":
                # A parameter has one name, whether it is passed by position or not.
                path = alike[0].schema.as_read(path, writer.shape.schema)
            detail = f"{named(path)}{where(tags)} {needs}, but {writer.senders} {sends}"
            yield Problem(
                PAYLOAD_REJECTED,
                cause.path,
                detail,
                (identity, tags),
                witness,
                shown_by=cause.shown_by,
                keyword=keyword,
                help=advice,
            )
    except Undecided:
        if not any(shape.schema.proves(writer.shape.schema) for shape in alike):
            raise


def in_pair(reading: Reading) -> Iterator[Problem]:
    """Newer workers whose library cannot load their schema, where it could load those of the older ones."""
    writer, landing = reading.writer, reading.landing
    failure = landing.shape.schema.load_failure()
    if not failure or reading.since is not None or not reading.own:
        return
    if not any(workers.shape.schema.load_failure() for workers in reading.own):
        yield Problem(
            PAYLOAD_REJECTED,
            path=(),
            detail=f"their schema does not load, as {failure}",
            identity="load",
            witness=writer.witness(landing.payloads),
            shown_by=landing.payloads,
            help="Put the default's type first in the union.",
        )


def advice(writer: Party, reader: Party, both_ways: bool) -> str:
    formats = {shape.format for shape in reader.contract.reads}
    if both_ways and "call" not in formats:
        return PAYLOAD_REJECTED.help
    if reader.other_app:
        return f"Send what the workers of `{reader.other_app}` read, or have them read this first."
    if formats == {"call"}:
        if writer.age == reader.age:
            return MEND
        return _FOR_OLDER_CALLS if writer.age < reader.age else _FOR_NEWER_CALLS
    if writer.age == reader.age:
        return "Give `reads` a schema that takes all that `input` allows."
    return _KEEP_READING if writer.age < reader.age else _WORKERS_FIRST
