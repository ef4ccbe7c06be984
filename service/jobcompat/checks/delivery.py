"""One real payload against the workers that may get it."""

from collections.abc import Mapping
from math import isfinite

from jobcompat import formats
from jobcompat.checks.compiled_shape import CompiledShape, compile_shape
from jobcompat.checks.intent.tree import Failed
from jobcompat.checks.pairs.first_fit import deliver
from jobcompat.checks.report import Part
from jobcompat.checks.validation import admitted, validate_all
from jobcompat.contracts.model import Contract, Shape
from jobcompat.errors import InvalidInput
from jobcompat.values import Json


class Objection(Part, frozen=True):
    """`version` is that of the workers who object. It is null where the fault is not theirs."""

    version: str | None
    reason: str


class Validation(Part, frozen=True):
    valid: bool
    objections: tuple[Objection, ...] = ()


class Audience:
    """The workers that can get what `sender` enqueues, by version, ready for many payloads."""

    def __init__(self, sender: Contract, workers: Mapping[str, Contract]) -> None:
        # Avro and Protobuf need the schema that the payload is written with.
        written = sender.input or next(iter(sender.reads), None)
        self._writer = compile_shape(written) if written else None
        self._readers: dict[tuple[CompiledShape, ...], list[str]] = {}
        for version, worker in workers.items():
            if worker.can_get(sender):
                self._readers.setdefault(tuple(map(compile_shape, worker.reads)), []).append(version)

    def validate(self, payload: Json) -> Validation:
        if self._writer is None or not self._readers:
            lacking = "no live worker can get this job" if self._writer else "the task has no schema"
            return Validation(False, (Objection(None, lacking),))
        try:
            payload = payload if self._writer.schema.verbatim else admitted(payload, self._writer)
        except InvalidInput as error:
            reason = f"it cannot be written with the task's schema: {error}"
            return Validation(False, (Objection(None, reason),))
        objections = []
        for reader, versions in self._readers.items():
            if why := objection(payload, self._writer, reader):
                objections += [Objection(version, why) for version in versions]
        return Validation(not objections, tuple(objections))


def objection(payload: Json, writer: CompiledShape, reader: tuple[CompiledShape, ...]) -> str | None:
    delivery = deliver(payload, writer, reader)
    if delivery.shape is None:
        return str(delivery.value.reason)
    for fact, result in delivery.facts.items():
        if isinstance(result, Failed):
            return f"their `{fact}` fails: {result.reason}"
    return None


def facts_of(payload: Json, contract: Contract) -> dict[str, Json]:
    """What the contract's workers take a payload to mean. Raises InvalidInput where they reject it."""
    if not _is_exact_in_cel(payload):
        raise InvalidInput("an intent cannot read a NUL, a NaN, an infinity or an integer beyond 64 bits")
    reader = tuple(map(compile_shape, contract.reads))
    sent = (compile_shape(contract.input),) if contract.input else ()
    reason = "the contract has no schema to read it with"
    # Avro and Protobuf need the schema that the payload is written with.
    for writer in (*sent, *reader):
        try:
            written = payload if writer.schema.verbatim else admitted(payload, writer)
        except InvalidInput as error:
            reason = str(error)
            continue
        if not (why := objection(written, writer, reader)):
            return deliver(written, writer, reader).facts
        reason = why
    raise InvalidInput(f"the workers of `{contract.id}` reject this payload: {reason}")


def _is_exact_in_cel(value: Json) -> bool:
    match value:
        case dict():
            return all(map(_is_exact_in_cel, (*value, *value.values())))
        case list():
            return all(map(_is_exact_in_cel, value))
        case int():
            return -(2**63) <= value < 2**63
        case float():
            return isfinite(value)
    return not isinstance(value, str) or "\0" not in value


def validate_payload(payload: Json, sender: Contract, workers: Mapping[str, Contract]) -> Validation:
    return Audience(sender, workers).validate(payload)


def validate_as_sent_by(sender: Contract, payload: Json, workers: Mapping[str, Contract]) -> Validation:
    """For a `contract` that comes with the request, and so is not known to be valid."""
    validate_all([(("contract",), sender)])
    return validate_payload(payload, sender, workers)


def only_what_is_read(workers: Mapping[str, Contract]) -> dict[str, Contract]:
    """Of each contract, no more than an `Audience` needs."""

    def bare(shape: Shape) -> Shape:
        schema = formats.schema_class(shape.format).without_notes(shape.schema)
        return Shape(schema, shape.format, shape.message, shape.intent)

    return {
        label: Contract(c.id, task_version=c.task_version, routing=c.routing, reads=tuple(map(bare, c.reads)))
        for label, c in workers.items()
    }
