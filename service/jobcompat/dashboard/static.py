"""The stylesheet, the script and the icon."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Final

MEDIA_TYPES: Final = {
    "dashboard.css": "text/css",
    "dashboard.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


@cache
def content(name: str) -> bytes:
    return (Path(__file__).with_name("assets") / name).read_bytes()


@cache
def fingerprint(name: str) -> str:
    """It is in the file's address, so a browser may keep the file for good."""
    return sha256(content(name)).hexdigest()[:10]
