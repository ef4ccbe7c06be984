"""The function that takes the calls of two releases, and the steps that lead over it."""

import inspect
import json
import re
from collections.abc import Sequence
from typing import get_args

from msgspec import UNSET
from msgspec.structs import replace

from jobcompat.formats.call.signature import Parameter, ParameterKind, Signature
from jobcompat.formats.call.terms import is_renamed
from jobcompat.values import Json, is_stand_in

ADD_A_PARAMETER = (
    "Leave the parameters as they are, and add a new one at the end, with a default. Pass it one release "
    "later."
)
AS_A_FIELD = (
    "Keep the number of parameters. Give the class of one of them a new field with a default, which can be "
    "sent at once."
)


def steps_between(name: str, older: Signature, newer: Signature) -> str:
    if older.converted:
        return AS_A_FIELD
    placed = ({p.name for p in side.positional} for side in (older, newer))
    if newer.binding == "ruby" and (moved := set.symmetric_difference(*placed) & older.names & newer.names):
        return (
            f"Ruby binds no keyword to a positional parameter. Keep `{min(moved)}` as it was, and add the "
            "other under a new name, with a default. Pass that one release later."
        )
    both = _taking_both(older, newer)
    if newer.binding == "ruby":
        code = f"the parameters `({_in_ruby(both)})`"
    else:
        code = f"`{_in_python(name, both, older)}`"
    if _outline(both) == _outline(older.parameters):
        first = f"Keep {code} for now, and change only the calls."
    else:
        first = f"First release {code}, with the calls as they were. Change those once it runs everywhere."
    is_final = _outline(both) == _outline(newer.parameters)
    return first if is_final else f"{first} Finish the signature once the old jobs have drained."


def _taking_both(older: Signature, newer: Signature) -> list[Parameter]:
    by_keyword = {name for side in (older, newer) for call in side.calls for name in call.named}
    successors = {parameter.name: parameter for parameter in newer.parameters}
    for old, new in zip(older.positional, newer.positional, strict=False):
        if is_renamed(old, new, older, newer) and by_keyword.isdisjoint([old.name, new.name]):
            successors[old.name] = successors.pop(new.name)
    both, is_optional = [], False
    for old in older.parameters:
        successor = successors.pop(old.name, None)
        # After a default, each positional parameter needs one.
        is_optional = (
            not successor or successor.default is not UNSET or (is_optional and old in older.positional)
        )
        is_optional = is_optional or old.default is not UNSET
        kept = (
            replace(old, name=successor.name, default=successor.default)
            if successor and old.default is UNSET
            else old
        )
        both.append(kept.optional if is_optional else kept)
    kinds = {parameter.kind for parameter in both}
    for added in successors.values():
        if not added.is_variadic:
            both.append(
                (
                    replace(added, kind="positional-or-keyword") if added in newer.positional else added
                ).optional
            )
        elif added.kind not in kinds:
            both.append(added)
    return sorted(both, key=lambda parameter: get_args(ParameterKind).index(parameter.kind))


def _outline(parameters: Sequence[Parameter]) -> list[tuple[str, bool]]:
    return [(parameter.name, parameter.default is UNSET) for parameter in parameters]


class _Unknown:
    def __repr__(self) -> str:
        return "..."


def _is_unknown(default: Json) -> bool:
    return isinstance(default, str) and is_stand_in(default)


def _in_python(name: str, parameters: list[Parameter], older: Signature) -> str:
    """Where the framework passes all by position, the source has no `/`."""
    is_by_position = len(older.positional) == len(older.names) and not older.by_keyword

    def shown(parameter: Parameter) -> inspect.Parameter:
        if is_by_position and parameter.kind == "positional-only":
            parameter = replace(parameter, kind="positional-or-keyword")
        return (
            replace(parameter, default=_Unknown()) if _is_unknown(parameter.default) else parameter
        ).python

    return f"def {name}{inspect.Signature(list(map(shown, parameters)))}"


def _in_ruby(parameters: list[Parameter]) -> str:
    def shown(parameter: Parameter) -> str:
        name, default = parameter.name, parameter.default
        if parameter.is_variadic:
            return ("**" if parameter.kind == "var-keyword" else "*") + name
        if default is UNSET:
            return f"{name}:" if parameter.kind == "keyword-only" else name
        value = "nil" if default is None else "..." if _is_unknown(default) else json.dumps(default)
        value = re.sub(r'^"(:\w+)"$', r"\1", value)  # A symbol.
        return f"{name}: {value}" if parameter.kind == "keyword-only" else f"{name} = {value}"

    return ", ".join(map(shown, parameters))
