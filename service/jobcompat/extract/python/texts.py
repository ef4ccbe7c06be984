"""What a file of Python shows without being parsed."""

import re
from functools import cached_property
from importlib.util import decode_source

_WORD = re.compile(r"\w+")
_TESTING = re.compile(r"^\s*(?:(?:async )?def test|class \w*Test|(?:from|import) (?:pytest|unittest))", re.M)
_IMPORT = re.compile(r"^\s*(?:from ([\w.]+) import[\s(]+(\w*)|import ([\w.]+))", re.M)


class Text:
    """Raises SyntaxError or ValueError where `data` is not in the encoding that it states."""

    def __init__(self, data: bytes) -> None:
        self.data, self.code = data, decode_source(data)
        self._patterns: dict[str, bool] = {}

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self.code))

    @cached_property
    def imports(self) -> list[tuple[str, str, str]]:
        """The module and the first name of a `from`, or else the module of a plain `import`."""
        return _IMPORT.findall(self.code)

    @cached_property
    def has_tests(self) -> bool:
        return _TESTING.search(self.code) is not None

    def has(self, pattern: str) -> bool:
        if pattern not in self._patterns:
            self._patterns[pattern] = re.search(pattern, self.code) is not None
        return self._patterns[pattern]
