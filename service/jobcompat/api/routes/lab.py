"""The lab. What it is given comes in a body, and is neither stored nor logged."""

from functools import cache, partial
from typing import Final

from jobcompat.api.operations import Routes
from jobcompat.assets import asset
from jobcompat.contracts.model import Contract, Name
from jobcompat.errors import InvalidInput
from jobcompat.lab.run import Worksheet, experiment
from jobcompat.lab.scenarios import Choice, Scenario, sample_scenario, scenario_of
from jobcompat.registry.db.store import Store
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views import related_jobs

routes = Routes("Dashboard")

_DONE: Final = {200: "The five phases and the pairs, for the chosen intent."}


class Experiment(Choice, frozen=True):
    """With two contracts, their labels are `previous` and `next`. With none, it is the charge job."""

    previous: Contract | None = None
    next: Contract | None = None


@routes.add("POST", "/v1/lab", _DONE, stateless=True)
async def run_lab(store: Store, body: Experiment) -> Worksheet:
    """Try one intent through a rollout of the charge job, or of two contracts."""
    # A checker that got an `Experiment` would have to import the whole server to unpickle it.
    choice = Choice(body.queued, body.new, body.previous_reader, body.new_reader, body.intent)
    if body.previous and body.next:
        return await store.run(experiment, partial(scenario_of, body.previous, body.next), choice)
    if body.previous or body.next:
        raise InvalidInput("give both contracts, or neither", ("next" if body.previous else "previous",))
    return await store.run(experiment, _charge(), choice)


@routes.add("POST", "/v1/apps/{app}/jobs/{id}/lab", _DONE | {404: "No such app or job."}, role="read")
async def run_job_lab(store: Store, viewer: Viewer, app: Name, id: Name, body: Choice) -> Worksheet:
    """Try one intent through a rollout between versions of a registered job."""
    scenario = await related_jobs.scenario(store, viewer, app, id)
    return await store.run(experiment, scenario.around(body), body)


@cache
def _charge() -> Scenario:
    return sample_scenario((asset("schemas") / "lab/charge.yaml").read_text(encoding="utf-8"))
