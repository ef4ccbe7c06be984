"""`jobcompat export` and `import`."""

import asyncio
import gzip
import shutil
import signal
import stat
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import asyncpg
import pytest
from click.testing import CliRunner

from api.scenario import App, job, kinds, waive
from databases import execute, new_database
from jobcompat.assets import asset
from jobcompat.cli import main
from jobcompat.registry.db import database
from jobcompat.registry.db.database import VERSION_TABLE, migrate, revisions
from jobcompat.registry.transfer import archive
from jobcompat.registry.transfer.address import reach
from servers import Server

AWKWARD = "a\ttab, a \\ backslash,\r\n\\.\nand 🦉"


def run(*arguments, status=0):
    handler = signal.getsignal(signal.SIGTERM)
    result = CliRunner().invoke(main, list(map(str, arguments)))
    signal.signal(signal.SIGTERM, handler)
    assert result.exit_code == status, result.output
    return result.output


def contents(url):
    """Every table and sequence that Postgres knows of, whether or not an export does."""

    async def read():
        db = await asyncpg.connect(url, server_settings={"TimeZone": "UTC", "DateStyle": "ISO"})
        found = {}
        query = "SELECT relname, relkind = 'S' FROM pg_class WHERE relnamespace = 'public'::regnamespace"
        for name, is_sequence in await db.fetch(f"{query} AND relkind IN ('r', 'S')"):
            row = "last_value + is_called::int" if is_sequence else "t::text"
            found[name] = sorted(value for (value,) in await db.fetch(f'SELECT {row} FROM "{name}" t'))
        await db.close()
        return found

    return asyncio.run(read())


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The folder of a running server, with a history."""
    data = tmp_path_factory.mktemp("source")
    with closing(Server("--data", data)) as server:
        app = App(server.http, "shop")
        app.release("r1", [kinds("a", "b"), job(note={"const": AWKWARD + "\0"})])
        app.deploy("r1")
        app.report("r1", parked=1, parkedJobs={"sync": "2026-12-30T10:00:00+00:00"})
        app.configure(retention="30d")
        app.register(kinds("a"), 201, waive(app.register(kinds("a"), 409)))
        app.register(kinds("c"), 409)
        with reach(data, create=False) as url:
            execute(url, f"UPDATE acknowledgements SET reason = $${AWKWARD}$$")
            # The newest id is then in no row.
            execute(url, "DELETE FROM submissions WHERE id = (SELECT max(id) FROM submissions)")
            yield data, url


@pytest.fixture(scope="module")
def file(source, tmp_path_factory):
    path = tmp_path_factory.mktemp("exports") / "registry.gz"
    assert run("export", path, "--data", source[0]).startswith("Exported")
    return path


@pytest.fixture
def newer_jobcompat(monkeypatch, tmp_path):
    """Calling it makes this a jobcompat with one more migration, which renames a column and changes rows."""

    def become():
        folder = shutil.copytree(asset("migrations"), tmp_path / "migrations")
        (folder / "versions/9999_later.py").write_text(
            f"from alembic import op\nrevision, down_revision = '9999', {revisions()[0]!r}\n"
            "def upgrade():\n"
            "    op.execute('ALTER TABLE releases RENAME label TO tag')\n"
            "    op.execute('UPDATE releases SET tag = upper(tag)')\n"
        )
        monkeypatch.setattr(database, "asset", lambda name: folder)

    return become


def test_everything_goes_to_another_postgres_and_back(source, file, database_url, tmp_path):
    original = contents(source[1])
    assert original["submissions_id_seq"] == [len(original["submissions"]) + 2]
    name = database_url.partition("?")[0].rpartition("/")[2]
    execute(database_url, f"ALTER DATABASE {name} SET DateStyle = 'SQL, DMY'")
    run("import", file, "--database", database_url)
    assert contents(database_url) == original

    run("export", tmp_path / "back.gz", "--database", database_url)
    run("import", tmp_path / "back.gz", "--data", tmp_path / "data")
    with reach(tmp_path / "data", create=False) as url:
        assert contents(url) == original
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_an_export_is_of_one_moment(file, database_url, postgres_url, tmp_path, monkeypatch):
    def end_table_and_write(writer):
        end_table(writer)
        with ThreadPoolExecutor() as pool:
            pool.submit(execute, database_url, statement).result()

    statement = "UPDATE apps SET serial = serial + 1; UPDATE versions SET since = since + 1"
    run("import", file, "--database", database_url)
    before, end_table = contents(database_url), archive.Writer.end_table
    monkeypatch.setattr(archive.Writer, "end_table", end_table_and_write)
    run("export", tmp_path / "busy.gz", "--database", database_url)
    with new_database(postgres_url) as copy:
        run("import", tmp_path / "busy.gz", "--database", copy)
        assert contents(copy) == before != contents(database_url)


def test_neither_holds_a_table_in_memory(database_url, postgres_url, tmp_path):
    asyncio.run(migrate(database_url))
    execute(
        database_url,
        "INSERT INTO submissions (app, verdict, contracts, report, created_at) "
        "SELECT 'shop', 'compatible', repeat('x', 50000), '', now() FROM generate_series(1, 1000)",
    )
    with new_database(postgres_url) as copy:
        tracemalloc.start()
        try:
            run("export", tmp_path / "big.gz", "--database", database_url)
            assert "1000 rows" in run("import", tmp_path / "big.gz", "--database", copy)
            assert tracemalloc.get_traced_memory()[1] < 15_000_000
        finally:
            tracemalloc.stop()


def test_a_failed_export_leaves_the_earlier_file_and_nothing_else(file, database_url, tmp_path):
    run("import", file, "--database", database_url)
    execute(database_url, "ALTER TABLE versions DROP COLUMN digest")
    (tmp_path / "backup.gz").write_text("earlier")
    assert "cannot use the database" in run(
        "export", tmp_path / "backup.gz", "--database", database_url, status=2
    )
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"backup.gz": "earlier"}


def test_an_export_makes_no_registry_and_replaces_only_a_file(database_url, tmp_path):
    for place in (("--database", database_url), ("--data", tmp_path / "typo")):
        assert "holds no registry" in run("export", tmp_path / "out.gz", *place, status=2)
    assert "not a regular file" in run("export", tmp_path, "--database", database_url, status=2)
    assert (contents(database_url), list(tmp_path.iterdir())) == ({}, [])


def test_an_import_needs_an_empty_registry(file, database_url):
    asyncio.run(migrate(database_url))
    run("import", file, "--database", database_url)
    before = contents(database_url)
    assert "is not empty" in run("import", file, "--database", database_url, status=2)
    assert contents(database_url) == before


def test_a_bad_file_is_refused_and_leaves_nothing(file, database_url, tmp_path):
    packed = file.read_bytes()
    plain = gzip.decompress(packed)
    revision = f'"revision":"{revisions()[0]}"'.encode()
    cases = [
        *((packed[:length], "cut off") for length in (20, len(packed) // 2, len(packed) - 1)),
        (packed[:-8] + bytes(4) + packed[-4:], "damaged"),
        (gzip.compress(plain[:-3]), "cut off"),
        (gzip.compress(plain + b"more\n"), "damaged"),
        (gzip.compress(plain.replace(revision, b'"revision":"9999"')), "a newer jobcompat"),
        (gzip.compress(plain.replace(b"export 1", b"export 2", 1)), "a newer jobcompat"),
        (b"", "not an export"),
        (b"plain text", "not an export"),
    ]
    for data, cause in cases:
        (tmp_path / "bad.gz").write_bytes(data)
        assert cause in run("import", tmp_path / "bad.gz", "--database", database_url, status=2)
        assert contents(database_url) == {}


@pytest.mark.parametrize("target", ["new", "migrated"])
def test_an_older_file_is_migrated_as_it_is_imported(file, database_url, newer_jobcompat, target):
    newer_jobcompat()
    if target == "migrated":
        asyncio.run(migrate(database_url))
    run("import", file, "--database", database_url)
    found = contents(database_url)
    assert found[VERSION_TABLE] == ["(9999)"]
    assert [",R1," in row for row in found["releases"]] == [True]


def test_an_export_does_not_migrate(file, database_url, newer_jobcompat, tmp_path):
    run("import", file, "--database", database_url)
    before = contents(database_url)
    newer_jobcompat()
    assert "an older jobcompat" in run("export", tmp_path / "out.gz", "--database", database_url, status=2)
    assert contents(database_url) == before


def test_a_newer_database_is_refused_and_left_as_it_is(file, database_url, start_server, tmp_path):
    run("import", file, "--database", database_url)
    execute(database_url, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    before = contents(database_url)
    server = start_server("--database", database_url, "--examples", "--keep-refused", "0s")
    assert (server.process.wait(60), "a newer jobcompat" in server.errors) == (2, True)
    for command in (("export", tmp_path / "out.gz"), ("import", file)):
        assert "a newer jobcompat" in run(*command, "--database", database_url, status=2)
    assert contents(database_url) == before
