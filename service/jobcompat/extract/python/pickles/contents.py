"""The app's classes and functions that a pickle of a value names, at any depth."""

import ast
import re
from collections.abc import Iterable
from typing import Literal

from jobcompat.extract.python import class_notes
from jobcompat.extract.python.analysis.calls import passed, results
from jobcompat.extract.python.analysis.classes import is_a_django_model, method, own_classes
from jobcompat.extract.python.analysis.constants import is_enum
from jobcompat.extract.python.analysis.instances import bound_method, class_of, queried
from jobcompat.extract.python.analysis.methods import calls_by_name, classes_named_for
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    is_read,
    last_word,
    only,
    outside,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import (
    Function,
    enclosing,
    module_of,
    parent,
    unquoted,
)
from jobcompat.extract.python.analysis.reaching import (
    Owner,
    family,
    is_marked,
    is_property,
    own_class,
    owners_of,
    reaching,
)
from jobcompat.extract.python.class_fields import fields_of, kind_of
from jobcompat.extract.python.pickles.schemas import Held, is_a_class
from jobcompat.extract.python.pickles.uses import in_use, members_in_use

_CONTAINERS = {f"builtins.{name}" for name in ("dict", "list", "tuple", "set", "frozenset", "sorted")}
_CONTAINERS |= {"functools.partial", "copy.copy", "copy.deepcopy"}
_AN_ID = re.compile(r"(?i)(?:.*_)?(?:id|pk|uuid)s?")
_PLAIN = {f"builtins.{name}" for name in ("int", "str", "float", "bool", "bytes")}
_MOST_VALUES = 1000


def contents_of(nodes: Iterable[ast.AST]) -> frozenset[Held]:
    found: set[Held] = set()
    for node in nodes:
        search = _Search()
        search.within(node)
        found |= search.found
    return frozenset(found)


def arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(each.value for each in call.keywords)]


class _Search:
    def __init__(self) -> None:
        self.found: set[Held] = set()
        self._seen: set[object] = set()

    def within(self, *nodes: ast.AST | None) -> None:
        for node in filter(None, nodes):
            for value in values(node):
                if self._is_new(value):
                    self._value(value)

    def _is_new(self, step: object) -> bool:
        is_new = step not in self._seen and len(self._seen) < _MOST_VALUES
        self._seen.add(step)
        return is_new

    def _value(self, value: Value) -> None:
        match value:
            case ast.expr() if member := _member_with(value):
                self.found.add(member)
            case ast.ClassDef():
                self._name("type", value)
            case ast.FunctionDef() | ast.AsyncFunctionDef() if not is_property(value):
                self._name("function", value)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                self.within(*items)
            case ast.Dict(keys, items):
                self.within(*keys, *items)
            case ast.ListComp(item) | ast.SetComp(item) | ast.GeneratorExp(item) | ast.DictComp(_, item):
                self.within(item)
            case ast.Starred(inner) | ast.Await(inner):
                self.within(inner)
            case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
                self.within(left, right)
            case ast.Attribute(inner, "__class__") | ast.Call(ast.Name("type"), [inner]):
                for owner in _owners(inner):
                    self._name("type", owner.cls)
            case ast.arg():
                self._parameter(value)
            case ast.Name() if isinstance(loop := parent(value), ast.For | ast.comprehension):
                self._item(value, loop.iter)
            case ast.Subscript(table):
                self._item(value, table)
            case ast.Attribute():
                self._attribute(value)
            case ast.Call():
                self._result(value)

    def _name(self, kind: Literal["type", "function"], definition: Function | ast.ClassDef) -> None:
        """One within a function has no path, and cannot be sent."""
        if not any(isinstance(each, Function) for each in enclosing(definition)):
            module_of(definition).project.footprint.defined.add(definition.name)
            self.found.add(Held(definition, kind))

    def _object(self, cls: ast.ClassDef, made: ast.Call | None = None) -> None:
        """`made` is its construction, which shows what it holds better than its annotations do."""
        if not self._is_new((cls, made)) or class_notes.is_a_descriptor(cls):
            return
        self.found.add(Held(cls))
        self.found.update(Held(cls, member=name) for name in (members_in_use(cls) if is_enum(cls) else ()))
        if is_a_django_model(cls) or class_notes.chooses_its_state(cls):
            return
        for field in fields_of(cls) if kind_of(cls) else ():
            if not made or field.factory:
                self._annotation(field.statement.annotation, with_subclasses=not made)
        if made:
            self.within(*_kept_arguments(cls, made))
        self.within(*(each for each in _set_by_init(cls) if not made or not isinstance(only(each), ast.arg)))

    def _annotation(self, hint: ast.AST, with_subclasses: bool, is_a_type: bool = False) -> None:
        for value in values(hint):
            if not self._is_new((value, with_subclasses, is_a_type)):
                continue
            match value:
                case ast.ClassDef():
                    for cls in in_use(value) if with_subclasses else [value]:
                        self._name("type", cls) if is_a_type else self._object(cls)
                case ast.Constant(str(text)):
                    for quoted in unquoted(text, value):
                        self._annotation(quoted, with_subclasses, is_a_type)
                case ast.Subscript(base, ast.Tuple([first, *_])) if last_word(base) == "Annotated":
                    self._annotation(first, with_subclasses)
                case ast.Subscript(base, inner) if last_word(base) not in ("Literal", "Callable", "ClassVar"):
                    self._annotation(base, with_subclasses)
                    self._annotation(inner, with_subclasses, last_word(base) in ("type", "Type"))
                case ast.BinOp() | ast.Tuple():
                    for each in ast.iter_child_nodes(value):
                        self._annotation(each, with_subclasses, is_a_type)

    def _parameter(self, parameter: ast.arg) -> None:
        """Its annotation stands for the classes below it too, unless each caller shows its own."""
        function, hint = parent(parent(parameter)), parameter.annotation
        if own := own_class(parameter):
            for cls in in_use(own.cls):
                self._object(cls) if own.is_object else self._name("type", cls)
            return
        if not isinstance(function, Function) or (outside(hint) in _PLAIN if hint else _is_an_id(parameter)):
            return
        given = [passed(function, call).get(parameter) for call in calls_by_name(function)]
        before = len(self.found)
        self.within(*given)
        if len(self.found) > before:
            module_of(function).project.footprint.called.add(function.name)
        if given and all(each and class_of(each) for each in given):
            return
        if hint:
            self._annotation(hint, with_subclasses=True)
        else:
            self._by_its_name(parameter)

    def _item(self, node: ast.expr, collection: ast.expr) -> None:
        wholes = values(collection)
        self._reached(node, without=[collection, *wholes])
        for whole in wholes:
            match whole:
                case ast.arg(annotation=ast.Subscript(_, inner)):
                    self._annotation(inner, with_subclasses=True)
                case ast.expr() if isinstance(model := queried(whole), ast.ClassDef):
                    self._object(model)
                case _:
                    self._by_its_name(node)

    def _attribute(self, node: ast.Attribute) -> None:
        if _is_an_id(node):
            return
        for cls, is_object in _owners(node.value):
            if (function := method(cls, node.attr)) and not is_property(function):
                # A bound method is pickled as its owner and its name.
                self._name("function", function)
                if not is_marked(function, "staticmethod"):
                    self._object(cls) if is_object else self._name("type", cls)
            for field in fields_of(cls) if kind_of(cls) and is_object else ():
                if field.name == node.attr:
                    self._annotation(field.statement.annotation, with_subclasses=True)
        self._reached(node)
        self._by_its_name(node)

    def _result(self, call: ast.Call) -> None:
        if outside(call.func) in _CONTAINERS:
            self.within(*arguments_of(call))
        elif isinstance(cls := only(call.func), ast.ClassDef):
            self._object(cls, call)
        elif is_a_class(cls):
            self.found.add(Held(cls))
            self.within(*arguments_of(call))
        elif isinstance(model := queried(call), ast.ClassDef):
            self._object(model)
        else:
            self._reached(call)
            for each in _classes_of(call):
                self._object(each)

    def _reached(self, node: ast.expr, without: Iterable[Value] = ()) -> None:
        for value in reaching(node):
            if value not in without and self._is_new(value):
                self._value(value)

    def _by_its_name(self, node: ast.expr | ast.arg) -> None:
        """`order` is taken for an `Order`. Only for a model, of which nothing but the path is compared."""
        for cls in filter(is_a_django_model, classes_named_for(node)):
            self._object(cls)


