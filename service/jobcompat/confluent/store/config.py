"""Levels and modes, of one subject or of all."""

from dataclasses import dataclass
from typing import Any, Final

from sqlalchemy import exists, select
from sqlalchemy.dialects.postgresql import insert

from jobcompat.confluent.model import SUBJECTS_APP, Code, Fault, Level, Mode
from jobcompat.registry.db.conditions import among
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import subject_settings, subject_versions

ALL: Final = ""
_DEFAULTS: Final = {"level": "BACKWARD", "normalize": False, "mode": "READWRITE"}


@dataclass(frozen=True)
class SubjectConfig:
    """What holds. `own` names those that are set on the subject itself."""

    level: Level
    normalize: bool
    mode: Mode
    own: frozenset[str]

    def check_writable(self) -> None:
        if self.mode in ("READONLY", "READONLY_OVERRIDE"):
            cause = f"The mode is {self.mode}, so nothing can change: set it to READWRITE."
            raise Fault(Code.WRONG_MODE, cause)


async def load_settings(tx: Transaction, subject: str) -> SubjectConfig:
    query = select(subject_settings).where(among(subject_settings.c.subject, [ALL, subject]))
    found = (await tx.db.execute(query)).mappings()
    rows = {row["subject"]: {key: row[key] for key in _DEFAULTS if row[key] is not None} for row in found}
    shared, own = rows.get(ALL, {}), rows.get(subject, {})
    values: dict[str, Any] = _DEFAULTS | shared | own
    if shared.get("mode") == "READONLY_OVERRIDE":
        values["mode"] = "READONLY_OVERRIDE"
    return SubjectConfig(**values, own=frozenset(own))


async def get_config(store: Store, subject: str, inherit: bool) -> SubjectConfig:
    async with store.read() as tx:
        settings = await load_settings(tx, subject)
    return settings if inherit else _with_config(settings, subject)


async def get_mode(store: Store, subject: str, inherit: bool) -> Mode:
    async with store.read() as tx:
        settings = await load_settings(tx, subject)
    return settings.mode if inherit else _own_mode(settings, subject)


async def set_config(
    store: Store, subject: str, level: Level | None, normalize: bool | None, by: str | None
) -> None:
    asked = {"level": level, "normalize": normalize}
    given = {key: value for key, value in asked.items() if value is not None}
    async with store.write_reserved(SUBJECTS_APP, by) as tx:
        (await load_settings(tx, subject)).check_writable()
        if given:
            await _put(tx, subject, given)


async def delete_config(store: Store, subject: str, by: str | None) -> SubjectConfig:
    """Gives what held before."""
    async with store.write_reserved(SUBJECTS_APP, by) as tx:
        settings = _with_config(await load_settings(tx, subject), subject)
        settings.check_writable()
        await _put(tx, subject, {"level": None, "normalize": None})
        return settings


async def set_mode(store: Store, subject: str, mode: Mode, force: bool, by: str | None) -> None:
    live = exists().where(~subject_versions.c.deleted)
    if subject != ALL:
        live = live.where(subject_versions.c.subject == subject)
    async with store.write_reserved(SUBJECTS_APP, by) as tx:
        enters = mode == "IMPORT" and (await load_settings(tx, subject)).mode != mode
        if enters and not force and await tx.db.scalar(select(live)):
            cause = "An import is not checked, and there are versions here already"
            raise Fault(Code.WRONG_MODE, f"{cause}: add `force=true` to go on.")
        await _put(tx, subject, {"mode": mode})


async def delete_mode(store: Store, subject: str, by: str | None) -> Mode:
    """Gives what held before."""
    async with store.write_reserved(SUBJECTS_APP, by) as tx:
        mode = _own_mode(await load_settings(tx, subject), subject)
        await _put(tx, subject, {"mode": None})
        return mode


def _with_config(settings: SubjectConfig, subject: str) -> SubjectConfig:
    if subject != ALL and not settings.own & {"level", "normalize"}:
        raise Fault(Code.NO_CONFIG, f"The subject `{subject}` has no config of its own.")
    return settings


def _own_mode(settings: SubjectConfig, subject: str) -> Mode:
    if subject != ALL and "mode" not in settings.own:
        raise Fault(Code.NO_MODE, f"The subject `{subject}` has no mode of its own.")
    return settings.mode


async def _put(tx: Transaction, subject: str, values: dict[str, Any]) -> None:
    row = insert(subject_settings).values(subject=subject, **values)
    await tx.db.execute(row.on_conflict_do_update(index_elements=[subject_settings.c.subject], set_=values))
    await tx.audit("configured", SUBJECTS_APP, {"job": subject or None, **values})
