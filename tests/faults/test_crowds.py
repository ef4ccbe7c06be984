"""Many writers at once."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest

from api.scenario import App, job
from faults.tools import hold_app, hold_last_statement, send_release, session, stored_releases, until, waiting
from jobcompat.registry.db.database import connect
from jobcompat.registry.db.locks import Busy
from jobcompat.registry.db.store import Store


def test_two_servers_give_gapless_versions_and_no_conflicting_pair(pair, app_name):
    def register(server, number):
        # Each suits version 1, and none suits one that has the other type.
        contract = job("mail", "to", extra={"type": ("string", "integer")[number % 2]}) | {
            "taskVersion": f"v{number}"
        }
        return server.http.post(f"/v1/apps/{app_name}/jobs/mail/versions", json=contract)

    app = App(pair[0].http, app_name)
    app.register(job("mail", "to"))
    one, other = pair
    with ThreadPoolExecutor(32) as pool:
        answers = dict(enumerate(pool.map(register, cycle([one, one, other, other]), range(32))))
    assert sorted(answer.status_code for answer in answers.values()) == [201] * 16 + [409] * 16
    accepted = {answer.json()["version"]: n for n, answer in answers.items() if answer.is_success}
    assert sorted(accepted) == list(range(2, 18))
    assert len({number % 2 for number in accepted.values()}) == 1
    for version, number in accepted.items():
        assert app.get(f"jobs/mail/versions/{version}")["contract"]["taskVersion"] == f"v{number}"


def test_a_crowd_that_waits_for_one_app_stalls_no_other(postgres, pair, app_name):
    server, crowd = pair[0], range(1, 41)
    with ThreadPoolExecutor(len(crowd)) as pool, session(postgres.url) as sql:
        hold_app(sql, app_name)
        writes = [pool.submit(send_release, server, app_name, number) for number in crowd]
        until(lambda: waiting(sql))
        for number in range(1, 6):
            assert send_release(server, f"{app_name}-other", number) == 201
        assert (waiting(sql), any(write.done() for write in writes)) == (1, False)
    assert {write.result() for write in writes} == {201}
    assert stored_releases(server, app_name) == list(crowd)


@pytest.mark.parametrize("holder", ["this server", "another server"])
def test_a_write_does_not_wait_for_ever(postgres, app_name, holder):
    async def scenario():
        async with connect(postgres.url) as engine:
            store = Store(engine, wait=0.1)
            async with (store if holder == "this server" else Store(engine)).write([app_name], None):
                with pytest.raises(Busy):
                    await store.write(["a-free-app", app_name], None).__aenter__()
            async with store.write(["a-free-app", app_name], None):
                pass

    asyncio.run(scenario())


def test_health_does_not_wait_for_the_connections_that_requests_have_taken(postgres, pair, app_name):
    server, apps = pair[0], [f"{app_name}-{number}" for number in range(20)]
    with ThreadPoolExecutor(len(apps)) as pool, session(postgres.url) as sql:
        hold_last_statement(sql)
        writes = [pool.submit(send_release, server, app, 1) for app in apps]
        until(lambda: waiting(sql) == len(apps))
        assert server.http.get("/health").status_code == 200
    assert {write.result() for write in writes} == {201}
