"""The subclasses and the members of enums that a release puts to use.

One that it merely defines is in none of its jobs. That is how workers get it a release ahead.
"""

import ast

from jobcompat.extract.python.analysis.classes import method, own_classes
from jobcompat.extract.python.analysis.constants import enum_members
from jobcompat.extract.python.analysis.names import last_word, references
from jobcompat.extract.python.analysis.project import module_of, parent
from jobcompat.extract.python.analysis.reaching import family
from jobcompat.extract.python.class_fields import kind_of


def in_use(cls: ast.ClassDef) -> list[ast.ClassDef]:
    """The class, and those below it of which there may be objects."""
    _, *below = family(cls)
    return [cls, *filter(_may_be_made, below)]


def _may_be_made(cls: ast.ClassDef) -> bool:
    has_a_registry = len(cls.decorator_list) > bool(kind_of(cls)) or any(map(_collects, own_classes(cls)))
    return has_a_registry or any(map(_gives_a_value, references(cls))) or _is_named_in_a_text(cls)


def _collects(cls: ast.ClassDef) -> bool:
    """Whether it may keep a list of the classes below it."""
    if method(cls, "__init_subclass__"):
        return True
    if any(each.arg == "metaclass" and last_word(each.value) != "ABCMeta" for each in cls.keywords):
        return True
    asking = module_of(cls).project.mentions("__subclasses__")
    return any(last_word(getattr(each, "value", each)) in (cls.name, "cls") for each in asking)


def _is_named_in_a_text(cls: ast.ClassDef) -> bool:
    """As a path in the settings."""
    path = f"{module_of(cls).name}.{cls.name}"
    return any(isinstance(each, ast.Constant) for each in module_of(cls).project.mentions(path))


def members_in_use(enum: ast.ClassDef) -> list[str]:
    """All of them where it is called, looped over or handed on."""
    names, used = [last_word(each) for each in enum_members(enum)], set[str]()
    for use in filter(_gives_a_value, references(enum)):
        above = parent(use)
        if not isinstance(above, ast.Attribute) or above.attr not in names:
            return names
        used.update([above.attr] if _gives_a_value(above) else ())
    return [name for name in names if name in used]


def _gives_a_value(use: ast.AST) -> bool:
    """Not as a base, an annotation or a part of a test."""
    match above := parent(use):
        case ast.ClassDef() | ast.arg() | ast.Compare() | ast.MatchClass() | ast.MatchValue():
            return False
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return use is not above.returns
        case ast.AnnAssign():
            return use is not above.annotation
        case ast.Call(ast.Name("isinstance" | "issubclass")):
            return False
        case ast.Tuple() | ast.BinOp() | ast.Subscript():
            return _gives_a_value(above)
    return True
