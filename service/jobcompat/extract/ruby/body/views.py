"""A value on its way through a job, and what has been done to its keys."""

from typing import Final, Literal, NamedTuple

from jobcompat.extract.ruby.analysis.builtins import COPYING
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Frame, Key, Symbol
from jobcompat.extract.ruby.body.conditions import Certainty, certainty_of, raising_guard
from jobcompat.extract.ruby.body.places import name_for, takes_off
from jobcompat.extract.ruby.body.reads import Names, Reads
from jobcompat.extract.ruby.encoding import Encoding, constant
from jobcompat.formats.call.outline import ANY_CASE

TESTING: Final = ("nil?", "present?", "blank?", "presence", "is_a?", "kind_of?", "respond_to?", "try")
FINE_WITH_NIL: Final = (
    *("to_s", "to_i", "to_f", "to_a", "to_h", "to_json", "as_json", "to_param", "inspect", "class", "in?"),
    *("eql?", *COPYING),
)
Keys = Literal["as sent", "texts", "symbols", "any"]
Fallback = Literal["", "true", "false", "empty"]
# What each makes of the keys, and whether also of those further within.
_CHANGES: Final[dict[str, tuple[Keys, bool]]] = {
    "symbolize_keys": ("symbols", False),
    "to_options": ("symbols", False),
    "deep_symbolize_keys": ("symbols", True),
    "stringify_keys": ("texts", False),
    "deep_stringify_keys": ("texts", True),
    "with_indifferent_access": ("any", True),
    "to_sym": ("symbols", False),
    "to_s": ("texts", False),
}


