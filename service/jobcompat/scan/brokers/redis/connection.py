"""The connection to Redis. Its password appears in no message."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final
from urllib.parse import parse_qs, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from jobcompat.errors import InvalidInput, JobcompatError

BATCH: Final = 1000
_BAD_URL: Final = (
    "the Redis URL must look like redis://user:password@host:6379/0, rediss://… or unix:///path, "
    "with the password percent-encoded"
)


class RedisUnavailable(JobcompatError):
    """Redis could not be reached, or refused a command."""


class Broker:
    """One Redis database."""

    def __init__(self, client: Any) -> None:
        self.client = client
        hello = client.execute_command("HELLO", 2)
        said = hello if isinstance(hello, dict) else dict(zip(hello[::2], hello[1::2], strict=True))
        if said.get(b"mode", b"standalone") != b"standalone":
            raise RedisUnavailable(
                "this is a node of a cluster, or a sentinel: it does not hold all the keys"
            )
        self.is_replica = said.get(b"role", b"master") != b"master"

    def batches(self, prefix: bytes, pattern: bytes, kind: str) -> Iterator[list[bytes]]:
        """Each key of a type that is there throughout comes at least once. Only `pattern` has wildcards."""
        match, cursor = re.sub(rb"[\\*?\[\]]", rb"\\\g<0>", prefix) + pattern, 0
        while True:
            cursor, keys = self.client.scan(cursor, match=match, count=BATCH, _type=kind)
            if keys:
                yield keys
            if not cursor:
                return

    def keys(self, prefix: bytes, pattern: bytes, kind: str) -> set[bytes]:
        return {key for batch in self.batches(prefix, pattern, kind) for key in batch}


@contextmanager
def connect(url: str) -> Iterator[Broker]:
    """Errors of Redis that are raised within become RedisUnavailable."""
    try:
        parts = urlsplit(url := url.strip())
        # A bare `/`, `?` or `#` in a password would make a host of it, which errors then name.
        if "@" in parts.fragment + parts.query + (parts.path if parts.scheme != "unix" else ""):
            raise ValueError
        # Redis's client takes a path that is no number for database 0.
        if parts.scheme != "unix" and not re.fullmatch(r"/?\d*", parts.path):
            raise ValueError
        # No retry: after a failover, a cursor would go on in another server's keys.
        settings = {"retry": Retry(NoBackoff(), 0), "socket_connect_timeout": 10, "socket_timeout": 60}
        client = redis.Redis.from_url(url, protocol=2, **settings)
        client.connection_pool.make_connection()
    except (ValueError, TypeError, redis.RedisError):
        raise InvalidInput(_BAD_URL) from None
    try:
        with client:
            yield Broker(client)
    except redis.RedisError as error:
        message = str(error)
        for secret in filter(
            None, [unquote(parts.password or ""), *parse_qs(parts.query).get("password", ())]
        ):
            message = message.replace(secret, "***")
        if isinstance(error, redis.exceptions.NoPermissionError):
            message += " (a scan needs the rights `+@read +@connection +@transaction`)"
        raise RedisUnavailable(f"cannot read Redis: {message}") from None
