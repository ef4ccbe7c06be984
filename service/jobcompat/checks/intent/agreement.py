"""Whether a reader's expression gives, for every payload, what the writer meant.

The payloads are split by what the expressions ask of them until both reduce to the same. Where they
never do, only a payload on which they differ settles it.
"""

from collections.abc import Iterator
from functools import cache, partial

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.intent import tree
from jobcompat.checks.intent.expression import Expression
from jobcompat.checks.intent.reduction import FAILS, Reduction, Region, difference, kind_at
from jobcompat.checks.intent.tree import Call, Constant, Failed, Get, Node, constant, nodes
from jobcompat.checks.intent.trials import trials
from jobcompat.checks.pairs.writer import Writer
from jobcompat.formats.base import Rejected
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.values import MISSING, Json, get, same

_FEW = 64
_CLOSED = (Constant, Call, tree.Loop, tree.Name)
# Functions that take any value of the right kinds. Overflow aside: that is CEL's limit, not a worker's.
_TOTAL = frozenset().union(
    ["_?_:_", "_&&_", "_||_", "!_", "@in", "@not_strictly_false", "[]", "{}", "has"],
    ["_==_", "_!=_", "_<_", "_<=_", "_>_", "_>=_", "_+_", "_-_", "-_", "_*_"],
    ["size", "string", "type", "dyn", ".contains", ".startsWith", ".endsWith"],
    [".lowerAscii", ".upperAscii", ".trim", ".replace", ".split", ".join"],
    ["math.@max", "math.@min", "math.abs", "math.ceil", "math.floor", "math.round", "math.trunc"],
)


class Agreement:
    """`meant` are the writer's equal expressions. With none, the reader's only has to give a value."""

    def __init__(
        self,
        writer: Writer,
        meant: tuple[Expression, ...],
        reader: CompiledShape,
        read: Expression,
        payloads: t.Term,
    ) -> None:
        self.writer, self.meant, self.reader, self.read = writer, meant, reader, read
        self.payloads = payloads
        self._seen_as = cache(partial(difference, writer, payloads, reader, read))
        uses = [use for expression in (*meant, read) for use in expression.uses]
        lists = {use.path[: use.path.index(tree.EACH)] for use in uses if tree.EACH in use.path}
        self._by_position = any(
            use.path[:depth] in lists and step != tree.EACH
            for use in uses
            for depth, step in enumerate(use.path)
        )

    def disagrees(self, payload: Json) -> bool:
        seen = self.reader.sees(payload, self.writer.shape)
        if isinstance(seen, Rejected):
            return False
        result = self.read.evaluate(seen)
        meant = self.meant[0].evaluate(self.writer.sees(payload)) if self.meant else result
        if isinstance(result, Failed):
            return "overflow" not in result.reason and not (self.meant and isinstance(meant, Failed))
        return not isinstance(meant, Failed) and not same(result, meant)

    def counterexample(self) -> Json:
        """A payload on which the two disagree, or MISSING as proof that none does. Raises Undecided."""
        if self.read in self.meant and self.reader.schema is self.writer.shape.schema:
            return MISSING
        return self._search(self.payloads)

    def _search(self, payloads: t.Term) -> Json:
        self.writer.solver.budget.spend("the intent", 100)
        sample = self.writer.solver.find(self.writer.sends, payloads)
        if sample is MISSING:
            return MISSING
        sent = self.writer.meant(sample, t.all_of(self.writer.sends, payloads))
        if sent is not MISSING and self.disagrees(sent):
            return sent
        region = Region(self.writer, payloads, sample, self._by_position)
        writing = Reduction(region, self.writer.shape)
        if self.meant:
            seen = self.writer.sees(sample)
            for first, *others in self.writer.shape.intent.values():
                alike = [each for each in others if type(each.evaluate(seen)) is type(first.evaluate(seen))]
                region.equal |= {writing.of(each.tree): writing.of(first.tree) for each in alike}
        meant = [writing.of(expression.tree) for expression in self.meant]
        read = Reduction(region, self.reader, self._seen_as).of(self.read.tree)
        settled = all(isinstance(node, _CLOSED) for side in (*meant[:1], read) for node in nodes(side))
        if FAILS in meant or region.as_a_result(read) in map(region.as_a_result, meant):
            return MISSING
        if settled:
            return self.writer.find(payloads) if self.disagrees(sample) else MISSING
        if split := next(self._splits(region, read), None):
            halves = t.all_of(payloads, split), t.all_of(payloads, t.negate(split))
            return self.writer.solver.first(halves, self._search)
        return self._try(region, read)

    def _splits(self, region: Region, read: Node) -> Iterator[t.Term]:
        yield from region.splits
        if isinstance(read, Get) and not self.meant:
            return
        for path in region.varying:
            if not region.agrees_on(kind := kind_at(region.sample, path)):
                yield kind
        for path in region.varying:
            if self.writer.values(region.term, path, _FEW):
                yield t.at(path, t.one_of_values([get(region.sample, path)]))

    def _try(self, region: Region, read: Node) -> Json:
        if not self.meant and isinstance(read, Get) and read.path in region.varying:
            return MISSING
        if self.writer.find(region.term) is MISSING:
            return MISSING
        uses = self.writer.uses(self.meant) + self.reader.uses([self.read], self.writer.shape)
        paths = [use.path for use in uses]
        literals = [value for each in (*self.meant, self.read) for value in tree.literals(each.tree)]
        found = next(filter(self.disagrees, trials(self.writer, region.term, paths, literals)), MISSING)
        if found is not MISSING or (not self.meant and _never_fails(read, region)):
            return found
        if not self.meant:
            raise Undecided(f"`{self.read.source}` might fail on some payload, though on none that was tried")
        raise Undecided(
            f"`{self.meant[0].source}` and `{self.read.source}` agree on every payload that was tried, "
            "and do not reduce to the same"
        )


def _never_fails(expression: Node, region: Region) -> bool:
    """Whether a reduced expression gives a value for every payload, once each part's kind is settled."""
    return all(_gives_a_value(node, region) for node in nodes(expression))


def _gives_a_value(node: Node, region: Region) -> bool:
    match node:
        case Call("_/_" | "_%_", (_, Get(path))):
            return region.always(path, t.Not(t.Values((0,))))
        case Call("_/_" | "_%_" | ".matches", (_, argument)):
            return isinstance(argument, Constant) and argument.value != 0
        case Call("_[_]", (Call(".split", (_, Constant(value=separator))), index)):
            return bool(separator) and index == constant(0)
        case Call("timestamp", (Get(path),)):
            return region.always(path, t.Matches("format", "date-time"))
        case Call("int" | "double", (Get(path),)):
            return region.always(path, t.NUMBER)
        case Call("int" | "double", (Call(function),)):
            return function in ("_*_", "_/_", "_-_") or function.startswith("math.")
        case Call(function):
            return function in _TOTAL or function in ("int", "double")
    return node != FAILS
