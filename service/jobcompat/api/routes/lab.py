"""The lab. What it is given comes in a body, and is neither stored nor logged."""

from collections.abc import Sequence
from functools import cache
from typing import Final

from jobcompat.api.operations import Routes
from jobcompat.assets import asset
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Contract, Name
from jobcompat.errors import InvalidInput
from jobcompat.lab.privacy import discreetly
from jobcompat.lab.releases import scenario_of
from jobcompat.lab.run import Worksheet, experiment
from jobcompat.lab.scenarios import Checked, Choice, Scenario, sample_scenario
from jobcompat.loading.advice import caveats
from jobcompat.loading.comparison import compare
from jobcompat.loading.policy import policy_in
from jobcompat.loading.previous import Previous
from jobcompat.registry.db.store import Store
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views import related_jobs

routes = Routes("Dashboard")

_DONE: Final = {200: "The check's report, and the five phases and the pairs for the chosen intent."}


class Experiment(Choice, frozen=True):
    """With two contracts, their labels are `previous` and `next`. With none, it is the charge task."""

    previous: Contract | None = None
    next: Contract | None = None


@routes.add("POST", "/v1/lab", _DONE, stateless=True)
async def run_lab(store: Store, body: Experiment) -> Worksheet:
    """Check a rollout of the charge task, or of two contracts, and follow one job through it."""
    if body.previous and body.next:
        try:
            scenario = await scenario_of_releases(store, [body.previous], [body.next], None)
        except InvalidInput as error:
            # Here a side is no list, so its place has no index.
            raise InvalidInput(error.cause, error.place[:1] + error.place[2:]) from None
    elif body.previous or body.next:
        raise InvalidInput("give both contracts, or neither", ("next" if body.previous else "previous",))
    else:
        scenario = charge_scenario()
    _refuse_unknown_facts(scenario, body)
    # A checker that got an `Experiment` would have to import the whole server to unpickle it.
    choice = Choice(body.queued, body.new, body.previous_reader, body.new_reader, body.intent)
    return await worksheet(store, scenario, choice)


@routes.add("POST", "/v1/apps/{app}/jobs/{id}/lab", _DONE | {404: "No such app or task."}, role="read")
async def run_job_lab(store: Store, viewer: Viewer, app: Name, id: Name, body: Choice) -> Worksheet:
    """Check a rollout between versions of a registered task, and follow one job through it."""
    scenario = await related_jobs.scenario(store, viewer, app, id)
    _refuse_unknown_facts(scenario, body)
    return await worksheet(store, scenario, body)


@cache
def charge_scenario() -> Scenario:
    return sample_scenario((asset("schemas") / "lab/charge.yaml").read_text(encoding="utf-8"))


async def scenario_of_releases(
    store: Store, previous: Sequence[Contract], next: Sequence[Contract], job: str | None
) -> Scenario:
    checked = await _check(store, previous, next)
    return await store.run(discreetly, scenario_of, previous, next, checked, job)


async def worksheet(store: Store, scenario: Scenario, choice: Choice) -> Worksheet:
    previous, next = scenario.sides(choice).contracts()
    checked = scenario.checked or await _check(store, [previous], [next])
    return await store.run(discreetly, experiment, scenario.around(choice), choice, checked)


async def _check(store: Store, previous: Sequence[Contract], next: Sequence[Contract]) -> Checked:
    """The lab has no verdict of its own: this is the call that `jobcompat check --against` makes."""
    old, new = Previous(Loaded(given=previous)), Loaded(given=next)
    report = await store.run(discreetly, compare, old, new, policy_in(None, None, None), ())
    return Checked(report, caveats(new))


def _refuse_unknown_facts(scenario: Scenario, choice: Choice) -> None:
    if unknown := sorted(choice.intent.keys() - scenario.facts):
        raise InvalidInput("no payload declares this fact", ("intent", unknown[0]))
