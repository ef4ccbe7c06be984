"""What every layout in Redis shares: the connection, whose password is in no error, and finding keys."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Final, Self
from urllib.parse import parse_qs, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from jobcompat.errors import InvalidInput, JobcompatError
from jobcompat.scan.brokers.redis import BAD_URL
from jobcompat.scan.layout import Layout, Setup
from jobcompat.scan.seen_messages import Seen

BATCH: Final = 1000


class RedisLayout(Layout):
    where = "the database and --prefix"
    default_prefix: ClassVar[str]

    def __init__(self, client: Any, setup: Setup, seen: Seen) -> None:
        self.client, self.setup, self.seen = client, setup, seen
        self.prefix = (self.default_prefix if setup.prefix is None else setup.prefix).encode()
        self.queues, self.gaps = set(), set()
        hello = client.execute_command("HELLO", 2)
        server = hello if isinstance(hello, dict) else dict(zip(hello[::2], hello[1::2], strict=True))
        if server.get(b"mode", b"standalone") != b"standalone":
            raise JobcompatError("this is a node of a cluster, or a sentinel: it does not hold all the keys")
        if server.get(b"role", b"master") != b"master":
            self.gaps.add("this Redis is a replica, and may lag")

    @classmethod
    @contextmanager
    def connect(cls, url: str, setup: Setup, seen: Seen) -> Iterator[Self]:
        try:
            with _client(url.strip()) as client:
                yield cls(client, setup, seen)
        except redis.RedisError as error:
            message, parts = str(error), urlsplit(url.strip())
            secrets = [unquote(parts.password or ""), *parse_qs(parts.query).get("password", ())]
            for secret in filter(None, secrets):
                message = message.replace(secret, "***")
            if isinstance(error, redis.exceptions.NoPermissionError):
                message += " (a scan needs the rights `+@read +@connection +@transaction`)"
            raise JobcompatError(f"cannot read Redis: {message}") from None

    def batches(self, prefix: bytes, pattern: bytes, kind: str) -> Iterator[list[bytes]]:
        """Each key of a type that is there throughout comes at least once. Only `pattern` has wildcards."""
        match, cursor = re.sub(rb"[\\*?\[\]]", rb"\\\g<0>", prefix) + pattern, None
        while cursor != 0:
            cursor, keys = self.client.scan(cursor or 0, match=match, count=BATCH, _type=kind)
            if keys:
                yield keys

    def keys(self, prefix: bytes, pattern: bytes, kind: str) -> set[bytes]:
        return {key for batch in self.batches(prefix, pattern, kind) for key in batch}

    def first_members(self, keys: list[bytes], command: str) -> dict[bytes, bytes]:
        """Of lists with LRANGE, or sorted sets with ZRANGE. They tell whose keys these are."""
        reads = self.client.pipeline(transaction=False)
        for key in keys:
            reads.execute_command(command, key, 0, 0)
        found = zip(keys, reads.execute(raise_on_error=False), strict=True)
        return {key: members[0] for key, members in found if members and isinstance(members, list)}


def _client(url: str) -> Any:
    try:
        parts = urlsplit(url)
        # A bare `/`, `?` or `#` in a password would make a host of it, which errors then name.
        if "@" in parts.fragment + parts.query:
            raise ValueError
        # Redis's client takes a path that is no number for database 0.
        if parts.scheme != "unix" and not re.fullmatch(r"/?\d*", parts.path):
            raise ValueError
        # No retry: after a failover, a cursor would go on in another server's keys.
        settings = {"retry": Retry(NoBackoff(), 0), "socket_connect_timeout": 10, "socket_timeout": 60}
        client = redis.Redis.from_url(url, protocol=2, **settings)
        client.connection_pool.make_connection()
    except (ValueError, TypeError, redis.RedisError):
        raise InvalidInput(BAD_URL) from None
    return client
