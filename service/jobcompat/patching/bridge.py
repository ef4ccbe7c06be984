"""Making a task's function take the calls of the previous release as well as its own."""

import ast
from functools import cached_property
from typing import Final

from msgspec import UNSET

from jobcompat.formats.call.signature import ABSENT, Parameter
from jobcompat.patching.draft import Draft
from jobcompat.patching.listing import Item, Listing
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.restoration import Restorer
from jobcompat.patching.signature_change import SignatureChange
from jobcompat.patching.source_file import SourceFile
from jobcompat.patching.syntax import defaults, free_names, locals_of, parameters, reads_of
from jobcompat.values import Json

# None would widen the type, and the check would then take it that callers send None.
_EMPTY: Final = {"string": '""', "integer": "0", "number": "0.0", "boolean": "False"}
_ABSENT: Final = "..."


def placeholder(parameter: Parameter) -> str:
    """A default that leaves the parameter's type as it is."""
    if parameter.type is UNSET or _allows_none(parameter.type):
        return "None"
    is_plain = isinstance(parameter.type, dict) and parameter.type.keys() == {"type"}
    return _EMPTY.get(str(parameter.type["type"]), _ABSENT) if is_plain else _ABSENT


class Bridge:
    def __init__(self, change: SignatureChange) -> None:
        self._change = change
        self._file, _, self._function = change.task
        self._own = {each.arg: each for each in parameters(self._function)}
        self._old = {each.name: each for each in change.old.parameters}
        self._new = {each.name: each for each in change.new.parameters}
        # A keyword that a decorator or the framework takes needs nothing of the function.
        self._needed = [
            each
            for each in change.old.parameters
            if each.default != ABSENT or each != self._new.get(each.name)
        ]

    @cached_property
    def indispensable(self) -> list[Parameter]:
        """The new parameters for which no default would do. A job without them runs the old body."""
        change = self._change
        old_body = change.old_task.function.body if change.old_task else []
        lost = [each.name for each in change.dropped if reads_of(each.name, old_body)]
        for each in change.added if lost else ():
            if each.default is not UNSET and reads_of(each.name, self._function.body):
                raise CannotPatch(f"`{each.name}` may have replaced `{lost[0]}`, and old jobs would lack it")
        return [each for each in change.added if each.default is UNSET and not self._is_dispensable(each)]

    def write(self, draft: Draft, restorer: Restorer | None) -> None:
        change, own_places = self._change, [each.name for each in self._change.new.positional]
        if change.code.tasks[change.id].runs_inline and own_places != [
            change.renamed.get(name, name) for name in change.places[: len(own_places)]
        ]:
            raise CannotPatch("its parameters change places, and code also calls the function directly")
        if change.doubled and len(self._function.decorator_list) > 1:
            raise CannotPatch(f"a decorator may read `{min(change.doubled)}` before the task has both names")
        listing = draft.listing(self._file, self._function)
        items = {name: item for name, node in self._own.items() if (item := listing.item(node))}
        wanted = self._defaults(restorer)
        for name, item in items.items():
            if name in wanted:
                item.parts.append(_assigning(self._own[name].annotation is not None) + wanted[name])
        for old in self._needed:
            if change.kept_name(old.name) not in items and not old.is_variadic:
                items[old.name] = listing.new(self._returning(old, wanted[old.name], restorer))
        self._arrange(listing, items, {*wanted, *defaults(self._function)})
        lines = [line for old, new in change.doubled.items() for line in _either(old, new, wanted[old])]
        if self.indispensable:
            lines += self._old_way(draft, restorer)
        if lines:
            draft.begin_with(self._file, self._function, lines)

    def _defaults(self, restorer: Restorer | None) -> dict[str, str]:
        """By name, for the parameters that have none in the new function."""
        change, found = self._change, {}
        stated = {name: self._file.code(node) for name, node in defaults(self._function).items()}
        for each in change.added:
            is_absent = each in self.indispensable and each.type is not UNSET
            found[each.name] = _ABSENT if is_absent else placeholder(each)
        for old in self._needed:
            name = change.kept_name(old.name)
            if old.default is not UNSET and name not in stated:
                found[name] = self._old_default(old, restorer)
            elif old in change.dropped:
                found[name] = placeholder(old)
        for old_name, name in change.doubled.items():
            # One default for both, so that it shows which was passed.
            shared = stated.get(name) or found.get(old_name) or placeholder(self._new[name])
            if found.get(old_name, shared) != shared or "(" in shared:
                raise CannotPatch(f"no default shows whether a job has `{old_name}` or `{name}`")
            found[old_name] = found[name] = shared
        is_optional = False
        for name in change.places:
            is_optional = is_optional or name in found or name in stated
            if is_optional and name not in found:
                found[name] = placeholder(self._new.get(name) or self._old[name])
        return {name: default for name, default in found.items() if name not in stated}

    def _old_default(self, old: Parameter, restorer: Restorer | None) -> str:
        if (task := self._change.old_task) and restorer and (node := defaults(task.function).get(old.name)):
            restorer.provide_globals(task.file, [node], free_names([node]), self._file)
            return task.file.code(node)
        if isinstance(old.default, str) and old.default.startswith("<"):
            raise CannotPatch(f"only the old source has the default of `{old.name}`")
        return repr(old.default)

    def _returning(self, old: Parameter, default: str, restorer: Restorer | None) -> str:
        """A parameter that only the old function had."""
        annotation = None
        if new_name := self._change.renamed.get(old.name):
            annotation = (node := self._own[new_name].annotation) and self._file.code(node)
        elif (task := self._change.old_task) and restorer:
            node = next((each.annotation for each in parameters(task.function) if each.arg == old.name), None)
            if node:
                restorer.provide_globals(task.file, [node], free_names([node]), self._file)
                annotation = task.file.code(node)
        if old.name in free_names(self._function.body) - locals_of(self._function):
            raise CannotPatch(f"a parameter `{old.name}` would hide the `{old.name}` that the task uses now")
        return f"{old.name}: {annotation} = {default}" if annotation else f"{old.name}={default}"

    def _arrange(self, listing: Listing, items: dict[str, Item], optional: set[str]) -> None:
        change, spec = self._change, self._function.args
        placed = [items[name] for name in change.places]
        named = [each.name for each in change.old.parameters if each.kind == "keyword-only"]
        returning = [items[name] for name in named if name in items and items[name] not in listing.items]
        stars = [item for item in listing.items if self._file.text[item.span.start] == "*"]
        end = listing.items.index(stars[0]) if stars else len(listing.items)
        # What the worker passes, and a `/`, stay where they are.
        todo = iter(placed)
        head = [next(todo) if item in placed else item for item in listing.items[:end]]
        at = self._after_the_places(head, placed)
        head[at:at] = todo
        tail = [item for item in listing.items[end:] if item not in placed]
        last = [tail.pop()] if spec.kwarg else []
        if not spec.vararg:
            head, moved = self._split(head, {item: name in optional for name, item in items.items()})
            keyword_only = [*moved, *tail[1:], *returning]
            tail = [*(tail[:1] or [listing.new("*")]), *keyword_only] if keyword_only else []
        else:
            tail += returning
        if (old := change.old.variadic("var-keyword")) and not last:
            last = [listing.new(f"**{old.name}")]
        listing.items = [*head, *tail, *last]

    def _after_the_places(self, head: list[Item], placed: list[Item]) -> int:
        """A parameter that the worker fills by keyword must stay behind all that a job fills by position."""
        ends = [
            i + 1 for i, item in enumerate(head) if item in placed or self._file.text[item.span.start] == "/"
        ]
        if ends or not (old := self._change.old_task):
            return max(ends, default=len(head))
        names = [each.arg for each in parameters(old.function)]
        return min((names.index(name) for name in self._change.places if name in names), default=len(head))

    def _split(self, head: list[Item], has_default: dict[Item, bool]) -> tuple[list[Item], list[Item]]:
        """One with no default, behind one that has, must be keyword-only. No job passes it by position."""
        first = next((i for i, item in enumerate(head) if has_default.get(item)), len(head))
        at = next((i for i in range(first, len(head)) if has_default.get(head[i]) is False), len(head))
        if head[at:] and self._change.code.tasks[self._change.id].runs_inline:
            raise CannotPatch(
                "some parameters would be keyword-only, and code also calls the function directly"
            )
        return head[:at], head[at:]

    def _is_dispensable(self, parameter: Parameter) -> bool:
        reads = reads_of(parameter.name, self._function.body)
        if not reads or _allows_none(parameter.type):
            return True
        return placeholder(parameter) != _ABSENT and all(_is_guarded(self._file, each) for each in reads)

    def _old_way(self, draft: Draft, restorer: Restorer | None) -> list[str]:
        """Put the old body beside the task, and give the lines that call it."""
        change, first = self._change, self.indispensable[0]
        if not change.old_task or not restorer or self._function not in self._file.tree.body:
            raise CannotPatch(f"the task needs `{first.name}`, and no default is known that would do for it")
        source, _, old = change.old_task
        names = [each.arg for each in parameters(old) if reads_of(each.arg, old.body)]
        passed = [change.renamed.get(name, name) for name in names]
        if lost := set(passed) - self._own.keys() - self._old.keys():
            raise CannotPatch(f"the old body needs `{min(lost)}`, which the task no longer gets")
        restorer.provide_globals(source, old.body, free_names(old.body) - locals_of(old), self._file)
        start = old.body[0]
        if source.starts_its_line(start):
            body = "\n" + source.text[source.lines(start).start : source.lines(old).stop].rstrip("\r\n")
        else:
            body = " " + source.text[source.start(start) : source.span(old).stop]
        is_async, name = isinstance(old, ast.AsyncFunctionDef), f"_{self._function.name}_as_before"
        if is_async != isinstance(self._function, ast.AsyncFunctionDef) or name in self._file.text:
            raise CannotPatch("its old body cannot be put beside it")
        helper = f"{'async ' if is_async else ''}def {name}({', '.join(names)}):{body}\n\n\n"
        draft.insert_lines(self._file, self._file.lines(self._function).start, helper)
        return [
            f"if {first.name} is {'None' if first.type is UNSET else _ABSENT}:",
            f"\t# A job from before `{first.name}` was passed.",
            f"\treturn {'await ' if is_async else ''}{name}({', '.join(passed)})",
        ]


def _assigning(is_annotated: bool) -> str:
    return " = " if is_annotated else "="


def _either(old: str, new: str, default: str) -> list[str]:
    test = "is" if default in ("None", "True", "False", _ABSENT) else "=="
    return [f"if {new} {test} {default}:", f"\t{new} = {old}  # Earlier jobs have it under this name."]


def _allows_none(schema: Json) -> bool:
    if not isinstance(schema, dict):
        return False
    kinds = schema.get("type", ())
    return "null" in kinds or any(map(_allows_none, schema.get("anyOf", ())))


def _is_guarded(file: SourceFile, read: ast.Name) -> bool:
    """Whether it only tests the value, or comes after a test that it is there."""
    match file.parent(read):
        case ast.If(test) | ast.IfExp(test) if test is read:
            return True
        case ast.UnaryOp(ast.Not()) | ast.BoolOp(ast.Or(), [ast.Name(read.id), *_]):
            return True
    for node in file.around(read):
        match None if isinstance(node, ast.Module) else file.parent(node):
            case ast.If(ast.Name(read.id), body) if node in body:
                return True
    return False
