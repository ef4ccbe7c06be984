"""The registry's settings for an app or a job."""

from datetime import timedelta
from typing import Annotated, Final, TypeAlias

from msgspec import Meta

from jobcompat.contracts.model import Model, Name, Rollout

Retention: TypeAlias = Annotated[
    str,
    Meta(
        pattern=r"^(?:[0-9]{1,9}s|[0-9]{1,7}m|[0-9]{1,6}h|[0-9]{1,5}d|forever)$(?!\n)",
        description="The longest that a job can wait, such as `90s`, `15m`, `12h` or `30d`; or `forever`.",
    ),
]
Environments: TypeAlias = Annotated[tuple[Name, ...], Meta(min_length=1, max_length=100)]
_UNITS: Final = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


class Settings(Model, frozen=True, omit_defaults=False):
    """What holds for a task: its own settings, else its app's, else these."""

    rollout: Rollout = "mixed"
    retention: Retention = "forever"
    environments: Environments = ("production",)

    @property
    def lifetime(self) -> timedelta | None:
        return duration(self.retention)


def duration(text: Retention) -> timedelta | None:
    """None for `forever`."""
    return None if text == "forever" else timedelta(**{_UNITS[text[-1]]: int(text[:-1])})
