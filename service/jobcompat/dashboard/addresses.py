"""Links. All are relative, so the pages also work under a proxy's prefix."""

from typing import Any
from urllib.parse import quote, urlencode

from litestar import Request

from jobcompat.dashboard.static import fingerprint


class Addresses:
    def __init__(self, request: Request[Any, Any, Any]) -> None:
        # As it was sent: the router has dropped a slash at its end, and a browser has not.
        self._path: str = str(request.scope["raw_path"], errors="replace").partition("?")[0]
        self._query: dict[str, str] = dict(request.query_params.items())
        self.root = "../" * (self._path.count("/") - 1) or "./"
        self.section = self._path.split("/")[1]

    def __call__(self, *steps: object, **query: object) -> str:
        return self.root + "/".join(map(self.step, steps)) + _query(query)

    @staticmethod
    def step(name: object) -> str:
        """A browser resolves `.` and `..`, even encoded. No name ends in a space, so one can shield them."""
        return quote(f"{name} " if name in (".", "..") else str(name), safe="")

    def job(self, app: str, id: str, *steps: str, **query: object) -> str:
        return self("apps", app, "jobs", id, *steps, **query)

    def static(self, name: str) -> str:
        return self("static", name, v=fingerprint(name))

    def here(self, **changes: object) -> str:
        """This page, from the root. A parameter that is None is taken away."""
        return self._path.removeprefix("/") + _query(self._query | changes)

    def asked(self, name: str) -> str:
        return self._query.get(name, "")


def _query(parameters: dict[str, Any]) -> str:
    text = urlencode({name: value for name, value in parameters.items() if value is not None})
    return text and f"?{text}"
