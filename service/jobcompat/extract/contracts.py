"""A job's definition and its calls as a contract."""

import re
from collections.abc import Collection, Iterable

import msgspec

from jobcompat.contracts.model import ANY_FUNCTION, Callers
from jobcompat.errors import InvalidInput
from jobcompat.extract.config import Overlay, ProjectConfig
from jobcompat.extract.model import Arguments, Definition, Parameter, Unknown
from jobcompat.values import MISSING, Json, canonical, digest

_LONGEST_NAME = 255


def contract(job: Definition, settings: ProjectConfig) -> dict[str, Json]:
    overlay = settings.overlay(job.id, job.path)
    # A task that enqueues only itself was started by something out of sight.
    outer = [site for site in job.sites if not site.is_in_the_job]
    if outer and not overlay.enqueued:
        raise InvalidInput(
            f"{outer[0].location}: this enqueues `{job.id}`, and [tool.jobcompat] says that nothing does"
        )
    seen = [call for site in job.sites for call in site.calls]
    stated = [Arguments(({},) * call.args, {name: {} for name in call.kwargs}) for call in overlay.calls]
    calls = _distinct([_call(call) for call in seen + stated])
    is_enqueued = overlay.enqueued and not job.is_alias
    is_assumed = job.has_other_calls or (is_enqueued and not outer and not stated)
    is_assumed = is_assumed if overlay.other_calls is None else overlay.other_calls
    callers = _callers(job, overlay) if calls or is_enqueued else None
    is_sent = bool(calls or is_enqueued) and callers != "inline"
    schema = _schema(job, calls, has_others=is_assumed and bool(calls))
    shape = {"format": "call", **_filled(assumed=is_sent and (is_assumed or not calls)), "schema": schema}
    shape |= _filled(intent=overlay.intent)
    return {"name": job.id if overlay.worker_app else job.name, "id": job.id} | _filled(
        idSource=None if job.is_named else "name",
        queue=_shortened(overlay.queue or _queue(job.queue, settings)),
        queueDeclared=job.is_queue_declared and not (overlay.queue or overlay.worker_app),
        otherQueues=_queues(job.other_queues, settings),
        workerApp=overlay.worker_app,
        worker=not overlay.worker_app and job.worker,
        workerQueues=_queues(job.worker_queues, settings),
        onlyNamedQueues=job.only_named_queues,
        servedIn=_queues(job.served_in, settings),
        guarded=job.is_guarded,
        waitsForWorkers=job.waits_for_workers,
        callers=callers,
        workersEnqueue=any(site.is_in_a_task for site in outer),
        scheduleIds=sorted(set(map(_shortened, job.schedules))),
        scheduleStore=job.schedule_store,
        input=is_sent and shape,
        reads=not is_sent and [shape],
        output=job.result and _output(job.result),
        examples=msgspec.json.decode(msgspec.json.encode(overlay.examples)),
    )


def index_of(functions: Collection[Definition], classes: Json, settings: ProjectConfig) -> dict[str, Json]:
    """The one contract for all that workers would run or load, and that is no job."""
    schemas = {each.id: _schema(each, [], has_others=False) for each in functions}
    queues = {queue for each in functions for queue in each.worker_queues}
    listed = _filled(
        functions=dict(sorted(schemas.items())),
        workerQueues=_queues(queues, settings),
        guarded=bool(functions) and all(each.is_guarded for each in functions),
    )
    return (
        {"name": ANY_FUNCTION, "id": ANY_FUNCTION}
        | listed
        | ({} if classes is None else {"classes": classes})
    )


def _output(result: Definition) -> dict[str, Json]:
    calls = _distinct([_call(call) for site in result.sites for call in site.calls])
    return {"format": "call", "schema": _schema(result, calls, has_others=False)}


def _schema(job: Definition, calls: list[dict[str, Json]], has_others: bool) -> dict[str, Json]:
    return {"parameters": [_parameter(parameter) for parameter in job.parameters]} | _filled(
        calls=calls,
        otherCalls=has_others,
        binding=job.binding != "python" and job.binding,
        serializers=sorted(job.serializers),
        accepts=sorted(job.accepts),
        validated=list(job.validated),
        converted=list(job.converted),
        labels=msgspec.json.decode(msgspec.json.encode(job.labels)),
        ignored=list(job.ignored),
        bindsLate=job.binds_late,
        calledBack=job.is_called_back,
        pickled=job.pickled,
        standIns=sorted(job.stand_ins),
        traced=True,
    )


def _callers(job: Definition, overlay: Overlay) -> Callers | None:
    """None where a call is in sight, or the settings say what there is."""
    if overlay.calls or overlay.other_calls or overlay.worker_app or not overlay.enqueued:
        return None
    if job.has_stored_schedule:
        return "stored-schedule"
    outer = [site for site in job.sites if not site.is_in_the_job]
    if any(not site.is_recurring for site in outer) or (job.sites != outer and (outer or job.runs_inline)):
        return None
    if job.has_other_callers and overlay.other_calls is None:
        return "unresolved"
    if outer:
        return "schedule"
    if not all(site.is_retry for site in job.sites):
        return "itself"
    # A row in the database may name any task, and examples are payloads of an input.
    is_inline = job.runs_inline and job.schedule_store != "database" and not overlay.examples
    return "inline" if is_inline else "none"


def _parameter(parameter: Parameter) -> dict[str, Json]:
    written = {"name": parameter.name} | _filled(kind=parameter.kind, type=parameter.type)
    written |= {} if parameter.default is MISSING else {"default": parameter.default}
    return written | _filled(uses=parameter.uses, passed=list(parameter.passed))


def _queue(queue: str | Unknown | None, settings: ProjectConfig) -> str | Unknown | None:
    """The settings can say what a variable is in production."""
    words = re.findall(r"\w+", queue.spelling) if isinstance(queue, Unknown) else []
    return next((settings.queues[word] for word in words if word in settings.queues), queue)


def _queues(queues: Iterable[str | Unknown], settings: ProjectConfig) -> list[str]:
    return sorted({_shortened(_queue(queue, settings)) for queue in queues} - {""})


def _filled(**keys: Json) -> dict[str, Json]:
    return {key: value for key, value in keys.items() if value}


def _shortened(name: Json) -> str:
    text = " ".join(str(name or "").split())
    return text if len(text) <= _LONGEST_NAME else f"{text[:200]}...{digest(text)[:8]}>"


def _call(call: Arguments) -> dict[str, Json]:
    """In the shortest form that says as much."""
    kwargs = dict(sorted(call.kwargs.items()))
    args = list(call.args) if any(call.args) else len(call.args)
    return {"args": args} | _filled(kwargs=kwargs if any(kwargs.values()) else list(kwargs), name=call.name)


def _distinct(calls: list[dict[str, Json]]) -> list[dict[str, Json]]:
    return [call for _, call in sorted({canonical(call): call for call in calls}.items())]
