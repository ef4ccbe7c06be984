"""Whether a database can hold a registry, asked before any table is made in it."""

from typing import Final

from sqlalchemy import Connection, text

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.tables import metadata

_SCHEMA: Final = text("""
    SELECT quote_ident(current_user) AS role, quote_ident(current_database()) AS database,
           quote_ident(current_schema()) AS schema,
           has_schema_privilege(current_schema(), 'CREATE') AS may_create,
           ARRAY(SELECT relname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
                 WHERE nspname = current_schema() AND relname = ANY(:tables) ORDER BY 1) AS taken
""")


def encoding_fault(connection: Connection) -> str | None:
    encoding = connection.scalar(text("SELECT current_setting('server_encoding')"))
    if encoding == "UTF8":
        return None
    create = "`CREATE DATABASE jobcompat ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0`"
    cause = f"this database's encoding is {encoding}, and jobcompat needs UTF-8 to store any text"
    return f"{cause}. Make one with {create}"


def check_encoding(connection: Connection) -> None:
    if fault := encoding_fault(connection):
        raise JobcompatError(fault)


def check_room(connection: Connection) -> None:
    """For a database that no jobcompat has used."""
    found = connection.execute(_SCHEMA, {"tables": list(metadata.tables)}).one()
    alter = f"ALTER ROLE {found.role} IN DATABASE {found.database} SET search_path = jobcompat"
    own_schema = f"`CREATE SCHEMA jobcompat AUTHORIZATION {found.role}; {alter}`"
    if found.schema is None:
        cause = "the search_path names no schema that this user can use"
        raise JobcompatError(f"{cause}. Make one: {own_schema}")
    if found.taken:
        names = ", ".join(f"`{name}`" for name in found.taken)
        cause = f"another program has tables in this database with names that jobcompat needs: {names}"
        otherwise = f"if no other program logs in as this user, a schema: {own_schema}"
        raise JobcompatError(f"{cause}. Give jobcompat a database of its own. Or, {otherwise}")
    if not found.may_create:
        grant = f"`GRANT CREATE ON SCHEMA {found.schema} TO {found.role}`"
        raise JobcompatError(f"this user cannot create tables. Have the database's owner run {grant}")
