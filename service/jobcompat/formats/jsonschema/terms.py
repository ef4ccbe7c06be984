"""A JSON Schema as a term. A subschema is only read once the search gets to it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Literal

import msgspec

from jobcompat.errors import InvalidInput
from jobcompat.formats.jsonschema.keywords import in_force
from jobcompat.formats.jsonschema.references import REFERENCES, Document, Located
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.cases import Atoms, by_case
from jobcompat.formats.solver.text.languages import HINTS
from jobcompat.values import Json, canonical, exact, freeze, get

_TYPES = {
    "null": t.NULL,
    "boolean": t.BOOLEAN,
    "integer": t.INTEGER,
    "number": t.NUMBER,
    "string": t.STRING,
    "array": t.ARRAY,
    "object": t.OBJECT,
}
_SIZES: dict[str, tuple[Literal["string", "array", "object"], bool]] = {
    "minLength": ("string", False),
    "maxLength": ("string", True),
    "minItems": ("array", False),
    "maxItems": ("array", True),
    "minProperties": ("object", False),
    "maxProperties": ("object", True),
}


_SMALL = 200


class Lowering:
    def __init__(self, document: Document, literal: bool) -> None:
        self._document = document
        self._literal = literal
        self._terms: dict[tuple[int, tuple[str, ...]], t.Term] = {}

    def root(self) -> t.Term:
        return self._located(self._document.root)

    def _term(self, parent: Located, node: Json) -> t.Term:
        if (
            isinstance(node, dict)
            and node
            and len(text := msgspec.json.encode(node)) < _SMALL
            and b'"$' not in text
        ):
            return _shared(text, parent.draft, self._literal)
        if self._document.has_references or not node or node is True:
            return self._located(parent.entering(node))
        # With no reference anywhere, a subschema's text is all that there is to it.
        key = self._literal, (parent.draft, canonical(node))
        return t.lazy(key, lambda: self._build(parent.entering(node)))

    def _located(self, located: Located) -> t.Term:
        if located.node is False or located.node is True or not located.node:
            return t.FALSE if located.node is False else t.TRUE
        where = id(located.node), located.scope
        if where not in self._terms:
            key = self._literal, self._document.identity(located)
            self._terms[where] = t.lazy(key, partial(self._build, located))
        return self._terms[where]

    def _build(self, located: Located) -> t.Term:
        node = in_force(located.node, located.draft)
        parts = [*self._scalars(node, located.draft), *self._in_place(node, located)]
        parts += [*self._objects(node, located), *self._arrays(node, located)]
        beside = tuple(parts)
        unevaluated = {"unevaluatedProperties": _other_fields, "unevaluatedItems": _other_items}
        for keyword, conclude in unevaluated.items():
            if keyword in node:
                rest = self._term(located, node[keyword])
                parts.append(by_case(beside, (keyword, rest), partial(conclude, rest)))
        return t.AllOf(tuple(parts))

    def _scalars(self, node: dict[str, Json], draft: int) -> Iterator[t.Term]:
        if "default" in node:
            yield t.Default(freeze(node["default"]))
        if isinstance(example := get(node, ("examples", 0)), str | int | float):
            yield t.Example(freeze(example))
        if "type" in node:
            names = node["type"] if isinstance(node["type"], list) else [node["type"]]
            kinds = frozenset().union(*(_TYPES[name].kinds for name in names))
            yield t.Kinds(kinds - {"whole"} if draft == 4 and "number" not in names else kinds)
        for keyword, value in node.items():
            if keyword in _SIZES:
                yield t.Size(_SIZES[keyword][0], int(value), _SIZES[keyword][1])
            elif keyword in ("const", "enum"):
                yield t.one_of_values([value] if keyword == "const" else value)
            elif keyword in ("minimum", "maximum"):
                strict = node.get(f"exclusive{keyword.title()}") is True
                yield t.Bound(exact(value), keyword == "maximum", strict)
            elif keyword in ("exclusiveMinimum", "exclusiveMaximum") and not isinstance(value, bool):
                yield t.Bound(exact(value), keyword == "exclusiveMaximum", strict=True)
            elif keyword == "multipleOf":
                yield t.MultipleOf(exact(value))
            elif keyword == "pattern":
                yield t.Matches("pattern", value)
            elif keyword == "format" and not self._literal and value not in HINTS:
                yield t.Matches("format", value)

    def _in_place(self, node: dict[str, Json], located: Located) -> Iterator[t.Term]:
        term = partial(self._term, located)
        for keyword, value in node.items():
            if keyword in REFERENCES:
                if (target := self._document.resolve(located, keyword)) is None:
                    raise InvalidInput(f"`{value}` leads to no schema")
                yield self._located(target)
            elif keyword == "allOf":
                yield from map(term, value)
            elif keyword in ("anyOf", "oneOf"):
                branches = tuple(map(term, value))
                yield t.AnyOf(branches)
                if keyword == "oneOf":
                    yield t.AtMostOne(branches)
            elif keyword == "not":
                yield t.Not(term(value))
            elif keyword == "if":
                yield t.If(term(value), term(node.get("then", True)), term(node.get("else", True)))
            elif keyword in ("dependencies", "dependentRequired", "dependentSchemas"):
                for name, needs in value.items():
                    then = t.all_of(*map(t.Required, needs)) if isinstance(needs, list) else term(needs)
                    yield t.If(t.all_of(t.OBJECT, t.Required(name)), then, t.TRUE)

    def _objects(self, node: dict[str, Json], located: Located) -> Iterator[t.Term]:
        term = partial(self._term, located)
        if "properties" in node:
            yield t.Props(tuple((name, term(field)) for name, field in node["properties"].items()))
        yield from map(t.Required, node.get("required", ()))
        patterns = {
            t.Matches("pattern", source): f for source, f in node.get("patternProperties", {}).items()
        }
        yield from (t.Each(pattern, term(field), "patternProperties") for pattern, field in patterns.items())
        if "additionalProperties" in node:
            others = other_names(node.get("properties", ()), patterns)
            yield t.Each(others, term(node["additionalProperties"]))
        if "propertyNames" in node:
            yield t.Each(t.negate(term(node["propertyNames"])), t.FALSE, "propertyNames")

    def _arrays(self, node: dict[str, Json], located: Located) -> Iterator[t.Term]:
        term = partial(self._term, located)
        prefix, rest = node.get("prefixItems", ()), node.get("items")
        if isinstance(rest, list):
            prefix, rest = rest, node.get("additionalItems")
        if prefix or rest is not None:
            yield t.Items(tuple(map(term, prefix)), None if rest is None else term(rest))
        if "contains" in node:
            most = node.get("maxContains")
            contains = t.Contains(term(node["contains"]), int(node.get("minContains", 1)), most and int(most))
            yield contains
            if located.draft >= 2020:
                yield t.Evaluated(contains.term)
        if node.get("uniqueItems"):
            yield t.Unique()


@lru_cache(maxsize=1024)
def _shared(text: bytes, draft: int, literal: bool) -> t.Term:
    """Most fields are of a few small types, and what is worked out about one is kept with its term."""
    return Lowering(Document(msgspec.json.decode(text), draft), literal).root()


def other_names(names: Iterable[str], patterns: Iterable[t.Term]) -> t.Term:
    listed = tuple(names)
    return t.all_of(t.negate(t.Values(listed)) if listed else t.TRUE, *map(t.negate, patterns))


def _other_fields(rest: t.Term, atoms: Atoms) -> t.Term:
    names = dict.fromkeys(name for atom in atoms if type(atom) is t.Props for name in atom.by_name)
    keys = [atom.key for atom in atoms if type(atom) is t.Each and atom.keyword != "propertyNames"]
    return t.Each(other_names(names, keys), rest, "unevaluatedProperties")


def _other_items(rest: t.Term, atoms: Atoms) -> t.Term:
    rules = [atom for atom in atoms if type(atom) is t.Items]
    if any(rule.rest is not None for rule in rules):
        return t.Items((), t.TRUE)
    evaluated = [atom.term for atom in atoms if type(atom) is t.Evaluated]
    longest = max((len(rule.prefix) for rule in rules), default=0)
    return t.Items((t.TRUE,) * longest, t.any_of(rest, *evaluated))
