"""What is in a dict or a list, with the changes that are made to it afterwards."""

import ast
from itertools import islice, product
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import as_dict, call_of, passed, results, running
from jobcompat.extract.python.analysis.constants import configured, constant
from jobcompat.extract.python.analysis.dumps import dumped_fields
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    assigned,
    last_word,
    origins,
    outside,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, module_of, opened, parent, placed
from jobcompat.values import MISSING

MOST_FORMS = 64
_POPPED = ast.Constant(None)  # In the place of the value of a key that is taken out.
_DEEPEST = 12
# What neither changes a list or a dict nor hands it to anything that might.
_READING = {"get", "keys", "items", "values", "copy", "index", "count"}
_READERS = {"len", "list", "tuple", "dict", "str", "repr", "print", "dumps"}
LOGGING = {"debug", "info", "warning", "warn", "error", "exception", "critical", "log"}


class Entries(NamedTuple):
    """One form of a dict with text for keys. An open one may have others too."""

    nodes: dict[str, ast.expr]
    is_open: bool = False


def entries(node: ast.AST | None, seen: Seen = frozenset()) -> list[Entries]:
    if node is None:
        return [Entries({})]
    if node in seen or len(seen) > _DEEPEST:
        return [Entries({}, True)]
    stores, is_open = changes(node)
    return _changed(
        [form for value in values(node) for form in _mapping(value, seen | {node})], stores, is_open
    )


def possible(forms: list[Entries]) -> list[tuple[str, ast.expr]]:
    """Each key of any of the forms, with each value that it may have."""
    return list(dict.fromkeys(pair for form in forms for pair in form.nodes.items()))


def joined(forms: list[Entries]) -> Entries:
    """All forms in one. A key with several values gets a choice among them."""
    nodes: dict[str, ast.expr] = {}
    for key, node in possible(forms):
        nodes[key] = placed(ast.IfExp(ast.Constant(...), nodes[key], node), node) if key in nodes else node
    return Entries(nodes, any(form.is_open for form in forms))


def later_entries(value: ast.AST) -> list[Entries]:
    """Of a dict where it is written, with the keys that are set in its variable afterwards."""
    stores = [store for variable in variables_given(value) for store in changes(variable)[0]]
    return _changed(entries(value), stores, False)


def variables_given(value: ast.AST) -> list[ast.Name]:
    above = parent(value)
    if isinstance(above, ast.IfExp):
        return variables_given(above)
    targets = getattr(above, "targets", [getattr(above, "target", None)])
    return [each for each in targets if isinstance(each, ast.Name) and assigned(each) is value]


def keyword_entries(call: ast.Call) -> list[Entries]:
    """The distinct forms of its keywords. A variable that is used for several dicts has only the latest."""
    parts = [
        [Entries({each.arg: each.value})] if each.arg else latest_entries(each.value) or entries(each.value)
        for each in call.keywords
    ]
    return _distinct(_merged(list(map(_distinct, parts))))


def _distinct(forms: list[Entries]) -> list[Entries]:
    return list({(*form.nodes.items(), form.is_open): form for form in forms}.values())


def latest_entries(node: ast.AST) -> list[Entries]:
    """Empty unless the variable has several assignments, and one of them surely is the last before this."""
    bindings = [each for each in origins(node) if isinstance(each, ast.Name)]
    statement = node
    while len(bindings) > 1 and not isinstance(statement, Function | ast.Module):
        above = parent(statement)
        block = next(
            (each for _, each in ast.iter_fields(above) if isinstance(each, list) and statement in each), []
        )
        later = {*ast.walk(statement)} if isinstance(statement, ast.stmt) else set()
        for earlier in reversed(block[: block.index(statement)]) if later else ():
            own = [each for each in bindings if parent(each) is earlier and assigned(each)]
            if own and later.isdisjoint(bindings):
                uses = [use for use in references(own[0]) if use in later and use is not node]
                is_open = not all(_store(use) or only_reads(use) for use in uses)
                return _changed(entries(assigned(own[0])), list(filter(None, map(_store, uses))), is_open)
            later.update(ast.walk(earlier))
        if not later.isdisjoint(bindings):
            break
        statement = above
    return []


