"""The app's methods that an attribute may be, also where the class of its object does not show."""

import ast
from typing import NamedTuple

from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.names import last_word, only, outside
from jobcompat.extract.python.analysis.project import Function, module_of, parent
from jobcompat.extract.python.analysis.reaching import is_property, owners_of

_OF_PLAIN_VALUES = {name for kind in (dict, list, set, str) for name in dir(kind)}
_TRANSPARENT = {"staticmethod", "classmethod", "property", "cached_property", "cache", "lru_cache", "atomic"}
_TRANSPARENT |= {"override", "abstractmethod"}


class Methods(NamedTuple):
    """`is_sure` where it is one of these, and else they only have the name."""

    functions: list[Function]
    is_sure: bool


def methods_at(node: ast.Attribute, is_called: bool, is_choosy: bool) -> Methods:
    """The methods, or else the properties, that it may be. One that `is_choosy` goes by names alone."""
    if not isinstance(node.value, ast.Name | ast.Attribute | ast.Call | ast.Subscript) or outside(node):
        return Methods([], is_sure=False)
    project = module_of(node).project
    namesakes = [
        each
        for each in project.definitions(node.attr)
        if isinstance(parent(each), ast.ClassDef) and is_property(each) != is_called
    ]
    if namesakes and (owners := owners_of(node.value)):
        own = {method(owner.cls, node.attr) for owner in owners}
        found = Methods([each for each in namesakes if each in own], is_sure=None not in own)
    elif named := [each for each in namesakes if _is_named_for(node.value, parent(each))]:
        found = Methods(named, is_sure=False)
    else:
        found = Methods([] if is_choosy or node.attr in _OF_PLAIN_VALUES else namesakes, is_sure=False)
    project.footprint.defined.update([node.attr] if found.functions else ())
    return found


def is_transparent(function: Function) -> bool:
    """Whether its decorators leave its result as it is."""
    return all(last_word(getattr(each, "func", each)) in _TRANSPARENT for each in function.decorator_list)


def _is_named_for(instance: ast.expr, cls: ast.AST) -> bool:
    return name_of(instance).replace("_", "") == getattr(cls, "name", "").lower()


def name_of(instance: ast.expr) -> str:
    """That of the caller's variable, where it comes through a parameter."""
    given = only(instance)
    return (last_word(given) if isinstance(given, ast.Attribute) else last_word(instance)).lower()
