"""Lists, a page at a time: from a query, or from memory."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeAlias, TypeVar

from msgspec import Meta
from sqlalchemy import Column, Row, Select, Text

from jobcompat.contracts.model import Model, Name
from jobcompat.errors import InvalidInput
from jobcompat.messages import Page
from jobcompat.registry.db.store import Transaction

T = TypeVar("T")

Cursor: TypeAlias = Annotated[Name | None, Meta(description="The `next` of this list's page before.")]


class Paging(Model, frozen=True):
    after: Annotated[Name | None, Meta(description="The `next` of the page before.")] = None
    limit: Annotated[int, Meta(ge=1, le=1000, description="The most items on a page.")] = 100

    async def of(
        self,
        tx: Transaction,
        query: Select[Any],
        key: Column[Any],
        entry: Callable[[Row[Any]], T],
        newest_first: bool = False,
    ) -> Page[T]:
        if self.after is not None:
            is_number = self.after.isascii() and self.after.isdecimal() and len(self.after) < 10
            if not isinstance(key.type, Text) and not is_number:
                raise InvalidInput("this is not the `next` of an earlier page", ("after",))
            after = self.after if isinstance(key.type, Text) else int(self.after)
            query = query.where(key < after if newest_first else key > after)
        query = query.order_by(key.desc() if newest_first else key)
        rows = (await tx.db.execute(query.limit(self.limit + 1))).all()
        more = str(rows[self.limit - 1]._mapping[key]) if len(rows) > self.limit else None
        return Page(list(map(entry, rows[: self.limit])), more)


def cursor_number(after: str | None) -> int:
    if after and not (after.isascii() and after.isdecimal() and len(after) < 19):
        raise InvalidInput(f"`{after}` is not the `next` of an earlier page")
    return int(after or 0)


def sliced(items: Sequence[T], after: str | None, limit: int) -> Page[T]:
    """A page of a list that is in memory."""
    start = cursor_number(after)
    end = start + limit
    return Page(list(items[start:end]), str(end) if end < len(items) else None)
