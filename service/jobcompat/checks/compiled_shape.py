"""A shape made ready for checking: its schema parsed, and its intent compiled."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jobcompat import formats
from jobcompat.checks.intent.tree import Failed, Use
from jobcompat.contracts.model import Shape
from jobcompat.errors import InvalidInput, inside
from jobcompat.formats.base import Rejected, Schema
from jobcompat.formats.haste import leave_to_a_checker
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.phrases import Form
from jobcompat.formats.solver.view import View
from jobcompat.values import Json, Path

if TYPE_CHECKING:
    from jobcompat.checks.intent.expression import Expression


@dataclass(frozen=True)
class CompiledShape:
    digest: str
    schema: Schema = field(compare=False)
    intent: dict[str, tuple["Expression", ...]] = field(compare=False)

    def __hash__(self) -> int:
        return hash(self.digest)

    def takes(self, writer: "CompiledShape") -> t.Term:
        if self.schema.format != writer.schema.format:
            needs, sends = Form.MUST_BE_IN_FORMAT(self.schema.format), Form.SEND(writer.schema.format)
            return t.Refusal("format", needs, sends)
        return self.schema.takes(writer.schema)

    def deliver(self, payload: Json, writer: "CompiledShape") -> Json | Rejected:
        if self.schema.format != writer.schema.format:
            return Rejected(f"it is not in {self.schema.format}")
        return self.schema.deliver(payload, writer.schema)

    def sees(self, payload: Json, writer: "CompiledShape") -> Json | Rejected:
        """What this shape's intent gets as `payload`: the delivered value, with numbers typed for CEL."""
        value = self.deliver(payload, writer)
        if isinstance(value, Rejected):
            return value
        return _typed(value, (), self.schema.delivered, value)

    def facts(self, payload: Json, writer: "CompiledShape") -> dict[str, Json | Failed]:
        """What this shape's intent makes of a payload that it takes."""
        seen = self.sees(payload, writer) if self.intent else None
        return {fact: expressions[0].evaluate(seen) for fact, expressions in self.intent.items()}

    def uses(self, expressions: Iterable["Expression"], writer: "CompiledShape") -> list[Use]:
        """The parts of the writer's payload that some of this shape's expressions depend on."""
        uses = dict.fromkeys(use for expression in expressions for use in expression.uses)
        return [
            Use(origin, use.whole) for use in uses for origin in self.schema.origins(use.path, writer.schema)
        ]


def compile_shape(shape: Shape) -> CompiledShape:
    """Raises InvalidInput."""
    with inside("schema"):
        schema = formats.parse(shape.format, shape.schema, shape.message)
    if shape.message and shape.format != "protobuf":
        raise InvalidInput("`message` picks the type in a Protobuf schema, and this is none", ("message",))
    intent = {}
    for fact, sources in shape.intent.items():
        leave_to_a_checker()
        # CEL is slow to import, and most contracts have no intent.
        from jobcompat.checks.intent.expression import compiled

        with inside("intent", fact):
            if not sources:
                raise InvalidInput("this needs an expression")
            intent[fact] = tuple(map(compiled, [sources] if isinstance(sources, str) else sources))
    return CompiledShape(shape.digest, schema, intent)


def _typed(value: Json, path: Path, schema: t.Term, payload: Json) -> Json:
    """CEL keeps int and double apart, where JSON does not: the schema says which a number is."""
    if isinstance(value, dict):
        return {name: _typed(item, (*path, name), schema, payload) for name, item in value.items()}
    if isinstance(value, list):
        return [_typed(item, (*path, index), schema, payload) for index, item in enumerate(value)]
    if type(value) not in (int, float):
        return value
    if value != int(value) or not -(2**63) <= value < 2**63:
        return float(value)
    is_double = holds(View.of(schema, path).doubles, payload) and float(value) == value
    return float(value) if is_double else int(value)
