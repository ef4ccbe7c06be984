"""With this folder as a server's PYTHONPATH, a job named `stall` keeps its checker busy for good."""

import hashlib
import json
import os
import sys

if "jobcompat.registry.checkers" in sys.orig_argv or "serve" in sys.orig_argv:
    from jobcompat.checks import attempts
    from jobcompat.formats.haste import leave_to_a_checker

    may_attempt = attempts.may_attempt

    def stalling(job):
        if (is_attempted := may_attempt(job)) and job == "stall":
            leave_to_a_checker()
            os.write(2, json.dumps({"message": "stalled", "pid": os.getpid()}).encode() + b"\n")
            hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
        return is_attempted

    attempts.may_attempt = stalling
