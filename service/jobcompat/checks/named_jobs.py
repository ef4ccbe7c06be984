"""A queue whose workers pay no heed to names, against a release that has a job `queue:name` for each."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from jobcompat.checks.history.commits import Past
from jobcompat.checks.rules.job_names import goes_by_name
from jobcompat.contracts.model import Contract, Shape
from jobcompat.formats.call.signature import parse
from jobcompat.values import Json


def split_like(release: Sequence[Contract], other: Sequence[Contract], past: Past | None) -> list[Contract]:
    """The release, with each name that it sends, and that only `other` branches on, as a job of its own."""
    queues, ids = _branching(other) - _branching(release), {job.id for job in other}
    jobs: list[Contract] = []
    for job in release:
        if job.id in queues and job.input and not job.lacks_workers and _ignores_names(job.input):
            jobs += _split(job, job.input, ids, past)
        else:
            jobs.append(job)
    return jobs


def _branching(release: Sequence[Contract]) -> set[str | None]:
    return {job.queue for job in release if job.id.startswith(f"{job.queue}:")}


def _ignores_names(shape: Shape) -> bool:
    signature = parse(shape.schema) if shape.format == "call" else None
    return bool(signature and signature.binding == "javascript" and not goes_by_name(signature))


def _split(queue: Contract, shape: Shape, wanted: set[str], past: Past | None) -> Iterator[Contract]:
    calls: dict[str, list[Json]] = {}
    for call in _calls(queue):
        id = f"{queue.id}:{call['name']}" if "name" in call else queue.id
        calls.setdefault(id if id in wanted else queue.id, []).append(call)
    if not calls or (queue.id not in calls and (queue.id in wanted or _may_have_others(queue, past))):
        calls[queue.id] = []
    for id, its_calls in calls.items():
        # A worker that branches does not leave a job of another name in the queue.
        job = replace(queue, name=id, id=id, task_id=id, waits_for_workers=False)
        sent = replace(shape, schema=shape.schema | {"calls": its_calls})
        yield replace(job, input=sent, reads=(sent,)) if its_calls else job


def _calls(job: Contract) -> list[Json]:
    return job.input.schema.get("calls", []) if job.input and job.input.format == "call" else []


def _may_have_others(queue: Contract, past: Past | None) -> bool:
    """Whether jobs may be queued that none of its calls explains."""
    senders = [queue, *(party.contract for party in (past.payloads(queue.id) if past else ()))]
    is_assumed = any(each.input and each.input.assumed for each in senders)
    return is_assumed or any(call not in _calls(queue) for each in senders for call in _calls(each))
