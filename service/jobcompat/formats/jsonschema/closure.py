"""What a producer really sends, which is less than its schema allows.

Where an object has `properties` and is silent on others, it has only the fields that some keyword
applying to it names. And what is declared an integer is written as one: 1, not 1.0.
"""

from collections.abc import Iterable

from jobcompat.formats.jsonschema.terms import other_names
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.cases import Atoms, by_case, mentions, perhaps
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.view import named_by


def closed(*terms: t.Term) -> t.Term:
    """What holds, besides `terms` themselves, for a value that was written to them."""
    if len(terms) == 1 and type(terms[0]) is t.Ref:
        kept: t.Term | None = vars(terms[0]).get("closed")
        return kept or vars(terms[0]).setdefault("closed", _closed(terms))
    return _closed(terms)


def _closed(terms: Atoms) -> t.Term:
    terms = tuple(term for term in terms if term != t.TRUE)
    if not terms or t.FALSE in terms:
        return t.TRUE
    key = "closed", frozenset(terms)
    return t.lazy(key, lambda: t.all_of(_in_every_case(terms), by_case(terms, "sent", _sent)))


def _in_every_case(terms: Atoms) -> t.Term:
    """What can be said before any case is told apart, so that most questions never need the cases."""
    atoms = list(t.conjuncts(*terms))
    conditional = list(mentions(*(atom for atom in atoms if type(atom) in (t.AnyOf, t.If))))
    if not conditional or any(type(atom) is t.Each for atom in conditional):
        return t.TRUE
    touched = set(_names(conditional))
    fields = tuple((name, _field(name, atoms)) for name in _names(atoms) if name not in touched)
    return t.all_of(t.Props(fields), _no_others(atoms, _names(mentions(*atoms))))


def _sent(atoms: Atoms) -> t.Term:
    names = _names(mentions(*(atom for atom in atoms if type(atom) not in (t.AnyOf, t.If))))
    parts = [_no_others(atoms, names)]
    if names:
        parts.append(t.Props(tuple((name, _field(name, atoms)) for name in names)))
    rules = [atom for atom in atoms if type(atom) is t.Each and atom.value not in (t.TRUE, t.FALSE)]
    for rule in rules:
        others = (perhaps(other.value) for other in rules if other is not rule)
        parts.append(t.Each(t.all_of(rule.key, other_names(names, ())), closed(rule.value, *others)))
    if items := [atom for atom in atoms if type(atom) is t.Items]:
        counted = [perhaps(atom.term) for atom in atoms if type(atom) is t.Contains]
        positions = range(max(len(rule.prefix) for rule in items) + 1)
        *prefix, rest = (
            closed(*(rule.at(index) or t.TRUE for rule in items), *counted) for index in positions
        )
        parts.append(t.Items(tuple(prefix), rest))
    if any(type(a) is t.Values or (type(a) is t.Kinds and "fraction" not in a.kinds) for a in atoms):
        parts.append(t.Not(t.Kinds(frozenset({"whole"}))))
    return t.all_of(*parts)


def _names(atoms: Iterable[t.Term]) -> list[str]:
    return list(dict.fromkeys(name for atom in atoms for name in named_by(atom)))


def _field(name: str, atoms: Iterable[t.Term]) -> t.Term:
    terms = []
    for atom in atoms:
        if type(atom) is t.Props and name in atom.by_name:
            terms.append(atom.by_name[name])
        elif type(atom) is t.Each and holds(atom.key, name):
            terms.append(atom.value)
    return closed(*terms)


def _no_others(atoms: Iterable[t.Term], names: list[str]) -> t.Term:
    atoms = list(atoms)
    rules = [atom for atom in atoms if type(atom) is t.Each]
    # `propertyNames` says which names may come, so it speaks of other fields as the other two do.
    silent = all(rule.keyword == "patternProperties" for rule in rules)
    # A listed object is sent as it is listed, whichever of its fields `properties` describes.
    if not silent or not any(type(a) is t.Props for a in atoms) or any(type(a) is t.Values for a in atoms):
        return t.TRUE
    return t.Each(other_names(names, (rule.key for rule in rules)), t.FALSE)
