"""What the gate says of workers that are heard, where the records do not have them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from jobcompat.checks.history.deploy import Gate
from jobcompat.checks.history.hearings import Hearing
from jobcompat.checks.history.records import App, Job
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.ready_workers import NO_WORKER_READY
from jobcompat.checks.rules.unproven import UNPROVEN

_REGISTER: Final = (
    "Register that release under its label, or set the workers' label to the one that is registered. "
    "Or replace them first, with `--role worker`."
)
_MOST_NAMED: Final = 3


def unregistered(gate: Gate, job: Job, app: App) -> Iterator[Notice]:
    """For a deploy of producers, whose `job` the workers of `app` run."""
    where = gate.deploy.environment
    unknown = [each for each in app.environment(where).heard_running if each.release is None]
    if not unknown:
        return
    whose = "" if app is job.app else f" of `{app.name}`"
    which = f": {_named(unknown)}" if gate.shows(app.name) else ""
    message = (
        f"Workers{whose} in {where} report a release that is not registered, so nothing says which tasks "
        f"they can run{which}."
    )
    are_replaced = app is job.app and all(each.pool == gate.deploy.pool for each in unknown)
    only_warns = are_replaced and gate.replaces_workers_first(job)
    identity = where, app.name, sorted({each.label for each in unknown})
    yield Notice(UNPROVEN, message, identity, severity="warning" if only_warns else None, help=_REGISTER)


def beside_recorded(gate: Gate, notices: Sequence[Notice], recorded: Sequence[Notice]) -> tuple[Notice, ...]:
    """`recorded` are the notices by the records alone. A warning on heard workers must hide none of them."""
    heard = gate.parties.world.app.environment(gate.deploy.environment).heard_running

    def explained(notice: Notice) -> Notice:
        if notice.rule is not NO_WORKER_READY or notice in recorded or not notice.accepted_as or not heard:
            return notice
        # With no time in it: each report would change the notice, and so have the job checked anew.
        return replace(notice, message=f"{notice.message} Heard there, and not recorded: {_named(heard)}.")

    hidden = [each for each in recorded if each.rule is NO_WORKER_READY and each not in notices]
    return (*hidden, *map(explained, notices))


def _named(hearings: Sequence[Hearing]) -> str:
    names = sorted(f"`{each.label}` in pool {each.pool}" for each in hearings)
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
