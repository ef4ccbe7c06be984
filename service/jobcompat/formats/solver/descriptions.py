"""A broken constraint in plain words: what the reader needs there, and what the writer sends."""

from collections.abc import Hashable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.fingerprints import fingerprint
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.view import View
from jobcompat.values import Path, show, thaw

_SIZES = {"string": ("Length", "character"), "array": ("Items", "item"), "object": ("Properties", "field")}
_LIMITS = (t.Bound, t.Size, t.MultipleOf, t.Matches, t.Unique)
_KINDS: dict[t.Kind, str] = {
    "object": "an object",
    "array": "an array",
    "string": "a string",
    "fraction": "a number",
    "integer": "an integer",
    "boolean": "a boolean",
    "null": "null",
}


class Wording(NamedTuple):
    """Reads as "the field `needs`, but producers `sends`". `identity` is all that both sides say."""

    keyword: str
    needs: str
    sends: str
    identity: str


def word(atom: t.Term, path: Path, declared: t.Term) -> Wording:
    view = View.of(declared, path)
    said = [other for _, other in view.atoms if not isinstance(other, t.Note)]
    listed = [member for other in said if type(other) is t.Values for member in other.frozen]

    def wording(keyword: str, needs: str, sends: str) -> Wording:
        return Wording(keyword, needs, sends, fingerprint(atom))

    match atom:
        case t.Refusal():
            return wording(atom.keyword, str(atom.needs), str(atom.sends))
        case t.Required(name):
            named = name in View.of(declared, path[:-1]).names
            return wording("required", "is required", "may leave it out" if named else "do not send it")
        case t.FALSE:
            named = not path or isinstance(path[-1], int) or path[-1] in View.of(declared, path[:-1]).names
            keyword = (
                "items" if path and isinstance(path[-1], int) else "additionalProperties" if path else "false"
            )
            return wording(
                keyword, "is not allowed", "may send it" if named else "may send fields of any name"
            )
    keyword, needs = _needs(atom)
    alike = [other for other in dict.fromkeys(said) if _alike(other, atom)]
    # In no order: where a change breaks both ways, as a new type does, that is one cause.
    sides = fingerprint(
        frozenset({frozenset([atom]), frozenset(alike or said * (type(atom) not in _LIMITS))})
    )
    if broken := [member for member in dict.fromkeys(listed) if not holds(atom, thaw(member))]:
        identity = sides if type(atom) in (t.Values, t.Kinds) else fingerprint(atom, frozenset(broken))
        return Wording(keyword, needs, f"may send {_listing(broken)}", identity)
    if type(atom) is t.Kinds:
        kinds = frozenset(kind for other in alike if type(other) is t.Kinds for kind in other.kinds)
        return Wording(keyword, needs, f"may send {_kinds(kinds) or 'anything'}", sides)
    if type(atom) not in _LIMITS:
        return Wording(
            keyword,
            needs,
            f"may send {'other values' if type(atom) is t.Values else 'what breaks that'}",
            sides,
        )
    promise = _either(_needs(other)[1] for other in alike)
    promise = promise.replace("must be", "is").replace("must have", "has").replace("must match", "matches")
    return Wording(
        keyword, needs, f"only promise that it {promise}" if alike else "have no such limit", sides
    )


def _alike(one: t.Term, other: t.Term) -> bool:
    return type(one) is type(other) and all(
        getattr(one, side, None) == getattr(other, side, None) for side in ("kind", "upper")
    )


def _needs(atom: t.Term) -> tuple[str, str]:
    match atom:
        case t.Kinds(kinds):
            return "type", f"must be {_kinds(kinds)}"
        case t.Values(frozen):
            return "const" if len(frozen) == 1 else "enum", f"must be {_listing(frozen)}"
        case t.Bound(limit, upper, False):
            return (
                "maximum" if upper else "minimum",
                f"must be at {'most' if upper else 'least'} {_number(limit)}",
            )
        case t.Bound(limit, upper, True):
            keyword, side = ("exclusiveMaximum", "below") if upper else ("exclusiveMinimum", "above")
            return keyword, f"must be {side} {_number(limit)}"
        case t.MultipleOf(step):
            return "multipleOf", f"must be a multiple of {_number(step)}"
        case t.Size(kind, limit, upper):
            keyword, unit = _SIZES[kind]
            amount = f"at {'most' if upper else 'least'} {limit} {unit}{'s' * (limit != 1)}"
            return ("max" if upper else "min") + keyword, f"must have {amount}"
        case t.Matches(keyword, source):
            return keyword, f"must match the {keyword} {show(source)}"
        case t.Unique():
            return "uniqueItems", "must have no item twice"
        case t.Contains(_, least, most):
            amount = f"at least {least}" if most is None else f"between {least} and {most}"
            return "contains", f"must have {amount} of the items that `contains` describes"
        case t.Each():
            return "propertyNames", "must have only field names that `propertyNames` allows"
        case t.AtMostOne():
            return "oneOf", "must fit only one branch of `oneOf`"
    return "not", "must not fit the schema under `not`"


def _number(number: Fraction | int) -> str:
    return str(
        number.numerator if number.denominator == 1 else Decimal(number.numerator) / number.denominator
    )


def _kinds(kinds: frozenset[t.Kind]) -> str:
    shown = kinds - {"integer"} if "fraction" in kinds else kinds
    plain = " written without a fraction" if "integer" in kinds and "whole" not in kinds else ""
    return _either(name + plain * (kind == "integer") for kind, name in _KINDS.items() if kind in shown)


def _listing(members: Iterable[Hashable]) -> str:
    shown = [show(thaw(member), 40) for member in members]
    return _either(shown if len(shown) <= 8 else [*shown[:6], f"{len(shown) - 6} other values"]) or "nothing"


def _either(phrases: Iterable[str]) -> str:
    *others, last = list(phrases) or [""]
    return f"{', '.join(others)} or {last}" if others else last
