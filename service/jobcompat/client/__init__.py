"""The HTTP client, for the command line and for producers."""

from jobcompat.client.calls import Client
from jobcompat.client.connection import RegistryError

__all__ = ["Client", "RegistryError"]
