"""Postgres is killed or frozen under servers that go on running."""

from concurrent.futures import ThreadPoolExecutor

from api.scenario import checked
from faults.tools import (
    frozen,
    hold_last_statement,
    releasing,
    send_release,
    session,
    stored_releases,
    until,
    waiting,
)


def recover(servers):
    until(lambda: all(server.http.get("/health").is_success for server in servers))


def test_a_kill_among_writes_loses_none_that_was_confirmed(postgres, pair, app_name):
    with releasing(pair[0], [f"{app_name}-{n}" for n in range(4)]) as (confirmed, writers):
        postgres.kill()
        assert {writer.result() for writer in writers} == {503}
    recover(pair)
    for app, numbers in confirmed.items():
        # The last may have been stored and not confirmed. Sending it again is safe either way.
        last = len(numbers) + 1
        assert stored_releases(pair[1], app) in (numbers, [*numbers, last])
        assert send_release(pair[0], app, last) in (200, 201)
        assert stored_releases(pair[1], app) == [*numbers, last]


def test_a_kill_in_the_middle_of_a_release_leaves_none_of_it(postgres, pair, app_name):
    assert send_release(pair[0], app_name, 1) == 201
    with ThreadPoolExecutor() as pool, session(postgres.url) as sql:
        hold_last_statement(sql)
        write = pool.submit(send_release, pair[0], app_name, 2)
        until(lambda: waiting(sql))
        postgres.kill()
        assert write.result() == 503
    recover(pair)
    assert stored_releases(pair[0], app_name) == [1]


def test_while_it_is_frozen_the_answer_is_503_also_in_the_middle_of_a_statement(postgres, pair, app_name):
    server = pair[0]
    assert send_release(server, app_name, 1) == 201
    with ThreadPoolExecutor(40) as pool, session(postgres.url) as sql:
        hold_last_statement(sql)
        write = pool.submit(send_release, server, app_name, 2)
        until(lambda: waiting(sql))
        with frozen(postgres.pid):
            queued = [pool.submit(send_release, server, app_name, number) for number in range(3, 8)]
            # More than there are connections.
            reads = [pool.submit(server.http.get, "/v1/apps") for _ in range(30)]
            assert {each.result() for each in (write, *queued)} == {503}
            assert {read.result().status_code for read in reads} == {503}
            checked(server.http.get("/health"), 503)
            checked(server.http.get("/health/live"), 200)
    recover(pair)
    assert send_release(server, app_name, 9) == 201
    assert stored_releases(pair[1], app_name) == [1, 9]
