"""A way to a local port that a test can cut."""

import socket
from contextlib import suppress
from threading import Lock, Thread


class Proxy:
    def __init__(self, port):
        self._port, self._lock = port, Lock()
        listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [listener]
        self.url = f"redis://127.0.0.1:{listener.getsockname()[1]}/0"
        Thread(target=self._accept, args=(listener,), daemon=True).start()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                near, _ = listener.accept()
                with self._lock:
                    if not self._sockets:
                        near.close()
                        return
                    far = socket.create_connection(("127.0.0.1", self._port))
                    self._sockets += near, far
                for ends in (near, far), (far, near):
                    Thread(target=_copy, args=ends, daemon=True).start()

    def close(self):
        with self._lock:
            while self._sockets:
                with self._sockets.pop() as each, suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
