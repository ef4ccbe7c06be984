"""Real `jobcompat serve` processes."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from databases import new_database

JOBCOMPAT = Path(sys.executable).with_name("jobcompat")


class Server:
    """Starts on a free port. Only `url` and `http` wait until it is ready, so several can start at once."""

    def __init__(self, *arguments, launcher=(), **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("JOBCOMPAT_")}
        self.printed = ""
        self._errors = tempfile.NamedTemporaryFile()  # noqa: SIM115 - closed with the server
        self._http = None
        self.process = subprocess.Popen(
            [*launcher, JOBCOMPAT, "serve", "--port", "0", *map(str, arguments)],
            env=inherited | {"PYTHONFAULTHANDLER": "1"} | variables,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
        )

    @property
    def url(self):
        return self.wait_for(r"serving at (http://\S+)\n")[1]

    @property
    def http(self):
        self._http = self._http or httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        return self._http

    @property
    def errors(self):
        # By name: the open file shares its position with the server, which is writing to it.
        return Path(self._errors.name).read_text()

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self.printed)):
            line = self.process.stdout.readline()
            assert line, f"the server ended with {self.process.wait()}:\n{self.errors}"
            self.printed += line
        return found

    def stop(self):
        """Gives the exit status."""
        self.process.terminate()
        return self.process.wait(60)

    def close(self):
        if self._http:
            self._http.close()
        self.stop()
        self.process.stdout.close()
        self._errors.close()


@contextmanager
def own_server(postgres_url, *arguments, **variables):
    """On a new database, which ends with it."""
    with (
        new_database(postgres_url) as url,
        closing(Server("--database", url, *arguments, **variables)) as server,
    ):
        yield server


@contextmanager
def two_servers(*arguments, **variables):
    """They start at once."""
    with closing(Server(*arguments, **variables)) as one, closing(Server(*arguments, **variables)) as other:
        assert [server.http.get("/health").status_code for server in (one, other)] == [200, 200]
        yield one, other
