"""Erase the schemas that were deleted permanently, and judge spelt-out maps as maps"""

import re
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from jobcompat.values import digest

revision = "0002"
down_revision = "0001"

# Each format leaves one of these in a contract into which a reference was inlined.
_SIGN_OF_A_REFERENCE = re.compile(r'"(?:namespace|imports|\$ref|\$dynamicRef)":')


def upgrade() -> None:
    comment = "Of a subject's refusal: the normal digests of the schemas within it. Null where not known."
    op.add_column("submissions", sa.Column("holds", postgresql.ARRAY(sa.Text()), comment=comment))
    _erase_submissions()
    _erase_versions()
    _run(
        "UPDATE subject_schemas SET text = '', serialized = NULL, refers_to = '[]', metadata = NULL"
        " WHERE erased IS NOT NULL"
    )
    op.create_check_constraint(
        "subject_schemas_text_check", "subject_schemas", "erased IS NOT NULL OR text <> ''"
    )
    _fold_maps()


class _Erased(NamedTuple):
    """A version that was deleted permanently. `shape` is the digest of its `input`."""

    shape: str
    format: str | None
    since: datetime
    until: datetime


def _erase_submissions() -> None:
    """Those that can hold a word of a deleted version. Of the other refusals, notes what they hold."""
    deleted_at = _permanent_deletes()
    # By the digest of an `input`, the normal digests of the versions that are left with it.
    schemas_of: dict[str, set[str]] = {}
    left, erased = set(), []
    for row in _versions():
        shape = msgspec.json.decode(row.contract).get("input")
        if row.normal_digest:
            left.add(digest(f"[{row.contract}]"))
            if shape:
                schemas_of.setdefault(digest(shape), set()).add(row.normal_digest)
        else:
            erased.append(_Erased(digest(shape), _format(shape), row.created_at, deleted_at[row.name]))
    erased = [version for version in erased if version.shape not in schemas_of]

    for (id,) in _run("SELECT id FROM submissions WHERE app = 'confluent'").all():
        row = _run("SELECT verdict, contracts, created_at FROM submissions WHERE id = :id", id=id).one()
        (contract,) = msgspec.json.decode(row.contracts)
        subject, shape = contract["name"], contract.get("input")
        is_before_a_delete = subject in deleted_at and row.created_at <= deleted_at[subject]
        if row.verdict == "compatible":
            if subject in deleted_at and digest(row.contracts) not in left:
                _run("DELETE FROM submissions WHERE id = :id", id=id)
            elif is_before_a_delete:
                report = {"verdict": "compatible", "jobs": [{"id": subject, "verdict": "compatible"}]}
                _run("UPDATE submissions SET report = :report WHERE id = :id", id=id, report=_json(report))
        elif is_before_a_delete or _may_hold(row, shape, erased):
            _run("DELETE FROM submissions WHERE id = :id", id=id)
        elif not _SIGN_OF_A_REFERENCE.search(row.contracts):
            holds = sorted(schemas_of.get(digest(shape), ()))
            _run("UPDATE submissions SET holds = :holds WHERE id = :id", id=id, holds=holds)


def _may_hold(refusal: sa.Row[Any], shape: dict[str, Any] | None, erased: list[_Erased]) -> bool:
    """Which references it had was not kept: it could have had any of its format that was there."""
    if digest(shape) in {version.shape for version in erased}:
        return True
    return bool(_SIGN_OF_A_REFERENCE.search(refusal.contracts)) and any(
        version.format == _format(shape) and version.since <= refusal.created_at <= version.until
        for version in erased
    )


def _format(shape: dict[str, Any] | None) -> str | None:
    """Only a Protobuf file with no message has no `input`."""
    return shape.get("format") if shape else "protobuf"


def _permanent_deletes() -> dict[str, datetime]:
    """The time of each subject's last."""
    query = """
        SELECT detail, created_at FROM audit WHERE app = 'confluent' AND action = 'deleted'
        ORDER BY created_at
    """
    entries = [(msgspec.json.decode(detail), at) for detail, at in _run(query)]
    return {detail["job"]: at for detail, at in entries if detail["permanent"]}


def _erase_versions() -> None:
    for row in _versions():
        if not row.normal_digest:
            _set_contract(row.id, {"name": row.name})


def _fold_maps() -> None:
    """A contract had each spelt-out entry as a plain message, which the next version would seem to remove."""
    if not _run("SELECT 1 FROM subject_schemas WHERE type = 'PROTOBUF' AND text LIKE '%map_entry%'").first():
        return
    from jobcompat.formats.protobuf.maps import with_maps

    rows = _run("""
        SELECT subject, number, version_id, text, refers_to FROM subject_versions
        JOIN subject_schemas ON id = schema_id WHERE type = 'PROTOBUF'
    """)
    files = {(row.subject, row.number): row for row in rows}
    for file in files.values():
        texts, references = {}, list(file.refers_to)
        for reference in references:
            if reference["name"] not in texts:
                target = files[reference["subject"], reference["version"]]
                texts[reference["name"]] = target.text
                references += target.refers_to
        if not any("map_entry" in text for text in [file.text, *texts.values()]):
            continue
        before = _run("SELECT contract FROM versions WHERE id = :id", id=file.version_id).scalar_one()
        contract = msgspec.json.decode(before)
        if shape := contract.get("input"):
            imports = {} if isinstance(shape["schema"], str) else shape["schema"]["imports"]
            shape["schema"] = with_maps(file.text, {name: texts.get(name, t) for name, t in imports.items()})
            _set_contract(file.version_id, contract)
            # A permanent delete keeps the submissions that equal a version.
            query = "UPDATE submissions SET contracts = :new WHERE app = 'confluent' AND contracts = :old"
            _run(query, new=_json([contract]), old=f"[{before}]")


def _versions() -> sa.CursorResult[Any]:
    """Of the subjects' jobs. One that was deleted permanently has no `normal_digest`."""
    return _run("""
        SELECT versions.id, jobs.name, contract, versions.created_at, normal_digest
        FROM apps JOIN jobs ON app_id = apps.id JOIN versions ON job_id = jobs.id
        LEFT JOIN subject_versions ON version_id = versions.id
        LEFT JOIN subject_schemas ON subject_schemas.id = schema_id
        WHERE apps.name = 'confluent'
    """)


def _set_contract(id: int, contract: dict[str, Any]) -> None:
    query = "UPDATE versions SET contract = :contract, digest = :digest WHERE id = :id"
    _run(query, id=id, contract=_json(contract), digest=digest(contract))


def _run(statement: str, **values: object) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
