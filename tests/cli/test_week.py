"""A team's week with a registry, over HTTP, from source and with default settings but for `retention`."""

import re
import time

import pytest

HEAD = "from celery import shared_task\n"
BREW = "@shared_task\ndef brew(cup): ...\n"
SWEET = "@shared_task\ndef brew(cup, sugar=0): ...\n"
GRIND = "@shared_task\ndef grind(beans): ...\n"
RENAMED = "@shared_task\ndef boil(cup): ...\n"


class Team:
    def __init__(self, run, write, url, app):
        self._run, self._write = run, write
        self._variables = {"JOBCOMPAT_URL": url, "JOBCOMPAT_APP": app, "JOBCOMPAT_ENVIRONMENT": "production"}

    def ask(self, command, status=0):
        result = self._run(*command.split(), **self._variables)
        assert result.exit_code == status, result.output
        return result.output

    def merge(self, label, tasks, *calls, status=0, more=""):
        """The pull request and the registration give one verdict."""
        self._write("mill/__init__.py", "")
        self._write(
            "mill/tasks.py", HEAD + tasks + "def view():\n    pass\n" + "".join(f"    {c}\n" for c in calls)
        )
        self.ask(f"check . {more}", status)
        return self.ask(f"register . --release {label} {more}", status)

    def deploy(self, label, more=""):
        self.ask(f"deployment --release {label} --state started {more}")
        self.ask(f"deployment --release {label} {more}")

    def ship(self, label, *source, **more):
        self.merge(label, *source, **more)
        self.deploy(label)


@pytest.fixture
def team(run, write, server, app_name):
    team = Team(run, write, server.url, app_name)
    assert "`retention` is forever" in team.merge("r0", BREW, "brew.delay(1)")
    team.ask("deployment --release r0")
    team.ask("config --retention 14d")
    return team


def accepting(refusal):
    return " ".join(re.findall(r"--acknowledge \w+", refusal)) + " --reason meant"


def test_the_week(team):
    # A new task takes two releases. The first can be rolled back, since nothing calls the task.
    refusal = team.merge("r1", BREW + GRIND, "brew.delay(1)", "grind.delay(1)", status=1)
    assert "error[NO_WORKER_READY]" in refusal and "`retention` is forever" not in refusal
    team.ship("r1", BREW + GRIND, "brew.delay(1)")
    team.ask("can-i-deploy --release r0")
    team.ship("r2", BREW + GRIND, "brew.delay(1)", "grind.delay(1)")
    team.ask("can-i-deploy --release r0", 1)

    # A new parameter, in two merges within the hour.
    team.merge("r3", SWEET + GRIND, "brew.delay(1, sugar=1)", "grind.delay(1)", status=1)
    team.merge("r3", SWEET + GRIND, "brew.delay(1)", "grind.delay(1)")
    assert "Deploy r3 first" in team.merge(
        "r4", SWEET + GRIND, "brew.delay(1, sugar=1)", "grind.delay(1)", status=1
    )
    team.deploy("r3")
    team.merge("r4", SWEET + GRIND, "brew.delay(1, sugar=1)", "grind.delay(1)")

    # A hotfix from what runs, while r4 waits. Then r4 goes out after all.
    team.ship("hotfix", SWEET + GRIND, "brew.delay(1)", "grind.delay(1)")
    team.ship("r5", SWEET + GRIND, "brew.delay(1, sugar=1)", "grind.delay(1)")

    # A revert of the call passes, and one of the parameter does not.
    team.merge("r6", BREW + GRIND, "brew.delay(1)", "grind.delay(1)", status=1)
    team.ship("r6", SWEET + GRIND, "brew.delay(1)", "grind.delay(1)")

    # A rename, with the code that the refusal gives.
    boil = SWEET.replace("brew", "boil")
    pin = re.search(
        r"`(name=.*?)`", team.merge("r7", boil + GRIND, "boil.delay(1)", "grind.delay(1)", status=1)
    )[1]
    boil = boil.replace("@shared_task", f"@shared_task({pin})")
    team.ship("r7", boil + GRIND, "boil.delay(1)", "grind.delay(1)")

    # A deletion: the calls go, `retention` passes, the function goes.
    team.merge("r8", boil, "boil.delay(1)", status=1)
    team.ship("r8", boil + GRIND, "boil.delay(1)")
    assert "wait until" in team.merge("r9", boil, "boil.delay(1)", status=1)
    team.ask("config --retention 1s")
    time.sleep(1.1)
    team.ship("r9", boil, "boil.delay(1)")


def test_the_call_of_a_new_task_waits_for_the_release_that_brings_it(team):
    team.merge("r1", BREW + GRIND, "brew.delay(1)")
    assert "Deploy r1 first" in team.merge("r2", BREW + GRIND, "brew.delay(1)", "grind.delay(1)", status=1)


@pytest.mark.parametrize(
    ("tasks", "calls"),
    [
        (BREW + GRIND, ["brew.delay(1)", "grind.delay(1)"]),
        ("@shared_task\ndef brew(mug, spoon): ...\n", ["brew.delay(mug=1, spoon=2)"]),
        (RENAMED, ["boil.delay(1)"]),
        (GRIND, []),
    ],
)
class TestAnAcknowledgedBreak:
    @pytest.fixture(autouse=True)
    def registered(self, team, tasks, calls):
        team.merge("r1", tasks, *calls, more=accepting(team.merge("r1", tasks, *calls, status=1)))

    def test_holds_at_the_gate(self, team):
        team.ask("can-i-deploy --release r1 --role worker")
        team.deploy("r1")

    def test_does_not_hold_up_a_hotfix(self, team):
        team.ship("hotfix", BREW, "brew.delay(1)")


