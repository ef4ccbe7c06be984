"""Ids, versions, deleting, settings, and what the native API sees."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from confluent.door import avro, jsonschema, proto, record


def own(subject, **fields):
    """A schema that no other test has."""
    return avro(record(a="int", **fields) | {"doc": subject})


def test_equal_schemas_share_an_id_and_a_repeat_stores_nothing(door, subject):
    first, second = (door.register(subject, own(subject, **more)) for more in ({}, {"b": ("int", 0)}))
    respelt = {
        "doc": subject,
        "fields": [{"type": {"type": "int"}, "name": "a"}],
        "name": "Job",
        "type": "record",
    }
    assert door.register(subject, avro(respelt)) == first
    assert door.ok("GET", "/subjects/{}/versions/latest", subject) == second
    assert door.register(f"{subject}_", own(subject))["id"] == first["id"] != second["id"]
    assert door.ok("GET", f"/schemas/guids/{first['guid']}/ids") == [{"context": ".", "id": first["id"]}]
    assert door.ok("GET", f"/schemas/ids/{first['id']}/subjects", offset=1) == [f"{subject}_"]
    assert door.ok("GET", f"/schemas/ids/{first['id']}", fetchMaxId=True)["maxId"] >= second["id"]
    assert door.ok("GET", f"/schemas/ids/{first['id']}/schema") == respelt | record(a="int")
    assert door.ok("GET", "/schemas", subjectPrefix=subject, latestOnly=True, limit=1) == [second]
    assert door.ok("GET", "/subjects", subjectPrefix=f"{subject}%") == []


REORDERED = {
    "avro": [avro({"type": "int", **dict.fromkeys(keys, 1)}) for keys in ("xy", "yx")],
    "json": [jsonschema(dict.fromkeys(keys, "a")) for keys in (["title", "$comment"], ["$comment", "title"])],
    "protobuf": [proto(f"message A {{ int32 f{x} = {x}; int32 f{y} = {y}; }}") for x, y in ("12", "21")],
}


@pytest.mark.parametrize(("one", "other"), REORDERED.values(), ids=REORDERED)
def test_normalize_overlooks_order(door, subject, one, other):
    first = door.register(subject, one)
    assert door.error("POST", "/subjects/{}", subject, other) == 40403
    assert door.ok("POST", "/subjects/{}", subject, other, normalize="True") == first
    door.ok("PUT", "/config/{}", subject, {"normalize": True})
    assert door.register(subject, other) == first


def test_a_default_of_the_wrong_type_is_kept_and_counts_as_none(door, subject):
    door.register(subject, avro(record(a="int")))
    sloppy = avro(record(a="int", b=("string", None)))
    assert door.refusal(subject, sloppy) == 40901
    assert '"default":null' in door.register(f"{subject}_", sloppy)["schema"]


def test_soft_then_hard_delete(door, subject):
    id = door.register(subject, own(subject))["id"]
    version = "/subjects/{}/versions/1"
    assert door.error("DELETE", "/subjects/{}", subject, permanent=True) == 40405
    assert door.error("DELETE", version, subject, permanent=True) == 40407
    assert door.ok("DELETE", version, subject) == 1
    assert [door.error("DELETE", path, subject) for path in (version, "/subjects/{}")] == [40406, 40404]
    assert door.error("GET", version, subject) == 40401
    assert door.ok("GET", version, subject, deleted=True)["deleted"]
    assert door.ok("GET", f"/schemas/ids/{id}")["schemaType"] == "AVRO"
    assert door.ok("GET", "/subjects", subjectPrefix=subject, deleted_only=True) == [subject]

    again = door.register(subject, own(subject))
    assert (again["id"], again["version"]) == (id, 2)
    assert door.ok("GET", "/subjects", subjectPrefix=subject, deletedOnly=True) == []
    assert door.ok("GET", "/subjects/{}/versions", subject, deleted=True, deletedAsNegative=True) == [-1, 2]
    door.level(subject, "NONE")
    door.erase(subject)
    assert door.error("GET", f"/schemas/ids/{id}") == 40403
    assert door.error("GET", "/config/{}", subject) == 40408
    other = door.register(subject, own(subject, b="int"))
    assert other["id"] > id and other["version"] == 1


def test_config_and_mode_of_a_subject(door, subject):
    assert [door.error("GET", path, subject) for path in ("/config/{}", "/mode/{}")] == [40408, 40409]
    assert door.ok("GET", "/config/{}", subject, defaultToGlobal=True) == {"compatibilityLevel": "BACKWARD"}
    door.level(subject, "FULL")
    assert door.ok("DELETE", "/config/{}", subject) == {"compatibilityLevel": "FULL"}
    first = door.register(subject, own(subject))
    assert door.error("PUT", "/mode/{}", subject, {"mode": "IMPORT"}) == 42205
    assert door.refusal(subject, avro("int", id=5)) == 42205
    door.ok("PUT", "/mode/{}", subject, {"mode": "READONLY"})
    assert door.register(subject, own(subject)) == first
    assert door.refusal(subject, own(subject, b=("int", 0))) == 42205
    assert door.error("DELETE", "/subjects/{}", subject) == 42205
    assert door.error("PUT", "/config/{}", subject, {"compatibility": "NONE"}) == 42205


def test_concurrent_registrations_get_gapless_versions(door, subject):
    offers = [own(subject, **{f"f{n % 4}": ("int", 0)}) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        done = list(pool.map(lambda offer: door.register(subject, offer), offers))
    assert done[:4] == done[4:]
    assert sorted(entry["version"] for entry in done[:4]) == [1, 2, 3, 4]


def test_a_subject_is_a_job_that_the_native_api_only_reads(server, door, subject, app_name):
    http, job = server.http, f"/v1/apps/confluent/jobs/{quote(subject, safe='')}"
    door.register(subject, avro("int"))
    assert door.refusal(subject, avro("string")) == 40901
    assert http.get(f"{job}/versions/1").json()["contract"]["input"] == {"schema": "int", "format": "avro"}
    assert http.get("/v1/apps/confluent/submissions").json()["items"][0]["verdict"] == "incompatible"
    for method, path, body in [
        ("POST", f"{job}/versions", {"name": subject}),
        ("POST", f"{job}/versions?dryRun=true", {"name": subject}),
        ("POST", "/v1/apps/confluent/releases", {"release": "v1", "jobs": []}),
        ("POST", f"{job}/retire", {"workers": [1], "reason": "gone"}),
        ("PUT", "/v1/apps/confluent/config", {"retention": "1s"}),
        ("POST", "/v1/apps/confluent/deployments", {"environment": "production", "state": "stopped"}),
        ("POST", f"/v1/apps/{app_name}/jobs/a/versions", {"name": "a", "workerApp": "confluent"}),
    ]:
        answer = http.request(method, path, json=body)
        assert answer.status_code == 422 and "/confluent" in answer.json()["detail"], path
    door.ok("DELETE", "/subjects/{}", subject)
    assert http.get(job).json()["removed"]


REGISTER = "POST", "/subjects/{}/versions"
BAD = [
    (*REGISTER, avro("int", ruleSet={"domainRules": [{"name": "a"}]}), 42210),
    (*REGISTER, avro("int", schemaTagsToAdd=[{}]), 422),
    (*REGISTER, avro("int", schemaType="XML"), 42201),
    (*REGISTER, avro("int", version=7), 42201),
    (*REGISTER, avro("int", id=2**31), 42201),
    (*REGISTER, avro("int", references=[{"name": "a", "subject": "\0", "version": 1}]), 42201),
    (*REGISTER, avro({"type": "record", "name": "A", "namespace": 1, "fields": 3}), 42201),
    (*REGISTER, {"schema": "[" * 5000}, 42201),
    (*REGISTER, {"schema": '"\\ud800"'}, 42201),
    (*REGISTER, jsonschema("order.json"), 42201),
    (*REGISTER, jsonschema({"$ref": "order.json"}), 42201),
    (*REGISTER, proto("message A { \0 }"), 42201),
    (*REGISTER, {"schema": "////", "schemaType": "PROTOBUF"}, 42201),
    (*REGISTER, [], 42201),
    (*REGISTER, None, 42201),
    ("POST", "/subjects/:.team:a/versions", avro("int"), 42208),
    ("GET", "/subjects/%00/versions", None, 42208),
    ("GET", "/subjects/%ff/versions", None, 422),
    ("GET", "/subjects/{}/versions/99999999999", None, 42202),
    ("GET", "/schemas/ids/99999999999", None, 40403),
    ("GET", "/schemas/guids/%00", None, 40403),
    ("PUT", "/config/{}", {"compatibility": "SIDEWAYS"}, 42203),
    ("PUT", "/config/{}", {"compatibilityGroup": "major"}, 422),
    ("PUT", "/config/{}", {"defaultRuleSet": {"domainRules": [{}]}}, 42210),
    ("PUT", "/mode/{}", {"mode": "FORWARD"}, 42204),
    ("GET", "/exporters", None, 404),
    ("PATCH", "/config", None, 405),
]


def test_bad_input_and_what_is_not_served_get_the_protocols_errors(door, subject):
    assert [door.error(method, path, subject, body) for method, path, body, _ in BAD] == [c[-1] for c in BAD]
    for query in ({"limit": "1e9"}, {"deleted": "maybe"}, {"subjectPrefix": "\0"}):
        assert door.send("GET", "/subjects", **query).status_code == 422
    assert door.error("GET", "/schemas/ids/1", format="resolved") == 422
