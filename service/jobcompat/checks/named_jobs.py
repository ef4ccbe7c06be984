"""A queue whose workers take jobs of any name, against a release that has a job `queue:name` for some."""

from collections.abc import Sequence

from msgspec.structs import replace

from jobcompat.checks.history.commits import Past
from jobcompat.contracts.model import Contract
from jobcompat.values import Json


def split_like(release: Sequence[Contract], other: Sequence[Contract], past: Past | None) -> list[Contract]:
    """The release, with the names that only `other` tells apart as jobs of their own."""
    ours, theirs = {job.id for job in release}, {job.id for job in other}
    jobs: list[Contract] = []
    for job in release:
        named = [each for each in other if each.id not in ours and _is_a_name_in(each, job)]
        if not named:
            jobs.append(job)
            continue
        names = {each.id.removeprefix(f"{job.id}:"): each for each in named}
        jobs += (_with_calls(_as_job(job, like), _calls(job, name)) for name, like in names.items())
        rest = [call for call in _calls(job) if call.get("name") not in names]
        if rest or job.id in theirs or _may_have_others(job, past):
            jobs.append(_with_calls(job, rest))
    return jobs


def _is_a_name_in(named: Contract, queue: Contract) -> bool:
    is_within = named.queue == queue.queue == queue.id and named.id.startswith(f"{queue.id}:")
    return is_within and queue.worker == "loaded" and queue.is_from_source and len(queue.reads) == 1


def _as_job(queue: Contract, like: Contract) -> Contract:
    return replace(queue, name=like.name, id=like.id, task_id=like.task_id, waits_for_workers=False)


def _calls(job: Contract, name: str | None = None) -> list[dict[str, Json]]:
    """With a name, those that may have it."""
    calls = job.input.schema.get("calls", []) if job.input else []
    return [call for call in calls if name is None or call.get("name", name) == name]


def _with_calls(job: Contract, calls: list[dict[str, Json]]) -> Contract:
    if not job.input or not _calls(job):
        return job
    if not calls and not job.input.assumed:
        return replace(job, input=None, examples=(), callers="inline")
    shape = replace(job.input, schema=job.input.schema | {"calls": calls})
    return replace(job, input=shape, reads=(shape,))


def _may_have_others(job: Contract, past: Past | None) -> bool:
    """Whether jobs may be queued that none of its calls explains."""
    earlier = [party.contract for party in past.payloads(job.id)] if past else []
    senders = [each for each in (job, *earlier) if each.input]
    return any(each.input and each.input.assumed for each in senders) or any(
        call not in _calls(job) for each in senders for call in _calls(each)
    )
