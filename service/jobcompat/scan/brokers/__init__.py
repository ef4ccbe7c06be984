"""A folder for each broker. Its `__init__.py` has its URLs' `SCHEMES`, and what to say of a `BAD_URL`."""

from importlib import import_module
from typing import Final

from jobcompat.errors import InvalidInput

_FOLDERS: Final = ("redis",)


def broker_of(url: str) -> str:
    """The name of its folder. The error does not quote the URL, which may hold a password."""
    brokers = {name: import_module(f"{__name__}.{name}") for name in _FOLDERS}
    for name, broker in brokers.items():
        if url.strip().lower().startswith(broker.SCHEMES):
            return name
    raise InvalidInput("; ".join(broker.BAD_URL for broker in brokers.values()))
