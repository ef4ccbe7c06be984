"""A compatibility registry for background jobs."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Client", "InvalidInput", "JobcompatError", "RegistryError", "can_read", "compare", "plan", "read"]

# Each is imported on first use: the client is slow to import, and the launcher starts with no dependency.
_MODULES = {
    "client": ("Client", "RegistryError"),
    "errors": ("InvalidInput", "JobcompatError"),
    "library": ("can_read", "compare", "plan", "read"),
}

if TYPE_CHECKING:
    from jobcompat.client import Client, RegistryError
    from jobcompat.errors import InvalidInput, JobcompatError
    from jobcompat.library import can_read, compare, plan, read
else:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
