"""Replaying stretches of a branch side by side, each in a process of its own."""

import gc
import os
import signal
from collections.abc import Callable
from itertools import pairwise
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from jobcompat.checks.attempts import supervisor
from jobcompat.errors import JobcompatError
from jobcompat.loading.timer import Timer, limit_in_force

T = TypeVar("T")
# It replays the commits of a range of indexes, and says how many it has done.
Work = Callable[[range, Callable[[int], None]], T]

# Each process starts by reading the whole app, and keeps its syntax trees: about 1 GB for a large one.
_LEAST_COMMITS = 150
_MOST_PROCESSES = 4


def in_shares(work: Work[T], commits: int, processes: int | None, progress: Callable[[int], None]) -> list[T]:
    """The result for each stretch, from the oldest on."""
    count = min(processes or min(_cores(), _MOST_PROCESSES, commits // _LEAST_COMMITS), commits)
    if count <= 1:
        return [work(range(commits), progress)]
    bounds = [commits * number // count for number in range(count + 1)]
    context, children = get_context("spawn"), {}
    try:
        for start, end in reversed(list(pairwise(bounds))):
            ours, theirs = context.Pipe(duplex=False)
            child = context.Process(
                target=_run, args=(work, range(start, end), theirs, limit_in_force()), daemon=True
            )
            child.start()
            children[ours] = child
            theirs.close()
        return _gathered(list(children), progress)
    finally:
        for pipe, child in children.items():
            child.terminate()
            child.join()
            pipe.close()


def _gathered(pipes: list[Connection], progress: Callable[[int], None]) -> list[T]:
    done, results = dict.fromkeys(pipes, 0), dict[Connection, T]()
    while waiting := [pipe for pipe in pipes if pipe not in results]:
        ready = wait(waiting)
        for pipe in (each for each in waiting if each in ready):
            try:
                kind, value = pipe.recv()
            except EOFError:
                message = "a process of the replay ran out of time or memory: try `--processes 1`"
                raise JobcompatError(message) from None
            if kind == "error":
                raise value
            if kind == "result":
                results[pipe] = value
            else:
                done[pipe] = value
                progress(sum(done.values()))
    return [results[pipe] for pipe in pipes]


def _run(work: Work[T], indexes: range, pipe: Connection, seconds: float | None) -> None:
    if seconds:
        supervisor.set(Timer(seconds))
    # The parent answers an interrupt. Being ended by it must still remove the temporary folder.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _leave)
    gc.set_threshold(50_000)
    try:
        result = work(indexes, lambda done: pipe.send(("progress", done)))
        answer: tuple[str, object] = "result", result
    except (JobcompatError, OSError) as error:
        answer = "error", JobcompatError(str(error))
    except Exception as error:
        answer = "error", RuntimeError(f"{type(error).__name__}: {error}")
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    pipe.send(answer)
    gc.freeze()  # Or Python would search all the trees for garbage as it ends.


def _leave(*_: object) -> None:
    raise SystemExit(2)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
