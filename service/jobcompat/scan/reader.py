"""What a framework's reader gives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Generator
from dataclasses import dataclass
from typing import ClassVar

from jobcompat.scan.brokers.redis.connection import Broker
from jobcompat.scan.job import Queued
from jobcompat.scan.seen_messages import Seen


@dataclass(frozen=True)
class Setup:
    """How the app uses Redis. `queues` are those that the user names, and `expected` the contracts'."""

    prefix: str | None = None
    queues: Collection[str] = ()
    expected: Collection[str] = ()
    separator: str = "\x06\x16"
    unacked_key: str = "unacked"
    watch: float = 0


class Reader(ABC):
    """Once `jobs` has ended, `queues` are those that were found, and `gaps` say what may have been missed."""

    default_prefix: ClassVar[str]
    default_queue: ClassVar[str | None]

    def __init__(self, broker: Broker, setup: Setup, seen: Seen) -> None:
        self.broker, self.setup, self.seen = broker, setup, seen
        self.prefix = (self.default_prefix if setup.prefix is None else setup.prefix).encode()
        self.queues: set[str] = set()
        self.gaps: set[str] = {"this Redis is a replica, and may lag"} if broker.is_replica else set()

    @abstractmethod
    def size(self) -> int | None:
        """About how many messages there are, where that is cheap to know."""

    @abstractmethod
    def jobs(self) -> Generator[Queued, None, None]: ...

    def ids(self, name: str, queue: str) -> tuple[str, ...]:
        """The ids that a job's contract may have, best first."""
        return (name,)
