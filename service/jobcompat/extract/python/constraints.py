"""What `Field(…)` and the extras of `Annotated` ask of a value: as keywords where they can, else as notes."""

import ast
import re

from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import last_word, outside, values
from jobcompat.extract.python.class_fields import Options, keywords_of
from jobcompat.extract.python.code_digests import digest, spelled
from jobcompat.values import MISSING, Json

_BOUNDS = {
    "gt": "exclusiveMinimum",
    "ge": "minimum",
    "lt": "exclusiveMaximum",
    "le": "maximum",
    "multiple_of": "multipleOf",
}
_LIMITS = {
    "integer": _BOUNDS,
    "number": _BOUNDS,
    "string": {"min_length": "minLength", "max_length": "maxLength", "pattern": "pattern"},
    "array": {"min_length": "minItems", "max_length": "maxItems"},
}
# annotated_types has a class for each: `Gt`, `MultipleOf`.
_MARKERS = {name.title().replace("_", ""): name for name in _BOUNDS}
_MARKERS |= {"MinLen": "min_length", "MaxLen": "max_length"}
# Calls whose keywords are all that they say.
_SPECS = {
    "Field",
    "field",
    "Meta",
    "StringConstraints",
    "Interval",
    "conint",
    "confloat",
    "constr",
    *_MARKERS,
}
_DESCRIPTIONS = {"Doc", "doc", "WithJsonSchema", "SkipJsonSchema", "Examples", "deprecated"}
# These describe a field, or are modelled with its class.
_IDLE = {"title", "description", "examples", "example", "json_schema_extra", "extra_json_schema", "extra"}
_IDLE |= {
    "deprecated",
    "repr",
    "frozen",
    "compare",
    "hash",
    "eq",
    "order",
    "metadata",
    "kw_only",
    "fail_fast",
}
_IDLE |= {"default", "default_factory", "factory", "name", "alias", "validation_alias", "serialization_alias"}
_IDLE |= {"primary_key", "foreign_key", "index", "unique", "nullable", "sa_column", "sa_type"}
_OFF_BY_DEFAULT = {"exclude", "strip_whitespace", "to_lower", "to_upper", "validate_default"}
# In JSON Schema these are ASCII's classes, and in pydantic and msgspec Unicode's.
_UNICODE = re.compile(r"(?<!\\)(?:\\\\)*\\[wWdDsSbBpP]|\(\?[a-zA-Z]|\[:\^?[a-z]+:\]")


def constrained(typed: Json, specs: list[ast.Call]) -> Json:
    """With the bounds that `Field(ge=1)` and its like set."""
    if "anyOf" in typed:
        return typed | {"anyOf": [constrained(branch, specs) for branch in typed["anyOf"]]}
    given = (option for spec in specs for option in _options(spec).items())
    return typed | {key: value for name, node in given for key, value in _keyword(typed, name, node).items()}


def _options(spec: ast.Call) -> Options:
    options = {keyword.arg: keyword.value for keyword in spec.keywords if keyword.arg}
    marker = _MARKERS.get(last_word(spec.func))
    return options | {marker: spec.args[0]} if marker and spec.args else options


def _keyword(typed: Json, name: str, node: ast.expr) -> Json:
    keyword = _LIMITS.get(typed.get("type"), {}).get(name)
    value = constant(node) if keyword else MISSING
    return {keyword: value} if type(value) in ((str,) if name == "pattern" else (int, float)) else {}


def unmodelled(typed: Json, extras: list[ast.expr] | list[ast.Call]) -> list[str]:
    """A note for all that the extras say of `typed`, and `constrained` does not."""
    notes: list[str] = []
    for extra in extras:
        for value in values(extra):
            made = value.func if isinstance(value, ast.Call) else extra
            word = outside(made).rpartition(".")[2]
            if isinstance(value, ast.Constant) or word in _DESCRIPTIONS:
                continue
            if isinstance(value, ast.Call) and (word or last_word(made)) in _SPECS:
                notes += _other_options(typed, value)
            elif isinstance(value, ast.Call):
                notes.append(f"{word or 'annotated'} #{digest(value, *_hooks(made))}")
            else:
                notes.append(word or f"annotated #{digest(extra, *_hooks(made))}")
    return notes


def _hooks(marker: ast.expr) -> list[ast.AST]:
    """A class of the app's can tell pydantic how to parse what it annotates."""
    classes = (value for value in values(marker) if isinstance(value, ast.ClassDef))
    return [each for cls in classes for each in cls.body if "pydantic_core" in getattr(each, "name", "")]


def _other_options(typed: Json, spec: ast.Call) -> list[str]:
    branches = [branch for branch in typed.get("anyOf", [typed]) if branch.get("type") != "null"]
    stated, notes = _options(spec), []
    for name, node in sorted((keywords_of(spec) | stated).items()):
        value = constant(node)
        if name in _IDLE or value is None or (value is False and name in _OFF_BY_DEFAULT):
            continue
        if name == "pattern" and isinstance(value, str) and _UNICODE.search(value):
            notes.append(f"the Unicode pattern {value}")
        elif name not in stated or not all(_keyword(branch, name, node) for branch in branches):
            notes.append(f"{name}={spelled(node)}")
    return notes
