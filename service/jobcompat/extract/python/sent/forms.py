"""The keys of a dict that one of the app's serializers, forms or schemas makes."""

import ast

from jobcompat.extract.python.analysis.classes import attribute, own_classes
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import assigned, bound, lineage, member, only
from jobcompat.extract.python.analysis.project import enclosing, module_of, opened
from jobcompat.extract.python.body.serializers import declared_keys
from jobcompat.extract.shapes import entry, merged
from jobcompat.values import Json

_OWN_WAYS = ("to_representation", "get_fields")
# Where a class-based view names the class of the object that its methods get.
_IN_A_VIEW = {"serializer": "serializer_class", "form": "form_class"}


def serialized(instance: ast.expr) -> Json:
    """The `data` of one of Django REST framework's serializers, where it lists or declares its fields."""
    cls = _class_of(instance)
    if not cls or not _is_of(cls, "rest_framework."):
        return {}
    metas = [each for each in member(cls, "Meta", module_of(cls).project) if isinstance(each, ast.ClassDef)]
    fields = attribute(metas[0], "fields") if metas else _declared(cls)
    has_own_way = any(word in opened(each).bindings for each in own_classes(cls) for word in _OWN_WAYS)
    return _with_keys(fields) if isinstance(fields, list) and not has_own_way else {}


def validated(instance: ast.expr) -> Json:
    """A serializer's `validated_data`, a form's `cleaned_data`, or a schema's `dump`: some of its keys."""
    if not (cls := _class_of(instance)):
        return {}
    if _is_of(cls, "django.forms."):
        return merged([{}, _with_keys(_declared(cls))])
    keys = declared_keys(cls) or {}
    return merged(
        [{}, _with_keys([*keys.get("properties" if _is_of(cls, "marshmallow.") else "required", ())])]
    )


def _class_of(instance: ast.expr) -> ast.ClassDef | None:
    match made := only(instance):
        case ast.Call(keywords=keywords):
            return None if any(each.arg in ("many", None) for each in keywords) else class_of(instance)
        case ast.arg(name) if name in _IN_A_VIEW and isinstance(
            view := next(enclosing(made), 0), ast.ClassDef
        ):
            named = member(view, _IN_A_VIEW[name], module_of(view).project)
            return cls if named and isinstance(cls := bound(named[-1])[0], ast.ClassDef) else None
    return None


def _is_of(cls: ast.ClassDef, package: str) -> bool:
    return any(isinstance(base, str) and base.startswith(package) for base in lineage(cls))


def _declared(cls: ast.ClassDef) -> list[str]:
    bindings = (each for owner in own_classes(cls) for each in opened(owner).bindings.items())
    return [name for name, (binding, *_) in bindings if isinstance(assigned(binding), ast.Call)]


def _with_keys(names: list[str]) -> Json:
    return merged([entry(name, {}) for name in names])
