"""Classes with fields as JSON Schemas: pydantic, dataclasses, attrs, TypedDict, NamedTuple and msgspec."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import argument, as_dict
from jobcompat.extract.python.analysis.classes import own_classes
from jobcompat.extract.python.analysis.constants import constant, stand_in
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import assigned, last_word, lineage, only, outside, values
from jobcompat.extract.python.analysis.project import module_of, opened, parent, placed
from jobcompat.values import MISSING, Json

# Gives the schema of an annotation.
Typer = Callable[[ast.AST], Json]
_BASES = {
    "BaseModel": "model",
    "SQLModel": "model",
    "RootModel": "root",
    "Struct": "record",
    "TypedDict": "dict",
    "NamedTuple": "tuple",
}
_DECORATORS = {"dataclass", "define", "frozen", "mutable"}
_FIELDS = {"Field", "field"}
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


class _Field(NamedTuple):
    """It may come under any of its `names`."""

    names: list[str]
    schema: Json
    is_required: bool


def kind_of(cls: ast.ClassDef) -> str | None:
    """None for a class whose fields are not known."""
    bases = [each.rpartition(".")[2] for each in lineage(cls) if isinstance(each, str)]
    decorators = (getattr(d, "func", d) for each in own_classes(cls) for d in each.decorator_list)
    is_record = any(outside(decorator).rpartition(".")[2] in _DECORATORS for decorator in decorators)
    return next((_BASES[base] for base in bases if base in _BASES), "record" if is_record else None)


def schema(cls: ast.ClassDef, kind: str, typed_as: Typer) -> Json:
    classes = own_classes(cls)[::-1]
    config = {name: node for each in classes for name, node in _config(each)}
    fields = {
        name: _field(statement, kind, config, typed_as)
        for each in classes
        for name, statement in _declared(each, kind)
    }
    if kind == "root" and "root" not in fields:
        roots = [base.slice for each in classes for base in each.bases if isinstance(base, ast.Subscript)]
        fields["root"] = _Field([], typed_as(roots[0]) if roots else {}, True)
    if kind == "root":
        return fields["root"].schema
    if kind == "tuple":
        items = [field.schema for field in fields.values()]
        least = sum(field.is_required for field in fields.values())
        array: Json = {"type": "array", "minItems": least, "maxItems": len(items)}
        return array | {"prefixItems": items} if items else array
    extra = (last_word(node) or constant(node)) if (node := config.get("extra")) else None
    others = {"additionalProperties": extra == "allow"} if extra in ("allow", "forbid") else {}
    return _object([*fields.values()]) | others


def typed_dict(call: ast.Call, typed_as: Typer) -> Json:
    """`TypedDict("Name", {...})`."""
    fields = entries(call.args[1])[0].nodes.items()
    keys = [_Field([name], typed_as(node), _is_key_required(node, call.keywords)) for name, node in fields]
    return _object(keys)


def _object(fields: list[_Field]) -> Json:
    fields = sorted(fields, key=lambda field: field.names)
    required = [field.names for field in fields if field.is_required]
    either = [{"anyOf": [{"required": [name]} for name in names]} for names in required if len(names) > 1]
    parts = {"required": [names[0] for names in required if len(names) == 1], "allOf": either}
    properties = {name: field.schema for field in fields for name in field.names}
    return {"type": "object", "properties": properties} | {key: part for key, part in parts.items() if part}


def _declared(cls: ast.ClassDef, kind: str) -> Iterator[tuple[str, ast.AnnAssign]]:
    for statement in cls.body:
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            name, annotation = statement.target.id, statement.annotation
            is_private = kind == "model" and (name.startswith("_") or name == "model_config")
            outermost = annotation.value if isinstance(annotation, ast.Subscript) else annotation
            if not is_private and last_word(outermost) not in ("ClassVar", "KW_ONLY"):
                yield name, statement


def _config(cls: ast.ClassDef) -> Iterator[tuple[str, ast.expr]]:
    """pydantic's, in each of its three spellings."""
    bindings = opened(cls).bindings
    for old in (each for each in bindings.get("Config", []) if isinstance(each, ast.ClassDef)):
        for name, (*_, binding) in opened(old).bindings.items():
            if value := assigned(binding):
                yield name, value
    for new in filter(None, map(assigned, bindings.get("model_config", []))):
        found = only(new)
        stated = as_dict(found.keywords, found) if isinstance(found, ast.Call) else new
        yield from entries(stated)[0].nodes.items()
    yield from ((keyword.arg, keyword.value) for keyword in cls.keywords if keyword.arg)


