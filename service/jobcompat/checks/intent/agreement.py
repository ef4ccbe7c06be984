"""Whether a reader's expression gives, for every payload, what the writer meant.

The payloads are split by what the expressions ask of them until both reduce to the same. Where they
never do, only a payload on which they differ settles it.
"""

from collections.abc import Hashable, Iterator
from functools import cache

from jobcompat.checks.intent import tree
from jobcompat.checks.intent.expression import Expression
from jobcompat.checks.intent.reduction import FAILS, RETYPED, Reduction, Region, kind_at
from jobcompat.checks.intent.tree import Failed
from jobcompat.checks.intent.trials import trials
from jobcompat.checks.pairs.places import places
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.shapes import Ready
from jobcompat.formats.base import Rejected
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Json, Path, get, same

_FEW = 64
_CLOSED = (tree.Constant, tree.Call, tree.Loop, tree.Name)
# Functions that take any value of the right kinds. Overflow aside: that is CEL's limit, not a worker's.
_TOTAL = frozenset().union(
    [
        "_?_:_",
        "_&&_",
        "_||_",
        "!_",
        "_==_",
        "_!=_",
        "_<_",
        "_<=_",
        "_>_",
        "_>=_",
        "@in",
        "@not_strictly_false",
    ],
    ["_+_", "_-_", "-_", "_*_", "[]", "{}", "has", "size", "string", "type", "dyn"],
    [
        ".contains",
        ".startsWith",
        ".endsWith",
        ".lowerAscii",
        ".upperAscii",
        ".trim",
        ".replace",
        ".split",
        ".join",
    ],
    ["math.@max", "math.@min", "math.abs", "math.ceil", "math.floor", "math.round", "math.trunc"],
)


class Agreement:
    """`meant` are the writer's equal expressions. With none, the reader's only has to give a value."""

    def __init__(
        self, writer: Writer, meant: tuple[Expression, ...], reader: Ready, read: Expression, payloads: t.Term
    ) -> None:
        self.writer, self.meant, self.reader, self.read = writer, meant, reader, read
        self.payloads = payloads
        self._seen_as = cache(self._difference)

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
        region = Region(self.writer, payloads, sample)
        writing = Reduction(region, self.writer.shape)
        for first, *others in self.writer.shape.intent.values() if self.meant else ():
            seen = self.writer.sees(sample)
            alike = [other for other in others if type(other.evaluate(seen)) is type(first.evaluate(seen))]
            region.equal |= {writing.of(other.tree): writing.of(first.tree) for other in alike}
        meant = [writing.of(expression.tree) for expression in self.meant]
        read = Reduction(region, self.reader, self._seen_as).of(self.read.tree)
        settled = all(isinstance(node, _CLOSED) for side in (*meant[:1], read) for node in tree.nodes(side))
        if FAILS in meant or region.as_a_result(read) in map(region.as_a_result, meant):
            return MISSING
        if settled:
            return self.writer.find(payloads) if self.disagrees(sample) else MISSING
        if split := next(self._splits(region, read), None):
            halves = t.all_of(payloads, split), t.all_of(payloads, t.negate(split))
            return self.writer.solver.first(halves, self._search)
        return self._try(region, read)

    def _splits(self, region: Region, read: tree.Node) -> Iterator[t.Term]:
        yield from region.splits
        if isinstance(read, tree.Get) and not self.meant:
            return
        for path in region.varying:
            if not region.agrees_on(kind := kind_at(region.sample, path)):
                yield kind
        for path in region.varying:
            if self.writer.values(region.term, path, _FEW):
                yield t.at(path, t.one_of_values([get(region.sample, path)]))

    def _try(self, region: Region, read: tree.Node) -> Json:
        if not self.meant and isinstance(read, tree.Get) and read.path in region.varying:
            return MISSING
        if self.writer.find(region.term) is MISSING:
            return MISSING
        paths = [use.path for expression in self.meant for use in expression.uses]
        paths += [path for use in self.read.uses if (path := self._origin(use.path)) is not None]
        literals = [
            value for expression in (*self.meant, self.read) for value in tree.literals(expression.tree)
        ]
        found = next(filter(self.disagrees, trials(self.writer, region.term, paths, literals)), MISSING)
        if found is not MISSING or (
            not self.meant and all(self._is_total(n, region) for n in tree.nodes(read))
        ):
            return found
        if not self.meant:
            raise Undecided(f"`{self.read.source}` might fail on some payload, though on none that was tried")
        raise Undecided(
            f"`{self.meant[0].source}` and `{self.read.source}` agree on every payload that was tried, "
            "and do not reduce to the same"
        )

    def _is_total(self, node: tree.Node, region: Region) -> bool:
        match node:
            case tree.Call("_/_" | "_%_", (_, tree.Get(path))):
                return not self.writer.may_send(region.term, t.at(path, t.Values((0,))))
            case tree.Call("_/_" | "_%_" | ".matches", (_, argument)):
                return isinstance(argument, tree.Constant) and argument.value != 0
            case tree.Call("_[_]", (operand, key)):
                # A field of a macro's item: the trials have left it out, if it can be.
                is_item = isinstance(operand, tree.Name) or (
                    isinstance(operand, tree.Call) and operand.function == "_[_]"
                )
                return is_item and isinstance(key, tree.Constant)
            case tree.Call("timestamp", (tree.Get(path),)):
                return not self.writer.may_send(
                    region.term, t.at(path, t.negate(t.Matches("format", "date-time")))
                )
            case tree.Call("int" | "double", (tree.Get(path),)):
                return not self.writer.may_send(region.term, t.at(path, t.STRING))
            case tree.Call("int" | "double", (tree.Call(function),)):
                return function in ("_*_", "_/_", "_-_") or function.startswith("math.")
            case tree.Call(function):
                return function in _TOTAL or function in ("int", "double")
        return node != FAILS

    def _origin(self, path: Path) -> Path | None:
        return self.reader.schema.origin(path, self.writer.shape.schema)

    def _difference(self, path: Path) -> Hashable:
        """How what the reader's expression uses at or below `path` may differ from what was written."""
        own, theirs = (side.takes(self.writer.shape) for side in (self.writer.shape, self.reader))
        retyped: Hashable = None
        for use in self.read.uses:
            if use.path[: len(path)] != path:
                continue
            used = tuple(0 if step == tree.EACH else step for step in use.path)
            origin = self._origin(used)
            if origin is None or origin[len(path) :] != used[len(path) :]:
                return self.reader.digest
            views = [(View.of(own, origin), View.of(theirs, origin))]
            if use.whole:
                views += [
                    (place.base, place.other) for place in places(self.writer, self.payloads, *views[0])
                ]
            for written, read in views:
                if read.each(t.Converted) or (
                    len(used) > len(path)
                    and written.defaults != read.defaults
                    and not self.reader.schema.verbatim
                ):
                    return self.reader.digest
                differently = t.If(written.doubles, t.negate(read.doubles), read.doubles)
                if written.doubles != read.doubles and self.writer.may_send(
                    self.payloads, t.at(read.path, t.INTEGER), differently
                ):
                    retyped = RETYPED
        return retyped
