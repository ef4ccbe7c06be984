"""A setting that gives tasks options by their names: `task_routes` or `task_annotations`."""

import ast
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain, islice, product
from typing import NamedTuple

from jobcompat.extract.python.analysis.app_settings import DJANGOS
from jobcompat.extract.python.analysis.calls import argument, call_of, plain_function
from jobcompat.extract.python.analysis.constants import configured, stand_in, text_pattern
from jobcompat.extract.python.analysis.containers import MOST_FORMS, entries, variables_given
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import (
    COLLECTIONS,
    Seen,
    Value,
    assigned,
    is_read,
    last_word,
    only,
    origins,
    outside,
    references,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.objects import own_class, sources_of
from jobcompat.extract.python.analysis.project import Function, module_of, parent
from jobcompat.extract.python.code_digests import digest, digest_of
from jobcompat.frameworks.celery.configuration import Configuration
from jobcompat.values import MISSING

Pattern = str | re.Pattern[str]
Table = list[tuple[Pattern, ast.AST]]
_DEEPEST = 3


class Unread(NamedTuple):
    """Code that may give options to the tasks that fit a pattern."""

    code: Sequence[ast.AST]
    patterns: Sequence[Pattern] = ("*",)

    def concerns(self, id: str) -> bool:
        return any(pattern == id or fits(pattern, id) for pattern in self.patterns)

    @property
    def spellings(self) -> list[str]:
        """With what is added to the lists that it names."""
        names = (node for each in self.code for node in ast.walk(each) if isinstance(node, ast.Name))
        items = (item for name in names if is_read(name) for item in listed(name))
        return [str(stand_in(each)) for each in (*self.code, *items)]

    @property
    def functions(self) -> list[Function]:
        """The app's own that it has or calls. A task that it only names is not among them."""
        nodes = (node for each in self.code for node in ast.walk(each))
        found = (plain_function(node.func) if isinstance(node, ast.Call) else node for node in nodes)
        return [each for each in found if isinstance(each, Function)]

    @property
    def fingerprint(self) -> str:
        cls = next((each for each in self.code if isinstance(each, ast.ClassDef)), None)
        return digest_of([self.spellings, digest(*self.functions, cls=cls)])


class Tables:
    """`read` has each form that the setting may have. Routers and annotators are among the `own_code`."""

    def __init__(self, configuration: Configuration, setting: str) -> None:
        self._configuration = configuration
        self._names = (setting, *configuration.other_names(setting))
        self.read: list[Table] = []
        self.unread: list[Unread] = []
        self.own_code: list[Function | ast.ClassDef] = []
        for node in configuration.values_of(setting):
            self._add(node, frozenset())
        for name in self._names:
            self._add_changes(configuration.mentions(name), frozenset())

    def _add(self, node: ast.AST, seen: Seen) -> None:
        if node not in seen:
            self.read += _tables(node)
            self._add_the_rest(node, seen)

    def _add_the_rest(self, node: ast.AST, seen: Seen) -> None:
        """What `_tables` does not see."""
        if node in seen:
            return
        seen |= {node}
        direct, sources = values(node), sources_of(node)
        for value in sources:
            if isinstance(value, ast.AST) and value not in direct:
                self.read += _tables(value)
            self._add_parts(value, seen)
        for call in (each for each in direct if isinstance(each, ast.Call) and each not in sources):
            if given := [*call.args, *(keyword.value for keyword in call.keywords)]:
                self.unread.append(Unread(given))
        holders = (each for value in sources if isinstance(value, ast.AST) for each in variables_given(value))
        for variable in dict.fromkeys([*origins(node), *holders]):
            if isinstance(variable, ast.Name):
                self._add_changes(references(variable), seen)

    def _add_parts(self, value: Value, seen: Seen) -> None:
        inner: list[ast.expr] = []
        match value:
            case _ if own := _own_code(value):
                self.own_code.append(own)
            case str(name) if name.startswith(DJANGOS):
                for each in self._configuration.named(name.rpartition(".")[2]):
                    self._add(each, seen)
            case ast.Dict(keys, items):
                inner = [item for key, item in zip(keys, items, strict=True) if key is None]
                for key, item in zip(keys, items, strict=True):
                    if key and not _pattern(key):
                        self._add_entry(key, item)
            case ast.Tuple([key, item]) | ast.List([key, item]) if _is_a_pair(key, item):
                if not _pattern(key):
                    self._add_entry(key, item)
            case ast.Tuple(items) | ast.List(items):
                inner = items
            case ast.Call(function, args, keywords) if outside(function) == "builtins.dict":
                inner = [keyword.value for keyword in keywords if not keyword.arg]
                for each in args:
                    self._add(each, seen)
            case ast.Starred(spread):
                self._add(spread, seen)
            case ast.BinOp(left, ast.BitOr(), right):
                inner = [left, right]
            case ast.BinOp(left, ast.Add(), right):
                self._add(left, seen)
                self._add(right, seen)
            case ast.DictComp(key, item, loops) | ast.ListComp(ast.Tuple([key, item]), loops):
                tests = [test for each in loops for test in each.ifs]
                self._add_entry(key, item, [each.iter for each in loops], tests)
            case ast.AST() as other if last_word(other) not in self._names:
                self.unread.append(Unread([other]))
        for each in inner:
            self._add_the_rest(each, seen)

    def _add_changes(self, uses: Iterable[ast.AST], seen: Seen) -> None:
        for use in uses:
            match above := parent(use):
                case ast.Subscript(base, key, ast.Store()) if base is use and (item := assigned(above)):
                    if pattern := _pattern(key):
                        self.read.append([(pattern, item)])
                    else:
                        self._add_entry(key, item, _around(use, "iter"), _around(use, "test"))
                case ast.AugAssign(target, _, added) if target is use:
                    self._add(added, seen)
                case ast.Attribute(_, "update" | "append" | "extend") if call := call_of(above):
                    for each in call.args:
                        self._add(each, seen)

    def _add_entry(
        self, key: ast.expr, item: ast.expr, loops: Sequence[ast.expr] = (), tests: Sequence[ast.expr] = ()
    ) -> None:
        """It is read if each key is known, and all get the same options."""
        keys = values(key)
        known = list(map(_pattern, keys))
        if all(known) and not tests and configured(item) is not MISSING:
            self.read.append([(pattern, item) for pattern in known if pattern])
        else:
            patterns = [_pattern(each) or text_pattern(each).replace("[*]", "*") for each in keys]
            self.unread.append(Unread([key, item, *loops, *tests], patterns))


def _around(node: ast.AST, field: str) -> list[ast.expr]:
    """That part of each statement around it."""
    found = []
    while not isinstance(node := parent(node), Function | ast.Module):
        found += [getattr(node, field)] if hasattr(node, field) else []
    return found


def _is_a_pair(key: ast.expr, item: ast.expr) -> bool:
    """Two routers look alike."""
    is_a_route = any(form.nodes.keys() & {"queue", "routing_key"} for form in entries(item))
    path = item if isinstance(configured(item), str) else key
    return is_a_route or bool(_pattern(key) and not _own_code(path))


def _own_code(value: Value) -> Function | ast.ClassDef | None:
    """The function or the class that it is, is an object of, or is the path of."""
    if isinstance(value, ast.AST) and isinstance(path := configured(value), str):
        value = next(iter(resolved(module_of(value).project, path.replace(":", "."))), path)
    return value if isinstance(value, Function) else own_class(value)


def _tables(node: ast.AST, depth: int = 0) -> list[Table]:
    """The forms of a dict, a list of pairs, or a sequence of either."""
    forms = [form.nodes.items() for form in entries(node) if form.nodes or not form.is_open]
    found: list[Table] = []
    in_order: list[Table] = []
    for value in values(node) if depth <= _DEEPEST else ():
        if isinstance(value, COLLECTIONS):
            if len(value.elts) == 2 and _is_a_pair(*value.elts) and (pattern := _pattern(value.elts[0])):
                found.append([(pattern, value.elts[1])])
            else:
                choices = product(*(_tables(item, depth + 1) or [[]] for item in value.elts))
                found += ([*chain(*each)] for each in islice(choices, MOST_FORMS))
        elif isinstance(value, ast.Dict):
            # The first pattern that fits counts, so a regex must keep its place among the others.
            pairs = zip(value.keys, value.values, strict=True)
            table: Table = [(pattern, item) for key, item in pairs if key and (pattern := _pattern(key))]
            in_order.append(table if any(isinstance(pattern, re.Pattern) for pattern, _ in table) else [])
    for first, form in product(in_order if any(in_order) else [[]], forms):
        found.append([*(dict(first) | dict(form)).items()])
    return found


def _pattern(node: Value) -> Pattern | None:
    if isinstance(text := configured(node), str):
        return text
    call = only(node) if isinstance(node, ast.AST) else None
    if isinstance(call, ast.Call) and outside(call.func) == "re.compile" and call.args:
        flags = argument(call, 1, "flags")
        ignores_case = flags is not None and outside(flags) in ("re.I", "re.IGNORECASE")
        with suppress(re.error, TypeError, OverflowError):
            return re.compile(configured(call.args[0]), re.IGNORECASE if ignores_case else 0)
    return None


def fits(pattern: Pattern, id: str) -> bool:
    if isinstance(pattern, str):
        return "*" in pattern and fnmatchcase(id, pattern)
    return pattern.match(id) is not None
