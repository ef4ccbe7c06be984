"""What Python knows of a framework for Node."""

import re
from pathlib import Path as File
from typing import ClassVar

from jobcompat.extract.typescript.files import WIDE, text_of


class ScriptFramework:
    name: ClassVar[str]
    packages: ClassVar[tuple[str, ...]]
    script: ClassVar[File]  # node/survey.mjs says what it exports.
    signs: ClassVar[str]  # A pattern for the lines that may bring a job or a call.

    @classmethod
    def shows_in(cls, code: bytes) -> bool:
        """Whether this imports it."""
        code = text_of(code).encode() if code.startswith(WIDE) else code
        names = [name.encode() for name in cls.packages]
        imports = rb"""\b(?:from|require\s*\(|import\s*\()\s*["'`]%b["'`]"""
        return any(name in code and re.search(imports % re.escape(name), code) for name in names)
