"""What an administrator asks of the registry."""

from collections.abc import Iterator
from typing import TypeVar
from urllib.parse import urlencode

from jobcompat.client.connection import Connection, segment
from jobcompat.messages import AuditEntry, IssuedToken, NewToken, Page, Token

T = TypeVar("T")


class Administration:
    def __init__(self, url: str, token: str | None) -> None:
        self._registry = Connection(url, token, retries=3)

    def close(self) -> None:
        self._registry.close()

    def create_token(self, request: NewToken) -> IssuedToken:
        # A second time would find the name taken, and the secret would be lost.
        return self._registry.answer(
            self._registry.send("POST", "v1/tokens", request, repeatable=False), IssuedToken
        )

    def revoke_token(self, name: str) -> Token:
        return self._registry.answer(self._registry.send("DELETE", f"v1/tokens/{segment(name)}"), Token)

    def tokens(self) -> Iterator[Token]:
        return self._all("v1/tokens", Page[Token])

    def audit(self, app: str | None) -> Iterator[AuditEntry]:
        return self._all("v1/audit" if app is None else f"v1/apps/{segment(app)}/audit", Page[AuditEntry])

    def _all(self, path: str, model: type[Page[T]]) -> Iterator[T]:
        query = ""
        while True:
            page = self._registry.answer(self._registry.send("GET", path + query), model)
            yield from page.items
            if page.next is None:
                return
            query = f"?{urlencode({'after': page.next})}"
