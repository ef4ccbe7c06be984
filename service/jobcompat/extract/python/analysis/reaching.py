"""What may reach an expression, through objects, tables and the results of the app's functions.

It goes further than `values`, and is less sure. A method keeps the object that it is read from.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.app_settings import DJANGOS, given_to
from jobcompat.extract.python.analysis.calls import (
    argument,
    as_dict,
    call_of,
    passed,
    positional,
    results,
    running,
)
from jobcompat.extract.python.analysis.classes import method, own_classes, subclasses
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.instances import annotated, class_of, with_self
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    assigned,
    is_made_from,
    is_read,
    last_word,
    lineage,
    member,
    origins,
    outside,
    references,
)
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, opened, parent
from jobcompat.extract.python.analysis.steps import take_a_step, with_steps
from jobcompat.values import MISSING, Json

_NONE: Seen = frozenset()
_DEEPEST = 21
_SHALLOW = 6  # Up to here steps are not counted, since a table may be long.
_MOST_DEEP_STEPS = 500
_FEW_ROUNDS = 2
_SAME = ("builtins.staticmethod", "typing.cast")
_COPIES = ("builtins.list", "builtins.tuple", "builtins.sorted", "builtins.reversed")


class Owner(NamedTuple):
    """One of the app's classes, or an object of it."""

    cls: ast.ClassDef
    is_object: bool


def reaching(node: ast.AST, seen: Seen = _NONE) -> Iterator[Value]:
    """Each value comes while the functions that return it are read as their calls run them."""
    if node in seen:
        return
    seen = with_steps(seen, _MOST_DEEP_STEPS)
    if len(seen) > _DEEPEST or (len(seen) > _SHALLOW and not take_a_step(seen)):
        yield node
        return
    seen |= {node}
    match node:
        case ast.IfExp(_, first, second):
            yield from _each([first, second], seen)
        case ast.BoolOp(_, options):
            yield from _each(options, seen)
        case ast.NamedExpr(_, inner) | ast.Await(inner):
            yield from reaching(inner, seen)
        case ast.Attribute():
            yield from _attribute(node, seen)
        case ast.Name() if found := origins(node):
            yield from _bound(_without_its_rounds(found, node.id, seen), seen)
        case ast.Subscript(table, key):
            yield from _items(table, constant(key), seen)
        case ast.Call(function, [*_, inner]) if outside(function) in _SAME:
            yield from reaching(inner, seen)
        case ast.Call(ast.Attribute(table, "get"), [key, *default]) if _is_a_table(table, seen):
            yield from _items(table, constant(key), seen)
            yield from _each(default, seen)
        case ast.Call():
            yield from _result(node, seen)
        case ast.Constant(None):
            pass
        case _:
            yield node


def _each(nodes: list[ast.expr], seen: Seen) -> Iterator[Value]:
    for node in nodes:
        yield from reaching(node, seen)


def _without_its_rounds(bindings: list[Value], name: str, seen: Seen) -> list[Value]:
    """Within one of many such as `rows = rows.filter(…)`, the variable is only what it started as."""
    given = {each: assigned(each) for each in bindings if isinstance(each, ast.Name)}
    rounds = {each: value for each, value in given.items() if value and is_made_from(value, name)}
    if len(rounds) <= _FEW_ROUNDS or seen.isdisjoint(rounds.values()):
        return bindings
    return [each for each in bindings if each not in rounds]


def _bound(bindings: list[Value], seen: Seen) -> Iterator[Value]:
    for binding in bindings:
        if isinstance(binding, ast.arg) and (given := opened(parent(parent(binding))).given.get(binding)):
            yield from reaching(given, seen)
        elif not isinstance(binding, ast.Name):
            yield binding
        elif value := assigned(binding):
            yield from reaching(value, seen)
        elif isinstance(loop := parent(binding), ast.For | ast.comprehension):
            yield from _items(loop.iter, MISSING, seen)
        elif isinstance(loop, ast.Tuple) and isinstance(outer := parent(loop), ast.For | ast.comprehension):
            yield from _column(outer.iter, loop.elts.index(binding), seen)
        else:
            yield binding


