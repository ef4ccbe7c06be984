"""Erase the schemas that were deleted permanently, and judge spelt-out maps as maps"""

import re
from typing import Any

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


def _erase_submissions() -> None:
    """Only those whose schema is a deleted version's. Of the other refusals, notes what they hold."""
    # By the digest of an `input`, the normal digests of the versions that are left with it.
    schemas_of: dict[str, set[str]] = {}
    left, erased, erased_shapes = set(), set(), set()
    for row in _versions():
        shape = msgspec.json.decode(row.contract).get("input")
        (left if row.normal_digest else erased).add(digest(f"[{row.contract}]"))
        if shape and row.normal_digest:
            schemas_of.setdefault(digest(shape), set()).add(row.normal_digest)
        elif shape:
            erased_shapes.add(digest(shape))
    erased -= left
    erased_shapes -= schemas_of.keys()

    for (id,) in _run("SELECT id FROM submissions WHERE app = 'confluent'").all():
        row = _run("SELECT verdict, contracts FROM submissions WHERE id = :id", id=id).one()
        (contract,) = msgspec.json.decode(row.contracts)
        shape = digest(contract.get("input"))
        if digest(row.contracts) in erased or shape in erased_shapes:
            _run("DELETE FROM submissions WHERE id = :id", id=id)
        elif row.verdict != "compatible" and not _SIGN_OF_A_REFERENCE.search(row.contracts):
            holds = sorted(schemas_of.get(shape, ()))
            _run("UPDATE submissions SET holds = :holds WHERE id = :id", id=id, holds=holds)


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
