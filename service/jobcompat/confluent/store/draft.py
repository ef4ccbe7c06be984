"""An offered schema beside what is stored: its references followed, and its identity known."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Row, or_, tuple_

from jobcompat.confluent.model import MOST_REFERENCES, Offer, Reference, bad_schema
from jobcompat.confluent.parser import Reading, Spelling, read
from jobcompat.confluent.store.queries import ENTRIES, Shown, find_version
from jobcompat.errors import InvalidInput
from jobcompat.registry.db.conditions import among
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import subject_schemas as schemas
from jobcompat.registry.db.tables import subject_versions as numbered
from jobcompat.values import Json, digest


@dataclass(frozen=True)
class Draft:
    """`references` name their versions by number, and `targets` are the digests of those.

    `inlined` are the normal digests of all the stored schemas that its contract can have a part of.
    """

    subject: str
    offer: Offer
    reading: Reading
    references: list[Reference]
    targets: list[str]
    inlined: set[str]
    metadata: dict[str, Json]

    @property
    def digest(self) -> str:
        return self._digest(self.reading.spellings[0], self.metadata, normalize=False)

    @property
    def normal_digest(self) -> str:
        return self._digest(self.reading.spellings[0], self.metadata, normalize=True)

    def equals(self, normalize: bool, metadata: Collection[dict[str, Json]] = ()) -> ColumnElement[bool]:
        """Whether a stored schema is this one, with its own metadata or else with any of `metadata`."""
        column = schemas.c.normal_digest if normalize else schemas.c.digest
        ways = []
        for spelling in self.reading.spellings:
            digests = {self._digest(spelling, one, normalize) for one in metadata or [self.metadata]}
            way = among(column, digests)
            ways.append(way & schemas.c.text.contains("map_entry") if spelling.needs_option else way)
        return or_(*ways)

    def _digest(self, spelling: Spelling, metadata: dict[str, Json], normalize: bool) -> str:
        # With what each reference holds: after a hard delete, its number can come to mean another schema.
        meant = list(zip(self.references, self.targets, strict=True))
        if normalize:
            return digest([self.offer.type, spelling.normal_digest, sorted(set(meant)), metadata])
        return digest([self.offer.type, spelling.digest, meant, metadata])


async def draft(
    store: Store, tx: Transaction, subject: str, offer: Offer, shown: Shown = "live", normalize: bool = False
) -> Draft:
    """`shown` are the versions that it may refer to. Only for a transaction of `Store.with_checks`."""
    targets = await _targets(tx, offer, shown)
    documents, inlined = await _documents(tx, targets)
    with as_a_bad_schema():
        reading = await store.conclude_quickly(
            tx, read, subject, offer.type, offer.schema, documents, normalize
        )
    references = [Reference(name, row.subject, row.number) for name, row in targets]
    metadata = offer.metadata.document() if offer.metadata else {}
    digests = [row.digest for _, row in targets]
    return Draft(subject, offer, reading, references, targets=digests, inlined=inlined, metadata=metadata)


async def documents_of(tx: Transaction, offer: Offer) -> dict[str, str]:
    return (await _documents(tx, await _targets(tx, offer, "live")))[0]


@contextmanager
def as_a_bad_schema() -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise bad_schema(f"at {error}" if error.place else error) from None


async def _targets(tx: Transaction, offer: Offer, shown: Shown) -> list[tuple[str, Row[Any]]]:
    return [(given.name, await _target(tx, given, offer, shown)) for given in offer.references or ()]


async def _target(tx: Transaction, reference: Reference, offer: Offer, shown: Shown) -> Row[Any]:
    row = await find_version(tx, reference.subject, reference.version, shown)
    which = f"its reference `{reference.name}` is to version {reference.version} of `{reference.subject}`"
    if row is None:
        raise bad_schema(f"{which}, which is not registered")
    if row.type != offer.type:
        raise bad_schema(f"{which}, which is {row.type} and not {offer.type}")
    return row


async def _documents(tx: Transaction, targets: list[tuple[str, Row[Any]]]) -> tuple[dict[str, str], set[str]]:
    """All that the targets are or refer to: texts by name, and normal digests. One query a step of depth."""
    texts: dict[str, str] = {}
    digests: set[str] = set()
    seen: set[Reference] = set()
    while targets:
        for name, row in targets:
            digests.add(row.normal_digest)
            if texts.setdefault(name, row.text) != row.text:
                cause = f"its references lead to two schemas named `{name}`: clients would pick either"
                raise bad_schema(cause)
        referred = {r for _, row in targets for r in msgspec.convert(row.refers_to, list[Reference])}
        onward = sorted(referred - seen)
        seen.update(onward)
        if len(seen) > MOST_REFERENCES:
            raise bad_schema(f"it leads to more than {MOST_REFERENCES} references, which is the limit")
        if not onward:
            break
        wanted = tuple_(numbered.c.subject, numbered.c.number).in_([(r.subject, r.version) for r in onward])
        rows = {(row.subject, row.number): row for row in await tx.db.execute(ENTRIES.where(wanted))}
        targets = [(r.name, rows[r.subject, r.version]) for r in onward]
    return texts, digests
