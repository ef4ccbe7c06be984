"""Two bare schemas: can one read all that is written with the other?"""

from dataclasses import dataclass, replace
from typing import Literal

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.first_fit import Landing
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rules.misreadings import as_specified, misreadings
from jobcompat.formats.base import Rejected, Schema
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, pointer


@dataclass(frozen=True)
class Containment:
    """With `no`, `witness` is a value that shows it, as the format's own library takes it."""

    verdict: Literal["yes", "no", "unknown"]
    witness: object = None
    reason: str = ""


def contains(writer: Schema, reader: Schema) -> Containment:
    first = _contains(writer, reader)
    if first.verdict == "no" or not reader.is_disputed(writer):
        return first
    second = _contains(writer.rival, reader.rival)
    return (
        first if second.verdict == "yes" else replace(second, reason=f"with {reader.rivals}, {second.reason}")
    )


def _contains(writer: Schema, reader: Schema) -> Containment:
    sender, takes = Writer(CompiledShape("writer", writer, {})), reader.takes(writer)
    try:
        if (payload := sender.find(t.negate(takes))) is not MISSING:
            refusal = reader.deliver(payload, writer)
            if isinstance(writer.deliver(payload, writer), Rejected) or not isinstance(refusal, Rejected):
                raise Undecided("the real codec does not confirm the payload that was found")
            return Containment("no", writer.native(payload), refusal.reason)
        landing = Landing(0, CompiledShape("reader", reader, {}), View.of(takes), t.TRUE)
        for problem in map(as_specified, misreadings(sender, landing)):
            if problem.outcome:
                return Containment("no", writer.native(problem.witness), problem.detail)
    except Undecided as doubt:
        if not reader.proves(writer):
            return Containment("unknown", reason=f"at {pointer(doubt.path) or '/'}, {doubt.reason}")
    return Containment("yes")
