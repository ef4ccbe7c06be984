"""The dependencies in parts, each installed by the first import that needs it.

The import waits for its part, so no check ever goes on without one, and no command runs twice.
"""

import hashlib
import json
import sys
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

# What jobcompat imports from each of the groups `part-*` in pyproject.toml.
MODULES = {
    "core": ["click", "jsonschema_rs", "msgspec", "platformdirs", "rich", "rich_click", "ruamel"],
    "client": ["httpx", "tenacity"],
    "avro": ["fastavro"],
    "protobuf": ["google", "grpc_tools"],
    "ruby": ["tree_sitter", "tree_sitter_ruby"],
    "intent": ["cel", "cel_expr_python"],
}


class PartFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        for part, modules in MODULES.items():
            if name in modules:
                sys.path.insert(0, str(_provided(part)))
                return PathFinder.find_spec(name)
        return None


def _provided(part: str) -> Path:
    try:
        lock = _lock()
        folder = Path(sys.prefix, "jobcompat-parts", f"{part}-{hashlib.sha256(lock).hexdigest()[:12]}")
        if not folder.exists():
            from jobcompat.launcher.installation import install
            from jobcompat.launcher.pins import pins

            print(f"Installing jobcompat's part `{part}`, once.", file=sys.stderr, flush=True)
            install(pins(lock.decode(), f"part-{part}"), folder)
    except (OSError, KeyboardInterrupt) as error:
        cause = str(error) or "interrupted"
        print(f"error: cannot install the part `{part}`, so there is no answer: {cause}", file=sys.stderr)
        # An Exception could be taken for a fault in the schema that is being read.
        raise SystemExit(2) from None
    return folder


@cache
def _lock() -> bytes:
    """uv.lock, from the checkout that pip says it installed jobcompat from."""
    origin = json.loads(distribution("jobcompat").read_text("direct_url.json") or "{}")
    if "dir_info" not in origin:
        raise OSError("jobcompat was not installed from a folder. Install it again, with its dependencies.")
    return Path(url2pathname(urlsplit(origin["url"]).path), "uv.lock").read_bytes()
