"""Two versions of a job, side by side."""

from typing import Annotated

from msgspec import Meta

from jobcompat.checks.diff import Hunk, hunks_between
from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model
from jobcompat.messages import Number, VersionEntry
from jobcompat.registry.db.store import Store
from jobcompat.registry.queries import get_version


class Ends(Model, frozen=True):
    old: Annotated[Number | None, Meta(description="Default: the version before `new`.")] = None
    new: Annotated[Number | None, Meta(description="Default: the latest.")] = None


class Diff(Part, frozen=True):
    app: str
    id: str
    latest: int
    old: VersionEntry
    new: VersionEntry
    hunks: list[Hunk]
    rolls_out: bool


async def diff(store: Store, app: str, id: str, ends: Ends) -> Diff:
    latest = await get_version(store, app, id, None)
    new = await get_version(store, app, id, ends.new or latest.version)
    old = await get_version(store, app, id, ends.old or max(new.version - 1, 1))
    hunks = await store.run(hunks_between, old.contract, new.contract)
    return Diff(app, id, latest.version, old=old, new=new, hunks=hunks, rolls_out=app not in store.reserved)
