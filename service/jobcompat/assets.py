"""Finds the folders that the wheel carries inside the package, and a checkout keeps at its top."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def asset(name: str) -> Path:
    """The path of `migrations` or `schemas`, or of something within them."""
    packaged = _PACKAGE / name
    return packaged if packaged.exists() else _PACKAGE.parent.parent / name
