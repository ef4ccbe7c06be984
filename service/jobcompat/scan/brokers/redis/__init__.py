"""Redis."""

from urllib.parse import parse_qs, urlsplit

SCHEMES = ("redis://", "rediss://", "unix://")
BAD_URL = (
    "the Redis URL must look like redis://user:password@host:6379/0, rediss://… or unix:///path, "
    "with the password percent-encoded"
)


def address(url: str) -> tuple[object, ...]:
    parts = urlsplit(url)
    place, path = (parts.path, "") if parts.scheme == "unix" else (parts.hostname, parts.path)
    database = parse_qs(parts.query).get("db", [path.strip("/") or "0"])[0]
    return place, parts.port or 6379, int(database)
