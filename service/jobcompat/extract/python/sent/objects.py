"""The dict that a library makes of one of the app's objects, found by the class of that object."""

import ast
from collections.abc import Callable

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.methods import classes_named_for
from jobcompat.extract.python.analysis.names import (
    last_word,
    only,
    origins,
    references,
)
from jobcompat.extract.python.analysis.project import (
    placed,
)
from jobcompat.extract.python.class_fields import Field, fields_of, kind_of
from jobcompat.extract.python.sent.dumps import dumped
from jobcompat.extract.shapes import keys_in
from jobcompat.formats.call.outline import CONVERSION, MAKERS
from jobcompat.values import Json


def dump(instance: ast.expr, word: str, call: ast.Call, known: Callable[[ast.AST], Json]) -> Json:
    """`word` is the method or the function of `dumps.py` that the call acts like."""
    if cls := class_of(instance):
        return _dump(cls, instance, word, call, known)
    match [*filter(kind_of, classes_named_for(instance))]:
        case [cls] if keys := keys_in(_dump(cls, instance, word, call, known)):
            return {MAKERS: {cls.name: keys}}
    return {}


def field_names_in(loop: ast.comprehension) -> list[str]:
    """Those that `for field in fields(instance)` goes through."""
    match loop:
        case ast.comprehension(_, ast.Call(function, [instance]), []) if last_word(function) == "fields":
            return [field.name for field in fields_of(cls)] if (cls := class_of(instance)) else []
    return []


def _dump(
    cls: ast.ClassDef, instance: ast.expr, word: str, call: ast.Call, known: Callable[[ast.AST], Json]
) -> Json:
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
        for field in (each for each in schema.get("properties", {}).values() if "format" in each or not each):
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
