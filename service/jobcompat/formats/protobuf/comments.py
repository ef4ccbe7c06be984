"""`.proto` text without its comments."""

import re

from jobcompat.values import Json

# Strings are matched too, so that slashes within one stay.
_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//[^\n]*|/\*.*?\*/""", re.DOTALL
)


def without_comments(source: Json) -> Json:
    """`source` is a text, or `{source, imports}`."""
    if isinstance(source, dict):
        return {key: without_comments(part) for key, part in source.items()}
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", source)
