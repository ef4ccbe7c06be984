import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Receiver(ThreadingHTTPServer):
    """On loopback. It gives `statuses` in turn and then 204, once `gate` is open."""

    def __init__(self, *statuses, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.statuses, self.requests, self.gate = list(statuses), [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/hook/password"
        self.gate.set()
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def events(self, type=None):
        return [event for _, body in self.requests if type in (None, (event := json.loads(body))["type"])]

    def server_close(self):
        self.gate.set()
        self.shutdown()
        super().server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(
            (dict(self.headers), self.rfile.read(int(self.headers["content-length"])))
        )
        self.server.gate.wait()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receive():
    with ExitStack() as stack:
        yield lambda *statuses, **options: stack.enter_context(Receiver(*statuses, **options))
