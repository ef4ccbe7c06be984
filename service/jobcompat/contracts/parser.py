"""From JSON values to models, with errors that give the place and the cause."""

import math
import re
import sys
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from jobcompat.contracts.model import NAME, PLACEHOLDER, REASON, Contract
from jobcompat.errors import InvalidInput, cause_and_place
from jobcompat.values import Json, Path, get, show, suggestion

T = TypeVar("T")

MOST_NESTING = 100
TOO_DEEP = f"this nests more than {MOST_NESTING} levels deep, which is the limit"
_NO_NAME = "is blank, has a space at an end or has a control character"
_WRONG_FORM = "is blank or not of the right form"


def parse(data: Json, model: type[T]) -> T:
    """Raises InvalidInput. Checks the form of a contract; `checks.validate` checks its content."""
    check_json(data)
    try:
        return msgspec.convert(data, model)
    except msgspec.ValidationError as error:
        cause, place = cause_and_place(error)
        raise _explained(cause, place, get(data, place), _expected(model, place)) from None


def parse_contracts(data: Json) -> list[Contract]:
    """One contract or a list of them."""
    contracts = parse(data, list[Contract]) if isinstance(data, list) else [parse(data, Contract)]
    check_unique(contracts)
    return contracts


def check_unique(contracts: Sequence[Contract]) -> None:
    seen = set()
    for index, contract in enumerate(contracts):
        if contract.id in seen:
            raise InvalidInput(f"two contracts have the task id `{contract.id}`", (index, "id"))
        seen.add(contract.id)


def check_json(value: object, depth: int = 0) -> None:
    """Refuse what JSON cannot hold, and what nests past the limit."""
    if isinstance(value, (dict, list)):
        if depth >= MOST_NESTING:
            raise InvalidInput(TOO_DEEP)
        is_mapping = isinstance(value, dict)
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if is_mapping and not (isinstance(step, str) and (step.isascii() or _is_text(step))):
                raise InvalidInput(f"the key {step!a} is not text")
            if type(item) is not bool and not (type(item) is str and item.isascii()):
                try:
                    check_json(item, depth + 1)
                except InvalidInput as error:
                    raise InvalidInput(error.cause, (step, *error.place)) from None
    elif isinstance(value, str):
        if not _is_text(value):
            raise InvalidInput("this text has a lone surrogate, which is no character")
    elif isinstance(value, (float, int)):
        if abs(value) > sys.float_info.max or math.isnan(value):
            raise InvalidInput("this is not a number that a double can hold")
    elif value is not None:
        raise InvalidInput(f"a {type(value).__name__} is not a JSON value")


def is_placeholder(reason: Json) -> bool:
    return isinstance(reason, str) and re.match(PLACEHOLDER, reason) is not None


def _is_text(text: str) -> bool:
    return text.isascii() or not re.search("[\ud800-\udfff]", text)


def _expected(model: Any, place: Path) -> inspect.Type:
    """What the model has at `place`."""
    expected = options_of(inspect.type_info(model))[0]
    for step in place:
        if isinstance(expected, inspect.StructType):
            expected = options_of(next(f.type for f in expected.fields if f.encode_name == step))[0]
        elif isinstance(expected, inspect.CollectionType):
            expected = options_of(expected.item_type)[0]
    return expected


def options_of(expected: inspect.Type) -> list[inspect.Type]:
    """The members of a union, or the one type, without annotations."""
    if isinstance(expected, inspect.Metadata):
        return options_of(expected.type)
    if isinstance(expected, inspect.UnionType):
        return [option for member in expected.types for option in options_of(member)]
    return [expected]


def _explained(cause: str, place: Path, value: Json, expected: inspect.Type) -> InvalidInput:
    if isinstance(expected, inspect.StructType) and isinstance(value, dict):
        known = [field.encode_name for field in expected.fields]
        if (unknown := next((key for key in value if key not in known), None)) is not None:
            hint = suggestion(unknown, known) or f"; the keys here are {', '.join(known)}"
            return InvalidInput(f"unknown key `{unknown}`{hint}", (*place, unknown))
        cause = re.sub(r"Object missing required field (`\w+`)", r"\1 is missing", cause)
    elif limit := re.search(r"`(?:array|object)` of length <= (\d+)", cause):
        cause = f"this has {len(value):,} entries, and {int(limit[1]):,} is the limit"
    elif isinstance(expected, inspect.LiteralType):
        cause = f"{show(value)} is not one of {', '.join(map(str, expected.values))}"
    elif isinstance(expected, inspect.StrType) and expected.pattern == REASON and is_placeholder(value):
        cause = f"{show(value)} is a placeholder: give the reason in your own words"
    elif isinstance(expected, inspect.StrType) and "matching regex" in cause:
        cause = f"{show(value)} {_NO_NAME if expected.pattern == NAME else _WRONG_FORM}"
    elif isinstance(expected, inspect.StrType) and isinstance(value, int | float):
        cause = f"{show(value)} must be text: put it in quotes"
    elif isinstance(expected, inspect.DictType) and isinstance(value, dict) and "intent" in place:
        cause = (
            "each fact needs a CEL expression as text, or a list of them: put a bare number or "
            "boolean in quotes"
        )
    cause = cause[0].lower() + cause[1:].replace("`str`", "text").replace("`array`", "a list")
    return InvalidInput(cause, place)
