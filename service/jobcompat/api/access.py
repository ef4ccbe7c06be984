"""Who may call: this machine's own programs or, once a token is set, whoever has it."""

import hmac
import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any, Final, TypeAlias

from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler

from jobcompat.errors import JobcompatError

Connection: TypeAlias = ASGIConnection[Any, Any, Any, Any]

TOKEN_VARIABLE: Final = "JOBCOMPAT_ADMIN_TOKEN"
# A route's `opt`, where it needs no token.
OPEN: Final = {"open": True}
_READS: Final = ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True)
class Access:
    token: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls) -> "Access":
        # A secret from a file often ends in a newline, which no header could carry.
        return cls(os.environ.get(TOKEN_VARIABLE, "").strip())

    def check_address(self, address: str) -> None:
        """Raises where the server must not listen on `address`."""
        if not self.token and not _is_loopback(address):
            raise JobcompatError(
                f"other machines could reach {address}: set {TOKEN_VARIABLE} to a long random secret, "
                "or serve on 127.0.0.1"
            )

    async def guard(self, connection: Connection, handler: BaseRouteHandler) -> None:
        if not self.token:
            _check_local(connection)
        elif not handler.opt.get("open"):
            connection.scope["user"] = self._bearer(connection)

    def _bearer(self, connection: Connection) -> str:
        scheme, _, given = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise _unauthorized("This registry needs a token: send `Authorization: Bearer TOKEN`.")
        if not hmac.compare_digest(given.strip().encode("latin-1"), os.fsencode(self.token)):
            raise _unauthorized("This is not a token of this registry.")
        return "admin"


def caller(connection: Connection) -> str | None:
    """Whom the registry records as the author of a write."""
    name: str | None = connection.scope.get("user")
    return name


def _check_local(connection: Connection) -> None:
    """A web page can make a browser call loopback: under the page's own host name, or across sites."""
    host = connection.headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not (connection.client and _is_loopback(connection.client.host) and _is_loopback(name)):
        raise PermissionDeniedException(
            f"With no token set, the registry answers only as localhost, to this machine. "
            f"To serve others, set {TOKEN_VARIABLE}."
        )
    own = f"{connection.scope['scheme']}://{host}"
    if connection.scope.get("method") not in _READS and (
        connection.headers.get("origin", own) != own
        or connection.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    ):
        raise PermissionDeniedException("A page of another site cannot write to the registry.")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _unauthorized(detail: str) -> NotAuthorizedException:
    return NotAuthorizedException(detail, headers={"WWW-Authenticate": 'Bearer realm="jobcompat"'})
