"""Two versions of a job, side by side."""

from typing import Annotated

from msgspec import Meta

from jobcompat.checks.diff import Hunk, hunks_between
from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model
from jobcompat.messages import Number, VersionEntry
from jobcompat.registry.db.store import Store
from jobcompat.registry.queries import get_version
from jobcompat.values import Json, canonical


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
    hunks = await store.run(_hunks, old.contract, new.contract)
    return Diff(app, id, latest.version, old=old, new=new, hunks=hunks, rolls_out=app not in store.reserved)


def _hunks(old: Json, new: Json) -> list[Hunk]:
    return hunks_between(_ordered_like(old, new), new)


def _ordered_like(old: Json, new: Json) -> Json:
    """The order of keys means nothing. Those that `new` lacks keep their places."""
    if isinstance(old, dict) and isinstance(new, dict):
        shared = (key for key in new if key in old)
        keys = [next(shared) if key in new else key for key in old]
        return {key: _ordered_like(old[key], new.get(key)) for key in keys}
    if isinstance(old, list) and isinstance(new, list):
        # An item may have moved, so look for its equal, then for its name, and last at its place.
        known = {mark: item for item in new for mark in _marks(item)}
        twins = (
            next((known[mark] for mark in _marks(item) if mark in known), new[n] if n < len(new) else None)
            for n, item in enumerate(old)
        )
        return list(map(_ordered_like, old, twins))
    return old


def _marks(item: Json) -> list[object]:
    name = item.get("name") if isinstance(item, dict) else None
    return [canonical(item), *([("name", name)] if isinstance(name, str) else [])]
