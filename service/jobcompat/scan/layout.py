"""Where one framework keeps its messages in one broker."""

from collections.abc import Collection, Generator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path as File
from typing import Any, ClassVar, Protocol, Self

from jobcompat.contracts.model import ScheduleStore
from jobcompat.messages import UNNAMED_BROKER, Depth
from jobcompat.scan.job import Queued
from jobcompat.scan.seen_messages import Seen


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What the user asks of a scan."""

    framework: str
    title: str  # The framework's name in a sentence.
    broker: str = UNNAMED_BROKER
    prefix: str | None = None
    queues: Collection[str] = ()
    contract_queues: Collection[str] = ()
    contract_ids: Collection[str] = ()
    schedule_stores: Collection[ScheduleStore] = ()  # Those that any version names.
    new_files: Mapping[str, File] = field(default_factory=dict)  # Of the new release's jobs, by id.
    watch: float = 0
    retire: bool = False  # Then a job that may be out of sight, as in a worker, is a gap.
    workers_idle: bool = False  # The user vouches for the workers that cannot be seen into.
    ignore_dead: bool = False
    show_payloads: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)  # Of one framework, or one broker.


class Layout(Protocol):
    """Once `jobs` has ended, `queues` are those that were found, and `gaps` say what may have been missed."""

    where: ClassVar[str]  # What to check if no queue is found.
    queues: set[str]
    gaps: set[str]
    depths: Mapping[str, Depth] = {}  # Of the queues whose messages cannot be looked at.

    @classmethod
    def connect(cls, url: str, setup: Setup, seen: Seen) -> AbstractContextManager[Self]: ...

    def size(self) -> int | None:
        """About how many messages there are, where that is cheap to know."""
        return None

    def jobs(self) -> Generator[Queued, None, None]: ...
