"""What the views' lists have in common: a scope of apps, and pages."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any, TypeAlias, TypeVar

from msgspec import Meta
from sqlalchemy import ColumnElement, true

from jobcompat.contracts.model import Name
from jobcompat.errors import InvalidInput
from jobcompat.messages import Page
from jobcompat.registry.history import among

T = TypeVar("T")

Cursor: TypeAlias = Annotated[Name | None, Meta(description="The `next` of this list's page before.")]
Words: TypeAlias = Annotated[
    str, Meta(max_length=255, pattern=r"^[^\x00]*$", description="Words that are all in the name.")
]


def within(column: ColumnElement[Any], apps: Collection[str] | None) -> ColumnElement[bool]:
    return true() if apps is None else among(column, apps)


def number(after: str | None) -> int:
    if after and not (after.isascii() and after.isdecimal() and len(after) < 19):
        raise InvalidInput(f"`{after}` is not the `next` of an earlier page")
    return int(after or 0)


def sliced(items: Sequence[T], after: str | None, limit: int) -> Page[T]:
    """A page of a list that is in memory."""
    end = number(after) + limit
    return Page(list(items[end - limit : end]), str(end) if end < len(items) else None)
