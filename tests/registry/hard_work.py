"""Work for a checker process that does not end by itself."""

import hashlib
import os
import signal
import time

from jobcompat.checks import offline
from jobcompat.checks.attempts import may_attempt


def own_process():
    return os.getpid()


def stall(how):
    return bytearray(2**33) if how == "memory" else hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)


def check_with_a_stall(contracts, how):
    if may_attempt("hard"):
        stall(how)
    return offline.compare(contracts, contracts)


def check_after_a_pause(contracts, seconds):
    """As on a machine that is busy with other work."""
    if may_attempt("hard"):
        time.sleep(seconds)
    return offline.compare(contracts, contracts)


def check_killed_once(contracts, mark):
    if may_attempt("hard") and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return offline.compare(contracts, contracts)
