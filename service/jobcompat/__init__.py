"""A compatibility registry for background jobs."""

from jobcompat.errors import InvalidInput, JobcompatError
from jobcompat.library import can_read, compare

__all__ = ["InvalidInput", "JobcompatError", "can_read", "compare"]
