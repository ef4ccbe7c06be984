"""Links, and the static files that they lead to. All are relative, to work under a proxy's prefix."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Final
from urllib.parse import quote, urlencode

from litestar import Request

from jobcompat.dashboard.login_cookie import is_https

STATIC_TYPES: Final = {
    "dashboard.css": "text/css",
    "dashboard.js": "text/javascript",
    "icon.svg": "image/svg+xml",
    "lab.css": "text/css",
    "lab.js": "text/javascript",
}


class Addresses:
    def __init__(self, request: Request[Any, Any, Any]) -> None:
        # As it was sent: the router has dropped a slash at its end, and a browser has not.
        self._path: str = str(request.scope["raw_path"], errors="replace").partition("?")[0]
        self._query: dict[str, str] = dict(request.query_params.items())
        depth = self._path.count("/") - 1
        self.root = "../" * depth if depth > 0 else "./"
        self.section = self._path.split("/")[1]
        # For commands. A proxy may keep its host or its prefix from us, so the script corrects this.
        host, prefix = request.headers.get("host", "localhost"), request.headers.get("x-forwarded-prefix", "")
        self.registry = f"{'https' if is_https(request) else 'http'}://{host}{prefix.rstrip('/')}"

    def __call__(self, *steps: object, **query: object) -> str:
        return self.root + "/".join(map(self.step, steps)) + _query(query)

    @staticmethod
    def step(name: object) -> str:
        """A browser resolves `.` and `..`, even encoded. No name ends in a space, so one can shield them."""
        return quote(f"{name} " if name in (".", "..") else str(name), safe="")

    def job(self, app: str, id: str, *steps: str, **query: object) -> str:
        return self("apps", app, "jobs", id, *steps, **query)

    def static(self, name: str) -> str:
        return self("static", name, v=_fingerprint(name))

    def here(self, **changes: object) -> str:
        """This page, from the root. A parameter that is None is taken away."""
        return self._path.removeprefix("/") + _query(self._query | changes)

    def asked(self, name: str) -> str:
        return self._query.get(name, "")


def _query(parameters: dict[str, Any]) -> str:
    text = urlencode({name: value for name, value in parameters.items() if value is not None})
    return text and f"?{text}"


@cache
def static_file(name: str) -> bytes:
    return (Path(__file__).with_name("assets") / name).read_bytes()


@cache
def _fingerprint(name: str) -> str:
    """It is in the file's address, so a browser may keep the file for good."""
    return sha256(static_file(name)).hexdigest()[:10]
