"""What the server and its own child process say to each other: pickles, each after its length."""

import pickle
import struct
from collections.abc import Callable
from typing import Any, Final, Literal, NamedTuple

LENGTH: Final = struct.Struct("!Q")
# A checker's exit status.
OUT_OF_MEMORY: Final = 3


class Task(NamedTuple):
    """`seconds` is the limit for each job. `given_up` are the jobs to skip, and None skips them all."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    seconds: float
    given_up: frozenset[str] | None


class Message(NamedTuple):
    kind: Literal["job", "result", "error"]
    content: Any


def framed(value: Task | Message) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data
