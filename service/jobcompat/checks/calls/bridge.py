"""The function that takes the calls of two releases, and the steps that lead over it."""

import inspect
from collections.abc import Sequence
from typing import get_args

from msgspec import UNSET
from msgspec.structs import replace

from jobcompat.formats.call.signature import Parameter, ParameterKind, Signature
from jobcompat.formats.call.terms import is_renamed
from jobcompat.values import is_stand_in


def steps_between(name: str, older: Signature, newer: Signature) -> str:
    both = _taking_both(older, newer)
    code = f"`def {name}{inspect.Signature([_shown(parameter) for parameter in both])}`"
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


def _shown(parameter: Parameter) -> inspect.Parameter:
    is_unknown = isinstance(parameter.default, str) and is_stand_in(parameter.default)
    return (replace(parameter, default=_Unknown()) if is_unknown else parameter).python
