"""Schemathesis writes requests from the OpenAPI document, valid and not. None may give a 5xx.

JOBCOMPAT_TEST_REQUESTS is how many it writes for each call.
"""

import os
import subprocess
from pathlib import Path

import pytest

from api.scenario import App, job

SCHEMATHESIS = Path(__file__).parents[2] / ".tools/schemathesis/bin/schemathesis"

# Most requests go to a job that exists, or they would end as 404.
CONFIG = """
[dictionaries]
apps = { values = ["shop"] }
jobs = { values = ["mail"] }

[parameters]
"path.app" = { dictionary = "apps", probability = 0.7 }
"path.id" = { dictionary = "jobs", probability = 0.7 }
"""


@pytest.mark.skipif(not SCHEMATHESIS.exists(), reason="`make test` installs Schemathesis")
def test_no_request_gives_a_server_error(database_url, start_server, tmp_path):
    server = start_server("--database", database_url, JOBCOMPAT_ADMIN_TOKEN="secret")
    server.http.headers["Authorization"] = "Bearer secret"
    App(server.http, "shop").release("r1", [job("mail")])
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [
        *(SCHEMATHESIS, "run", f"{server.url}/openapi.json"),
        *("--header", "Authorization: Bearer secret", "--checks", "not_a_server_error"),
        *("--phases", "fuzzing", "--max-examples", os.environ.get("JOBCOMPAT_TEST_REQUESTS", "5")),
        *("--exclude-operation-id", "add_webhook"),  # Its events would leave this machine.
        *("--seed", "1", "--suppress-health-check", "all", "--no-color"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    assert "passed" in run.stdout
