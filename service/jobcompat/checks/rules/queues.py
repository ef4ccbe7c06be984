"""A job that moves to another queue, and whether anything still reads the one that it leaves."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from jobcompat.checks.change import Change, Party
from jobcompat.checks.history.sides import counts_of
from jobcompat.checks.rule import Notice, Rule, changed_key
from jobcompat.checks.rules.encoders import DECLARATION
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.contracts.model import Contract
from jobcompat.values import is_stand_in, show

QUEUE_CHANGED = Rule(
    "QUEUE_CHANGED",
    "warning",
    rank=150,
    when="`queue` changed, or `otherQueues` lost one that nothing reads now.",
    why="Jobs that wait in the old queue stay there.",
    help="Have workers serve both queues until the old one has drained.",
    exceptions="an error where no new worker is known to read the old queue",
)

_DECLARE = "Declare the queue again. If the workers' command line names it, acknowledge this."
_SERVE = "Give it to a worker of that queue. If such a worker is out of sight, acknowledge this."
_NAME = r"(?:'[^']*'|[\w.:-]+)"
_VARIABLE = re.compile(r"<(?:os\.environ\.get|environ(?:\.str)?|decouple\.config)(\([^()]*\))>")
_BUILT = re.compile(r"<(JoinedStr|Add|Mod|'[^']*'\.(format|join))\(")
_RENAME = (
    "Give the new queue another name, and keep the old one as it is until it has drained: RabbitMQ refuses "
    "other arguments for a queue that it has. If the queue is made anew, acknowledge this."
)
_LIST = (
    "Add it to the queues in the workers' configuration. If their command line names it, acknowledge this."
)


def queues_read(release: Iterable[Contract]) -> frozenset[str]:
    """Those that the release's workers are known to read."""
    queues: set[str] = set()
    for contract in release:
        queues.update(contract.worker_queues)
        if contract.is_run_here:
            queues |= _queues(contract)
    return frozenset(queues)


def waits_for_new_workers(new: Contract, old_release: Sequence[Contract]) -> bool:
    """Whether the old release's workers are known to read none of the job's queues."""
    run = [contract for contract in old_release if contract.is_run_here]
    read, own = queues_read(run), {new.queue, *new.other_queues}
    are_known = all(map(_is_known, [*own, *read, *(contract.queue for contract in run)]))
    return bool(run) and all(each.only_named_queues for each in run) and are_known and own.isdisjoint(read)


def in_release(change: Change, new: Contract) -> Iterator[Notice]:
    if not change.previous or "none" in (change.previous.contract.worker, new.worker):
        return
    old, age = change.previous.contract, change.previous.age
    for notice in changed_key(QUEUE_CHANGED, "queue", old.queue, new.queue):
        if change.may_be_queued and _is_abandoned(old, new, change.queues):
            message = f"{notice.message} No new worker is known to read the old queue."
            help = _keep_reading(new)
            if old.queue in change.queues:
                message = f"{notice.message} No new worker of the old queue has this task."
                help = "Keep the task on the workers of the old queue too, until that has drained."
            yield replace(notice, message=message, severity="error", help=help, age=age)
        else:
            yield replace(notice, age=age)
    if _is_undeclared(old, new) and (change.may_be_queued or new.enqueues):
        message = f"The queue {show(new.queue)} is no longer declared, and this task's jobs still go to it."
        yield Notice(UNPROVEN, message, ("queueDeclared", new.queue), ("queue",), age=age, help=_DECLARE)
    for queue in _declared_anew(old, new):
        message = f"The queue {show(queue)} gets other arguments or another address than the one that exists."
        yield Notice(UNPROVEN, message, ("declaration", queue), ("queue",), age=age, help=_RENAME)
    for queue in sorted(_unserved(new) - _unserved(old)):
        message = f"Its jobs now go to the queue {show(queue)}, where no worker is seen to have the task."
        yield Notice(UNPROVEN, message, ("servedIn", queue), ("queue",), age=age, help=_SERVE)
    if change.may_be_queued and not new.worker_app and not old.lacks_workers:
        # Workers may have been kept on a queue for the jobs of a still earlier version.
        kept = {queue for each in change.writers if not each.new for queue in _queues(each.contract)} - {
            old.queue
        }
        left = {*old.other_queues, *(queue for queue in old.worker_queues if queue in kept)} - _unserved(old)
        unread = (
            queue for queue in left if _can_be_lost(queue, new) and not _is_read(queue, new, change.queues)
        )
        for queue in sorted(unread):
            message = (
                f"Some of its jobs went to the queue {show(queue)}, which no new worker is known to read."
            )
            identity = "otherQueues", queue
            yield Notice(
                QUEUE_CHANGED, message, identity, ("queue",), "error", age=age, help=_keep_reading(new)
            )


def given_up(old: Contract, read: frozenset[str]) -> set[str]:
    """The queues that the job kept workers on, and that those of the new release do not read."""
    return {queue for queue in _queues(old) - read if old.is_run_here and _is_known(queue)}


def left_behind(old: Party, read: frozenset[str], others: Iterable[Party]) -> Iterator[Notice]:
    """For the last job to leave a queue. `others` are the payloads of the jobs that do not change."""
    if not (queues := given_up(old.contract, read)):
        return
    others = [party for party in others if not party.contract.worker_app]
    for queue in sorted(queues):
        if waiting := [party for party in others if queue in _queues(party.contract)]:
            ids = sorted({party.contract.id for party in waiting})
            message = f"No new worker is known to read the queue {show(queue)}, where others' jobs may wait"
            message += f": `{'`, `'.join(ids)}`."
            yield Notice(
                QUEUE_CHANGED,
                message,
                (queue, ids),
                ("queue",),
                "error",
                age=old.age,
                counts=counts_of(waiting),
                help=_keep_reading(old.contract),
            )


