"""What a term says of a value outright, before any of its choices is made."""

from collections.abc import Hashable

from jobcompat.formats.haste import keep_time
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds

_ANY_KIND = frozenset(t.KINDS)


class Facts:
    """`atoms` has its references too. `notes` are those about the value itself."""

    __slots__ = ("atoms", "choices", "fields", "items", "kinds", "notes", "others", "required", "rules")

    def __init__(self, term: t.Term) -> None:
        keep_time()
        self.atoms: set[t.Term] = set()
        self.kinds = _ANY_KIND
        self.fields: dict[str, tuple[t.Term, ...]] = {}
        self.required: set[str] = set()
        self.rules: list[t.Each] = []
        self.items: list[t.Items] = []
        self.choices: list[t.AnyOf | t.If] = []
        self.notes: list[t.Note] = []
        self.others: list[t.Term] = []
        self._add(term)

    @staticmethod
    def of(term: t.Term) -> "Facts":
        """Kept with the term, so that all the pairs of a schema share them."""
        if type(term) is not t.Ref and type(term) is not t.AllOf:
            return Facts(term)
        facts: Facts | None = vars(term).get("facts")
        return facts or vars(term).setdefault("facts", Facts(term))

    def _add(self, term: t.Term) -> None:
        if term in self.atoms:
            return
        self.atoms.add(term)
        if type(term) is t.Required:
            self.required.add(term.name)
        elif type(term) is t.Ref:
            self._add(term.target)
        elif type(term) is t.AllOf:
            for part in term.parts:
                self._add(part)
        elif type(term) is t.Kinds:
            self.kinds &= term.kinds
        elif type(term) is t.Props:
            for name, field in term.fields:
                self.fields[name] = (*self.fields.get(name, ()), field)
        elif type(term) is t.Each:
            self.rules.append(term)
        elif type(term) is t.Items:
            self.items.append(term)
        elif type(term) is t.Refusal or term == t.FALSE:
            self.kinds = frozenset()
        elif type(term) is t.AnyOf or type(term) is t.If:
            self.choices.append(term)
        elif type(term) is t.Not and type(term.term) is t.Kinds:
            self.kinds -= term.term.kinds
        elif isinstance(term, t.Note):
            self.notes.append(term)
        else:
            self.others.append(term)

    def field(self, name: str) -> t.Term:
        """What the field's value is in."""
        ruled = [rule.value for rule in self.rules if holds(rule.key, name)]
        return t.all_of(*self.fields.get(name, ()), *ruled)

    @property
    def names(self) -> frozenset[Hashable] | None:
        """The only fields that an object can have, where they are listed."""
        for rule in self.rules:
            if rule.value == t.FALSE and (listed := listed_by(rule)) is not None:
                return listed
        return None

    def item(self, index: int) -> t.Term:
        return t.all_of(*(items.at(index) or t.TRUE for items in self.items))

    @property
    def longest_prefix(self) -> int:
        return max((len(items.prefix) for items in self.items), default=0)


def listed_by(rule: t.Each) -> frozenset[Hashable] | None:
    """For a rule about all fields but some, those."""
    return rule.key.term.members if type(rule.key) is t.Not and type(rule.key.term) is t.Values else None