def _member_with(value: ast.expr) -> Held | None:
    """A name is followed past the member of an enum, to its value."""
    match statement := parent(value):
        case ast.Assign([ast.Name(name)]) if isinstance(cls := parent(statement), ast.ClassDef):
            return Held(cls, member=name) if is_enum(cls) else None
    return None


def _owners(node: ast.expr) -> list[Owner]:
    """Without the subclasses that are not in use."""
    owners = owners_of(node)
    used = in_use(owners[0].cls) if owners else []
    return [each for each in owners if each.cls in used or each.cls not in family(owners[0].cls)]


def _is_an_id(node: ast.arg | ast.Attribute) -> bool:
    return bool(_AN_ID.fullmatch(node.arg if isinstance(node, ast.arg) else node.attr))


def _classes_of(call: ast.Call) -> list[ast.ClassDef]:
    if isinstance(call.func, ast.Attribute) and (made := bound_method(call)) and _is_a_factory(made[0]):
        return [owner.cls for owner in owners_of(call.func.value)]
    if cls := class_of(call):
        return [cls]
    return [owner.cls for owner in owners_of(call) if owner.is_object]


def _is_a_factory(function: Function) -> bool:
    return any(isinstance(each, ast.Call) and last_word(each.func) == "cls" for each in results(function))


def _kept_arguments(cls: ast.ClassDef, made: ast.Call) -> list[ast.AST]:
    if kind_of(cls) or not (init := bound_method(made)):
        return [*arguments_of(made)]
    given = passed(*init).items()
    return [
        node for each, node in given if any(isinstance(parent(use), ast.Assign) for use in references(each))
    ]


def _set_by_init(cls: ast.ClassDef) -> list[ast.expr]:
    """The values that `__init__` gives its attributes."""
    methods = (each for own in own_classes(cls) for each in own.body if isinstance(each, Function))
    nodes = (
        node for each in methods if each.name in ("__init__", "__post_init__") for node in ast.walk(each)
    )
    targets = (node for node in nodes if isinstance(node, ast.Attribute) and not is_read(node))
    return [value for each in targets if last_word(each.value) == "self" and (value := assigned(each))]