def test_a_team_that_deploys_by_role_is_only_warned_and_the_gate_keeps_the_order(team):
    team.deploy("r0", "--role producer")
    assert "warning[NO_WORKER_READY]" in team.merge("r1", BREW + GRIND, "brew.delay(1)", "grind.delay(1)")
    team.ask("can-i-deploy --release r1 --role producer", 1)
    team.deploy("r1", "--role worker")
    team.deploy("r1", "--role producer")


def test_a_periodic_task_comes_and_goes_with_its_schedule(team):
    periodic = (
        GRIND + "CELERY_BEAT_SCHEDULE = {'n': {'task': 'mill.tasks.grind', 'schedule': 9, 'args': [1]}}\n"
    )
    team.ship("r1", BREW + periodic, "brew.delay(1)")
    team.ask("can-i-deploy --release r0")
    team.ship("r2", BREW, "brew.delay(1)")


def test_a_task_that_never_had_a_caller_takes_one_acknowledgement(team):
    team.ship("r1", BREW + GRIND, "brew.delay(1)")
    refusal = team.merge("r2", BREW, "brew.delay(1)", status=1)
    team.ship("r2", BREW, "brew.delay(1)", more=accepting(refusal))


def test_an_old_fault_holds_up_neither_a_release_nor_its_mending(team):
    broken = "brew.delay(1)", "brew.delay(1, 2)"
    team.ship("r1", BREW, *broken, more=accepting(team.merge("r1", BREW, *broken, status=1)))
    team.ship("r2", BREW, *broken, "brew.delay(cup=1)")
    team.ship("r3", BREW, "brew.delay(1)")


def test_a_dramatiq_actor_with_a_new_queue_ships_at_once(run, write, server, app_name):
    team = Team(run, write, server.url, app_name)
    actor = "import dramatiq\n@dramatiq.actor\ndef brew(): ...\n"
    team.ship("r0", actor, "brew.send()")
    team.merge("r1", actor + "@dramatiq.actor\ndef grind(): ...\n", "brew.send()", "grind.send()", status=1)
    team.ship(
        "r1", actor + "@dramatiq.actor(queue_name='b')\ndef grind(): ...\n", "brew.send()", "grind.send()"
    )


def test_an_acknowledged_rename_cannot_be_rolled_back(team):
    refusal = team.merge("r1", RENAMED, "boil.delay(1)", status=1)
    assert "If this is the same task" in refusal
    team.ship("r1", RENAMED, "boil.delay(1)", more=accepting(refusal))
    assert "error[JOB_REMOVED]" in team.ask("can-i-deploy --release r0 --role worker", 1)
    assert "error[NO_WORKER_READY]" in team.ask("can-i-deploy --release r0 --role producer", 1)


def test_workers_that_enqueue_a_new_task_cannot_go_first(team):
    sending = BREW.replace("...", "grind.delay(cup)") + GRIND
    team.ask("deployment --release r0 --role worker")
    assert "error[NO_WORKER_READY]" in team.merge("r1", sending, "brew.delay(1)", status=1)
    team.ask("config --rollout workers-first")
    team.merge("r1", sending, "brew.delay(1)")
    team.ask("can-i-deploy --release r1 --role worker")
    team.ask("config --rollout mixed")
    assert "These workers enqueue" in team.ask("can-i-deploy --release r1 --role worker", 1)


def test_a_task_stays_while_workers_that_enqueue_it_run(team):
    team.ship("r1", BREW + GRIND, "brew.delay(1)")
    team.ship("r2", BREW.replace("...", "grind.delay(cup)") + GRIND, "brew.delay(1)")
    team.ask("config --retention 1s")
    team.merge("r3", BREW + GRIND, "brew.delay(1)")
    team.deploy("r3", "--role producer")
    time.sleep(1.1)
    assert "error[JOB_REMOVED]" in team.merge("r4", BREW, "brew.delay(1)", status=1)
    team.deploy("r3", "--role worker")
    time.sleep(1.1)
    team.merge("r4", BREW, "brew.delay(1)")


def test_the_last_task_of_a_queue_stays_for_the_jobs_of_others(team):
    slow = '@shared_task(queue="slow")\n'
    last = slow + "def stir(): ...\n"
    team.ship("r1", BREW.replace("@shared_task\n", slow) + last, "brew.delay(1)", "stir()")
    team.ship("r2", BREW + last, "brew.delay(1)", "stir()")
    assert "error[QUEUE_CHANGED] mill.tasks.stir" in team.merge("r3", BREW, "brew.delay(1)", status=1)


GUARD = "from celery import Celery\nfrom jobcompat_guard.celery import protect\nprotect(app := Celery())\n"


def test_guarded_workers_take_a_change_in_one_release_and_can_be_rolled_back_to(team):
    calls = "brew.delay(1, sugar=1)", "grind.delay(1)"
    assert "With jobcompat-guard" in team.merge("r1", GUARD + SWEET + GRIND, *calls, status=1)
    team.merge("r1", GUARD + BREW, "brew.delay(1)")
    assert "Deploy r1 first" in team.merge("r2", GUARD + SWEET + GRIND, *calls, status=1)
    team.deploy("r1")
    team.ship("r2", GUARD + SWEET + GRIND, *calls)

    back = team.ask("can-i-deploy --release r1")
    assert "warning[JOB_REMOVED] mill.tasks.grind" in back and "warning[PAYLOAD_REJECTED]" in back
    assert "With jobcompat-guard" in team.ask("can-i-deploy --release r0", 1)
    # No newer worker would ever take the jobs that a revert leaves.
    assert "error[JOB_REMOVED]" in team.merge("revert", GUARD + BREW, "brew.delay(1)", status=1)
