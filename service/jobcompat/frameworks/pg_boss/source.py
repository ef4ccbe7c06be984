"""pg-boss in source. `source.mjs` finds its workers and calls."""

from pathlib import Path as File

from jobcompat.extract.typescript.framework import ScriptFramework


class Source(ScriptFramework):
    name = "pg_boss"
    packages = ("pg-boss",)
    script = File(__file__).with_suffix(".mjs")
    signs = r"(?i:boss)|\.work\b"
