"""A folder for each broker. Its `__init__.py` has its URLs' `SCHEMES`, and what to say of a `BAD_URL`.

Its `address` gives the parts of a URL that say which broker it is, however the URL is spelled.
"""

from importlib import import_module
from typing import Final

from jobcompat.errors import InvalidInput
from jobcompat.values import digest

_FOLDERS: Final = ("redis", "rabbitmq")


def broker_of(url: str) -> str:
    """The name of its folder. The error does not quote the URL, which may hold a password."""
    brokers = {name: import_module(f"{__name__}.{name}") for name in _FOLDERS}
    for name, broker in brokers.items():
        if url.strip().lower().startswith(broker.SCHEMES):
            return name
    raise InvalidInput("; ".join(broker.BAD_URL for broker in brokers.values()))


def default_name(url: str, framework: str, prefix: str | None) -> str:
    """What the registry knows a broker by. It tells neither the host nor the user."""
    kind = broker_of(url)
    broker = import_module(f"{__name__}.{kind}")
    try:
        return f"{framework}-{kind}-{digest([broker.address(url.strip()), prefix])[:8]}"
    except ValueError:
        raise InvalidInput(broker.BAD_URL) from None