def _changed(forms: list[Entries], stores: list[Entries], is_open: bool) -> list[Entries]:
    changed = _merged([forms, *([Entries({}), store] for store in stores), [Entries({}, is_open)]])
    return [
        each._replace(nodes={k: v for k, v in each.nodes.items() if v is not _POPPED}) for each in changed
    ]


def _mapping(value: Value, seen: Seen) -> list[Entries]:
    match value:
        case ast.Constant(None):
            return [Entries({})]
        case ast.Dict(keys, items):
            pairs = zip(keys, items, strict=True)
            return _merged(
                [entries(item, seen) if key is None else [_entry(key, item)] for key, item in pairs]
            )
        case ast.BinOp(left, ast.BitOr(), right):
            return _merged([entries(left, seen), entries(right, seen)])
        case ast.Call(function, args, keywords) if outside(function) == "builtins.dict":
            return _merged([*(entries(arg, seen) for arg in args), _mapping(as_dict(keywords, value), seen)])
        case ast.Call() if found := callee(value):
            return _returned(*found, seen) or [Entries({}, True)]
        case ast.Call():
            return [Entries(dumped_fields(value), True)]
    return [Entries({}, True)]


def _returned(maker: Function, call: ast.Call, seen: Seen) -> list[Entries]:
    """Other decorators may change what it gives, and so may a subclass if it is a method."""
    decorators = (last_word(getattr(each, "func", each)) for each in maker.decorator_list)
    if not all(each.endswith(("cache", "staticmethod", "classmethod")) for each in decorators):
        return []
    # A key that it takes out would seem to be kept too.
    if any(isinstance(node, ast.Delete) or last_word(node) == "pop" for node in ast.walk(maker)):
        return []
    is_a_method = isinstance(parent(maker), ast.ClassDef)
    with running(maker, given := passed(maker, call)):
        forms = [form for each in results(maker) for form in entries(each, seen)]
        if any(form.nodes for form in forms):
            module_of(maker).project.footprint.defined.add(maker.name)
        return [
            Entries({key: _filled_in(node, given) for key, node in nodes.items()}, is_open or is_a_method)
            for nodes, is_open in forms
        ]


def _filled_in(node: ast.expr, given: dict[ast.AST, ast.AST]) -> ast.expr:
    """The parameters stand for their arguments only while the function is being read."""
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    arguments = [given[origin] for each in names for origin in origins(each) if origin in given]
    if isinstance(node, ast.Name) and len(origins(node)) == 1 and arguments:
        return arguments[0] if isinstance(arguments[0], ast.expr) else node
    text = configured(node) if arguments else None
    return placed(ast.Constant(text), node) if isinstance(text, str) else node


def _entry(key: ast.expr, value: ast.expr) -> Entries:
    return Entries({name: value}) if isinstance(name := constant(key), str) else Entries({}, True)


def _merged(parts: list[list[Entries]]) -> list[Entries]:
    choices = list(islice(product(*parts), MOST_FORMS + 1))
    if len(choices) > MOST_FORMS:
        # Those would leave out the other forms of the early parts.
        first = choices[0]
        each_once = ((*first[:i], form, *first[i + 1 :]) for i, part in enumerate(parts) for form in part[1:])
        choices += [choice for choice in each_once if choice not in choices]
    return [
        Entries(
            {name: node for part in choice for name, node in part.nodes.items()},
            len(choices) > MOST_FORMS or any(part.is_open for part in choice),
        )
        for choice in choices
    ]


