import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from jobcompat.cli import main
from jobcompat.loading.branch import Branch
from repositories import commit, git


@pytest.fixture(autouse=True)
def clean_room(clean_room):
    """Every test here gets one."""


@pytest.fixture
def run():
    """`run(*arguments, **environment_variables)` gives click's result."""
    return lambda *arguments, **variables: CliRunner().invoke(
        main, arguments, env={"COLUMNS": "200", **variables}, catch_exceptions=False, prog_name="jobcompat"
    )


@pytest.fixture
def releases(write):
    """The folders `old` and `new`. In `new`, one of the two jobs requires one more field."""
    for folder, required in (("old", "invoice_id"), ("new", "invoice_id, currency")):
        write(f"{folder}/invoice.job.yaml", "name: send_invoice\ninput: {schema: invoice.yaml}\n")
        write(f"{folder}/quiet.job.yaml", "name: quiet\ninput: {schema: {type: string}}\n")
        write(
            f"{folder}/invoice.yaml",
            f"""\
            type: object
            required: [{required}]
            properties:
              invoice_id: {{type: integer}}
              currency: {{enum: [USD, EUR]}}
            """,
        )


@pytest.fixture
def edit(write):
    """The task `brew` with these parameters, or with None no such task, and a view with this code."""

    def edit(parameters, call="pass", body="...", app="mill"):
        task = "" if parameters is None else f"@shared_task(name='brew')\ndef brew({parameters}): {body}"
        write(f"{app}/tasks.py", f"from celery import shared_task\n@shared_task\ndef other(): ...\n{task}")
        write(f"{app}/views.py", f"from . import tasks, orders\ndef view(cup):\n    {call}")
        write(f"{app}/__init__.py", "")

    return edit


@pytest.fixture
def today():
    return datetime.now(UTC)


@pytest.fixture
def merge(repository, today, monkeypatch):
    """Commits everything, so many days before `today`. Gives the hash."""

    def merge(days_ago, subject="Change"):
        monkeypatch.setenv("GIT_COMMITTER_DATE", (today - timedelta(days=days_ago)).isoformat())
        commit(subject=subject)
        return git("rev-parse", "HEAD")

    return merge


@pytest.fixture
def readings(monkeypatch):
    found, release = [], Branch.release
    monkeypatch.setattr(Branch, "release", lambda self, index: found.append(index) or release(self, index))
    return found


@pytest.fixture
def stand_in():
    """A server that gives every request its `answer`, and keeps them in `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append((self.command, self.path, self.headers))
            if server.answer is None:
                return
            status, body = server.answer
            data = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            self.send_header("Location", "/login")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PUT = respond

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests, server.answer = f"http://127.0.0.1:{server.server_port}", [], None
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()
