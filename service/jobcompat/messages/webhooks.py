"""Webhooks."""

from datetime import datetime
from typing import Annotated, Final, Literal, TypeAlias, get_args

from msgspec import Meta

from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model

EventType: TypeAlias = Literal[
    "registration.refused",
    "finding.acknowledged",
    "deployment.refused",
    "workers.differ",
    "jobs.parked",
    "hold.ended",
]
EVENT_TYPES: Final[tuple[EventType, ...]] = get_args(EventType)
Url: TypeAlias = Annotated[str, Meta(max_length=2000)]


class NewWebhook(Model, frozen=True):
    """With no `events`, it gets all. With the registry's URL as `dashboard`, texts link to a page."""

    url: Url
    events: Annotated[tuple[EventType, ...], Meta(min_length=1, max_length=len(EVENT_TYPES))] | None = None
    dashboard: Url | None = None


class Webhook(Part, frozen=True):
    """Only the `origin` of its URL is shown. `givenUp` counts the events of the last 30 days."""

    id: int
    origin: str
    events: tuple[str, ...] | None
    waiting: int
    given_up: int
    last_attempt: datetime | None
    last_outcome: str | None
    is_gone: bool


class AddedWebhook(Webhook, frozen=True, kw_only=True):
    secret: str
