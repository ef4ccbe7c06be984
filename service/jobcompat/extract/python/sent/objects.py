"""The dict that a library makes of one of the app's objects, found by the class of that object."""

import ast
from collections.abc import Callable

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.classes import attribute, own_classes
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import (
    assigned,
    last_word,
    lineage,
    member,
    only,
    origins,
    references,
)
from jobcompat.extract.python.analysis.project import (
    module_of,
    opened,
    placed,
)
from jobcompat.extract.python.class_fields import Field, fields_of
from jobcompat.extract.python.sent.dumps import dumped
from jobcompat.extract.shapes import entry, merged
from jobcompat.formats.call.outline import CONVERSION
from jobcompat.values import Json


def dump(instance: ast.expr, word: str, call: ast.Call, known: Callable[[ast.AST], Json]) -> Json:
    """`word` is the method or the function of `dumps.py` that the call acts like."""
    if not (cls := class_of(instance)):
        return {}
    keywords = list(call.keywords)
    if last_word(call.func) == "jsonable_encoder":
        keywords.insert(0, ast.keyword("by_alias", placed(ast.Constant(True), call)))
    function = placed(ast.Attribute(instance, word, ast.Load()), call)

    def given(field: Field) -> Json:
        if not (node := _argument_for(field, instance, cls)):
            return {}
        return dump(node, word, call, known) if class_of(node) and class_of(node) is not cls else known(node)

    schema = dumped(cls, placed(ast.Call(function, [], keywords), call), given)
    # `exclude_unset` keeps the fields that the object was made with.
    if schema and [keyword.arg for keyword in keywords if str(keyword.arg).startswith("exclude_")] == [
        "exclude_unset"
    ]:
        named = {keyword.arg for keyword in getattr(only(instance), "keywords", ())}
        schema["required"] = sorted({*schema["required"], *named & schema["properties"].keys()})
    if (mode := argument(call, "mode")) and constant(mode) == "json":
        for field in (each for each in schema.get("properties", {}).values() if "format" in each):
            field[CONVERSION] = "json"
    return schema


def _argument_for(field: Field, instance: ast.expr, cls: ast.ClassDef) -> ast.expr | None:
    """What the object was made with, unless anything else had it before it was dumped."""
    made = only(instance)
    is_untouched = made is instance or all(
        references(each) == [instance] for each in origins(instance) if isinstance(each, ast.AST)
    )
    if not is_untouched or not isinstance(made, ast.Call):
        return None
    if only(made.func.value if isinstance(made.func, ast.Subscript) else made.func) is not cls:
        return None
    return argument(made, field.name, [each.name for each in fields_of(cls)].index(field.name))


def serialized(instance: ast.expr) -> Json:
    """The `data` of one of Django REST framework's serializers, where it lists or declares its fields."""
    made, cls = only(instance), class_of(instance)
    if (
        not isinstance(made, ast.Call)
        or not cls
        or any(keyword.arg in ("many", None) for keyword in made.keywords)
    ):
        return {}
    if not any(isinstance(base, str) and base.startswith("rest_framework.") for base in lineage(cls)):
        return {}
    metas = [each for each in member(cls, "Meta", module_of(cls).project) if isinstance(each, ast.ClassDef)]
    fields = attribute(metas[0], "fields") if metas else _declared(cls)
    has_own_way = any(
        word in opened(each).bindings
        for each in own_classes(cls)
        for word in ("to_representation", "get_fields")
    )
    return (
        merged([entry(name, {}) for name in fields]) if isinstance(fields, list) and not has_own_way else {}
    )


def _declared(cls: ast.ClassDef) -> list[str]:
    bindings = (each for owner in own_classes(cls) for each in opened(owner).bindings.items())
    return [name for name, (binding, *_) in bindings if isinstance(assigned(binding), ast.Call)]
