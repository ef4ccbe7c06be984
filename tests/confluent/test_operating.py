"""A registry of its own, with tokens: moving in, settings of all, and a second server."""

import re
from pathlib import Path

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient

from confluent.door import Door, avro, proto, record, reference
from databases import new_database
from jobcompat.confluent.routes.table import ROUTES
from scan.support import eventually
from servers import two_servers

PAGE = Path(__file__).parents[2] / "docs/confluent.md"


@pytest.fixture(scope="module")
def pair(postgres_url):
    with (
        new_database(postgres_url) as url,
        two_servers("--database", url, JOBCOMPAT_ADMIN_TOKEN="secret") as pair,
    ):
        for server in pair:
            server.http.auth = "anyone", "secret"
        yield pair


@pytest.fixture
def own(pair):
    return Door(pair[0].http)


def test_the_manuals_script_moves_a_registry_in(door, own, pair, server, subject):
    shared = f"{subject}/money"
    door.register(shared, proto("message Money { int32 minor = 1; }"))
    order = 'import "money.proto"; message Order { Money net = 1; }'
    door.register(subject, proto(order, references=[reference("money.proto", shared)]))
    for kind in ("int", "string", "boolean"):
        door.register(subject, avro(record(a=kind)), force=True)
    door.ok("DELETE", "/subjects/{}/versions/1", subject)
    door.erase_version(subject, 3)
    door.ok("DELETE", "/subjects/{}", shared)
    door.level(subject, "FULL")

    script = {}
    exec(re.search(r"```python\n(def move.*?)```", PAGE.read_text(), re.DOTALL)[1], script)
    for _ in range(2):
        script["move"](f"{server.url}/confluent", f"{pair[0].url}/confluent", "secret", prefix=subject)
    before, after = (d.ok("GET", "/schemas", subjectPrefix=subject, deleted=True) for d in (door, own))
    assert after == before and [entry["version"] for entry in after] == [1, 2, 4, 1]
    assert own.ok("GET", "/config/{}", subject) == {"compatibilityLevel": "FULL"}
    fresh = own.register(f"{subject}/new", avro(record(z="int")))
    assert fresh["id"] > max(entry["id"] for entry in after)


def test_an_import_never_gives_an_id_another_meaning(own, subject):
    guid = "00000000-0000-0000-0000-000000000001"
    own.ok("PUT", "/mode/{}", subject, {"mode": "IMPORT"})
    assert own.refusal(subject, avro("float")) == 42205
    assert own.register(subject, avro("float", id=900_000, version=5, guid=guid))["guid"] == guid
    assert own.refusal(subject, avro("double", id=900_001, version=5)) == 42205
    assert own.refusal(subject, avro("double", id=900_001, guid=guid)) == 42207
    own.erase(subject)
    own.ok("PUT", "/mode/{}", subject, {"mode": "IMPORT"})
    assert own.refusal(subject, avro("double", id=900_000)) == 42207


def test_settings_of_all(own, subject):
    own.ok("PUT", "/config", body={"compatibility": "NONE"})
    assert [own.register(subject, avro(kind))["version"] for kind in ("int", "string")] == [1, 2]
    own.ok("DELETE", "/config")
    assert own.refusal(subject, avro("boolean")) == 40901
    own.ok("PUT", "/mode/{}", subject, {"mode": "READWRITE"})
    own.ok("PUT", "/mode", body={"mode": "READONLY_OVERRIDE"})
    assert own.refusal(subject, avro("bytes")) == 42205
    own.ok("PUT", "/mode", body={"mode": "READONLY"})
    assert own.register(subject, avro("bytes"))["version"] == 3
    own.ok("DELETE", "/mode")


def test_a_hard_delete_reaches_another_servers_memory(own, pair, subject):
    other = Door(pair[1].http)
    path = f"/schemas/ids/{own.register(subject, avro(record(gone='int')))['id']}"
    other.ok("GET", path)
    own.erase(subject)
    assert other.objections(subject, avro("int")) == []
    eventually(lambda: other.send("GET", path).status_code == 404)
    assert other.error("GET", path) == 40403


def test_the_client_carries_a_token_either_way(pair):
    bearer = {"bearer.auth.credentials.source": "STATIC_TOKEN", "bearer.auth.token": "secret"}
    bearer |= {"bearer.auth.logical.cluster": "any", "bearer.auth.identity.pool.id": "any"}
    for conf in ({"basic.auth.user.info": "anyone:secret"}, bearer):
        with SchemaRegistryClient({"url": f"{pair[0].url}/confluent", **conf}) as client:
            assert client.get_contexts() == ["."]


def test_every_route_takes_its_role(pair):
    http = pair[0].http

    def status(secret, method, path):
        return http.request(method, f"/confluent{path}", auth=secret and ("anyone", secret)).status_code

    def token(role, app="confluent"):
        body = {"name": f"{role}-{app}", "role": role, "apps": [app]}
        made = http.post("/v1/tokens", json=body, auth=None, headers={"Authorization": "Bearer secret"})
        return made.json()["secret"]

    reader, publisher, deployer, stranger = (
        token("read"),
        token("publish"),
        token("deploy"),
        token("admin", "shop"),
    )
    for route in ROUTES:
        call = route.method, re.sub(r"{\w+}", "0", route.path)
        assert [status(secret, *call) for secret in (None, "wrong", stranger)] == [401, 401, 403]
        allowed = [status(secret, *call) != 403 for secret in (reader, publisher, deployer)]
        assert (
            allowed == {"read": [True] * 3, "publish": [False, True, True], "admin": [False] * 3}[route.role]
        )
    assert status(publisher, "POST", "/subjects/a/versions?force=true") == 403
    garbled = http.get("/confluent/subjects", auth=None, headers={"Authorization": "Basic ?"})
    assert garbled.json()["error_code"] == 401
