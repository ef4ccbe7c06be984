"""A database that cannot hold a registry is refused at start, with the way out."""

import asyncio
import subprocess
import uuid
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url

from api.scenario import App, job
from databases import execute, new_database, query
from jobcompat.errors import JobcompatError
from jobcompat.registry.db.database import maintenance, migrate, upgrade
from servers import JOBCOMPAT


def encoded(postgres_url, encoding):
    return new_database(postgres_url, f"ENCODING '{encoding}' LOCALE_PROVIDER libc LOCALE 'C'")


def transfer(command, file, url):
    return subprocess.run([JOBCOMPAT, command, file, "--database", url], capture_output=True, text=True)


@contextmanager
def new_role(postgres_url):
    name = f"role_{uuid.uuid4().hex}"
    execute(postgres_url, f"CREATE ROLE {name}")
    try:
        yield name
    finally:
        execute(postgres_url, f"DROP ROLE {name}")


def with_options(url, options):
    return make_url(url).update_query_dict({"options": options}).render_as_string(hide_password=False)


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_one_that_is_not_utf8_is_refused(postgres_url, encoding):
    with encoded(postgres_url, encoding) as url, pytest.raises(JobcompatError) as refusal:
        asyncio.run(migrate(url))
    assert encoding in str(refusal.value)
    assert "ENCODING 'UTF8'" in str(refusal.value)


def test_a_registry_that_is_already_in_one_opens_with_a_warning_and_can_move(
    postgres_url, database_url, start_server, tmp_path
):
    async def migrate_unchecked(url):
        async with maintenance(url) as db, db.begin():
            await db.run_sync(upgrade, "0001")

    file = tmp_path / "registry.gz"
    with encoded(postgres_url, "LATIN1") as url:
        asyncio.run(migrate_unchecked(url))
        server = start_server("--database", url)
        App(server.http, "shop").register(job("grüße"))
        server.stop()
        assert "jobcompat export" in server.errors
        assert transfer("export", file, url).returncode == 0
    with encoded(postgres_url, "LATIN1") as url:
        assert "ENCODING 'UTF8'" in transfer("import", file, url).stderr
    assert transfer("import", file, database_url).returncode == 0
    assert query(database_url, "SELECT name FROM jobs") == "grüße"


@pytest.mark.parametrize("theirs", ["TABLE jobs AS SELECT 7 AS n", "VIEW jobs AS SELECT 7 AS n"])
def test_another_programs_table_is_left_alone_and_the_advice_works(database_url, theirs):
    execute(database_url, f"CREATE {theirs}")
    with pytest.raises(JobcompatError, match=r"another program.*`jobs`.*CREATE SCHEMA jobcompat"):
        asyncio.run(migrate(database_url))
    execute(database_url, "CREATE SCHEMA jobcompat")
    name = make_url(database_url).database
    execute(database_url, f"ALTER ROLE CURRENT_USER IN DATABASE {name} SET search_path = jobcompat")
    asyncio.run(migrate(database_url))
    assert query(database_url, "SELECT n FROM public.jobs") == 7
    assert query(database_url, "SELECT count(*) FROM jobcompat.jobs") == 0


def test_a_user_who_cannot_create_tables_is_told_what_to_grant(postgres_url, database_url):
    with new_role(postgres_url) as role, pytest.raises(JobcompatError, match=f"GRANT CREATE .* TO {role}"):
        asyncio.run(migrate(with_options(database_url, f"-c role={role}")))


def test_a_search_path_that_leads_nowhere_is_named(database_url):
    with pytest.raises(JobcompatError, match=r"search_path.*CREATE SCHEMA"):
        asyncio.run(migrate(with_options(database_url, "-c search_path=nowhere")))
