"""Subjects that were stored at the first revision of the tables."""

import subprocess
from pathlib import Path

import asyncpg
import pytest

from confluent.door import Door, avro, jsonschema, proto, record, reference
from confluent.revision_0001 import CART, KEPT, LEAK, MONEY, SPELT_OUT
from databases import execute, rows_with
from servers import JOBCOMPAT

SHORT = "message Order { map<string, int32> counts = 1; %s }"


@pytest.fixture
def url(database_url):
    file = Path(__file__).with_name("revision_0001.gz")
    subprocess.run([JOBCOMPAT, "import", file, "--database", database_url], check=True)
    return database_url


@pytest.fixture
def door(url, start_server):
    return Door(start_server("--database", url).http)


def test_every_schema_is_found_as_before_and_in_its_other_forms(door):
    for id, (subject, schema) in enumerate(KEPT.items(), 1):
        found = door.ok("POST", "/subjects/{}", subject, schema)
        assert found == door.register(subject, schema) == door.register(subject, schema, normalize=True)
        assert (found["id"], found["version"]) == (id, 1)
        assert door.ok("GET", f"/schemas/ids/{id}")["schema"] == found["schema"]
        assert door.http.get(f"/apps/confluent/jobs/{subject}").status_code == 200
    assert door.find("flat", proto(SHORT % "")) == 1
    assert door.find("order", avro(record(net=MONEY))) == 1
    assert door.find("numbered", jsonschema({"type": "integer"})) == 1


def test_a_stored_entry_is_no_declared_message(door):
    door.ok("PUT", "/config", body={"compatibility": "FULL"})
    assert door.objections("spelt-out", proto(SHORT % "message Line { int32 n = 1; }")) == []
    assert door.objections("spelt-out", proto(SPELT_OUT.replace("int32 value", "string value"))) != []
    assert (
        door.register("spelt-out", proto(SPELT_OUT.replace("n = 1;", "n = 1; bool b = 2;")))["version"] == 2
    )
    door.register("short", proto(SHORT % ""))
    assert door.objections("cart", proto(CART, references=[reference("order.proto", "short")])) == []


def test_what_was_deleted_permanently_is_erased_and_nothing_else(door, url):
    # Two refused schemas are others that only resemble it. They go with the next permanent delete.
    assert [row.partition(":")[0] for row in rows_with(url, "hunter2")] == ["submissions"] * 2
    assert rows_with(url, "unrelated") and rows_with(url, "afterwards")
    assert door.find("leak", avro(record("Leak"))) == 2
    items = door.http.get("/v1/apps/confluent/submissions").json()["items"]
    assert sum(item["verdict"] == "compatible" for item in items) == len([*KEPT, "leak", "later"])
    for path in [*(f"/registrations/{item['id']}" for item in items), "/apps/confluent/jobs/gone"]:
        assert door.http.get(path).status_code == 200
    door.erase("leak")
    assert rows_with(url, "hunter2") == []
    assert door.register("again", LEAK)["id"] == len(KEPT) + 1


def test_a_later_delete_reaches_the_refusals_from_before(door, url):
    assert any(row.startswith("submissions") and "minor" in row for row in rows_with(url, "swordfish"))
    door.erase("later")
    assert rows_with(url, "swordfish") == []
    assert rows_with(url, "unrelated") != []


def test_an_older_server_cannot_bring_an_id_back_without_its_text(url):
    with pytest.raises(asyncpg.CheckViolationError):
        execute(url, "UPDATE subject_schemas SET erased = NULL")
