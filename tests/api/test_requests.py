"""Names, pages and malformed requests."""

import json
import socket

import pytest

from api.scenario import App, checked, job, step
from jobcompat.api.inputs import MOST_BODY_BYTES

ODD_NAMES = ["a/b", "/a//b/", "a.b", "..", "a b", "100%", "a%2Fb", "a+b", "a?b#c", "größe/日本", "versions"]


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_name_can_be_a_step_of_a_path(server, app_name, name):
    app = App(server.http, name + app_name)
    app.register(job(name))
    assert app.latest() == {name: 1}
    assert app.get(f"jobs/{step(name)}/versions/1")["contract"]["name"] == name
    assert app.name in [entry["name"] for entry in server.http.get("/v1/apps?limit=1000").json()["items"]]


@pytest.mark.parametrize("name", ["%00", "a%0Ab", "%20a", "%FF", "%ED%A0%80", "a" * 256])
def test_a_malformed_name_is_named(server, name):
    assert checked(server.http.post(f"/v1/apps/{name}/releases", json={}), 422)["place"] == ["app"]
    assert checked(server.http.get(f"/v1/apps/shop/jobs/{name}"), 422)["place"] == ["id"]


def test_a_contract_must_have_the_id_in_the_path(app):
    problem = app.call("POST", "jobs/mail/versions", 422, job("mail") | {"id": "shop.mail"})
    assert problem["detail"] == "id: the contract's id is `shop.mail`, and the path names `mail`"


@pytest.mark.parametrize(
    "query", ["dryrun=true", "dry_run=true", "dryRun", "dryRun=yes", "dryRun=true&dryRun=false", "x=1", "%FF"]
)
def test_a_mistyped_query_never_publishes(app, query):
    checked(app.http.post(f"/v1/apps/{app.name}/jobs/mail/versions?{query}", json=job("mail")), 422)
    checked(app.http.post(f"/v1/apps/{app.name}/releases?{query}", json={"release": "r", "jobs": []}), 422)
    app.get("jobs", 404)


def test_a_write_with_no_dry_run_refuses_to_be_asked_for_one(app):
    app.register(job("mail"))
    app.call("POST", "jobs/mail/retire", 422, {"workers": [1], "reason": "Gone."}, dryRun=True)
    assert app.get("jobs/mail")["retired"] == []


def test_an_error_names_its_place(app):
    problem = app.release("r1", [job("mail"), job("report") | {"qeue": "slow"}], 422)
    assert problem == {
        "type": "about:blank",
        "title": problem["title"],
        "status": 422,
        "detail": "jobs[1].qeue: unknown key `qeue`; did you mean `queue`?",
        "cause": "unknown key `qeue`; did you mean `queue`?",
        "place": ["jobs", 1, "qeue"],
        "pointer": "/jobs/1/qeue",
    }
    unfinished = {"name": "mail", "input": {"schema": {}, "intent": {"to": "payload."}}}
    assert app.register(unfinished, 422)["pointer"] == "/input/intent/to"
    assert app.release("r1", [job("mail"), job("mail")], 422)["pointer"] == "/jobs/1/id"


BAD_BODIES = {
    "empty": b"",
    "yaml": b"name: mail",
    "a list": b"[]",
    "null": b"null",
    "not UTF-8": b'{"name": "\xff"}',
    "a duplicate key": b'{"name": "mail", "name": "mail"}',
    "NUL in a name": b'{"name": "mail", "queue": "\\u0000"}',
    "a lone surrogate": b'{"name": "mail", "input": {"schema": {"title": "\\ud800"}}}',
    "a lone surrogate twice": b'{"\\ud800": {"\\ud800": 1, "\\ud800": 1}}',
    "NaN": b'{"name": "mail", "input": {"schema": {"minimum": NaN}}}',
    "a huge number": b'{"name": "mail", "taskVersion": ' + b"9" * 5000 + b"}",
    "deep nesting": b"[" * 100_000 + b"]" * 100_000,
}


@pytest.mark.parametrize("body", BAD_BODIES.values(), ids=BAD_BODIES)
def test_a_malformed_body_stores_nothing(app, body):
    checked(app.http.post(f"/v1/apps/{app.name}/jobs/mail/versions", content=body), 422)
    app.get("jobs", 404)


def test_a_schema_keeps_what_postgres_text_cannot_hold(app):
    contract = job("mail", **{"a\0b": {"const": "\0"}, "big": {"maximum": 2**70}})
    app.register(contract)
    assert app.get("jobs/mail/versions/1")["contract"] == contract


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "application/x-www-form-urlencoded"}])
def test_a_body_is_json_whatever_its_content_type(app, headers):
    body = json.dumps(job("mail")).encode("utf-8-sig")
    checked(app.http.post(f"/v1/apps/{app.name}/jobs/mail/versions", content=body, headers=headers), 201)


def test_a_body_has_a_limit(server):
    body = b" " * (MOST_BODY_BYTES + 1)
    for content in (body, iter([body])):
        assert "32 MiB" in checked(server.http.post("/v1/compare", content=content), 413)["detail"]


def test_the_server_never_follows_a_reference(app, tmp_path):
    file = tmp_path / "schema.json"
    file.write_text('{"type": "object"}')
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"
        for target in (url, file.as_uri(), str(file)):
            for schema in (target, {"$ref": target}, {"$id": target, "items": {"$ref": "other.json"}}):
                contract = {"name": "mail", "input": {"schema": schema}}
                assert app.register(contract, 422)["pointer"].startswith("/input")
                checked(app.http.post("/v1/compare", json={"previous": [contract], "next": []}), 422)
        app.http.post("/v1/compare", json={"previous": [], "next": [job("mail", to={"$schema": url})]})
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_lists_come_in_pages(app):
    def walk(path, key):
        pages = [app.get(path, limit=2)]
        while pages[-1]["next"]:
            pages.append(app.get(path, limit=2, after=pages[-1]["next"]))
        return [[item[key] for item in page["items"]] for page in pages]

    for label in "123":
        app.release(label, [job(name) | {"scheduleIds": [label]} for name in ("d", "c", "12", "a/b")])
    assert walk("jobs", "id") == [["12", "a/b"], ["c", "d"]]
    assert walk("jobs/c/versions", "version") == [[1, 2], [3]]
    assert walk("releases", "release") == walk("submissions", "release") == [["3", "2"], ["1"]]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("jobs?limit=0", 422),
        (f"jobs?limit={'9' * 5000}", 422),
        ("jobs?after=%00", 422),
        ("releases?after=first", 422),
        (f"releases?after={'9' * 30}", 422),
        ("jobs/other", 404),
        ("jobs/mail/versions/2", 404),
        ("jobs/mail/versions/newest", 422),
        (f"jobs/mail/versions/{'9' * 30}", 422),
        (f"submissions/{'9' * 30}", 404),
        ("nothing", 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_read_is_a_problem_document(app, path, status):
    app.register(job("mail"))
    checked(app.http.get(f"/v1/apps/{app.name}/{path}"), status)


def test_a_wrong_method_is_told_the_right_ones(server):
    answer = server.http.get("/v1/compare")
    assert "POST" in checked(answer, 405)["detail"]
    assert "POST" in answer.headers["allow"]