class View(NamedTuple):
    """`way` is how surely its method runs. `caller` is where that method returns to."""

    reads: Reads
    encoding: Encoding
    frame: Frame
    keys: Keys = "as sent"
    inner_keys: Keys = "as sent"
    way: Certainty = Certainty.AT_ONCE
    caller: "tuple[Node, View] | None" = None
    is_present: bool = False  # Something has taken the place of a missing value.
    fallback: Fallback = ""  # What that is, where a test can tell.
    is_fetched: bool = False  # The job has failed by now, if its key is missing.
    is_filtered: bool = False  # It is a list that has lost its nils.
    is_converted: bool = False  # It may be of another sort than it was sent in.
    fields: tuple[str, ...] = ()  # It has become a Struct, with a method for each of these keys, or for `*`.
    holders: tuple[Reads, ...] = ()  # It was dug out of these, and is nil where any of them is missing.
    filled: tuple[tuple[str, Fallback], ...] = ()  # Something has been put under these of its keys.
    held: "tuple[str, View] | None" = None  # It is the job's own, and holds the value under this name.

    def certainty_at(self, node: Node) -> Certainty:
        return min(self.way, certainty_of(node))

    def at_most(self, way: Certainty) -> "View":
        return self._replace(way=min(self.way, way))

    def returned(self, outer: "View", way: Certainty) -> "View":
        """Back in the method of its caller."""
        return self._replace(frame=outer.frame, way=way, caller=outer.caller)

    def fails_without(self, node: Node) -> None:
        for reads in () if self.is_present else (*self.holders, self.reads):
            reads.need.add(node, self.way)

    def fails_on_nil(self, node: Node) -> None:
        self.fails_without(node)
        if not self.is_present:
            self.reads.use.add(node, self.way)

    def must_be(self, sorts: tuple[str, ...], node: Node) -> None:
        if sorts and not self.is_converted:
            self.reads.sorts.add((sorts, self.certainty_at(node)))

    def converted(self) -> "View":
        return self._replace(is_converted=True)

    def drops_the_job(self) -> None:
        for reads in (*self.holders, self.reads):
            reads.drops_the_job = True

    def is_tested_by(self, test: Node) -> None:
        if not raising_guard(test):
            self.reads.use.is_tested = True
            for reads in (*self.holders, self.reads):
                reads.need.is_tested |= not self.is_fetched

    def names(self, key: Key) -> Names:
        """A key of the wrong kind is in no job, and gets a name that none is sent under."""
        if self.keys == "as sent":
            return (self.encoding.read_key(key),)
        if self.keys in ("any", "symbols" if isinstance(key, Symbol) else "texts"):
            return self.encoding.either_key(key)
        return (f":{key.value}" if isinstance(key, Symbol) else f"'{key.value}'",)

    def cases(self, key: Key) -> set[str]:
        """The values that are equal to this one, as they were sent."""
        if self.keys == ("symbols" if isinstance(key, Symbol) else "texts"):
            return {str(key.value), f":{key.value}"}
        return {constant(key)} if self.keys == "as sent" and isinstance(key.value, str) else set()

    def named_by(self, names: set[str]) -> None:
        """Rails takes a text or a symbol for each."""
        self.reads.cases |= names | {f":{name}" for name in names - {ANY_CASE} if self.encoding.keeps_symbols}

    def within(self, reads: Reads) -> "View":
        return View(reads, self.encoding, self.frame, self.inner_keys, self.inner_keys, self.way, self.caller)

    def member(self) -> "View":
        self.reads.items = self.reads.items or Reads()
        return self.within(self.reads.items)._replace(is_present=self.is_filtered)

    def last_member(self, index: int) -> "View":
        """The value is a list that ends at this place."""
        self.reads.places = [Reads() for _ in range(index + 1)]
        return self.within(self.reads.places[index])

    def picked(self, index: int | None, node: Node) -> "View | None":
        """`node` gives, or is assigned, the argument at this place. None where there is none."""
        if index is None or (reads := self.reads.place(index)) is None:
            return None
        reads.name = reads.name.strip("_") or name_for(node)
        reads.is_from_the_end |= index < 0
        return self.within(reads)

    def options_taken_by(self, call: Node) -> list[Reads]:
        """The hashes that it takes off the job's arguments. Calls may differ in length."""
        if not takes_off(call) or call.name == "shift":
            return []
        return [each for each in self.reads.places if each.ends_a_call]

    def left_by(self, call: Node) -> "View":
        """The job's arguments, once the call has taken one off."""
        places = [each for each in self.reads.places if each.is_sent]
        if call.name == "shift":
            places = self.reads.places[1:]
        elif call.name == "pop" or self.options_taken_by(call):
            places = places[:-1]
        return self._replace(reads=Reads(places=places))

    def at(self, key: Key) -> "View":
        if held := self.held_under(key):
            return held
        return self.under(key, self.names(key))

    def under(self, key: Key, names: Names) -> "View":
        """`names` are those under which the key may have been sent."""
        inner, fallback = self.within(self.reads.key(names)), dict(self.filled).get(str(key.value))
        return inner if fallback is None else inner._replace(is_present=True, fallback=fallback)

    def held_in(self, name: str) -> "View":
        """A hash or an object, with the value under this name."""
        return self.within(Reads())._replace(held=(name, self))

    def held_under(self, key: Key) -> "View | None":
        if self.held is None or self.held[0] != key.value:
            return None
        inner = self.held[1].returned(self, self.way)
        # With its nil gone, a default may take its place.
        return (
            inner.at_most(Certainty.PERHAPS) if self.is_filtered or key.value in dict(self.filled) else inner
        )

    def instead(self, fallback: Fallback) -> "View":
        """Something that is made of the value, and is this where the value is missing."""
        return self.within(Reads(is_asked_for=self.reads.is_asked_for))._replace(
            is_present=True, fallback=fallback
        )

    def changed_by(self, name: str) -> "View | None":
        if name not in _CHANGES:
            return None
        keys, is_deep = _CHANGES[name]
        view = self.made_present() if name == "to_s" else self
        return view._replace(keys=keys, inner_keys=keys if is_deep else self.inner_keys)

    def made_present(self) -> "View":
        """By `to_a` or the like, which makes an empty one of nil."""
        return (self if self.is_present else self._replace(is_present=True, fallback="empty")).converted()
