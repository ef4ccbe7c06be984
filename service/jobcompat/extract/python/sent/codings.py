"""How a caller makes a text or bytes of a value, in words for the `x-conversion` note."""

import ast

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import last_word, outside
from jobcompat.extract.python.analysis.times import DATE, kind_of_time
from jobcompat.extract.python.encodings import salt_of
from jobcompat.formats.call.outline import AS_A_DATE, TIME_FORMAT

_CONVERSIONS = ("isoformat", "timestamp", "strftime", "total_seconds", "str")
_ENCODING = ("dumps", "compress", "encrypt", "packb", "safe_dump", "serialize")


def conversion_by(call: ast.Call) -> str:
    """Empty for any other call."""
    word, first = last_word(call.func), argument(call, 0)
    if word == "strftime" and first and isinstance(layout := constant(first), str):
        return f"{TIME_FORMAT}{layout}"
    if isinstance(call.func, ast.Attribute) and word == "join":
        return f"join {separator!r}" if isinstance(separator := constant(call.func.value), str) else ""
    if word == "isoformat" and (kind := kind_of_time(getattr(call.func, "value", call))):
        return AS_A_DATE if kind == DATE else f"isoformat of a {kind}"
    if outside(call.func) == "time.time":
        return "timestamp"
    return word if word in _CONVERSIONS else ""


def encoding_by(call: ast.Call) -> str:
    """The name of a function that wraps its first argument whole, as base64 or a compression does."""
    name, word = outside(call.func), last_word(call.func)
    is_encoding = call.args and (word in _ENCODING or name.startswith("base64."))
    return (name or word) + salt_of(call) if is_encoding else ""


def template_of(text: ast.JoinedStr) -> str:
    """`{}:{}` for a key of several parts. A sentence has none, so that its wording is free to change."""
    parts = [str(part.value) if isinstance(part, ast.Constant) else "{}" for part in text.values]
    template = "".join(parts)
    return template if parts.count("{}") > 1 and not any(map(str.isspace, template)) else ""
