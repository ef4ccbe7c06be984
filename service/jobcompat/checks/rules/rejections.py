"""Payloads that fit no shape of the reader."""

from collections.abc import Iterator, Sequence

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.first_fit import first_fit
from jobcompat.checks.pairs.problem import Problem, named, where
from jobcompat.checks.pairs.writer import Writer
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.causes import causes
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.phrases import Form
from jobcompat.formats.solver.view import View, tagged

_NO_SHAPE = t.Refusal("reads", Form.HAS_NO_SHAPE(), Form.SEND_IT())


def rejections(writer: Writer, reader: Sequence[CompiledShape]) -> Iterator[Problem]:
    """Raises Undecided, maybe after some problems."""
    alike = [shape for shape in reader if shape.schema.format == writer.shape.schema.format]
    shapes = [shape.takes(writer.shape) for shape in alike or reader[:1]]
    takes: t.Term = t.AnyOf(tuple(shapes)) if shapes else _NO_SHAPE
    takes = shapes[0] if len(shapes) == 1 else takes
    view = View.of(takes)
    try:
        for cause in causes(writer.find, writer.shape.schema.declared, takes):
            witness = writer.like_an_example(
                cause.witness, t.all_of(cause.shown_by, tagged(view.tags(cause.path, cause.witness)))
            )
            if not holds(writer.shape.schema.observed, witness):
                writer.sees(witness)
            if first_fit(witness, writer.shape, reader)[0]:
                raise Undecided(
                    "the real decoder reads a payload that its schema seems to refuse", cause.path
                )
            keyword, needs, sends, identity = cause.wording
            tags = view.tags(cause.path, witness)
            # A parameter has one name, whether it is passed by position or not.
            path = (
                alike[0].schema.as_read(cause.path, writer.shape.schema)
                if keyword == "parameters"
                else cause.path
            )
            detail = f"{named(path)}{where(tags)} {needs}, but producers {sends}"
            yield Problem(
                "PAYLOAD_REJECTED",
                cause.path,
                detail,
                (identity, tags),
                witness,
                cause.shown_by,
                keyword=keyword,
            )
    except Undecided:
        if not any(shape.schema.proves(writer.shape.schema) for shape in alike):
            raise
