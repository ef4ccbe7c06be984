"""Servers whose clocks are wrong. All go by Postgres's."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from api.scenario import App, checked, codes, kinds, new_token, signed


@pytest.fixture
def start_with_clock(database_url, start_server):
    preload = subprocess.check_output(["faketime", "-f", "+0", "printenv", "LD_PRELOAD"], text=True).strip()

    def start(offset):
        clock = {"LD_PRELOAD": preload, "FAKETIME": offset, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        http = start_server("--database", database_url, JOBCOMPAT_ADMIN_TOKEN="secret", **clock).http
        http.headers.update(signed("secret"))
        return http

    return start


def test_a_wrong_clock_ends_no_retention_no_token_and_no_sign_in(start_with_clock):
    slow, fast = start_with_clock("-2h"), start_with_clock("+2h")
    app = App(slow, "shop")
    app.release("r1", [kinds("a", "b")])
    app.configure(retention="1h")
    app.release("r2", [kinds("a") | {"reads": [kinds("a", "b")["input"]]}])
    app.deploy("r1")
    app.deploy("r2")
    stored = datetime.fromisoformat(app.get("releases")["items"][0]["createdAt"])
    assert abs(datetime.now(UTC) - stored) < timedelta(minutes=30)
    for http in slow, fast:
        assert codes(App(http, "shop").release("r3", [kinds("a")], 409)) == {"PAYLOAD_REJECTED"}

    token = new_token(slow, "ci", "read", expiresIn="1h")
    checked(fast.get("/v1/apps", headers=signed(token)), 200)

    cookie = fast.post("/sign-in", data={"token": "secret"}).headers["set-cookie"].partition(";")[0]
    page = slow.get("/apps/shop", headers={"Authorization": "", "Cookie": cookie})
    assert (page.status_code, "hour" in page.text) == (200, False)