def newly_unlisted(change: Change, old_release: Iterable[Contract]) -> Iterator[Notice]:
    """Where a command line can add queues, it must name each that the old release used and did not list."""
    new, old = change.submitted, change.previous and change.previous.contract
    if not new or new.only_named_queues or not (queues := unlisted(new)):
        return
    for each in (each for each in old_release if each.is_sent and "*" not in each.served_in):
        queues -= _queues(each).difference(each.served_in)
    for queue in sorted(queues):
        if not (old and queue == new.queue and _is_undeclared(old, new)):
            message = f"Its jobs now go to the queue {show(queue)}, which no worker is seen to read."
            yield Notice(UNPROVEN, message, ("servedIn", queue), ("queue",), help=_LIST)


def is_out_of_reach(sent: Contract, change: Change) -> bool:
    """Whether these jobs wait in a queue that the new workers have left."""
    old, new = change.previous, change.submitted
    if not old or not new or "none" in (old.contract.worker, new.worker):
        return False
    return sent.queue == old.contract.queue != new.queue and _is_abandoned(sent, new, change.queues)


def _is_read(queue: str, new: Contract, read: frozenset[str]) -> bool:
    """Where workers list their jobs queue by queue, another job's queue is of no use to this one."""
    homes = new.served_in if new.served_in and new.only_named_queues else {*new.served_in, *read}
    return "*" in new.served_in or queue in homes


def _unserved(contract: Contract) -> set[str]:
    """The queues that it is sent to, though only the workers of others have it."""
    return unlisted(contract) if contract.only_named_queues else set()


def unlisted(contract: Contract) -> set[str]:
    """The queues that it is sent to, and that are not in its `served_in`."""
    homes = contract.served_in
    is_sure = homes and "*" not in homes and all(map(_is_known, homes))
    if not is_sure or not contract.is_sent or not contract.is_run_here:
        return set()
    return set(filter(_is_known, _queues(contract))).difference(homes)


def _queues(contract: Contract) -> set[str]:
    return set(filter(None, (contract.queue, *contract.other_queues)))


def _keep_reading(contract: Contract) -> str:
    where = "" if contract.is_from_source else ", in `workerQueues`,"
    return (
        f"Keep the old queue among those that workers read{where} until it has drained. If they do read it, "
        "or it is empty, acknowledge this."
    )


def _declared_anew(old: Contract, new: Contract) -> list[str]:
    """Those of the job's queues that both releases declare, and not alike."""
    if not all(each.is_from_source and each.is_run_here for each in (old, new)):
        return []
    kept = _queues(old) & {*_queues(new), *new.worker_queues}
    return sorted(queue for queue in kept if _declarations(old, queue) != _declarations(new, queue))


def _declarations(contract: Contract, queue: str) -> set[str]:
    shapes = (shape for shape in (contract.input, *contract.reads) if shape and shape.format == "call")
    texts = (text for shape in shapes for text in shape.schema.get("standIns", ()))
    return {text for text in texts if text.startswith(f"{DECLARATION}{queue} #")}


def _is_undeclared(old: Contract, new: Contract) -> bool:
    """A queue that never was declared must be on the workers' command line. One that was need not be."""
    if not old.queue_declared or new.queue_declared or old.queue != new.queue or new.worker_app:
        return False
    others = new.worker_queues
    return bool(others) and new.queue not in others and all(map(_is_known, others))


def _is_abandoned(old: Contract, new: Contract, read: frozenset[str]) -> bool:
    # This release does not show what another app's workers read.
    if new.worker_app or old.lacks_workers:
        return False
    if old.queue is None or new.queue is None or _is_read(old.queue, new, read):
        return False
    # An earlier jobcompat did not look this setting up.
    if old.queue.startswith("<getattr(") and not old.is_from_source:
        return False
    spelled = [_parts(old.queue), _parts(new.queue)]
    if isinstance(spelled[0], set) and all(_is_read(each, new, read) for each in spelled[0]):
        return False
    if spelled[0] == spelled[1] or any(isinstance(each, set) for each in spelled):
        return spelled[0] != spelled[1]
    return not any(_defaults_to(one, other) for one, other in permutations([old.queue, new.queue]))


def _defaults_to(variable: str, queue: str) -> bool:
    """Then it is that queue, as far as the source shows. What it adds must be empty by default."""
    return repr(queue) in variable and (not _BUILT.match(variable) or "'')" in variable)


def _parts(queue: str) -> set[str] | str:
    """The names among which deployments choose, or else a variable and its default, however it is read."""
    if re.fullmatch(rf"<{_NAME}( or {_NAME})+>", queue):
        return {each.strip("'") for each in queue[1:-1].split(" or ")}
    variable = _VARIABLE.fullmatch(queue)
    return variable[1].replace("default=", "") if variable else queue


def _can_be_lost(queue: str, new: Contract) -> bool:
    """Not one that only the data names, nor a variable whose default the job still goes to."""
    return _is_known(queue) or (
        queue != "<*>" and not any(_defaults_to(queue, each) for each in _queues(new))
    )


def _is_known(queue: str | None) -> bool:
    """A stand-in may turn out to be any queue."""
    return queue is not None and not is_stand_in(queue)
