"""Who may call: this machine's own programs or, once a token is set, whoever has a token for the route."""

import hmac
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from ipaddress import ip_address
from typing import Any, Final, TypeAlias

from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler

from jobcompat.errors import JobcompatError
from jobcompat.messages import Token, TokenRole
from jobcompat.registry.db import callers
from jobcompat.registry.db.callers import Caller
from jobcompat.registry.db.store import Store
from jobcompat.registry.tokens import ADMIN, Keyring
from jobcompat.registry.viewer import Viewer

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
            way_out = f"set {TOKEN_VARIABLE} to a long random secret, or serve on 127.0.0.1"
            raise JobcompatError(f"other machines could reach {address}: {way_out}")


class Guard:
    """Stands before every route. One that declares nothing is for an admin of all apps."""

    def __init__(self, access: Access, store: Store) -> None:
        self._secret = os.fsencode(access.token)
        self._keyring = Keyring(store)

    async def __call__(self, connection: Connection, handler: BaseRouteHandler) -> None:
        if not self._secret:
            _check_local(connection)
        elif not handler.opt.get("open"):
            rule: Rule = handler.opt.get("rule", Rule("admin"))
            token = await self.identify(rule.secret(connection))
            if token is None:
                raise unauthorized("This is not a token of this registry, or it is revoked or has expired.")
            connection.scope["user"] = token
            require(connection, rule.role)
            app = connection.path_params.get("app", rule.app)
            if token.apps is not None and not (Viewer(token).sees(app) if app else rule.spans):
                what = f"the app `{app}`" if app else "the whole registry"
                raise PermissionDeniedException(f"The token `{token.name}` is not for {what}.")
        callers.current.set(Caller(caller(connection), partial(_hanging_up, connection)))

    async def identify(self, secret: str) -> Token | None:
        """Whose a secret is. Every way to sign in comes through here."""
        if self._secret and hmac.compare_digest(secret.encode("latin-1", "replace"), self._secret):
            return ADMIN
        return await self._keyring.holder(secret)


def bearer(connection: Connection) -> str:
    scheme, _, given = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise unauthorized("This registry needs a token: send `Authorization: Bearer TOKEN`.")
    return given.strip()


@dataclass(frozen=True)
class Rule:
    """What a route asks of a token; `opt` goes to its handler. The app is the path's `app`, or else `app`.

    A route of no one app takes a token for some apps only if it `spans`: it keeps to what its viewer
    sees, or reads nothing that is stored. `secret` finds the token in a request.
    """

    role: TokenRole
    app: str | None = None
    spans: bool = False
    secret: Callable[[Connection], str] = bearer

    @property
    def opt(self) -> dict[str, "Rule"]:
        return {"rule": self}


def holder(connection: Connection) -> Token | None:
    """None where the registry runs without tokens, and on an open route."""
    token: Token | None = connection.scope.get("user")
    return token


def caller(connection: Connection) -> str | None:
    """Whom the registry records as the author of a write."""
    return token.name if (token := holder(connection)) else None


def viewer_of(connection: Connection) -> Viewer:
    return Viewer(holder(connection))


def require(connection: Connection, role: TokenRole) -> None:
    if (token := holder(connection)) and not token.has(role):
        cause = f"This takes the role `{role}`, and the token `{token.name}` has `{token.role}`."
        raise PermissionDeniedException(cause)


async def _hanging_up(connection: Connection) -> None:
    """Returns once the caller hangs up. It throws away what is still unread of the request's body."""
    while (await connection.receive())["type"] != "http.disconnect":
        pass


def _check_local(connection: Connection) -> None:
    """A web page can make a browser call loopback: under the page's own host name, or across sites."""
    host = connection.headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not (connection.client and _is_loopback(connection.client.host) and _is_loopback(name)):
        cause = "With no token set, the registry answers only as localhost, to this machine."
        raise PermissionDeniedException(f"{cause} To serve others, set {TOKEN_VARIABLE}.")
    own = f"{connection.scope['scheme']}://{host}"
    is_own_origin = connection.headers.get("origin", own) == own
    is_own_site = connection.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
    if connection.scope.get("method") not in _READS and not (is_own_origin and is_own_site):
        raise PermissionDeniedException("A page of another site cannot write to the registry.")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def unauthorized(detail: str) -> NotAuthorizedException:
    return NotAuthorizedException(detail, headers={"WWW-Authenticate": 'Bearer realm="jobcompat"'})
