"""The command line as a process. Its offline commands have the server's limit of time for each job."""

import mmap
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from typing import Final, NoReturn

from jobcompat.checks.attempts import JOBS_TO_GIVE_UP, SECONDS_FOR_A_JOB, supervisor
from jobcompat.cli import main
from jobcompat.cli.terminal import complain
from jobcompat.loading.timer import READING_FACTOR, Timer

_VARIABLE: Final = "JOBCOMPAT_CHECK_SECONDS"
_OFFLINE: Final = ("check", "plan", "extract", "init", "history", "register")
_LONGEST_ID_BYTES: Final = 1024


class _Timer(Timer):
    """`board` is memory that the parent can read."""

    def __init__(self, seconds: int, board: mmap.mmap, given_up: set[str]) -> None:
        super().__init__(seconds)
        self._board, self._given_up = board, given_up

    def may_attempt(self, job: str) -> bool:
        return (
            super().may_attempt(job) and job not in self._given_up and len(self._given_up) < JOBS_TO_GIVE_UP
        )

    def announce(self, job: str | None) -> None:
        self._board[:] = (job or "").encode()[:_LONGEST_ID_BYTES].ljust(_LONGEST_ID_BYTES, b"\0")


def run(arguments: list[str] | None = None) -> NoReturn:
    given = sys.argv[1:] if arguments is None else arguments

    def command() -> NoReturn:
        main.main(given, prog_name="jobcompat")

    if not (given and given[0] in _OFFLINE and hasattr(os, "fork")):
        command()
    seconds = os.environ.get(_VARIABLE) or str(SECONDS_FOR_A_JOB)
    if not seconds.isdecimal() or not 0 < int(seconds) <= 3600:
        _fail(f"{_VARIABLE} is a whole number of seconds, from 1 to 3600")
    sys.exit(within_limits(command, int(seconds), may_give_up=given[0] == "check"))


def within_limits(command: Callable[[], object], seconds: int, may_give_up: bool) -> int:
    """Its exit status. Where a job passes the limit, it runs again with that job given up."""
    board, given_up = mmap.mmap(-1, _LONGEST_ID_BYTES), set[str]()
    while (status := _in_a_child(command, _Timer(seconds, board, given_up))) == -signal.SIGPROF:
        job = board[:].rstrip(b"\0").decode(errors="replace")
        if not job or job in given_up or not may_give_up or len(given_up) >= JOBS_TO_GIVE_UP:
            what, limit = (
                (f"the task `{job}`", seconds) if job else ("reading this", seconds * READING_FACTOR)
            )
            _fail(f"{what} takes more than {limit} seconds, which is the limit. {_VARIABLE} raises it")
        given_up.add(job)
    if status < 0:
        _fail(f"the check was ended by {signal.Signals(-status).name}, so there is no answer")
    return status


def _in_a_child(command: Callable[[], object], timer: _Timer) -> int:
    # A child that is stopped removes nothing itself.
    scratch = tempfile.TemporaryDirectory(prefix="jobcompat-", ignore_cleanup_errors=True)
    if not (child := os.fork()):
        tempfile.tempdir = scratch.name
        signal.signal(signal.SIGINT, _interrupt_once)
        supervisor.set(timer)
        timer.starts_reading()
        command()
        sys.exit(0)
    with scratch:
        passed = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        handlers = [signal.signal(number, lambda number, _: os.kill(child, number)) for number in passed]
        try:
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        finally:
            for number, handler in zip(passed, handlers, strict=True):
                signal.signal(number, handler)


def _interrupt_once(*_: object) -> NoReturn:
    """A terminal signals both processes, and the parent passes its signal on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _fail(message: str) -> NoReturn:
    complain("error", message)
    sys.exit(2)
