"""What can be told of a pickled job without its classes."""

from __future__ import annotations

import io
import pickle
import zlib
from contextlib import suppress
from typing import Any

_ZLIB_OR_GZIP = 47


def outline(data: bytes) -> Any:
    """Any object but a time is a list of what it was made from, under its class's name. None if no pickle."""
    with suppress(zlib.error):
        data = zlib.decompress(data, _ZLIB_OR_GZIP)
    with suppress(Exception):
        return _Unpickler(io.BytesIO(data)).load()
    return None


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module == "datetime":
            return super().find_class(module, name)
        return type(name, (_Anything,), {"__module__": module})


class _Anything(list[Any]):
    def __new__(cls, *args: Any, **_: Any) -> _Anything:
        made = super().__new__(cls)
        made.extend(args)
        return made

    def _ignore(self, *_: Any, **__: Any) -> None:
        pass

    __init__ = __call__ = __setstate__ = __setitem__ = _ignore
    __hash__ = object.__hash__  # type: ignore[assignment]
