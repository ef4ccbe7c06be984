"""The keys that one of the app's models takes, with Django or SQLAlchemy. It raises on any other."""

import ast

from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.names import assigned, last_word, lineage, only
from jobcompat.extract.python.analysis.project import parent
from jobcompat.extract.python.class_fields import members_of
from jobcompat.formats.call.outline import HANDED_ON
from jobcompat.values import Json

_DJANGOS = "django.db.models.Model"
_COLUMNS = ("Column", "mapped_column")


def stored_by(call: ast.Call, node: ast.AST) -> Json:
    """For `Model(**node)` and `Model.objects.create(**node)`. None where its fields may be out of sight."""
    made = call.func
    match made:
        case ast.Attribute(ast.Attribute(model, "objects"), "create" | "acreate"):
            made = model
    cls, is_spread = only(made), isinstance(above := parent(node), ast.keyword) and above.arg is None
    if not is_spread or not isinstance(cls, ast.ClassDef) or method(cls, "__init__"):
        return None
    members = {name: assigned(binding) for name, binding in members_of(cls).items()}
    kinds = {name: last_word(value.func) for name, value in members.items() if isinstance(value, ast.Call)}
    bases = {each for each in lineage(cls) if isinstance(each, str)}
    if bases == {_DJANGOS} and kinds.get("objects", "Manager") == "Manager":
        related = (f"{name}_id" for name, kind in kinds.items() if kind.endswith(("ForeignKey", "OneField")))
        keys = {*kinds, *related, "id", "pk"}
    elif set(_COLUMNS) & {*kinds.values()} and all(map(_is_sqlalchemys, bases)):
        keys = {*kinds, *(last_word(each.target) for each in cls.body if isinstance(each, ast.AnnAssign))}
    else:
        return None
    setters = (name for name in members if (own := method(cls, name)) and own.decorator_list)
    taken: Json = {key: {} for key in sorted({*keys, *setters})}
    return {"properties": taken, "additionalProperties": False, HANDED_ON: True}


def _is_sqlalchemys(base: str) -> bool:
    """`db.Model` and `declarative_base()` are not found."""
    return base == "?" or base.startswith("sqlalchemy.")
