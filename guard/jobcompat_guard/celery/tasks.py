"""Finding out that a task cannot start: from the message where that is sure, or else by calling it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from traceback import walk_stack, walk_tb
from typing import Any

from celery import signals
from celery.app.trace import build_tracer
from celery.exceptions import Ignore

from jobcompat_guard.binding import body_code, came_before_the_body, did_not_bind, layers
from jobcompat_guard.waiting import INVALID, UNBOUND

# What the wrapper of `pydantic=True` calls before the task.
_CHECKS = {"bind": UNBOUND, "validate_argument": INVALID, "model_validate": INVALID}


class NotStarted(Ignore):
    """Celery stores no state for it, and calls nothing back. The consumer puts the job back."""


def is_watched(task: Any) -> bool:
    return "_guarded_run" in vars(task)


def watch_all(app: Any) -> None:
    for name, task in app.tasks.items():
        # Another strategy, as for batches, calls the task in a way of its own.
        is_plain = task.Strategy == "celery.worker.strategy:default" and not name.startswith("celery.")
        if is_plain and not is_watched(task):
            # `autoretry_for` would use up a retry, so this goes beneath it.
            attribute = "_orig_run" if hasattr(task, "_orig_run") else "run"
            task._guarded_run = getattr(task, attribute)
            setattr(task, attribute, _watched(task, task._guarded_run))
            if task.typing:
                task.typing = _WithinATask()
            if task.__trace__:
                task.__trace__ = build_tracer(name, task, app.loader, app=app)


def _watched(task: Any, run: Any) -> Callable[..., Any]:
    @wraps(run)
    def watched(*args: Any, **kwargs: Any) -> Any:
        try:
            return run(*args, **kwargs)
        except Exception as error:
            is_inline = task.request.called_directly or task.request.is_eager
            if is_inline or _is_running(body_code(run)) or not (cause := _cause(error, run)):
                raise
        raise NotStarted(cause)

    return watched


def _cause(error: Exception, run: Any) -> str | None:
    if did_not_bind(error, run):
        return UNBOUND
    frames = [frame for frame, _ in walk_tb(error.__traceback__)] if came_before_the_body(error, run) else []
    for outer, inner in zip(frames, frames[1:]):
        if outer.f_globals.get("__name__") == "celery.app.base" and inner.f_code.co_name in _CHECKS:
            return _CHECKS[inner.f_code.co_name]
    return None


class _WithinATask:
    """A worker holds the next step of a chain to its own signature, and would lose one from newer code."""

    def __bool__(self) -> bool:
        return _is_running(_ANY_TASK)


def _is_running(code: Any) -> bool:
    return any(frame.f_code is code for frame, _ in walk_stack(sys._getframe()))


_ANY_TASK = _watched(None, print).__code__


def may_bind(task: Any, args: Any, keywords: Iterable[str], *, is_inline: bool = False) -> bool:
    """False only where nothing comes between the message and the function."""
    return _may_bind(task, len(args), tuple(keywords), is_inline)


@lru_cache(maxsize=4096)
def _may_bind(task: Any, count: int, keywords: tuple[str, ...], is_inline: bool) -> bool:
    if not is_watched(task) or not _is_called_as_sent(task, is_inline):
        return True
    try:
        inspect.signature(task._guarded_run).bind(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _is_called_as_sent(task: Any, is_inline: bool) -> bool:
    *between, body = layers(task._guarded_run)
    # Not Celery's `task_has_custom`, which in a worker says that every task has its own `__call__`.
    between.append(task.__call__)
    if not is_inline:
        between += [task.before_start, *signals.task_prerun._live_receivers(task)]
        # These may connect more receivers in the pool's processes, where this one cannot see them.
        between += signals.worker_process_init._live_receivers(None)
    modules = (getattr(each, "__globals__", {}).get("__name__", "") for each in between)
    is_function = hasattr(body, "__code__") and not hasattr(body, "__signature__")
    return is_function and all(name.startswith(("celery.", "jobcompat_guard.")) for name in modules)
