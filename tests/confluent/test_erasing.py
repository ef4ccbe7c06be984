"""A permanent delete leaves no word of the schema."""

import base64
import gzip
import subprocess
import uuid
from contextlib import closing

import pytest

from confluent.door import Door, avro, jsonschema, proto, record, reference
from databases import new_database, rows_with
from scan.support import eventually
from servers import JOBCOMPAT, Server

# A schema with a field of that name, as a number or as text.
FORMATS = {
    "avro": lambda word, text=False: avro(record("Part", **{word: ("string", "") if text else ("int", 0)})),
    "json": lambda word, text=False: jsonschema(
        {"properties": {word: {"type": "string" if text else "integer"}}}
    ),
    "protobuf": lambda word, text=False: proto(
        f"message Part {{ {'string' if text else 'int32'} {word} = 1; }}"
    ),
}
USERS = {
    "avro": lambda name: avro(record(part="Part"), references=[reference("Part", name)]),
    "json": lambda name: jsonschema({"items": {"$ref": "part"}}, references=[reference("part", name)]),
    "protobuf": lambda name: proto(
        'import "p"; message U { Part p = 1; }', references=[reference("p", name)]
    ),
}


@pytest.fixture(scope="module")
def url(postgres_url):
    with new_database(postgres_url) as url:
        yield url


@pytest.fixture(scope="module")
def door(url):
    with closing(Server("--database", url)) as server:
        yield Door(server.http)


@pytest.fixture
def subject(subject):
    return subject.replace("/", "-")


@pytest.fixture
def word():
    return f"w{uuid.uuid4().hex}"


def pages(door, subject):
    job = f"/apps/confluent/jobs/{subject}"
    paths = ["/", "/apps/confluent", job, f"{job}/diff", f"{job}/diff?old=1"]
    paths += [f"/v1{job}{end}" for end in ("", "/overview", "/versions", "/versions/1")]
    for item in door.http.get("/v1/apps/confluent/submissions?limit=8").json()["items"]:
        paths += [f"/registrations/{item['id']}", f"/v1/apps/confluent/submissions/{item['id']}"]
    return "".join(door.http.get(path).raise_for_status().text for path in paths)


@pytest.mark.parametrize("schema", FORMATS.values(), ids=FORMATS)
def test_a_version_goes_from_everywhere(door, url, subject, word, schema):
    leak = schema(word) | {"metadata": {"properties": {"note": word}}}
    id = door.register(subject, leak)["id"]
    serialized = door.ok("GET", f"/schemas/ids/{id}", format="serialized")["schema"]
    assert door.refusal(subject, schema(word, text=True)) == 40901
    kept = door.register(subject, schema("kept"))
    assert word in pages(door, subject)

    door.erase_version(subject, 1)
    assert rows_with(url, word) == rows_with(url, serialized) == []
    shown = pages(door, subject)
    assert word not in shown and "kept" in shown
    assert door.ok("POST", "/subjects/{}", subject, schema("kept")) == kept
    assert door.refusal(subject, schema("kept", text=True)) == 40901


def test_a_subject_goes_from_an_export_and_can_begin_again(door, url, subject, word, tmp_path):
    door.register(subject, avro(record(**{word: "int"})))
    door.register(subject, avro(record(**{word: "long"})))
    door.erase(subject)
    assert word not in pages(door, subject)
    subprocess.run([JOBCOMPAT, "export", tmp_path / "all.gz", "--database", url], check=True)
    exported = gzip.decompress((tmp_path / "all.gz").read_bytes()).decode()
    assert subject in exported and word not in exported
    assert door.register(subject, avro("string"))["version"] == 1


def test_a_refusal_that_only_quotes_it_goes(door, url, subject, word):
    door.register(subject, jsonschema({"const": word}))
    assert door.refusal(subject, jsonschema({"type": "integer"})) == 40901
    door.register(subject, jsonschema({"type": "string"}))
    door.erase_version(subject, 1)
    assert rows_with(url, word) == []


@pytest.mark.parametrize("kind", FORMATS)
def test_other_subjects_lose_only_the_refusals_that_hold_it(door, url, subject, word, kind):
    other, unrelated = f"{subject}-other", word[::-1].join("u_")
    door.register(subject, FORMATS[kind](word))
    door.register(other, avro("boolean"))
    for offer in USERS[kind](subject), FORMATS[kind](word), FORMATS[kind](unrelated):
        assert door.refusal(other, offer) == 40901
    door.erase(subject)
    assert rows_with(url, word) == []
    assert rows_with(url, unrelated) != []


@pytest.mark.parametrize("soft", [False, True])
def test_a_schema_stays_until_its_last_version_goes(door, url, subject, word, soft):
    schema, other = FORMATS["avro"](word), f"{subject}-other"
    id = door.register(subject, schema)["id"]
    door.register(other, schema)
    if soft:
        door.ok("DELETE", "/subjects/{}", other)
    door.erase(subject)
    assert word in door.ok("GET", f"/schemas/ids/{id}")["schema"]
    assert door.find(other, schema, deleted=True) == 1
    assert word in door.http.get(f"/v1/apps/confluent/jobs/{other}/versions/1").text
    assert [
        row
        for row in rows_with(url, word)
        if row.startswith(("versions", "submissions")) and other not in row
    ] == []

    door.send("DELETE", "/subjects/{}", other)
    door.ok("DELETE", "/subjects/{}", other, permanent=True)
    assert rows_with(url, word) == []


def test_an_erased_schema_comes_back_whole_under_its_id(door, subject, word):
    door.register(f"{subject}-part", FORMATS["protobuf"](word))
    user = USERS["protobuf"](f"{subject}-part") | {"metadata": {"properties": {"a": "b"}}}
    first = door.register(subject, user, format="serialized")
    door.erase(subject)
    assert door.register(subject, user, format="serialized") == first
    assert b"Part" in base64.b64decode(first["schema"])
    assert door.ok("GET", f"/schemas/ids/{first['id']}")["schema"] == user["schema"]


def test_an_erased_id_is_not_given_to_another_text(door, subject, word):
    id = door.register(subject, jsonschema({"title": word, "type": "integer"}))["id"]
    door.erase(subject)
    reordered = jsonschema({"type": "integer", "title": word})
    assert door.register(subject, reordered, normalize=True)["id"] != id
    assert door.find(subject, reordered) == 1


def test_another_server_forgets_a_comment_though_the_id_is_back(door, url, subject, word, start_server):
    other = Door(start_server("--database", url).http)
    message = f"message M{subject[5:]} {{}}"
    path = f"/schemas/ids/{door.register(subject, proto(f'{message} // {word}'))['id']}"
    assert word in other.ok("GET", path)["schema"]
    door.erase(subject)
    door.register(subject, proto(message))
    eventually(lambda: word not in other.ok("GET", path)["schema"])
