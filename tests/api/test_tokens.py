"""Tokens and the audit log, on two servers that share a database."""

import json
import os
import subprocess
from itertools import count

import asyncpg
import httpx
import pytest

from api.scenario import App, checked, job, kinds, new_token, signed
from databases import execute, rows_with
from scan.support import eventually
from servers import JOBCOMPAT


class Registry:
    def __init__(self, servers):
        self.servers, self.http, self._numbers, self._clients = servers, servers[0].http, count(), []
        self.http.headers.update(signed("secret"))

    def token(self, role, **more):
        return new_token(self.http, f"{role}-{next(self._numbers)}", role, **more)

    def app(self, name, secret, server=0):
        self._clients.append(
            httpx.Client(base_url=self.servers[server].url, headers=signed(secret), trust_env=False)
        )
        return App(self._clients[-1], name)

    def run(self, *arguments):
        variables = os.environ | {"JOBCOMPAT_URL": self.servers[0].url, "JOBCOMPAT_TOKEN": "secret"}
        return subprocess.run([JOBCOMPAT, *arguments], env=variables, capture_output=True, text=True)

    def close(self):
        for client in self._clients:
            client.close()


@pytest.fixture
def registry(database_url, start_server):
    registry = Registry(
        [start_server("--database", database_url, JOBCOMPAT_ADMIN_TOKEN="secret") for _ in range(2)]
    )
    yield registry
    registry.close()


def test_a_secret_is_shown_once_and_dies_on_every_server(registry, database_url):
    made = registry.run(
        "token", "create", "shop-ci", "--role", "publish", "--app", "shop", "--expires-in", "90d"
    )
    secret = made.stdout.strip()
    assert "shop-ci: publish for shop; expires" in made.stderr
    apps = [registry.app("shop", secret, server) for server in (0, 1)]
    apps[0].register(job())
    assert apps[1].get("jobs/mail/versions/1")["createdBy"] == "shop-ci"

    assert "revoked" in registry.run("token", "revoke", "shop-ci").stdout
    assert all(eventually(lambda app=app: app.http.get("/v1/apps").status_code == 401) for app in apps)
    again = registry.run("token", "create", "shop-ci", "--role", "admin")
    assert (again.returncode, again.stdout) == (2, "")
    shown = registry.run("token", "list", "--format", "json").stdout, registry.run("audit").stdout
    assert [token["name"] for token in json.loads(shown[0])["items"]] == ["shop-ci"]
    assert "admin  revoked-token" in shown[1]
    assert rows_with(database_url, secret) == []
    assert secret not in str([*shown, *(server.errors for server in registry.servers)])

    brief = registry.app("shop", registry.token("read", expiresIn="1s"))
    assert eventually(lambda: brief.http.get("/v1/apps").status_code == 401)
    checked(registry.http.post("/v1/tokens", json={"name": "admin", "role": "read"}), 409)


def test_a_publisher_sees_and_binds_another_app_only_where_its_token_sends_there(registry):
    App(registry.http, "mailer").register({"name": "mail", "reads": [job()["input"]]})
    sent = job() | {"workerApp": "mailer"}
    alone = registry.app("shop", registry.token("publish", apps=["shop"]))
    alone.register(sent, 403, dryRun="true")
    alone.release("r1", [sent], 403)
    alone.call("POST", "plan", 403, {"jobs": [sent]})
    alone.call("POST", "jobs/mail/plan", 403, sent)

    linked = registry.app("shop", registry.token("publish", apps=["shop"], sendsTo=["mailer"]))
    linked.register(sent)
    App(linked.http, "mailer").get("jobs", 403)
    assert [app["name"] for app in linked.http.get("/v1/apps").json()["items"]] == ["shop"]

    reader = registry.app("shop", registry.token("read", apps=["shop"]))
    reader.register(job("fax"), 200, dryRun="true")
    reader.register(job("fax"), 403, dryRun="false")


def test_the_log_says_who_did_what_and_cannot_be_changed(registry, database_url):
    app = registry.app("shop", registry.token("admin", apps=["shop"]))
    app.release("r1", [kinds("a", "b")])
    app.force("r2", [kinds("a")])
    app.deploy("r2")
    app.retire("sync", payloads=[1])
    app.configure(retention="30d")
    entries = app.get("audit")["items"][::-1]
    assert [e["action"] for e in entries] == [
        "registered",
        "registered",
        "acknowledged",
        "deployed",
        "retired",
        "configured",
    ]
    assert {entry["by"] for entry in entries} == {"admin-0"}
    assert entries[1]["detail"]["versions"] == {"sync": 2}
    assert entries[2]["detail"]["reason"] == "It is intended."
    for statement in ("DELETE FROM audit", "UPDATE audit SET created_by = NULL", "TRUNCATE audit"):
        with pytest.raises(asyncpg.RaiseError, match="append-only"):
            execute(database_url, statement)


def test_no_token_is_made_where_none_would_be_asked_for(server):
    assert (
        "JOBCOMPAT_ADMIN_TOKEN"
        in checked(server.http.post("/v1/tokens", json={"name": "a", "role": "read"}), 409)["detail"]
    )
