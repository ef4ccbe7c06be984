"""What arrives of the symbols that a caller passes, and how a contract spells them."""

from typing import NamedTuple

from jobcompat.extract.ruby.analysis.values import Key, Symbol
from jobcompat.values import Json


class Encoding(NamedTuple):
    """The usual kind of key is spelled as it is, and the other as in Ruby: `:id`, or `"id"`."""

    keeps_symbols: bool  # And with them keywords and records. Plain JSON has none of these.

    def sent_key(self, key: Key) -> str:
        return self.read_key(key) if self.keeps_symbols else str(key.value)

    def read_key(self, key: Key) -> str:
        if isinstance(key, Symbol):
            return key.value if self.keeps_symbols else f":{key.value}"
        return f'"{key.value}"' if self.keeps_symbols else str(key.value)

    def either_key(self, key: Key) -> tuple[str, ...]:
        """All that a hash which ignores the difference gives for it."""
        return (str(key.value), f'"{key.value}"') if self.keeps_symbols else (str(key.value),)

    def sent(self, value: Key) -> Json:
        return constant(value) if self.keeps_symbols else value.value


def constant(value: Key) -> Json:
    return f":{value.value}" if isinstance(value, Symbol) else value.value
