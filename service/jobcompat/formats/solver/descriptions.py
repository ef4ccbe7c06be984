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
_THIRD_PERSON = {"be": "is", "have": "has", "match": "matches"}


class _Demand(NamedTuple):
    """What a constraint asks of a value: it must `verb` `what`."""

    keyword: str
    verb: str
    what: str


class Wording(NamedTuple):
    """Reads as "the field `needs`, but producers `sends`". `identity` goes into the finding's key."""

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
            if not path or isinstance(path[-1], int):
                return wording("items" if path else "false", "is not allowed", "may send it")
            named = path[-1] in View.of(declared, path[:-1]).names
            sends = "may send it" if named else "may send fields of any name"
            return wording("additionalProperties", "is not allowed", sends)
    keyword, verb, what = _demand(atom)
    alike = [other for other in dict.fromkeys(said) if _alike(other, atom)]
    compared = alike if alike or type(atom) in _LIMITS else said
    # In no order: where a change breaks both ways, as a new type does, that is one cause.
    identity = fingerprint(frozenset({frozenset([atom]), frozenset(compared)}))
    if broken := [member for member in dict.fromkeys(listed) if not holds(atom, thaw(member))]:
        sends = f"may send {_listing(broken)}"
        if type(atom) not in (t.Values, t.Kinds):
            identity = fingerprint(atom, frozenset(broken))
    elif type(atom) is t.Kinds:
        kinds = frozenset(kind for other in alike if type(other) is t.Kinds for kind in other.kinds)
        sends = f"may send {_kinds(kinds) or 'anything'}"
    elif type(atom) not in _LIMITS:
        sends = "may send other values" if type(atom) is t.Values else "may send what breaks that"
    else:
        promises = [f"{_THIRD_PERSON[promise.verb]} {promise.what}" for promise in map(_demand, alike)]
        sends = f"only promise that it {_either(promises)}" if promises else "have no such limit"
    return Wording(keyword, f"must {verb} {what}", sends, identity)


def _alike(one: t.Term, other: t.Term) -> bool:
    return type(one) is type(other) and all(
        getattr(one, side, None) == getattr(other, side, None) for side in ("kind", "upper")
    )


def _demand(atom: t.Term) -> _Demand:
    match atom:
        case t.Kinds(kinds):
            return _Demand("type", "be", _kinds(kinds))
        case t.Values(frozen):
            return _Demand("const" if len(frozen) == 1 else "enum", "be", _listing(frozen))
        case t.Bound(limit, upper, strict=False):
            keyword, side = ("maximum", "at most") if upper else ("minimum", "at least")
            return _Demand(keyword, "be", f"{side} {_number(limit)}")
        case t.Bound(limit, upper, strict=True):
            keyword, side = ("exclusiveMaximum", "below") if upper else ("exclusiveMinimum", "above")
            return _Demand(keyword, "be", f"{side} {_number(limit)}")
        case t.MultipleOf(step):
            return _Demand("multipleOf", "be", f"a multiple of {_number(step)}")
        case t.Size(kind, limit, upper):
            keyword, unit = _SIZES[kind]
            amount = f"at {'most' if upper else 'least'} {limit} {unit}{'' if limit == 1 else 's'}"
            return _Demand(("max" if upper else "min") + keyword, "have", amount)
        case t.Matches(keyword, source):
            return _Demand(keyword, "match", f"the {keyword} {show(source)}")
        case t.Unique():
            return _Demand("uniqueItems", "have", "no item twice")
        case t.Contains(_, least, most):
            amount = f"at least {least}" if most is None else f"between {least} and {most}"
            return _Demand("contains", "have", f"{amount} of the items that `contains` describes")
        case t.Each():
            return _Demand("propertyNames", "have", "only field names that `propertyNames` allows")
        case t.AtMostOne():
            return _Demand("oneOf", "fit", "only one branch of `oneOf`")
    return _Demand("not", "not fit", "the schema under `not`")


def _number(number: Fraction | int) -> str:
    is_whole = number.denominator == 1
    return str(number.numerator if is_whole else Decimal(number.numerator) / number.denominator)


def _kinds(kinds: frozenset[t.Kind]) -> str:
    shown = kinds - {"integer"} if "fraction" in kinds else kinds
    names = _KINDS if "whole" in kinds else _KINDS | {"integer": "an integer written without a fraction"}
    return _either(name for kind, name in names.items() if kind in shown)


def _listing(members: Iterable[Hashable]) -> str:
    shown = [show(thaw(member), 40) for member in members]
    return _either(shown if len(shown) <= 8 else [*shown[:6], f"{len(shown) - 6} other values"]) or "nothing"


def _either(phrases: Iterable[str]) -> str:
    *others, last = list(phrases) or [""]
    return f"{', '.join(others)} or {last}" if others else last