def changes(node: ast.AST, seen: Seen = frozenset()) -> tuple[list[Entries], bool]:
    """The keys that are set or popped in a variable afterwards, and whether anything else may happen."""
    stores: list[Entries] = []
    is_open = False
    choices = ast.iter_child_nodes(node) if isinstance(node, ast.IfExp | ast.BoolOp) else ()
    sources: list[ast.AST] = [choice for choice in choices if isinstance(choice, ast.expr)]
    uses = _lookups(node)
    for binding in origins(node):
        if not isinstance(binding, ast.Name | ast.arg) or binding in seen:
            continue
        seen |= {binding}
        sources += filter(None, [assigned(binding) if isinstance(binding, ast.Name) else _given(binding)])
        uses += references(binding)
    for use in uses:
        if store := _store(use):
            stores.append(store)
        elif use is not node and not only_reads(use):
            is_open = True
    for source in sources:
        more, also_open = changes(source, seen)
        stores, is_open = stores + more, is_open or also_open
    return stores, is_open


def _lookups(node: ast.AST) -> list[ast.expr]:
    """Where a list or a dict that is written inside a dict is taken out, as in `options["kwargs"]`."""
    outer = parent(node) if isinstance(node, ast.Dict | ast.List) else None
    if not isinstance(outer, ast.Dict):
        return []
    keys = [constant(key) for key, item in zip(outer.keys, outer.values, strict=True) if key and item is node]
    statement = parent(outer)
    targets = getattr(statement, "targets", [getattr(statement, "target", None)])
    uses = [use for target in targets if isinstance(target, ast.Name) for use in references(target)]
    return [
        lookup
        for lookup in map(parent, [*uses, *_lookups(outer)])
        if isinstance(lookup, ast.Subscript) and isinstance(lookup.ctx, ast.Load)
        if constant(lookup.slice) in (*keys, MISSING)
    ]


def _given(parameter: ast.arg) -> ast.AST | None:
    return opened(parent(parent(parameter))).given.get(parameter)


def _store(use: ast.AST) -> Entries | None:
    match above := parent(use):
        case ast.Subscript(base, key, ast.Store()) if base is use:
            return _entry(key, assigned(above) or above)
        case ast.Attribute(_, "pop") if (pop := call_of(above)) and pop.args:
            return Entries({name: _POPPED}) if isinstance(name := constant(pop.args[0]), str) else None
        case ast.Attribute(_, "update" | "setdefault" as method) if isinstance(
            call := parent(above), ast.Call
        ):
            match call.args:
                case [key, value] if method == "setdefault":
                    return _entry(key, value)
                case [] | [ast.Dict()] as args:
                    added = next(iter(args), as_dict(call.keywords, call))
                    if isinstance(added, ast.Dict) and all(added.keys) and not (args and call.keywords):
                        return _mapping(added, frozenset())[0]
    return None


def stores_at(use: ast.AST) -> list[Entries]:
    """The keys that this use of a dict sets."""
    if store := _store(use):
        return [store] if _POPPED not in store.nodes.values() else []
    call = call_of(parent(use)) if last_word(parent(use)) == "update" else None
    given = [*call.args, as_dict(call.keywords, call)] if call else []
    return [form for each in given for form in entries(each)]


def only_reads(use: ast.AST) -> bool:
    match above := parent(use):
        case ast.Attribute(_, method):
            return method in _READING
        case ast.Subscript(ctx=ast.Load()) | ast.Starred() | ast.keyword(None) | ast.Compare() | ast.If():
            return True
        case ast.FormattedValue() | ast.For() | ast.comprehension() | ast.BinOp() | ast.UnaryOp():
            return True
        case ast.Dict(keys, items):
            key = keys[items.index(use)] if use in items else None
            return key is None or constant(key) in ("args", "kwargs")
        case ast.keyword() | ast.BoolOp() | ast.IfExp():
            return only_reads(above)
        case ast.Call(function):
            return last_word(function) in (*_READERS, *LOGGING, *module_of(use).project.vocabulary.packing)
    return False
