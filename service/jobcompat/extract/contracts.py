"""A task and its calls as a contract."""

import msgspec

from jobcompat.errors import InvalidInput
from jobcompat.extract.config import ProjectConfig
from jobcompat.extract.python.analysis.arguments import Arguments
from jobcompat.extract.python.analysis.project import WORD, enclosing, location
from jobcompat.extract.python.decorators import is_unknown
from jobcompat.extract.python.tasks import Task
from jobcompat.values import Json, canonical, digest

_LONGEST_NAME = 255


def contract(task: Task, settings: ProjectConfig) -> dict[str, Json]:
    overlay = task.overlay(settings)
    # A task that enqueues only itself was started by something out of sight.
    outer = [caller for caller in task.callers if task.definition not in enclosing(caller)]
    if outer and not overlay.enqueued:
        raise InvalidInput(
            f"{location(outer[0])}: this enqueues `{task.id}`, and [tool.jobcompat] says that nothing does"
        )
    stated = [Arguments(({},) * call.args, {name: {} for name in call.kwargs}) for call in overlay.calls]
    calls = _distinct([*map(_call, [*task.calls, *stated])])
    is_assumed = task.has_other_calls or (overlay.enqueued and not outer and not stated)
    is_assumed = is_assumed if overlay.other_calls is None else overlay.other_calls
    is_sent = bool(calls or overlay.enqueued)
    schema = {"parameters": task.parameters} | _filled(calls=calls, otherCalls=is_assumed and bool(calls))
    shape = {"format": "call", **_filled(assumed=is_sent and (is_assumed or not calls)), "schema": schema}
    shape |= _filled(intent=overlay.intent)
    name = task.id if overlay.worker_app else task.definition.name
    return {"name": name, "id": task.id} | _filled(
        idSource=None if task.is_named else "name",
        queue=_shortened(overlay.queue or _queue(task, settings)),
        workerApp=overlay.worker_app,
        scheduleIds=sorted(set(map(_shortened, task.schedules))),
        input=is_sent and shape,
        reads=not is_sent and [shape],
        examples=msgspec.json.decode(msgspec.json.encode(overlay.examples)),
    )


def _queue(task: Task, settings: ProjectConfig) -> str | None:
    """The settings can say what a variable is in production."""
    words = WORD.findall(str(task.queue)) if is_unknown(task.queue) else []
    return next((settings.queues[word] for word in words if word in settings.queues), task.queue)


def _filled(**keys: Json) -> dict[str, Json]:
    return {key: value for key, value in keys.items() if value}


def _shortened(name: Json) -> str:
    text = " ".join(str(name or "").split())
    return text if len(text) <= _LONGEST_NAME else f"{text[:200]}...{digest(text)[:8]}>"


def _call(call: Arguments) -> dict[str, Json]:
    """In the shortest form that says as much."""
    kwargs = dict(sorted(call.kwargs.items()))
    args = list(call.args) if any(call.args) else len(call.args)
    return {"args": args} | _filled(kwargs=kwargs if any(kwargs.values()) else list(kwargs))


def _distinct(calls: list[dict[str, Json]]) -> list[dict[str, Json]]:
    return [call for _, call in sorted({canonical(call): call for call in calls}.items())]
