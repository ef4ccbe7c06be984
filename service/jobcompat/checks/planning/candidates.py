"""The contracts that a job may pass through on its way from one to another."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from msgspec.structs import replace

from jobcompat import formats
from jobcompat.checks.validation import validate
from jobcompat.contracts.model import Contract, Shape
from jobcompat.errors import InvalidInput


def stations(old: Contract, wanted: Contract) -> list[Contract]:
    """The plainest first: each pairs something to send with something to read."""
    senders = [wanted, old]
    if old.input and wanted.input and old.input.format == wanted.input.format:
        kind = formats.schema_class(old.input.format)
        explicit = kind.without_omissions(old.input.schema, wanted.input.schema)
        senders += [replace(old, input=replace(old.input, schema=source), examples=()) for source in explicit]
    found = {old.digest: old, wanted.digest: wanted}
    for reads, sender in product([] if wanted.worker_app else _readers(old, wanted), senders):
        with suppress(InvalidInput):
            validate(contract := replace(sender, reads=reads))
            found.setdefault(contract.digest, contract)
    return list(found.values())[1:]


def only_reading(contract: Contract) -> Contract:
    """The job with its workers, and nothing that enqueues it."""
    reads = tuple(map(Shape.for_workers, contract.reads))
    return replace(contract, input=None, examples=(), input_schema_hash=None, reads=reads)


def _readers(old: Contract, wanted: Contract) -> Iterator[tuple[Shape, ...]]:
    before, after = (tuple(map(Shape.for_workers, side.reads)) for side in (old, wanted))
    options = [after, before, after + before, before + after]
    for earlier, later in product(before, after[:1]):
        if earlier.format == later.format:
            kind = formats.schema_class(later.format)
            # First fit cannot tell two shapes apart by optional fields: that takes a new shape.
            if earlier.intent == later.intent:
                sources = kind.reading_both(earlier.schema, later.schema, (earlier.message, later.message))
                others = *after[1:], *(shape for shape in before if shape is not earlier)
                options += [(replace(later, schema=source), *others) for source in sources]
            sources = kind.only_newer(earlier.schema, later.schema)
            options += [(replace(later, schema=source), *before, *after) for source in sources]
    for shapes in filter(None, options):
        distinct = tuple({shape.digest: shape for shape in shapes}.values())
        if len(distinct) == 1 or all(formats.schema_class(shape.format).dispatches for shape in distinct):
            yield distinct
