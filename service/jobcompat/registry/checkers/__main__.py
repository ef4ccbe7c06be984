"""One checker. It ends once its server is gone, at its time limit, or at its limit of memory."""

import os
import pickle
import resource
import signal
import sys
import traceback
from contextlib import suppress
from typing import BinaryIO

from jobcompat.checks import offline  # noqa: F401 (imported before the first task, which then need not wait)
from jobcompat.checks.attempts import supervisor
from jobcompat.checks.catalogue import catalogue
from jobcompat.errors import JobcompatError
from jobcompat.loading.timer import Timer
from jobcompat.registry.checkers.garbage import collect_for_checks
from jobcompat.registry.checkers.protocol import LENGTH, OUT_OF_MEMORY, Message, Task, framed


class _Timer(Timer):
    def __init__(self, task: Task, answers: BinaryIO) -> None:
        super().__init__(task.seconds)
        self._given_up, self._answers = task.given_up, answers

    def may_attempt(self, job: str) -> bool:
        return super().may_attempt(job) and self._given_up is not None and job not in self._given_up

    def announce(self, job: str | None) -> None:
        self._answers.write(framed(Message("job", job)))
        self._answers.flush()


def _perform(task: Task, answers: BinaryIO) -> Message:
    supervisor.set(_Timer(task, answers))
    signal.setitimer(signal.ITIMER_PROF, task.seconds)
    try:
        return Message("result", task.function(*task.arguments))
    except JobcompatError as error:
        return Message("error", error)
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except BaseException:
        # Not only Exception: a panic in a Rust extension is none.
        return Message("error", RuntimeError(traceback.format_exc()))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def main(most_bytes: int) -> None:
    # What a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
    catalogue()  # The rules are imported before the first task too.
    collect_for_checks()
    with suppress(BrokenPipeError):
        while length := sys.stdin.buffer.read(LENGTH.size):
            task = pickle.loads(sys.stdin.buffer.read(*LENGTH.unpack(length)))
            answers.write(framed(_perform(task, answers)))
            answers.flush()


main(int(sys.argv[1]))
