"""The checks for Python programs. The engine is imported on first use, to keep `import jobcompat` quick."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import msgspec

from jobcompat.errors import InvalidInput, inside
from jobcompat.values import Json

if TYPE_CHECKING:
    from logging import Logger
    from pathlib import Path

    from jobcompat.checks.can_read import Containment
    from jobcompat.contracts.files import Loaded
    from jobcompat.contracts.model import Acknowledgement, Contract, Rollout
    from jobcompat.loading.policy import Policy
    from jobcompat.loading.previous import Previous

Contracts: TypeAlias = (
    "str | os.PathLike[str] | Mapping[str, Json] | Sequence[Mapping[str, Json] | Contract] | Loaded"
)
Acknowledgements: TypeAlias = "Sequence[Mapping[str, str] | Acknowledgement]"
T = TypeVar("T")


def compare(
    previous: Contracts,
    next: Contracts,
    *,
    rollout: "Rollout | None" = None,
    retention: str | None = None,
    acknowledge: Acknowledgements = (),
) -> dict[str, Json]:
    """The report on a change, as JSON values. Each side is a contract, a list of them, or a path.

    `previous` may also be `git:REF` or `git:REF:PATH`. Raises a JobcompatError where a side cannot be read.
    `rollout` and `retention` are by default those of `[tool.jobcompat]`, or else `mixed` and `14d`.
    """
    from jobcompat.loading import comparison

    return _offline(comparison.compare, previous, next, rollout, retention, acknowledge).json()


def plan(
    previous: Contracts,
    next: Contracts,
    *,
    rollout: "Rollout | None" = None,
    retention: str | None = None,
    acknowledge: Acknowledgements = (),
) -> dict[str, Json]:
    """The fewest safe releases from `previous` to `next`, as JSON values. Takes what `compare` takes."""
    from jobcompat.loading import comparison

    found, _, warnings, _ = _offline(comparison.plan, previous, next, rollout, retention, acknowledge)
    for warning in warnings:
        _logger().warning("%s", warning)
    document: dict[str, Json] = msgspec.json.decode(msgspec.json.encode(found))
    return document


def read(
    contract: "str | os.PathLike[str] | Mapping[str, Json] | Contract", payload: Json
) -> dict[str, Json]:
    """The facts that the contract's `intent` makes of a payload, by the first of its `reads` that fits.

    A file is read once, until it changes. Raises InvalidInput where the workers reject the payload.
    """
    from jobcompat.checks.delivery import facts_of

    if not isinstance(contract, str | os.PathLike):
        return facts_of(payload, _one_contract([contract]))
    if (path := _path(contract, "contract")) and path.is_file():
        return facts_of(payload, _contract_in(path.absolute(), path.stat().st_mtime_ns))
    return facts_of(payload, _one_contract(path))


@lru_cache(maxsize=1024)
def _contract_in(path: "Path", changed: int) -> "Contract":
    return _one_contract(path)


def _one_contract(source: Json) -> "Contract":
    from jobcompat.checks.validation import validate

    contracts = load(source, "contract").contracts
    if len(contracts) != 1:
        raise InvalidInput(f"give one contract, and not {len(contracts)}", ("contract",))
    with inside("contract"):
        validate(contracts[0], is_new=False)
    return contracts[0]


def _offline(
    ask: "Callable[[Previous, Loaded, Policy, list[Acknowledgement]], T]",
    previous: Contracts,
    next: Contracts,
    rollout: "Rollout | None",
    retention: str | None,
    acknowledge: Acknowledgements,
) -> T:
    from jobcompat.checks.history.settings import Retention
    from jobcompat.contracts.model import Rollout
    from jobcompat.contracts.parser import parse
    from jobcompat.loading.policy import policy_of
    from jobcompat.loading.previous import Previous, previous_release

    with inside("rollout"):
        rollout = parse(rollout, Rollout | None)  # type: ignore[arg-type]
    with inside("retention"):
        retention = parse(retention, Retention | None)  # type: ignore[arg-type]
    given = acknowledged(acknowledge)
    new = load(next, "next")
    policy = policy_of(_path(next, "next"), rollout, retention)
    if (old_path := _path(previous, "previous")) is None:
        with new.blaming("next"):
            return ask(Previous(load(previous, "previous")), new, policy, given)
    # Text stays text: as a path, `git:REF:./jobs` might lose its dot.
    against = previous if isinstance(previous, str) else old_path
    with previous_release(against, _path(next, "next"), new) as old:
        if old.note:
            _logger().info("%s", old.note)
        return ask(old, new, policy, given)


def acknowledged(given: Acknowledgements) -> list["Acknowledgement"]:
    from jobcompat.contracts.model import Acknowledgement
    from jobcompat.contracts.parser import parse

    plain = [msgspec.to_builtins(each) if isinstance(each, Acknowledgement) else each for each in given]
    with inside("acknowledge"):
        return parse(plain, list[Acknowledgement])


def load(source: Contracts, side: str) -> "Loaded":
    """A release, as the command line reads its PATH, or from values. `side` names it in an error."""
    from jobcompat.contracts.files import Loaded
    from jobcompat.contracts.model import Contract
    from jobcompat.contracts.parser import parse_contracts
    from jobcompat.loading.release import new_release, unresolved_places

    if isinstance(source, Loaded):
        return source
    if path := _path(source, side):
        loaded = new_release(path)
        for warning in loaded.warnings:
            _logger().warning("%s", warning)
        if count := unresolved_places(loaded):
            _logger().warning("Unresolved places in the source: %d. See `jobcompat extract %s`.", count, path)
        return loaded
    if isinstance(source, list | tuple):
        source = [each.document() if isinstance(each, Contract) else each for each in source]
    with inside(side):
        return Loaded(given=parse_contracts(source))


def _path(source: Contracts, side: str) -> "Path | None":
    from pathlib import Path

    # An unset variable must not come to mean the working folder.
    if source == "":
        raise InvalidInput("the path is empty", (side,))
    return Path(source) if isinstance(source, str | os.PathLike) else None


def _logger() -> "Logger":
    import logging

    return logging.getLogger("jobcompat")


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
    It also leaves out what only some libraries refuse, in JSON Schema and in Avro.
    `message` picks the type in Protobuf schemas. Raises InvalidInput where a schema is malformed.
    """
    from jobcompat import formats
    from jobcompat.checks.can_read import contains
    from jobcompat.formats.avro import Avro
    from jobcompat.formats.base import Schema
    from jobcompat.formats.jsonschema import JsonSchema

    schemas: list[Schema] = []
    for side, source in (("writer", writer), ("reader", reader)):
        with inside(side):
            try:
                if literal and format in ("jsonschema", "avro"):
                    schemas.append((Avro if format == "avro" else JsonSchema)(source, literal=True))
                else:
                    schemas.append(formats.parse(format, source, message))
            except (TypeError, UnicodeError, RecursionError) as error:
                raise InvalidInput(f"this is not a schema: {error}") from None
    return contains(*schemas)
