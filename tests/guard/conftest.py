import json
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from guard.fleets import CeleryFleet, DramatiqFleet


@pytest.fixture(scope="session")
def new_fleet(request, tmp_path_factory, redis_port):
    def new_fleet(kind, **settings):
        folder = tmp_path_factory.mktemp(kind)
        if kind == "dramatiq":
            return closing(DramatiqFleet(folder, redis_port, **settings))
        amqp_url = request.getfixturevalue("amqp_url") if kind == "rabbitmq" else None
        return closing(CeleryFleet(folder, redis_port, amqp_url, **settings))

    return new_fleet


class Registry(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.reports.append({"path": self.path, "token": self.headers["Authorization"], "body": body})
        if self.server.hangs:
            self.server.is_over.wait()
        else:
            self.send_response(204)
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def new_registry():
    @contextmanager
    def new_registry(hangs=False):
        with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
            server.reports, server.hangs, server.is_over = [], hangs, threading.Event()
            server.handle_error = lambda *_: None  # A worker may end within a report.
            server.variables = {
                "JOBCOMPAT_URL": f"http://127.0.0.1:{server.server_port}/",
                "JOBCOMPAT_TOKEN": "t0ken",
                "JOBCOMPAT_APP": "shop",
                "JOBCOMPAT_ENVIRONMENT": "production",
                "JOBCOMPAT_RELEASE": "v1",
                "no_proxy": "127.0.0.1",
            }
            threading.Thread(target=server.serve_forever, args=(0.05,)).start()
            try:
                yield server
            finally:
                server.is_over.set()
                server.shutdown()

    return new_registry
