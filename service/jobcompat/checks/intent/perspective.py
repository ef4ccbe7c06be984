"""Where a reader's expression may see another value than the one that the writer's sees."""

from collections.abc import Hashable
from typing import Final

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.intent.expression import Expression
from jobcompat.checks.intent.tree import starts
from jobcompat.checks.pairs.field_diff import concrete, places
from jobcompat.checks.pairs.writer import Writer
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.view import View
from jobcompat.values import Path

# A number is a double on one side and an int on the other, and no more than that.
RETYPED: Final = "retyped"


def difference(
    writer: Writer, payloads: t.Term, reader: CompiledShape, read: Expression, path: Path, deep: bool
) -> Hashable:
    """None where both see the same at `path` and, with `deep`, in all that `read` uses below it."""
    own, theirs = (side.takes(writer.shape) for side in (writer.shape, reader))
    retyped: Hashable = None
    for use in read.uses:
        goes_deeper = len(use.path) > len(path)
        if len(use.path) < len(path) or not starts(path, use.path[: len(path)]) or (goes_deeper and not deep):
            continue
        below = concrete(View.of(reader.schema.delivered), use.path)[len(path) :]
        origins = reader.schema.origins((*path, *below), writer.shape.schema)
        if not origins or any(origin[len(origin) - len(below) :] != below for origin in origins):
            return reader.digest
        views = [(View.of(own, origin), View.of(theirs, origin)) for origin in origins]
        if use.whole:
            views += [
                (place.base, place.other) for pair in views for place in places(writer, payloads, *pair)
            ]
        for written, seen in views:
            filled_in = below and not reader.schema.verbatim and written.defaults != seen.defaults
            if filled_in or seen.each(t.Converted):
                return reader.digest
            if written.doubles != seen.doubles:
                otherwise = t.If(written.doubles, t.negate(seen.doubles), seen.doubles)
                if writer.may_send(payloads, t.at(seen.path, t.INTEGER), otherwise):
                    retyped = RETYPED
    return retyped
