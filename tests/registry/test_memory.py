"""What a server keeps between requests never changes an answer. A new server has kept nothing."""

from dataclasses import replace
from unittest.mock import patch

import pytest
from msgspec import convert
from sqlalchemy import text

from jobcompat.checks.history.can_i_deploy import changes_of
from jobcompat.messages import Deployment, Release
from jobcompat.registry import deployments
from jobcompat.registry.db.store import Store
from jobcompat.registry.releases.registration import register_release
from registry.team import blocking, codes, job

MAIL = job("a", name="mail")


def elsewhere(team):
    return replace(team, store=Store(team.store.engine, shift=team.store.shift))


def gate(team, label, **more):
    """The report, and the jobs that were judged for it."""
    deployment, judged = Deployment("production", label, **more), set()

    def watched(*arguments):
        changes = changes_of(*arguments)
        judged.update(each.id for each in changes)
        return changes

    with patch("jobcompat.registry.gate.changes_of", watched):
        report = team.call(deployments.can_i_deploy, deployment)
    assert report == elsewhere(team).call(deployments.can_i_deploy, deployment)
    return report, judged


def writers_of(report):
    return {pair.writer for each in report.jobs if each.id == "sync" for pair in each.pairs}


@pytest.fixture
def settled(team):
    """The payloads of the first version of `sync` count, and its report is kept."""
    team.ship("r1", job("a", "ab"), MAIL)
    team.ship("r2", job("ab"), MAIL)
    team.register("r3", job("ab"), job("a", "ab", name="mail"))
    assert gate(team, "r3")[1] == {"sync", "mail"}
    return team


def test_the_gate_judges_only_what_a_deploy_changes(settled):
    report, judged = gate(settled, "r3")
    assert (judged, writers_of(report)) == ({"mail"}, {"1", "next"})
    settled.start("r3")
    assert gate(settled, "r3")[1] == {"mail"}
    settled.record("r3")
    gate(settled, "r3")
    assert gate(settled, "r3")[1] == set()
    assert gate(settled, "r1")[1] == {"sync", "mail"}


def test_another_servers_retirement_is_seen(settled):
    elsewhere(settled).retire("sync", payloads=(1,))
    assert writers_of(gate(settled, "r3")[0]) == set()


def test_retention_ends_a_version_with_no_write(settled):
    elsewhere(settled).configure(retention="1h")
    settled.wait(minutes=59)
    assert writers_of(gate(settled, "r3")[0]) == {"1", "next"}
    settled.wait(minutes=1)
    assert writers_of(gate(settled, "r3")[0]) == set()


@pytest.mark.parametrize("comes_back", ["recorded", "heard"])
def test_a_release_that_comes_and_goes_between_two_questions_is_seen(settled, comes_back):
    settled.configure(retention="1h")
    settled.wait(hours=2)
    assert writers_of(gate(settled, "r3")[0]) == set()
    other = elsewhere(settled)
    other.record("r1") if comes_back == "recorded" else other.report("r1")
    other.record("r2")
    assert writers_of(gate(settled, "r3")[0]) == {"1", "next"}


def test_a_new_sender_is_seen(settled):
    sender = elsewhere(settled).other("sender")
    sender.force("s1", job("c", workerApp=settled.name))
    sender.record("s1")
    assert gate(settled, "r3")[1] == {"sync", "mail"}


def test_records_that_a_restore_took_back_are_forgotten(settled):
    async def take_back():
        async with settled.store.engine.begin() as db:
            last = "UPDATE apps SET serial = serial - 2 WHERE name = :name RETURNING id, serial"
            app = (await db.execute(text(last), {"name": settled.name})).one()
            await db.execute(
                text(f"DELETE FROM deployments WHERE app_id = {app.id} AND serial > {app.serial}")
            )

    settled.run(take_back())
    settled.wait(seconds=1)
    elsewhere(settled).record("r1")
    assert gate(settled, "r2")[1] == {"sync", "mail"}


@pytest.mark.parametrize(
    "write",
    [
        lambda team: team.retire("sync", payloads=(1,)),
        lambda team: team.configure(retention="1s"),
        lambda team: team.configure("sync", retention="1s"),
    ],
)
def test_a_dry_run_sees_another_servers_write(team, write):
    def dry_run():
        return team.call(register_release, convert({"jobs": [job("b")]}, Release), dry_run=True).report

    team.ship("r1", job("a", "ab"))
    team.ship("r2", job("b", "ab"))
    team.wait(minutes=1)
    assert blocking(dry_run()) == blocking(dry_run()) != []
    write(elsewhere(team))
    assert codes(dry_run()) == set()
