"""What stands between brackets, with commas: arguments, parameters, items. An edit keeps the layout."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from jobcompat.extract.python.analysis.project import Function
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.source_file import LINE_END, SourceFile
from jobcompat.patching.syntax import defaults, parameters

# New text, or a range of the file with whatever edits lie within it.
Part = str | range
Bracketed = ast.Call | ast.List | ast.Tuple | ast.Set | ast.Dict | Function

_FILLER = re.compile(r"(?:\s|\\|#[^\r\n]*)*")
_TO_THE_OPENING = re.compile(r"(?:#[^\r\n]*|\[[^\]]*\]|[^(])*")
_COMMA = re.compile(r"^([^#\r\n]*?),", re.MULTILINE)


@dataclass(eq=False)
class Item:
    """`before` has the line break and the comments above it, and `after` the comment on its last line."""

    parts: list[Part]
    span: range = range(0)
    before: str = " "
    after: str = ""


class Listing:
    def __init__(self, file: SourceFile, node: Bracketed) -> None:
        self._file, self._is_tuple = file, isinstance(node, ast.Tuple)
        opening, values = _opening_and_values(file, node)
        spans = {each.start: each.stop for each in map(file.span, values)}
        if file.text[opening] not in "([{" or opening in spans:
            raise CannotPatch(f"the list at {file.where(node)} has no brackets of its own")
        found, closing = _split(file.text, opening, spans)
        self.span = range(opening, closing + 1)
        self.items = [Item([span], span) for span in found]
        ends, starts = [opening + 1, *(s.stop for s in found)], [*(s.start for s in found), closing]
        gaps = [file.text[end:start] for end, start in zip(ends, starts, strict=True)]
        self._ends_in_a_comma = bool(_COMMA.search(gaps[-1])) and not (self._is_tuple and len(found) == 1)
        halves = [_halves(_COMMA.sub(r"\1", gap, count=1)) for gap in gaps]
        for index, item in enumerate(self.items):
            item.before, item.after = halves[index][1], halves[index + 1][0]
        self._opening, self._first, self._closing = *halves[0], halves[-1][1]
        breaks = [before for _, before in halves[:-1] if LINE_END.match(before)]
        self._break = "\n" + LINE_END.split(breaks[-1])[-1] if breaks else "\n" + file.indent(node)
        self._separator = self._break if found and LINE_END.match(self.items[-1].before) else " "

    def item(self, node: ast.AST) -> Item | None:
        """The one that the node is in, unless it has been removed."""
        start = self._file.start(node)
        return next((item for item in self.items if start in item.span), None)

    def new(self, *parts: Part) -> Item:
        return Item(list(parts), before=self._separator)

    def append(self, *parts: Part) -> None:
        self.items.append(self.new(*parts))

    def remove(self, node: ast.AST) -> None:
        if not (item := self.item(node)):
            return
        index = self.items.index(item)
        del self.items[index]
        for following in self.items[index : index + 1]:
            if LINE_END.match(item.before) and not LINE_END.match(following.before):
                following.before = item.before

    def parts(self) -> Iterator[Part]:
        text, comment = self._file.text, self._opening
        yield text[self.span.start] + comment
        for index, item in enumerate(self.items):
            before = item.before
            if not LINE_END.match(before):
                before = self._break if comment else before or " "
                before = before if index else self._first
            is_last = item is self.items[-1]
            has_comma = not is_last or self._ends_in_a_comma or (self._is_tuple and not index)
            comment = item.after
            yield from (before, *item.parts, "," if has_comma else "", comment)
        yield self._break if comment and not LINE_END.match(self._closing) else self._closing
        yield text[self.span.stop - 1]


def _opening_and_values(file: SourceFile, node: Bracketed) -> tuple[int, Iterable[ast.AST]]:
    """Outside the values, there are no texts and no commas but the list's own."""

    def opening_after(start: int) -> int:
        skipped = _TO_THE_OPENING.match(file.text, start)
        return skipped.end() if skipped else start

    match node:
        case ast.Call(function, args, keywords):
            return opening_after(file.span(function).stop), [*args, *(each.value for each in keywords)]
        case ast.Dict(keys, values):
            return file.start(node), [*filter(None, keys), *values]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return file.start(node), items
    annotations = filter(None, (each.annotation for each in parameters(node)))
    return opening_after(file.start(node)), [*annotations, *defaults(node).values()]


def _split(text: str, opening: int, values: dict[int, int]) -> tuple[list[range], int]:
    """The items, and where the closing bracket is."""
    items: list[range] = []
    at, depth, is_new = opening + 1, 0, True
    while True:
        filler = _FILLER.match(text, at)
        at = filler.end() if filler else at
        sign, end = ("value", values[at]) if at in values else (text[at], at + 1)
        if not depth and sign in ")]}":
            return items, at
        if not depth and sign == ",":
            is_new = True
        else:
            depth += (sign in "([{") - (sign in ")]}")
            items.append(range(at if is_new else items.pop().start, end))
            is_new = False
        at = end


def _halves(gap: str) -> tuple[str, str]:
    """The comment that ends the line of what is before the gap, and the rest."""
    end = LINE_END.search(gap)
    return (gap[: end.start()].rstrip(), gap[end.start() :]) if end else ("", gap)