def _column(rows: ast.expr, index: int, seen: Seen) -> Iterator[Value]:
    match rows:
        case ast.Call(ast.Attribute(table, "items"), []) if index == 1:
            yield from _items(table, MISSING, seen)
        case _:
            for row in _items(rows, MISSING, seen):
                if isinstance(row, ast.Tuple | ast.List):
                    yield from _each(row.elts[index : index + 1], seen)
                else:
                    yield row if isinstance(row, ast.arg) else rows


def _attribute(node: ast.Attribute, seen: Seen) -> Iterator[Value]:
    project, classes = module_of(node).project, [owner.cls for owner in owners_of(node.value, seen)]
    found = [each for cls in classes for each in member(cls, node.attr, project)] or origins(node)
    if found == [f"{DJANGOS}.{node.attr}"]:
        found = [
            each for home in project.django_settings for each in member(home, node.attr, project)
        ] or found
    getters = [each for each in found if isinstance(each, Function) and is_property(each)]
    found = [each for each in dict.fromkeys(found) if each not in getters]
    stored = [*_stored(classes, node.attr), *(each for cls in classes for each in _fields(cls, node.attr))]
    stored += (each for getter in getters for each in results(getter) if each)
    if not (found or stored) or (classes and any(isinstance(each, Function) for each in found)):
        yield node
    else:
        yield from _bound(found, seen)
        yield from _each(stored, seen)


def _stored(classes: list[ast.ClassDef], name: str) -> list[ast.expr]:
    """What their methods assign to this attribute."""
    homes = dict.fromkeys(each for cls in classes for each in own_classes(cls))
    targets = (
        node
        for module in dict.fromkeys(map(module_of, homes))
        for node in module.mentions(name)
        if isinstance(node, ast.Attribute) and not is_read(node) and last_word(node.value) in ("self", "cls")
    )
    own = (each for each in targets if not homes.keys().isdisjoint(enclosing(each)))
    return list(filter(None, map(assigned, own)))


def _fields(cls: ast.ClassDef, name: str) -> list[ast.expr]:
    """What the objects of a dataclass or a named tuple are made with."""
    names = [last_word(each.target) for each in cls.body if isinstance(each, ast.AnnAssign)]
    if name not in names or method(cls, "__init__"):
        return []
    place = names.index(name) if own_classes(cls) == [cls] else None
    made = filter(None, map(call_of, references(cls)))
    return [value for call in made if (value := argument(call, place, name))]


def _is_a_table(node: ast.expr, seen: Seen) -> bool:
    return any(isinstance(value, ast.Dict | ast.DictComp) for value in reaching(node, seen))


def _items(table: ast.expr, key: Json, seen: Seen) -> Iterator[Value]:
    """Where the table cannot be read, the parameter that it is, or else the table itself."""
    for value in reaching(table, seen):
        inner = seen | {table, (value,)}
        if isinstance(value, ast.Call) and outside(value.func) == "builtins.dict" and not value.args:
            value = as_dict(value.keywords, value)
        match value:
            case _ if (value,) in seen:
                pass
            case ast.Dict(keys, items):
                for stated, item in zip(keys, items, strict=True):
                    if not stated:
                        yield from _items(item, key, inner)
                    elif key is MISSING or constant(stated) in (key, MISSING):
                        yield from reaching(item, inner)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                is_placed = isinstance(key, int) and 0 <= key < len(items)
                for item in [items[key]] if is_placed else items:
                    is_spread = isinstance(item, ast.Starred)
                    yield from (
                        _items(vars(item)["value"], MISSING, inner) if is_spread else reaching(item, inner)
                    )
            case ast.ListComp(item) | ast.GeneratorExp(item) | ast.DictComp(_, item):
                yield from reaching(item, inner)
            case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
                yield from _items(left, key, inner)
                yield from _items(right, key, inner)
            case ast.Call(ast.Attribute(whole, "values"), []):
                yield from _items(whole, MISSING, inner)
            case ast.Call(function, [whole]) if outside(function) in _COPIES:
                yield from _items(whole, MISSING, inner)
            case _:
                yield value if isinstance(value, ast.arg) else table
    for use in (use for each in origins(table) if isinstance(each, ast.Name) for use in references(each)):
        if isinstance(above := parent(use), ast.Subscript) and above.value is use:
            added = given_to(above) if key is MISSING or constant(above.slice) in (key, MISSING) else []
            yield from (value for each in added for value in reaching(each, seen))
        elif isinstance(above, ast.Attribute) and (call := call_of(above)) and call.args:
            if above.attr in ("append", "add", "insert", "setdefault"):
                yield from reaching(call.args[-1], seen)
            elif above.attr in ("extend", "update") and (call,) not in seen:
                yield from _items(call.args[0], key, seen | {(call,)})


