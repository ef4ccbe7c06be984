"""First fit: which of a reader's shapes each payload lands in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.intent.tree import EACH, Failed, Use, starts
from jobcompat.checks.pairs.writer import Writer
from jobcompat.formats.base import Rejected
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.implication import implies
from jobcompat.formats.solver.view import View
from jobcompat.values import Json, Path


@dataclass
class Landing:
    """The `payloads` that land in the reader's shape number `index`.

    `covered` gathers the places for which an intent has already answered.
    """

    index: int
    shape: CompiledShape
    view: View
    payloads: t.Term
    covered: list[Use] = field(default_factory=list)

    def covers(self, path: Path) -> bool:
        return any(len(path) == len(used) and starts(path, used) for used in self._covered)

    def covers_within(self, path: Path) -> bool:
        return any(len(used) > len(path) and starts(path, used[: len(path)]) for used in self._covered)

    @property
    def _covered(self) -> Iterator[Path]:
        """Paths with no fixed index: an intent about `lines[0]` says nothing of the other lines."""
        paths = (use.path for use in self.covered)
        return (path for path in paths if all(isinstance(step, str) or step == EACH for step in path))


def landings(writer: Writer, reader: Sequence[CompiledShape]) -> Iterator[Landing]:
    """The shapes that some payload lands in."""
    earlier: list[t.Term] = []
    for index, shape in enumerate(reader):
        takes = shape.takes(writer.shape)
        payloads = t.all_of(takes, *map(t.negate, earlier)) if earlier else takes
        if writer.may_send(t.TRUE if implies(writer.sends, payloads) else payloads):
            yield Landing(index, shape, View.of(takes), payloads)
        earlier.append(takes)


@dataclass(frozen=True)
class Delivery:
    """One payload on one reader. `shape` took it as `value`. With none, `value` is the last objection."""

    payload: Json
    writer: CompiledShape
    shape: CompiledShape | None
    value: Json

    @cached_property
    def facts(self) -> dict[str, Json | Failed]:
        """What the reader takes the payload to mean."""
        return self.shape.facts(self.payload, self.writer) if self.shape else {}


def deliver(payload: Json, writer: CompiledShape, reader: Sequence[CompiledShape]) -> Delivery:
    """Through the real codecs, to the first shape that fits."""
    value: Json = Rejected("these workers read no schema")
    for shape in reader:
        if not isinstance(value := shape.deliver(payload, writer), Rejected):
            return Delivery(payload, writer, shape, value)
    return Delivery(payload, writer, None, value)
