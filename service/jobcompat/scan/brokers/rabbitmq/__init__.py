"""RabbitMQ. A look at a message counts as a delivery, and can delete it, so a scan takes counts alone."""

from urllib.parse import unquote, urlsplit

SCHEMES = ("amqp://", "amqps://", "pyamqp://")
BAD_URL = (
    "the RabbitMQ URL must look like amqp://user:password@host:5672/vhost or amqps://…, with one host, "
    "and the password percent-encoded"
)
USUAL_PORTS = {"amqp": 5672, "pyamqp": 5672, "amqps": 5671}


def address(url: str) -> tuple[str, int, str]:
    """The host, the port and the virtual host, as Celery reads them."""
    parts = urlsplit(url)
    # A bare `/`, `?` or `#` in a password would make a host of it, which errors then name.
    has_spilled = "@" in parts.path + parts.query + parts.fragment
    if has_spilled or ";" in url.rpartition("@")[2] or url.count("://") > 1:
        raise ValueError
    port = parts.port or USUAL_PORTS[parts.scheme]
    return parts.hostname or "localhost", port, unquote(parts.path[1:]) or "/"
