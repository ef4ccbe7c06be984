"""The app's methods that an attribute may be, also where the class of its object does not show."""

import ast
from typing import NamedTuple

from jobcompat.extract.python.analysis.callers import inherited
from jobcompat.extract.python.analysis.calls import call_of, calls_of
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.instances import with_self
from jobcompat.extract.python.analysis.names import last_word, only, outside, references
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent
from jobcompat.extract.python.analysis.reaching import is_property, owners_of

_OF_PLAIN_VALUES = {name for kind in (dict, list, set, str) for name in dir(kind)}
_TRANSPARENT = {"staticmethod", "classmethod", "property", "cached_property", "cache", "lru_cache", "atomic"}
_TRANSPARENT |= {"override", "abstractmethod"}


class Methods(NamedTuple):
    """`is_sure` where it is one of these, and else they only have the name."""

    functions: list[Function]
    is_sure: bool = False


def methods_at(node: ast.Attribute, is_called: bool, is_choosy: bool) -> Methods:
    """The methods, or else the properties, that it may be. One that `is_choosy` gives only sure ones."""
    if not isinstance(node.value, ast.Name | ast.Attribute | ast.Call | ast.Subscript) or outside(node):
        return Methods([])
    defined = module_of(node).project.definitions(node.attr)
    namesakes = [each for each in defined if _is_a_method(each) and is_property(each) != is_called]
    if namesakes and (own := _of_its_class(node)):
        return Methods([each for each in namesakes if each in own], is_sure=None not in own)
    # `update` may be a repository's, and is a dict's where the object is a variable.
    is_plain = node.attr in _OF_PLAIN_VALUES and (node.attr != "update" or isinstance(node.value, ast.Name))
    return Methods([] if is_choosy or is_plain else namesakes)


def _of_its_class(node: ast.Attribute) -> set[ast.AST | None]:
    """None for a class that lacks it. An object of no known class is of the one that it is named for."""
    around = next((each for each in enclosing(node) if _is_a_method(each)), None)
    if last_word(getattr(node.value, "func", node)) == "super" and isinstance(around, Function):
        return {inherited(around, node.attr)}
    if owners := owners_of(node.value):
        return {method(owner.cls, node.attr) for owner in owners}
    found: set[ast.AST | None] = {method(cls, node.attr) for cls in classes_named_for(node.value)}
    return found - {None}


def classes_named_for(instance: ast.expr | ast.arg) -> list[ast.ClassDef]:
    """`OrderLine` for `request.order_line`."""
    given = only(instance)
    word = last_word(given if isinstance(given, ast.Attribute) else instance) or getattr(instance, "arg", "")
    name = "".join(map(str.title, word.split("_")))
    homes = module_of(instance).project.having(name)
    bindings = (
        each for home in homes if f"class {name}" in home.text for each in home.scope.bindings.get(name, ())
    )
    return [each for each in bindings if isinstance(each, ast.ClassDef)]


def calls_by_name(function: Function) -> list[ast.Call]:
    """Each has an argument for `self`. Of a method whose name others have, only those in its module."""
    if not _is_a_method(function):
        return [call for use in references(function) for call in calls_of(use)]
    home = module_of(function)
    is_alone = home.project.definitions(function.name) == [function]
    nodes = home.project.mentions(function.name) if is_alone else home.mentions(function.name)
    named = (each for each in nodes if isinstance(each, ast.Attribute) and not outside(each))
    calls = (
        call_of(each) for each in named if is_alone or function in methods_at(each, True, True).functions
    )
    return [with_self(function, call)[1] for call in calls if call]


def is_transparent(function: Function) -> bool:
    """Whether its decorators leave its result as it is."""
    return all(last_word(getattr(each, "func", each)) in _TRANSPARENT for each in function.decorator_list)


def _is_a_method(definition: ast.AST) -> bool:
    return isinstance(parent(definition), ast.ClassDef)
