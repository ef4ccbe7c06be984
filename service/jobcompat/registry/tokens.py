"""Tokens: made once, kept as hashes, and looked up anew every few seconds."""

import hashlib
import re
import secrets
from datetime import timedelta
from time import monotonic
from typing import Any, Final

import msgspec
from sqlalchemy import Row, func, select, update
from sqlalchemy.dialects.postgresql import insert

from jobcompat.checks.history.settings import duration
from jobcompat.errors import Conflict, NotFound
from jobcompat.messages import IssuedToken, NewToken, Page, Token
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import tokens
from jobcompat.registry.paging import Paging

ADMIN: Final = Token("admin", "admin")
# How long a revoked token may go on working on a server that has just seen it.
REMEMBERED: Final = timedelta(seconds=2)
_SECRET: Final = re.compile(r"jct_[\w-]{43}", re.ASCII)


def _hash(secret: str) -> str:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _token(row: Row[Any]) -> Token:
    apps, sends_to = row.apps and tuple(row.apps), tuple(row.sends_to)
    return Token(row.name, row.role, apps, sends_to, expires_at=row.expires_at, revoked_at=row.revoked_at)


async def issue(store: Store, request: NewToken, *, by: str | None = None) -> IssuedToken:
    secret, lifetime = f"jct_{secrets.token_urlsafe(32)}", duration(request.expires_in)
    async with store.write((), by) as tx:
        given = {field: getattr(request, field) for field in ("name", "role", "apps", "sends_to")}
        expires_at = None if lifetime is None else tx.now + lifetime
        query = insert(tokens).values(**given, hash=_hash(secret), expires_at=expires_at, **tx.stamp)
        row = (await tx.db.execute(query.on_conflict_do_nothing().returning(tokens))).first()
        if row is None or request.name == ADMIN.name:
            why = "the audit log knows a token by it, even a revoked one"
            raise Conflict(f"the name `{request.name}` is taken: {why}")
        await tx.audit("issued-token", None, msgspec.to_builtins(_token(row)))
    return IssuedToken(**msgspec.structs.asdict(_token(row)), secret=secret)


async def revoke(store: Store, name: str, *, by: str | None = None) -> Token:
    async with store.write((), by) as tx:
        first_revoked_at = func.coalesce(tokens.c.revoked_at, tx.now)
        query = update(tokens).where(tokens.c.name == name).values(revoked_at=first_revoked_at)
        if (row := (await tx.db.execute(query.returning(tokens))).first()) is None:
            raise NotFound(f"there is no token `{name}`")
        await tx.audit("revoked-token", None, {"name": name})
    return _token(row)


async def list_tokens(store: Store, paging: Paging) -> Page[Token]:
    async with store.read() as tx:
        return await paging.of(tx, select(tokens), tokens.c.name, _token)


class Keyring:
    """Tells whose a secret is. Only real tokens are remembered, so guesses take up no memory."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: dict[str, tuple[float, Token]] = {}

    async def holder(self, secret: str) -> Token | None:
        if not _SECRET.fullmatch(secret):
            return None
        key, asked_at = _hash(secret), monotonic()
        seen_at, token = self._seen.get(key, (0, None))
        if token is None or asked_at >= seen_at + REMEMBERED.total_seconds():
            async with self._store.read() as tx:
                row = (await tx.db.execute(select(tokens).where(tokens.c.hash == key))).first()
            if row is None:
                return None
            self._seen[key] = asked_at, (token := _token(row))
        has_expired = token.expires_at and token.expires_at <= self._store.now()
        return None if token.revoked_at or has_expired else token