def _result(call: ast.Call, seen: Seen) -> Iterator[Value]:
    called: list[tuple[Function, ast.Call]] = []
    for value in reaching(call.func, seen):
        if isinstance(value, Function):
            called.append((value, call))
        elif isinstance(value, ast.Attribute):
            methods = {method(owner.cls, value.attr): None for owner in owners_of(value.value, seen)}
            called += (with_self(each, call) for each in methods if each)
    for function, made in called:
        given = passed(function, made)
        # What it is given for `self` is read in the caller, which may be the same function.
        with running(function, {} if function in enclosing(call) else given):
            yield from _each(list(filter(None, results(function))), seen)
    if not any(any(results(function)) for function, _ in called):
        yield call


def owners_of(node: ast.AST, seen: Seen = _NONE) -> list[Owner]:
    """A parameter may also be of any class below its own."""
    seen = with_steps(seen, _MOST_DEEP_STEPS)
    found = (owner for value in reaching(node, seen) for owner in _owners(value, seen | {node, value}))
    return list(dict.fromkeys(found))


def _owners(value: Value, seen: Seen) -> list[Owner]:
    match value:
        case ast.ClassDef():
            return [Owner(value, False)]
        case ast.Attribute(inner, "__class__") | ast.Call(ast.Name("type"), [inner]):
            return [Owner(owner.cls, False) for owner in owners_of(inner, seen)]
        case ast.arg() if own := own_class(value):
            return [Owner(cls, own.is_object) for cls in family(own.cls)]
        case ast.arg(annotation=ast.Subscript(base, inner)) if last_word(base) in ("type", "Type"):
            return [Owner(cls, False) for owner in owners_of(inner, seen) for cls in family(owner.cls)]
        case ast.arg(annotation=ast.expr() as hint) if isinstance(named := annotated(hint), ast.ClassDef):
            return [Owner(cls, True) for cls in family(named)]
        case ast.Call(function, [model, *_]) if last_word(function).endswith("get_object_or_404"):
            return [Owner(owner.cls, True) for owner in owners_of(model, seen)]
        case ast.Call(function) if made := owners_of(function, seen):
            return [Owner(owner.cls, True) for owner in made if not owner.is_object]
        case ast.Call() | ast.Name() if found := class_of(value):
            return [Owner(found, True)]
    return []


def own_class(parameter: ast.arg) -> Owner | None:
    """That of the `self` or the `cls` of a method."""
    function = parent(parent(parameter))
    if not isinstance(function, Function) or not isinstance(cls := parent(function), ast.ClassDef):
        return None
    is_first = parameter in positional(function)[:1] and not is_marked(function, "staticmethod")
    return Owner(cls, not is_marked(function, "classmethod")) if is_first else None


def family(cls: ast.ClassDef) -> list[ast.ClassDef]:
    """The class, and those below it."""
    project = module_of(cls).project
    if cls not in project.families:
        below = subclasses(project, cls.name, lambda each: cls in lineage(each))
        project.families[cls] = list(dict.fromkeys([cls, *below]))
    return list(project.families[cls])


def is_marked(function: Function, decorator: str) -> bool:
    return decorator in map(last_word, function.decorator_list)


def is_property(function: Function) -> bool:
    return any(last_word(each).endswith(("property", "setter")) for each in function.decorator_list)
