"""A job whose task the workers do not import, or whose id no task has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from jobcompat.checks.change import Change, Party
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.added_and_removed_jobs import ADDED, JOB_REMOVED, removed_for
from jobcompat.checks.rules.ready_workers import NO_WORKER_READY
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.contracts.model import Contract

_FAULTS = {"none": "No task has this id", "not-loaded": "Workers do not load this task"}
_HELP = {
    "none": "Use the id of a task, or keep a task under this one. If another app runs the task, name that "
    "app as its `worker-app` in [tool.jobcompat].",
    "not-loaded": "Have every worker of its queue load the task: list it, or import its module from one "
    "that they load.",
}


def in_release(change: Change, new: Contract) -> Iterator[Notice]:
    previous = None if ADDED in change.notices else change.previous
    if previous and _is_out_of_sight(previous.contract, new) and (change.may_be_queued or _is_sent(new)):
        message = "Workers loaded this task, and the source no longer shows any way by which they get it."
        help = f"{_HELP['not-loaded']} If their command line names the module, acknowledge this."
        yield Notice(UNPROVEN, message, ("worker", new.worker), ("worker",), age=previous.age, help=help)
    if previous and _is_left_to_a_file(previous.contract, new) and (change.may_be_queued or _is_sent(new)):
        message = "The source had a task with this id, and now only a contract file says that there is one."
        yield Notice(UNPROVEN, message, ("worker", "file"), age=previous.age, help=_HELP["none"])
    if not new.lacks_workers:
        return
    if previous and _is_lost(previous.contract, new) and (change.may_be_queued or _is_sent(new)):
        message = f"{_FAULTS[str(new.worker)]} any more, and jobs of it may still be queued."
        yield Notice(JOB_REMOVED, message, place=("worker",), age=previous.age, help=_HELP[str(new.worker)])
    elif _is_sent(new):
        # Where the previous contract does not say, the fault may be as old as the task.
        is_new = not previous or (previous.contract.lacks_workers and not _is_sent(previous.contract))
        yield _unrun(new) if is_new else replace(_unrun(new), severity="warning")


def in_deploy(payloads: Sequence[Party], new: Contract) -> Iterator[Notice]:
    """For a deploy of workers that have `new`, which the queued `payloads` would reach."""
    if lost := [party for party in payloads if _is_lost(party.contract, new)]:
        yield from removed_for(lost, f"{_FAULTS[str(new.worker)]}, and jobs of it may be queued.")


def known_fault(new: Contract) -> Iterator[Notice]:
    """For a deploy of producers. Its registration has let the fault through, so it only warns."""
    if _is_sent(new):
        yield replace(_unrun(new), severity="warning")


def _unrun(new: Contract) -> Notice:
    message = f"{_FAULTS[str(new.worker)]}, and the release enqueues it."
    return Notice(NO_WORKER_READY, message, ("worker", new.worker), ("worker",), help=_HELP[str(new.worker)])


def _is_lost(old: Contract, new: Contract) -> bool:
    if new.worker == "none":
        return not old.lacks_workers
    return new.worker == "not-loaded" and old.worker == "loaded"


def _is_out_of_sight(old: Contract, new: Contract) -> bool:
    """Alone, `not-shown` is no fault: many apps name their tasks on the workers' command line."""
    return old.worker == "loaded" and new.worker == "not-shown"


def _is_left_to_a_file(old: Contract, new: Contract) -> bool:
    """A file in another format than `call` takes nothing from its task, so it does not show."""
    if not new.is_run_here or old.lacks_workers or not old.is_from_source:
        return False
    if any(shape.format != "call" for shape in (new.input, *new.reads) if shape):
        return False
    return not new.is_from_source or (_names_what_it_accepts(old) and not _names_what_it_accepts(new))


def _names_what_it_accepts(contract: Contract) -> bool:
    """An id that is only sent has no worker's serialisers."""
    shapes = filter(None, (contract.input, *contract.reads))
    return any(shape.format == "call" and shape.schema.get("accepts") for shape in shapes)


def _is_sent(contract: Contract) -> bool:
    """An input that is only assumed, with no call in sight, shows no producer."""
    if (shape := contract.input) and shape.assumed:
        return bool(contract.schedule_ids) or shape.lists_calls
    return contract.enqueues
