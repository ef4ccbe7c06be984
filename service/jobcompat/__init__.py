"""A compatibility registry for background jobs."""

from importlib import import_module
from typing import TYPE_CHECKING

from jobcompat.errors import InvalidInput, JobcompatError
from jobcompat.library import can_read, compare, plan

__all__ = ["Client", "InvalidInput", "JobcompatError", "RegistryError", "can_read", "compare", "plan"]

if TYPE_CHECKING:
    from jobcompat.client import Client, RegistryError
else:

    def __getattr__(name: str) -> object:
        # The client is slow to import, and an offline check needs none of it.
        if name in ("Client", "RegistryError"):
            return getattr(import_module("jobcompat.client"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
