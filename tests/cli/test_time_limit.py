"""The offline commands end, whatever they are given."""

import json
import os
import subprocess
import sys

import pytest


def python(*arguments):
    environment = os.environ | {"JOBCOMPAT_CHECK_SECONDS": "1"}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, timeout=300)


def test_a_job_that_takes_too_long_is_unproven_and_the_others_are_checked(tmp_path):
    stall = """
import hashlib
from jobcompat.checks import check
from jobcompat.cli.program import run
meetings = check._meetings
stall = lambda: hashlib.pbkdf2_hmac("sha1", b"", b"", 2**31 - 1)
check._meetings = lambda change: stall() if change.id == "hard" else meetings(change)
run()
"""
    jobs = [{"name": name, "input": {"schema": {"type": "object"}}} for name in ("easy", "hard")]
    (tmp_path / "all.job.json").write_text(json.dumps(jobs))
    done = python("-c", stall, "check", ".", "--format", "json")
    verdicts = {job["id"]: job["verdict"] for job in json.loads(done.stdout)["jobs"]}
    assert (done.returncode, verdicts) == (1, {"easy": "compatible", "hard": "unproven"})


@pytest.mark.parametrize(
    ("name", "status"), [("a.py", 0), ("a.rb", 0), ("a.job.yaml", 2), ("pyproject.toml", 0)]
)
def test_a_pipe_with_the_name_of_a_file_is_never_read(tmp_path, name, status):
    (tmp_path / "tasks.py").write_text("from celery import shared_task\n@shared_task\ndef mail(to): ...\n")
    os.mkfifo(tmp_path / name)
    assert python("-m", "jobcompat", "check", ".").returncode == status
