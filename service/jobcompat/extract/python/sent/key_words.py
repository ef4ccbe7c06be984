"""The words that may become keys of a value, however the code that it comes from builds its dicts."""

import ast
from collections import deque
from collections.abc import Iterable, Iterator

from jobcompat.extract.python.analysis.calls import (
    call_around,
    call_of,
    defaults,
    passed,
    plain_function,
)
from jobcompat.extract.python.analysis.classes import method, own_classes
from jobcompat.extract.python.analysis.constants import constant, constants
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.methods import calls_by_name, methods_at
from jobcompat.extract.python.analysis.names import assigned, is_read, last_word, only, origins, references
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent, scope_of
from jobcompat.extract.python.analysis.reaching import family, own_class

# Code that has a say in a value: an expression, a variable or a definition. Or a word that it gives.
Source = ast.AST | str

_MOST_FUNCTIONS = 4
_GROWING = ("append", "add", "extend", "insert", "update", "setdefault")
# What these give has the keys of their object.
_COPYING = ("copy", "items", "values", "get", "pop", "_asdict", "model_dump", "dict", "data", "__dict__")
_OF_A_WHOLE_OBJECT = ("getattr", "vars", "model_to_dict", "asdict")


def words_in(value: ast.AST) -> list[str]:
    words: set[str] = set()
    seen: set[ast.AST] = set()
    todo = deque([(value, 0)])
    while todo:
        node, depth = todo.popleft()
        if node in seen or depth > _MOST_FUNCTIONS:
            continue
        seen.add(node)
        for source in _sources(node):
            if isinstance(source, str):
                words.add(source)
            elif isinstance(source, Function | ast.ClassDef) or isinstance(node, ast.arg):
                todo.append((source, depth + 1))
            else:
                todo.appendleft((source, depth))
    return sorted(words)


def _sources(node: ast.AST) -> Iterator[Source]:
    match node:
        case ast.Dict(keys, items):
            yield from _words(filter(None, keys))
            yield from (
                item for key, item in zip(keys, items, strict=True) if not key or _may_hold_keys(item)
            )
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            yield from _words(items)
            yield from items
        case ast.ListComp(item) | ast.SetComp(item) | ast.GeneratorExp(item):
            yield item
        case ast.DictComp(key, item, loops):
            tests = (test for loop in loops for test in loop.ifs if isinstance(test, ast.Compare))
            yield from (
                key,
                item,
                *(each.comparators[0] for each in tests if isinstance(each.ops[0], ast.In)),
            )
        case ast.IfExp(_, first, second) | ast.BinOp(first, _, second):
            yield from (first, second)
        case ast.BoolOp(_, options):
            yield from options
        case ast.Subscript(inner, key):
            yield inner
            yield from _signalled(inner, constant(key))
        case ast.Starred(inner) | ast.Await(inner) | ast.NamedExpr(_, inner):
            yield inner
        case ast.Call():
            yield from _of_a_call(node)
        case ast.Name() | ast.Attribute() if is_read(node):
            yield from _of_a_name(node)
        case ast.Name():
            yield from _of_a_variable(node)
        case ast.arg():
            yield from _of_a_parameter(node)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            module_of(node).project.footprint.defined.add(node.name)
            given = (
                each for each in ast.walk(node) if isinstance(each, ast.Return | ast.Yield | ast.YieldFrom)
            )
            yield from (each.value for each in given if each.value)
        case ast.ClassDef():
            yield from _of_a_class(node)


def _words(nodes: Iterable[ast.expr]) -> Iterator[str]:
    return (text for text in map(constant, nodes) if isinstance(text, str) and " " not in text)


def _may_hold_keys(item: ast.expr) -> bool:
    """Most values in a dict are some object's field, and to follow those would lead everywhere."""
    return not isinstance(item, ast.Attribute | ast.Subscript)


def _of_a_call(call: ast.Call) -> Iterator[Source]:
    word, made = last_word(call.func), only(call.func)
    if _names_its_attribute(call):
        yield call.args[1]
        return
    if isinstance(made, Function | ast.ClassDef):
        yield made
    elif isinstance(made, ast.Subscript):
        yield made.value  # A table of functions.
    elif isinstance(call.func, ast.Attribute):
        yield from methods_at(call.func, is_called=True, is_choosy=True).functions
        if word in _COPYING:
            yield call.func.value
    if word in _OF_A_WHOLE_OBJECT and call.args:
        yield from _classes_of(call.args[0])
    elif word in ("dict", "values") or isinstance(made, ast.ClassDef):
        yield from (*_words(call.args), *(keyword.arg or keyword.value for keyword in call.keywords))
    if not isinstance(made, ast.ClassDef) and not _is_a_request(call):
        yield from call.args
        yield from (keyword.value for keyword in call.keywords if not keyword.arg or word == "dict")


def _names_its_attribute(call: ast.Call) -> bool:
    """`getattr(order, name)`, in a loop over names that the source lists."""
    names = constants(call.args[1]) if last_word(call.func) == "getattr" and call.args[1:] else []
    return len(names) > 1 and all(isinstance(each, str) for each in names)


