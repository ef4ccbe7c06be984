"""The checks for Python programs. The engine is imported on first use, to keep `import jobcompat` quick."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import msgspec

from jobcompat.errors import InvalidInput, inside
from jobcompat.values import Json

if TYPE_CHECKING:
    from jobcompat.checks.can_read import Containment
    from jobcompat.contracts.model import Acknowledgement, Contract, Rollout

Contracts: TypeAlias = "str | os.PathLike[str] | Mapping[str, Json] | Sequence[Mapping[str, Json] | Contract]"
Acknowledgements: TypeAlias = "Sequence[Mapping[str, str] | Acknowledgement]"
T = TypeVar("T")


def compare(
    previous: Contracts,
    next: Contracts,
    *,
    rollout: "Rollout" = "mixed",
    acknowledge: Acknowledgements = (),
) -> dict[str, Json]:
    """The report on a change, as JSON values. Each side is a contract, a list of them, or a path.

    Raises InvalidInput where a contract is malformed.
    """
    from jobcompat.checks import offline

    return _offline(offline.compare, previous, next, rollout, acknowledge).json()


def plan(
    previous: Contracts,
    next: Contracts,
    *,
    rollout: "Rollout" = "mixed",
    acknowledge: Acknowledgements = (),
) -> dict[str, Json]:
    """The fewest safe releases from `previous` to `next`, as JSON values. Takes what `compare` takes."""
    from jobcompat.checks import offline

    found = _offline(offline.plan, previous, next, rollout, acknowledge)
    document: dict[str, Json] = msgspec.json.decode(msgspec.json.encode(found))
    return document


def _offline(
    ask: "Callable[[list[Contract], list[Contract], Rollout, list[Acknowledgement]], T]",
    previous: Contracts,
    next: Contracts,
    rollout: "Rollout",
    acknowledge: Acknowledgements,
) -> T:
    from jobcompat.contracts.model import Rollout
    from jobcompat.contracts.parser import parse

    with inside("rollout"):
        rollout = parse(rollout, Rollout)  # type: ignore[arg-type]
    given = acknowledged(acknowledge)
    with opened(previous, "previous") as (old, _), opened(next, "next") as (new, beside):
        return ask(old, new, rollout, [*beside, *given])


def acknowledged(given: Acknowledgements) -> list["Acknowledgement"]:
    from jobcompat.contracts.model import Acknowledgement
    from jobcompat.contracts.parser import parse

    plain = [msgspec.to_builtins(each) if isinstance(each, Acknowledgement) else each for each in given]
    with inside("acknowledge"):
        return parse(plain, list[Acknowledgement])


@contextmanager
def opened(source: Contracts, side: str) -> Iterator[tuple[list["Contract"], list["Acknowledgement"]]]:
    """The contracts, and the acknowledgements beside their files. Errors within get their file and line."""
    from jobcompat.contracts.files import load
    from jobcompat.contracts.model import Contract
    from jobcompat.contracts.parser import parse_contracts

    if isinstance(source, str | os.PathLike):
        loaded = load(source)
        with loaded.blaming(side):
            yield loaded.contracts, loaded.acknowledgements
    else:
        if isinstance(source, list | tuple):
            source = [each.document() if isinstance(each, Contract) else each for each in source]
        with inside(side):
            contracts = parse_contracts(source)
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
    from jobcompat.checks.can_read import contains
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
