"""The checks for Python programs. The engine is imported on first use, to keep `import jobcompat` quick."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

from jobcompat.errors import InvalidInput, inside
from jobcompat.values import Json

if TYPE_CHECKING:
    from jobcompat.checks.containment import Containment
    from jobcompat.contracts.model import Acknowledgement, Contract, Rollout

Contracts: TypeAlias = "str | os.PathLike[str] | Mapping[str, Json] | Sequence[Mapping[str, Json]]"


def compare(
    previous: Contracts,
    next: Contracts,
    *,
    rollout: "Rollout" = "mixed",
    acknowledge: Sequence[Mapping[str, str]] = (),
) -> dict[str, Json]:
    """The report on a change, as JSON values. Each side is a contract, a list of them, or a path.

    Raises InvalidInput where a contract is malformed.
    """
    from jobcompat.checks import offline
    from jobcompat.contracts.model import Acknowledgement, Rollout
    from jobcompat.contracts.parsing import parse

    with inside("rollout"):
        rollout = parse(rollout, Rollout)  # type: ignore[arg-type]
    with inside("acknowledge"):
        given = parse(list(acknowledge), list[Acknowledgement])
    with opened(previous, "previous") as (old, _), opened(next, "next") as (new, beside):
        return offline.compare(old, new, rollout, [*beside, *given]).json()


@contextmanager
def opened(source: Contracts, side: str) -> Iterator[tuple[list["Contract"], list["Acknowledgement"]]]:
    """The contracts, and the acknowledgements beside their files. Errors within get their file and line."""
    from jobcompat.contracts.files import load
    from jobcompat.contracts.parsing import parse_contracts

    if isinstance(source, str | os.PathLike):
        loaded = load(source)
        with loaded.blaming(side):
            yield loaded.contracts, loaded.acknowledgements
    else:
        with inside(side):
            contracts = parse_contracts(list(source) if isinstance(source, tuple) else source)
        yield contracts, []


def can_read(
    *,
    writer: Json,
    reader: Json,
    format: str = "jsonschema",
    literal: bool = False,
    message: str | None = None,
) -> "Containment":
    """Whether `reader` reads all that is written with `writer`: `.verdict` is `yes`, `no` or `unknown`.

    `literal` takes JSON Schemas as the specification does, with open objects and `format` as a note.
    `message` picks the type in Protobuf schemas. Raises InvalidInput where a schema is malformed.
    """
    from jobcompat import formats
    from jobcompat.checks.containment import contains
    from jobcompat.formats.jsonschema import JsonSchema

    schemas = []
    for side, source in (("writer", writer), ("reader", reader)):
        with inside(side):
            try:
                is_literal = literal and format == "jsonschema"
                schemas.append(
                    JsonSchema(source, literal=True) if is_literal else formats.parse(format, source, message)
                )
            except (TypeError, UnicodeError, RecursionError) as error:
                raise InvalidInput(f"this is not a schema: {error}") from None
    return contains(*schemas)
