"""Conditions that many queries share."""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import ARRAY, BigInteger, ColumnElement, Text, any_, bindparam, true


def among(column: ColumnElement[Any], values: Iterable[str] | Iterable[int]) -> ColumnElement[bool]:
    """As `IN`, with one parameter however many values there are."""
    return column == any_(bindparam(None, list(values), type_=_array(column)))


def among_given(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """As `among`, with the values bound later. To build a query can cost more than to run it."""
    return column == any_(bindparam(parameter, type_=_array(column)))


def within(column: ColumnElement[Any], apps: Collection[str] | None) -> ColumnElement[bool]:
    """Whether `column` names one of `apps`. None stands for all."""
    return true() if apps is None else among(column, apps)


def _array(column: ColumnElement[Any]) -> ARRAY[Any]:
    return ARRAY(Text) if isinstance(column.type, Text) else ARRAY(BigInteger)
