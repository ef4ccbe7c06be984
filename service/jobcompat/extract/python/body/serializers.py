"""The keys that one of Django REST framework's serializers, or a marshmallow schema, asks for."""

import ast

from jobcompat.extract.python.analysis.classes import own_classes
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import assigned, last_word, lineage, short_path, values
from jobcompat.extract.python.class_fields import Options, is_on, keywords_of, members_of
from jobcompat.formats.call.outline import HANDED_ON
from jobcompat.values import Json

# With one of these, a schema may take keys that it does not declare.
_OPENING = ("unknown", "pre_load", "Meta", "__init__")


def declared_keys(cls: ast.ClassDef) -> Json:
    """None for any other class. A model may bring further keys, so the dict counts as handed on."""
    packages = {base.partition(".")[0] for base in lineage(cls) if isinstance(base, str)}
    if packages.isdisjoint(["rest_framework", "marshmallow"]):
        return None
    needed: dict[str, bool] = {}
    for name, binding in members_of(cls).items():
        if isinstance(field := assigned(binding), ast.Call) and "Method" not in last_word(field.func):
            options = keywords_of(field)
            key = constant(options["data_key"]) if "data_key" in options else name
            needed[str(key)] = _is_needed(options, by_default="rest_framework" in packages)
    required = sorted(key for key in needed if needed[key])
    return {"properties": {key: {} for key in sorted(needed)}, "required": required, HANDED_ON: True}


def loaded_keys(call: ast.Call, schema: ast.expr) -> Json:
    """marshmallow's `load` raises on any other key, unless it is told not to."""
    if not (cls := class_of(schema)) or not (keys := declared_keys(cls)):
        return None
    code = [call, *(each for each in values(schema) if isinstance(each, ast.Call)), *own_classes(cls)]
    words = {getattr(node, "arg", None) or last_word(node) for each in code for node in ast.walk(each)}
    is_plain = {short_path(each) for each in lineage(cls) if isinstance(each, str)} == {"marshmallow.Schema"}
    return keys | {"additionalProperties": False} if is_plain and words.isdisjoint(_OPENING) else keys


def _is_needed(options: Options, by_default: bool) -> bool:
    if is_on(options, "read_only") or "default" in options:
        return False
    return constant(options["required"]) is True if "required" in options else by_default
