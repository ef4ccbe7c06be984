"""Storing and sending events, on real Postgres with a clock that the tests move."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from ipaddress import ip_network

import pytest
from sqlalchemy import update
from sqlalchemy.event import listen

from api.scenario import job, kinds
from jobcompat.contracts.parser import parse
from jobcompat.messages import Configure, Deployment, NewWebhook, Release, WorkerReport
from jobcompat.registry import config, deployments, worker_reports
from jobcompat.registry.db.database import connect
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import apps
from jobcompat.registry.releases.registration import register_release
from jobcompat.registry.webhooks import delivery, episodes, events, subscriptions
from jobcompat.registry.webhooks.outbox import announce
from jobcompat.registry.webhooks.watch import watch
from registry.team import blocking


class Shop:
    def __init__(self, engine):
        self.later = timedelta()
        self.store = Store(
            engine, shift=lambda now: now + self.later, webhook_networks=[ip_network("127.0.0.1")]
        )

    async def release(self, label, *jobs, app="shop", **more):
        release = parse({"release": label, "jobs": [*jobs], **more}, Release)
        return await register_release(self.store, app, release)

    async def deploy(self, label, **more):
        assert await deployments.record(self.store, "shop", Deployment("production", label, **more))

    async def report(self, label, **more):
        said = {"environment": "production", "pool": "default", "release": label, "worker": "host:1"}
        await worker_reports.record(self.store, "shop", parse(said | more, WorkerReport))

    async def listen(self, url, **more):
        self.id = (await subscriptions.add(self.store, "shop", NewWebhook(url, **more))).id

    async def test(self):
        await subscriptions.try_out(self.store, "shop", self.id)

    async def wait(self, **time):
        """Two servers do their rounds at once."""
        self.later += timedelta(**time)
        await asyncio.gather(watch(self.store), watch(self.store))
        await asyncio.gather(delivery.deliver(self.store, self.id), delivery.deliver(self.store, self.id))

    async def webhook(self):
        return (await subscriptions.list_webhooks(self.store, "shop")).items[0]


@pytest.fixture
def play(database_url):
    async def played(scenario):
        async with connect(database_url) as engine:
            shop = Shop(engine)
            await shop.release("r1", job(), kinds("a", "b"))
            await scenario(shop)

    return lambda scenario: asyncio.run(played(scenario))


def test_an_event_is_tried_again_under_its_id_until_it_arrives(play, receive):
    receiver = receive(500, 307)

    @play
    async def _(shop):
        await shop.listen(receiver.url)
        await shop.test()
        counts = []
        for minutes in 0, 0, 1, 1, 6, 6000:
            await shop.wait(minutes=minutes)
            counts.append(len(receiver.requests))
        assert counts == [1, 1, 2, 2, 3, 3]
        assert ((found := await shop.webhook()).waiting, found.last_outcome) == (0, "answered 204")

    assert len({(headers["webhook-id"], body) for headers, body in receiver.requests}) == 1
    assert len({headers["webhook-timestamp"] for headers, _ in receiver.requests}) == 3


def test_it_is_given_up_after_ten_attempts_and_later_forgotten(play, receive):
    receiver = receive(*[500] * 20)

    @play
    async def _(shop):
        await shop.listen(receiver.url)
        await shop.test()
        for _ in range(12):
            await shop.wait(days=3)
        assert (len(receiver.requests), (await shop.webhook()).given_up) == (10, 1)
        await delivery.forget_old_events(shop.store)
        assert (await shop.webhook()).given_up == 0


def test_a_410_turns_it_off_until_the_next_test(play, receive):
    receiver = receive(410)

    @play
    async def _(shop):
        await shop.listen(receiver.url)
        await shop.test()
        await shop.wait()
        await shop.release("r2", job("mail", "to"), kinds("a", "b"))
        await shop.wait(days=1)
        assert ((await shop.webhook()).is_gone, len(receiver.requests)) == (True, 1)
        await shop.test()
        await shop.wait()
        assert ((await shop.webhook()).is_gone, len(receiver.requests)) == (False, 2)


def test_what_a_server_had_in_hand_as_it_died_is_sent_again(play, receive):
    receiver = receive()
    receiver.gate.clear()

    @play
    async def _(shop):
        await shop.listen(receiver.url)
        await shop.test()
        dying = asyncio.create_task(delivery.deliver(shop.store, shop.id))
        while not receiver.requests:
            await asyncio.sleep(0.01)
        dying.cancel()
        receiver.gate.set()
        await shop.wait(seconds=10)
        assert len(receiver.requests) == 1
        await shop.wait(minutes=1)
        assert (len(receiver.requests), (await shop.webhook()).waiting) == (2, 0)


def test_an_event_falls_with_its_transaction(play, receive):
    @play
    async def _(shop):
        await shop.listen(receive().url)
        with pytest.raises(ZeroDivisionError):
            async with shop.store.write(["shop"], None) as tx:
                await announce(tx, "shop", lambda _: [events.test("shop")])
                raise ZeroDivisionError
        assert (await shop.webhook()).waiting == 0


@pytest.mark.parametrize("host", ["localhost", "2130706433"])
def test_a_name_that_leads_to_a_private_address_gets_no_connection(play, receive, host):
    receiver = receive()

    @play
    async def _(shop):
        await shop.listen(receiver.url.replace("127.0.0.1", host))
        shop.store = replace(shop.store, webhook_networks=())
        await shop.test()
        await shop.wait()
        assert (await shop.webhook()).last_outcome.startswith("not sent: the address is not a public one")

    assert not receiver.requests


def test_a_hold_that_runs_out_is_told_once(play, receive):
    receiver = receive()

    @play
    async def _(shop):
        async with shop.store.write(["shop"], None) as tx:
            await tx.db.execute(update(apps).values(config={"retention": "14d"}))
        await shop.listen(receiver.url, events=("hold.ended",))
        await shop.deploy("r1")
        await shop.release("r2", job(), kinds("a") | {"reads": [kinds("a", "b")["input"]]})
        await shop.deploy("r2")
        for days in 1, 12:
            await shop.wait(days=days)
        assert not receiver.requests
        for days in 2, 1:
            await shop.wait(days=days)

    (event,) = receiver.events()
    assert (event["type"], event["data"]["job"], event["data"]["version"]) == ("hold.ended", "sync", 2)
    assert event["text"].endswith(event["data"]["nextStep"])


async def hold_up(shop, url):
    """The workers of r1 run, and do not read the schema that r2 adds."""
    await shop.listen(url, events=("hold.ended",))
    await shop.deploy("r1")
    await shop.release(
        "r2", job(), kinds("a", "b") | {"reads": [kinds(*each)["input"] for each in ("ab", "c")]}
    )
    await shop.wait()


def test_a_hold_does_not_end_with_a_stop_of_the_old_release(play, receive):
    receiver = receive()

    @play
    async def _(shop):
        await hold_up(shop, receiver.url)
        counts = []
        for label in None, "r1", None, "r2", None, "r2":
            await shop.deploy(label, state="finished" if label else "stopped")
            await shop.wait(seconds=31)
            counts.append(len(receiver.requests))
        assert counts == [0, 0, 0, 1, 1, 1]


def test_a_hold_does_not_end_with_another_environment_or_with_its_task(play, receive):
    receiver = receive()

    @play
    async def _(shop):
        await hold_up(shop, receiver.url)
        await config.configure(shop.store, "shop", None, Configure(environments=("production", "eu")))
        await shop.wait(seconds=31)
        assert not receiver.requests
        refused = (await shop.release("r3", job())).report
        given = [{"key": finding.key, "reason": "It is unused."} for finding in blocking(refused)]
        assert (await shop.release("r3", job(), acknowledge=given)).stored
        await shop.wait(seconds=31)
        assert not receiver.requests


def test_stray_workers_and_parked_jobs_are_told_however_soon_they_are_over(play, receive):
    receiver = receive()

    @play
    async def _(shop):
        await shop.listen(receiver.url)
        await shop.deploy("r1")
        for label, parked in ("r1", 0), ("r0", 0), ("r0", 4), ("r0", None), ("r0", 5), ("r1", 0):
            await shop.report(label, parked=parked)
        for _ in range(2):
            await shop.report("r1", parked=0, parkedJobs={"sync": "2020-01-01T00:00:00Z"})
        await shop.report("r1", parked=0)
        await shop.deploy("r1")
        await shop.wait()

    (differ,), parked = receiver.events("workers.differ"), receiver.events("jobs.parked")
    assert "run `r0`, which is not registered, and the records have `r1`" in differ["text"]
    assert differ["data"]["workers"] == 1
    assert sorted((each["data"]["count"], each["data"]["jobs"]) for each in parked) == [
        (0, ["sync"]),
        (4, []),
    ]


def test_a_stray_is_told_again_only_after_silence_or_a_record_of_it(play, receive):
    @play
    async def _(shop):
        async def told_after(seconds):
            shop.later += timedelta(seconds=seconds)
            await shop.report("r2")
            return (await shop.webhook()).waiting

        await shop.release("r2", job(), kinds("a", "b"))
        await shop.report("r2")
        await shop.listen(receive().url)
        assert [await told_after(seconds) for seconds in (0, 90, 90, 90, 121)] == [1, 1, 1, 1, 2]
        await shop.deploy("r1")
        assert await told_after(0) == 2
        await shop.deploy("r2")
        assert await told_after(0) == 2
        await shop.deploy("r1")
        assert [await told_after(0), await told_after(0)] == [3, 3]


def test_an_ordinary_deploy_raises_no_alarm(play, receive, monkeypatch):
    @play
    async def _(shop):
        async def finish_first(*arguments):
            await shop.deploy("r2")
            await tell(*arguments)

        await shop.listen(receive().url)
        await shop.deploy("r1")
        await shop.release("r2", job(), kinds("a", "b"))
        await shop.deploy("r2", state="started")
        for label in "r1", "r2":
            await shop.report(label, parked=0)
        # The end is recorded while the last report of an old worker is being stored.
        tell = episodes.tell
        monkeypatch.setattr(episodes, "tell", finish_first)
        await shop.report("r1")
        assert (await shop.webhook()).waiting == 0


def test_a_report_that_is_rolled_back_tells_nothing(play, receive, monkeypatch):
    async def fail_after(*arguments):
        await announce(*arguments)
        raise ZeroDivisionError

    @play
    async def _(shop):
        await shop.listen(receive().url)
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(episodes, "announce", fail_after)
            await shop.report("r0", parked=1)
        assert (await shop.webhook()).waiting == 0
        await shop.report("r0", parked=1)
        assert (await shop.webhook()).waiting == 2


def test_of_reports_that_come_together_one_tells_and_none_waits_for_the_app(play, receive):
    @play
    async def _(shop):
        await shop.listen(receive().url)
        for episode in range(1, 6):
            async with shop.store.write(["shop"], None):
                await asyncio.gather(
                    *(shop.report("r0", worker=f"w{n}", parked=n % 2 or None) for n in range(16))
                )
            assert (await shop.webhook()).waiting == 2 * episode
            await shop.report("r0", parked=0)
            shop.later += timedelta(minutes=3)


def test_a_report_takes_no_statement_for_webhooks_where_there_is_none(play):
    @play
    async def _(shop):
        statements = []
        listen(shop.store.engine.sync_engine, "before_cursor_execute", lambda *of: statements.append(of[2]))
        await shop.report("r0", parked=1)
        assert len(statements) == 3, "the time, the report and the parked jobs"


def test_nothing_is_told_of_another_app(play, receive):
    receiver = receive()

    @play
    async def _(shop):
        await shop.listen(receiver.url)
        await shop.release("p1", kinds("b") | {"workerApp": "shop"}, app="hidden")
        assert not (await shop.release("r2", job(), kinds("a"))).stored
        await shop.wait()

    ((_, body),) = receiver.requests
    assert b"PAYLOAD_REJECTED" in body
    assert b"hidden" not in body
