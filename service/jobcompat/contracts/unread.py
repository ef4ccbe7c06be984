"""What a release has beside its contracts."""

import msgspec


class UnreadJob(msgspec.Struct, frozen=True):
    """A task in the source whose framework is not read. With no `name`, only the framework was seen."""

    framework: str
    name: str | None
    file: str
    line: int
