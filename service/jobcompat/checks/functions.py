"""Functions that are no jobs of a release, and that its workers would run all the same, as RQ's do."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from jobcompat.contracts.model import ANY_FUNCTION, Contract, Shape
from jobcompat.formats.call.pickles import objects_in
from jobcompat.formats.call.type_hooks import TypeHook
from jobcompat.values import Json


def index_in(release: Iterable[Contract]) -> Contract | None:
    return next((contract for contract in release if contract.is_an_index), None)


def jobs_in(release: Iterable[Contract]) -> list[Contract]:
    return [contract for contract in release if not contract.is_an_index]


def as_function(index: Contract | None, job: Contract) -> Contract | None:
    """The job of another release, as the release with this index has it: its workers run it, and no more."""
    if index is None or job.id not in index.functions or job.worker_app:
        return None
    schema = index.functions[job.id]
    if read := index.worker_queues:
        others = tuple(queue for queue in read if queue != job.queue)
        job = replace(job, queue_declared=job.queue_declared and job.queue in read, worker_queues=others)
    return replace(
        job,
        input=None,
        reads=(Shape(schema | _classes(index, job) | _narrowed(schema, job), "call"),),
        served_in=(),
        examples=(),
        callers="inline",
        worker=None,
        guarded=index.guarded,
        workers_enqueue=False,
        schedule_ids=(),
    )


def _classes(index: Contract, job: Contract) -> dict[str, Json]:
    """Those that its jobs have held. With them it changes when one goes, and so is checked again."""
    kept = (shape.schema.get("classes", ()) for shape in job.reads if shape.format == "call")
    sent = (each.path for each in objects_in(job.input.schema if job.input else None))
    classes = index.classes or {}
    had = {path: classes[path] for path in sorted(set(sent).union(*kept)) if path in classes}
    return {"classes": had} if had else {}


def _narrowed(function: Json, job: Contract) -> dict[str, Json]:
    """A function has a stand-in for each server that a job may be in. Of those, only this job's count."""
    own = {text for shape in job.reads if shape.format == "call" for text in shape.schema.get("standIns", ())}
    listed = function.get("standIns", ())
    others = own.difference(listed)
    settled = {_subject(text) for text in own} - {_subject(text) for text in others}
    kept = [text for text in listed if text in own or _subject(text) not in settled or not TypeHook.of(text)]
    return {"standIns": kept} if kept else {}


def _subject(stand_in: str) -> str:
    return stand_in.partition(" #")[0]


def with_functions(release: Sequence[Contract], wanted: Iterable[Contract]) -> list[Contract]:
    """Its jobs, and those of the `wanted` that it has as functions."""
    index, jobs = index_in(release), {job.id: job for job in jobs_in(release)}
    for job in wanted:
        if job.id not in jobs and (function := as_function(index, job)):
            jobs[job.id] = function
    return list(jobs.values())


def changed_functions(old: Iterable[Contract], new: Iterable[Contract]) -> Iterator[Contract]:
    """Those of `old` that `new` does not have as they were. Each may have been a job not long ago."""
    before, after = index_in(old), index_in(new) or Contract(ANY_FUNCTION)
    for id, schema in before.functions.items() if before else ():
        if after.functions.get(id) != schema:
            yield from filter(None, [as_function(before, _job(id))])


def any_function(index: Contract | None) -> list[Contract]:
    """One at most. Before an app's first job, nothing else shows what its workers are like."""
    ids = sorted(index.functions)[:1] if index else []
    return [job for id in ids if (job := as_function(index, _job(id)))]


def _job(id: str) -> Contract:
    return Contract(id.rpartition(".")[2] or id, id, id_source="name")