def _field(statement: ast.AnnAssign, kind: str, config: dict[str, ast.expr], typed_as: Typer) -> _Field:
    name, typed, cls = last_word(statement.target), typed_as(statement.annotation), parent(statement)
    if kind == "dict" and isinstance(cls, ast.ClassDef):
        return _Field([name], typed, _is_key_required(statement.annotation, cls.keywords))
    stated = [call for call in calls_among([statement.value]) if last_word(call.func) in _FIELDS]
    match only(statement.annotation):
        case ast.Subscript(base, ast.Tuple([_, *notes])) if outside(base) == "typing.Annotated":
            specs = [call for call in calls_among(notes) if last_word(call.func) in _FIELDS] + stated
        case _:
            specs = stated
    options = {keyword.arg: keyword.value for spec in specs for keyword in spec.keywords}
    source = (argument(stated[0], 0) if stated else statement.value) or options.get("default")
    default = MISSING
    if factory := options.get("default_factory") or options.get("factory"):
        made = factory.body if isinstance(factory, ast.Lambda) else placed(ast.Call(factory, [], []), factory)
        default = stand_in(made)
    elif source and not (isinstance(source, ast.Constant) and source.value is ...):
        default = stand_in(source)
    typed = constrained(typed, stated) | ({} if default is MISSING else {"default": default})
    return _Field(_names(name, options, config) if kind == "model" else [name], typed, default is MISSING)


def _names(name: str, options: dict[str | None, ast.expr], config: dict[str, ast.expr]) -> list[str]:
    names = [name]
    if alias := options.get("validation_alias") or options.get("alias"):
        has_choices = isinstance(alias, ast.Call) and last_word(alias.func) == "AliasChoices"
        choices = alias.args if isinstance(alias, ast.Call) and has_choices else [alias]
        names = [str(stand_in(choice)) for choice in choices]
    elif generator := config.get("alias_generator"):
        pascal = re.sub(r"(?<=[0-9A-Za-z])_(?=[0-9A-Z])", "", name.title())
        known = {"to_pascal": pascal, "to_camel": pascal[:1].lower() + pascal[1:], "to_snake": name}
        names = [known.get(last_word(generator), name)]
    keys = ("populate_by_name", "validate_by_name", "allow_population_by_field_name")
    takes_own_name = any(key in config and constant(config[key]) is True for key in keys)
    return sorted({*names, name} if takes_own_name else set(names))


def _is_key_required(annotation: ast.expr, keywords: list[ast.keyword]) -> bool:
    if mark := re.search(r"\b(Not)?Required\[", ast.unparse(annotation)):
        return not mark[1]
    return not any(keyword.arg == "total" and constant(keyword.value) is False for keyword in keywords)


def calls_among(nodes: list[ast.expr] | list[ast.expr | None]) -> list[ast.Call]:
    return [value for node in nodes if node for value in values(node) if isinstance(value, ast.Call)]


def constrained(typed: Json, specs: list[ast.Call]) -> Json:
    """With the bounds that `Field(ge=1)` and its like set."""
    if "anyOf" in typed:
        return typed | {"anyOf": [constrained(branch, specs) for branch in typed["anyOf"]]}
    limits, result = _LIMITS.get(typed.get("type"), {}), dict(typed)
    for spec in specs:
        given = {keyword.arg: keyword.value for keyword in spec.keywords}
        given |= {_MARKERS.get(last_word(spec.func)): arg for arg in spec.args[:1]}
        for name, keyword in limits.items():
            value = constant(given[name]) if name in given else MISSING
            if type(value) in ((str,) if name == "pattern" else (int, float)):
                result[keyword] = value
    return result


def type_variables(generic: ast.expr) -> list[str]:
    """The `T` of `class Page(Generic[T])` or `class Page[T]`, which is read from the text."""
    cls = only(generic)
    if not isinstance(cls, ast.ClassDef):
        return []
    header = "\n".join(module_of(cls).text.split("\n")[cls.lineno - 1 : cls.body[0].lineno])
    listed = re.search(rf"\b(?:class {cls.name}|Generic)\[(.*?)\]\s*[(:,)]", header, re.DOTALL)
    return re.findall(r"(?:^|,)\s*(\w+)", re.sub(r"\[.*?\]|\(.*?\)", "", listed[1])) if listed else []
