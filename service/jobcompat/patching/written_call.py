"""The arguments that one call of a job has in the source, wherever its framework wants them."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jobcompat.extract.model import ArgumentList, Definition
from jobcompat.patching.codebase import Codebase
from jobcompat.patching.draft import Draft
from jobcompat.patching.listing import Bracketed, Part
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.syntax import bound_by, last_word, reads_of


class Written(NamedTuple):
    """An argument's `value`, the node with the brackets around it, and its keyword or key."""

    value: ast.expr
    holder: Bracketed
    label: ast.keyword | ast.expr | None = None


class WrittenCall:
    """`arguments` go by the job's own positions and keywords. Those in a spread are not among them."""

    def __init__(self, code: Codebase, place: ArgumentList) -> None:
        self.file, node = code.at(place.span)
        if not isinstance(node, ast.Call | ast.Dict):
            raise CannotPatch(f"the arguments at {place.span.location} cannot be edited")
        self.node, self.place = node, place
        self._named: ast.expr | None = node
        placed: ast.expr | None = node
        if place.packed:
            placed, self._named = (self._slot(slots) for slots in place.packed)
        self.arguments: dict[int | str, Written] = dict(_by_name(self._named, place))
        if isinstance(placed, ast.List | ast.Tuple) or (isinstance(placed, ast.Call) and not place.packed):
            values = placed.args[place.start :] if isinstance(placed, ast.Call) else placed.elts
            for index, value in enumerate(values, place.offset):
                if isinstance(value, ast.Starred):
                    break
                self.arguments[index] = Written(value, placed)

    def remove(self, draft: Draft, slot: int | str) -> None:
        value, holder, _ = self.arguments[slot]
        draft.listing(self.file, holder).remove(value)

    def name(self, draft: Draft, slot: int | str, name: str) -> None:
        """Pass the argument by this name."""
        self._check_is_no_option(name)
        value, holder, label = self.arguments[slot]
        if isinstance(label, ast.keyword):
            start = self.file.start(label)
            draft.replace(self.file, range(start, start + len(label.arg or "")), name)
        elif label:
            quote = self.file.code(label)[-1]
            draft.replace(self.file, self.file.span(label), f"{quote}{name}{quote}")
        elif item := draft.listing(self.file, holder).item(value):
            if self.place.packed:
                self.remove(draft, slot)
                self.add(draft, name, item.span)
            else:
                item.parts = [f"{name}=", item.span]

    def add(self, draft: Draft, name: str, value: Part) -> None:
        self._check_is_no_option(name)
        if isinstance(self._named, ast.Dict):
            draft.listing(self.file, self._named).append(f'"{name}": ', value)
        elif isinstance(self._named, ast.Call) and (self._named is self.node or _is_dict(self._named)):
            draft.listing(self.file, self._named).append(f"{name}=", value)
        elif self._named is None and self.place.packed:
            self._add_to_a_new_dict(draft, self.place.packed[1], f'"{name}": ', value)
        else:
            raise CannotPatch(
                f"the keywords of the call at {self.file.where(self.node)} are not written there"
            )

    def _check_is_no_option(self, name: str) -> None:
        if name in self.place.options:
            raise CannotPatch(f"the call at {self.file.where(self.node)} would keep `{name}=` for itself")

    def _add_to_a_new_dict(self, draft: Draft, slots: Sequence[int | str], key: str, value: Part) -> None:
        keyword = next((slot for slot in slots if isinstance(slot, str)), None)
        if not keyword:
            raise CannotPatch(f"the call at {self.file.where(self.node)} has no place for a keyword")
        opening = f'"{keyword}": {{' if isinstance(self.node, ast.Dict) else f"{keyword}={{"
        listing = draft.listing(self.file, self.node)
        if listing.items and listing.items[-1].parts[0] == opening:
            listing.items[-1].parts[-1:-1] = [", ", key, value]
        else:
            listing.append(opening, key, value, "}")

    def _slot(self, slots: Sequence[int | str]) -> ast.expr | None:
        filled: dict[int | str, ast.expr] = {name: each.value for name, each in _entries(self.node)}
        if isinstance(self.node, ast.Call):
            filled.update(enumerate(self.node.args))
        found = next((filled[slot] for slot in slots if slot in filled), None)
        return self._assigned(found) if isinstance(found, ast.Name) else found

    def _assigned(self, variable: ast.Name) -> ast.expr:
        """The value of a variable that serves this call alone."""
        for function in self.file.functions_around(variable)[:1]:
            binding = [each for each in function.body if variable.id in bound_by([each])]
            match binding, reads_of(variable.id, function.body):
                case [ast.Assign([ast.Name()], value)], [_]:
                    return value
        return variable


def calls_of(code: Codebase, task: Definition) -> list[WrittenCall]:
    places = {place.span: place for site in task.sites for call in site.calls for place in call.lists}
    return [WrittenCall(code, place) for place in places.values()]


def _is_dict(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Dict) or (isinstance(node, ast.Call) and last_word(node) == "dict")


def _by_name(node: ast.expr | None, place: ArgumentList) -> Iterator[tuple[int | str, Written]]:
    if node and (_is_dict(node) or not place.packed):
        yield from ((name, each) for name, each in _entries(node) if name not in place.options)


def _entries(node: ast.expr) -> Iterator[tuple[str, Written]]:
    match node:
        case ast.Call(keywords=keywords):
            yield from ((each.arg, Written(each.value, node, each)) for each in keywords if each.arg)
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                if isinstance(key, ast.Constant) and isinstance(key.value, str):
                    yield key.value, Written(value, node, key)