def _is_a_request(call: ast.Call) -> bool:
    """What a client or a query is given is not what comes back."""
    return isinstance(call.func, ast.Attribute) and call.func.attr in ("get", "post", "filter", "execute")


def _of_a_name(node: ast.Name | ast.Attribute) -> Iterator[Source]:
    yield from (found := [each for each in origins(node) if isinstance(each, ast.AST)])
    if found or not isinstance(node, ast.Attribute):
        return
    if node.attr in _COPYING:
        yield node.value
    yield from methods_at(node, is_called=False, is_choosy=True).functions
    # An attribute of `self` is its class's. Any other is known only by a dict that is put there.
    is_own, home = last_word(node.value) == "self", module_of(node)
    for each in home.mentions(node.attr) if is_own else home.project.mentions(node.attr):
        if isinstance(each, ast.Attribute | ast.Name) and not is_read(each) and (value := assigned(each)):
            is_member = isinstance(each, ast.Attribute) or isinstance(scope_of(each).node, ast.ClassDef)
            if is_member and (is_own or (isinstance(each, ast.Attribute) and isinstance(value, ast.Dict))):
                yield value
        elif is_own and isinstance(each, ast.Attribute):
            yield from _put_in(each)


def _of_a_variable(variable: ast.Name) -> Iterator[Source]:
    binder = parent(variable)
    while isinstance(binder, ast.Tuple | ast.Starred):
        binder = parent(binder)
    if not isinstance(scope_of(variable).node, Function):
        module_of(variable).project.footprint.defined.update([variable.id] if variable.id.isupper() else ())
    yield from filter(
        None, [assigned(variable) or getattr(binder, "iter", None) or getattr(binder, "value", None)]
    )
    for use in references(variable):
        yield from _put_in(use, may_enter=True)


def _put_in(use: ast.AST, may_enter: bool = False) -> Iterator[Source]:
    """What this use of a dict or a list adds to it, or to something within it."""
    match above := parent(use):
        case ast.Subscript(base, key, ast.Store()) if base is use:
            yield from _words([key])
            yield from filter(None, [assigned(above)])
        case ast.Subscript(base) if base is use:
            yield from _put_in(above)
        case ast.Attribute(_, word) if word in _GROWING and (call := call_of(above)):
            yield from (*_words(call.args), *call.args, *(each.arg or each.value for each in call.keywords))
            yield from _put_in(call)
        case _ if may_enter and (call := call_around(use)) and (helper := plain_function(call.func)):
            for parameter in (each for each, value in passed(helper, call).items() if value is use):
                found = [source for each in references(parameter) for source in _put_in(each)]
                module_of(use).project.footprint.defined.update([helper.name] if found else ())
                yield from found


def _of_a_parameter(parameter: ast.arg) -> Iterator[Source]:
    function = parent(parent(parameter))
    if not isinstance(function, Function) or own_class(parameter):
        return
    yield from (source for use in references(parameter) for source in _put_in(use))
    if parameter.annotation and isinstance(cls := only(parameter.annotation), ast.ClassDef):
        yield cls
    yield from filter(None, [defaults(function).get(parameter)])
    for call in calls_by_name(function):
        yield from filter(None, [passed(function, call).get(parameter)])
    # A task gets what is enqueued, and a signal's receiver what is sent.
    if function.decorator_list and not any(enclosing(function)):
        enqueuing = (
            call_of(each) for each in map(parent, references(function)) if isinstance(each, ast.Attribute)
        )
        for call in filter(None, enqueuing):
            yield from (*call.args, *(keyword.value for keyword in call.keywords))
        yield from _sent_as(parameter.arg, parameter)


def _signalled(keywords: ast.expr, key: object) -> Iterator[Source]:
    """`kwargs["data"]` in a signal's receiver."""
    function = next(enclosing(keywords), None)
    if (
        isinstance(function, Function)
        and function.decorator_list
        and origins(keywords) == [function.args.kwarg]
    ):
        yield from _sent_as(str(key), keywords)


def _sent_as(name: str, where: ast.AST) -> Iterator[ast.expr]:
    for keyword in module_of(where).project.mentions(name):
        is_sent = last_word(getattr(parent(keyword), "func", keyword)) in ("send", "send_robust")
        if isinstance(keyword, ast.keyword) and is_sent and name not in ("sender", "instance"):
            yield keyword.value


def _classes_of(instance: ast.expr) -> list[ast.ClassDef]:
    cls = class_of(instance)
    return [] if not cls else family(cls) if last_word(instance) == "self" else [cls]


def _of_a_class(cls: ast.ClassDef) -> Iterator[Source]:
    """Its fields. Those of a serialiser may be listed in its `Meta`, or be its model's."""
    for statement in (each for owner in own_classes(cls) for each in owner.body):
        match statement:
            case ast.ClassDef("Meta"):
                stated = (each for each in statement.body if isinstance(each, ast.Assign))
                yield from (
                    each.value for each in stated if last_word(each.targets[0]) in ("fields", "model")
                )
            case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
                yield name
    yield "id"  # A model has it unsaid.
    yield from filter(None, [method(cls, "to_representation")])
    for node in ast.walk(method(cls, "__init__") or ast.Pass()):
        if isinstance(node, ast.Attribute) and not is_read(node):
            yield node.attr
