"""What is known of a value before the app runs. An expression has a list of them: any may be the one."""

from dataclasses import dataclass, field, replace
from typing import Final, NamedTuple, TypeAlias

from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.syntax import Node

EACH: Final = "each member"  # The name of the `Result` that a loop gives to its block.
MOST_FORMS: Final = 16  # Of one hash or list. With more, it is taken to be unknown.


@dataclass(frozen=True)
class Literal:
    value: str | int | float | bool | None


@dataclass(frozen=True)
class Symbol:
    value: str


@dataclass(frozen=True)
class Text:
    """A text or a symbol, with `*` for what is put into it. `content` is what it holds as JSON."""

    pattern: str = "*"
    content: "Values" = field(default_factory=list)


@dataclass(frozen=True)
class Class:
    """One that is not `is_named` is among those that `self` may be."""

    namespace: Namespace
    is_named: bool = True


@dataclass(frozen=True)
class SomeClass:
    """It is looked up by a text."""

    pattern: str


@dataclass(frozen=True)
class Instance:
    namespace: Namespace
    made_by: "Result | None" = None


@dataclass(frozen=True)
class Result:
    """Of a method that is not followed. The first `skipped` arguments are not its own, as with `send`."""

    receiver: "Value"
    name: str
    call: Node
    frame: "Frame"
    skipped: int = 0


@dataclass(frozen=True)
class Given:
    """A parameter of a method whose caller is not known."""

    method: Method
    index: int


@dataclass(frozen=True)
class Opaque:
    spelling: str = "..."


class Entry(NamedTuple):
    values: "Values"
    is_sure: bool = True


Key: TypeAlias = Literal | Symbol


@dataclass(frozen=True)
class Hash:
    """`others` is where any further keys come from."""

    entries: dict[Key, Entry] = field(default_factory=dict)
    others: "Value | None" = None
    is_indifferent: bool = False
    is_keywords: bool = False  # At the end of a splat, it is passed as keywords.

    def get(self, name: str) -> "Values":
        """Under a text or a symbol."""
        return [value for key, entry in self.entries.items() if key.value == name for value in entry.values]

    def with_entry(self, name: str, values: "Values") -> "Hash":
        return self.merged(Hash({Symbol(name): Entry(values)}))

    def merged(self, other: "Value", is_sure: bool = True) -> "Hash":
        if not isinstance(other, Hash):
            other = Hash(others=other)
        entries = dict(self.entries)
        if other.others:
            entries = {key: Entry([*each.values, Opaque()], each.is_sure) for key, each in entries.items()}
        for key, entry in other.entries.items():
            if not (is_sure and entry.is_sure):
                earlier = entries.get(key, Entry([], is_sure=False))
                entry = Entry([*earlier.values, *entry.values], earlier.is_sure)
            entries[key] = entry
        return replace(self, entries=entries, others=self.others or other.others)


@dataclass(frozen=True)
class Array:
    """After its `items`, there are any number of `rest`. `source` is the list that those come from."""

    items: tuple["Values", ...] = ()
    rest: "Values" = field(default_factory=list)
    source: "Value | None" = None

    @property
    def members(self) -> "Values":
        return [*(value for item in self.items for value in item), *self.rest]

    def with_keywords(self) -> "Passed":
        """A hash at its end is taken for keywords."""
        match self.items[-1:]:
            case ([Hash() as last],) if not self.rest:
                return Passed(Array(self.items[:-1]), replace(last, is_keywords=False))
        return Passed(self)

    def __add__(self, other: "Array") -> "Array":
        if self.rest:
            return Array(self.items, [*self.rest, *other.members], None if other.members else self.source)
        return Array(self.items + other.items, other.rest, other.source)


Value: TypeAlias = (
    Literal | Symbol | Text | Class | SomeClass | Instance | Result | Given | Opaque | Hash | Array
)
Values: TypeAlias = list[Value]


class Passed(NamedTuple):
    """The arguments of a call."""

    positional: Array = Array()
    keywords: Hash | None = None

    def after(self, count: int) -> "Passed":
        return self._replace(positional=replace(self.positional, items=self.positional.items[count:]))

    @property
    def gathered(self) -> Array:
        """As a method without keywords gets them."""
        keywords = self.keywords
        is_empty = not keywords or not (keywords.entries or keywords.others)
        return self.positional + Array(([keywords],)) if keywords and not is_empty else self.positional

    def at(self, index: int) -> Values:
        gathered = self.gathered
        return gathered.items[index] if index < len(gathered.items) else gathered.rest


@dataclass(frozen=True, eq=False)
class Frame:
    """A method that runs, or the body of a class. Without `given`, its caller is not known."""

    selves: Values
    method: Method | None = None
    given: dict[str, Values] | None = None


def as_array(value: Value) -> Array:
    """As a splat takes it."""
    if isinstance(value, Array):
        return value
    if isinstance(value, Literal | Symbol | Text | Class | Hash):
        return Array() if value == Literal(None) else Array(([value],))
    return Array(rest=[Opaque()], source=value)


def spread_out(array: Array) -> Passed:
    ends_in_keywords = any(isinstance(v, Hash) and v.is_keywords for item in array.items[-1:] for v in item)
    return array.with_keywords() if ends_in_keywords else Passed(array)


def members(values: Values) -> Values:
    return [member for value in values for member in as_array(value).members]


def texts(values: Values) -> list[str] | None:
    """The texts and symbols that it may be. None where it may be anything else."""
    found = [each.value for each in values if isinstance(each, Literal | Symbol)]
    named = [each for each in found if isinstance(each, str)]
    return named if len(named) == len(values) else None


def pattern_of(value: Value) -> str:
    """Of the value as a text."""
    match value:
        case Literal(fixed) | Symbol(fixed):
            return "" if fixed is None else str(fixed).lower() if isinstance(fixed, bool) else str(fixed)
        case Text(pattern) | SomeClass(pattern):
            return pattern
        case Class(namespace):
            return namespace.name
    return "*"


def text_like(pattern: str) -> Value:
    return Text(pattern) if "*" in pattern else Literal(pattern)


def without_nil(values: Values) -> Values:
    return [each for each in values if each != Literal(None)]


def root_of(value: Value) -> Value:
    while isinstance(value, Result):
        value = value.receiver
    return value


def distinct(values: Values) -> Values:
    found: Values = []
    for value in values:
        if value not in found:
            found.append(value)
    return found
