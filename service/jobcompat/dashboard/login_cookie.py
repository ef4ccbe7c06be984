"""What a signed-in browser holds: its token, sealed with the registry's own secret.

So the cookie is no token, and opens nothing in the API. Any server can unseal it, and it dies with its token.
"""

import hmac
import os
from base64 import urlsafe_b64encode
from typing import Final

from cryptography.fernet import Fernet, InvalidToken

from jobcompat.api.access import Connection, bearer, unauthorized

_NAME: Final = "jobcompat"
_SECONDS: Final = 12 * 3600


def page_secret(connection: Connection) -> str:
    """The token that a request for a page comes with."""
    if connection.headers.get("authorization", "").lower().startswith("bearer"):
        return bearer(connection)
    try:
        sealed = connection.cookies.get(_NAME, "")
        return _seal(connection).decrypt_at_time(sealed, _SECONDS, _now(connection)).decode("latin-1")
    except (InvalidToken, ValueError):
        raise unauthorized("Sign in to see this page.") from None


def set_cookie(connection: Connection, secret: str | None) -> dict[str, str]:
    """With no `Path` it is for the folder of the sign-in page, whatever prefix a proxy gives that.

    `Lax` lets a link from a build's log open a page.
    """
    flags = "HttpOnly; SameSite=Lax; Secure" if is_https(connection) else "HttpOnly; SameSite=Lax"
    if not secret:
        return {"Set-Cookie": f"{_NAME}=; Max-Age=0; {flags}"}
    value = _seal(connection).encrypt_at_time(secret.encode("latin-1"), _now(connection)).decode()
    return {"Set-Cookie": f"{_NAME}={value}; Max-Age={_SECONDS}; {flags}"}


def is_https(connection: Connection) -> bool:
    """TLS ends at a proxy, so ask it, or the browser. Whoever lies here only restricts their own cookie."""
    said = connection.scope["scheme"], *map(connection.headers.get, ("x-forwarded-proto", "origin"))
    return any((text or "").startswith("https") for text in said)


def _now(connection: Connection) -> int:
    return int(connection.app.state.store.now().timestamp())


def _seal(connection: Connection) -> Fernet:
    key = hmac.digest(os.fsencode(connection.app.state.access.token), b"the dashboard's cookie", "sha256")
    return Fernet(urlsafe_b64encode(key))
