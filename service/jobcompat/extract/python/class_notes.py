"""What a class does to its values besides having fields: its options, its code, and how it is pickled."""

import ast
import re

from jobcompat.extract.python import class_fields
from jobcompat.extract.python.analysis.classes import method, own_classes
from jobcompat.extract.python.analysis.constants import constant, is_enum, is_flag
from jobcompat.extract.python.analysis.names import assigned, lineage, outside
from jobcompat.extract.python.analysis.project import Function, module_of, qualified_name
from jobcompat.extract.python.class_fields import Field, Options, fields_named, is_on, marked, members_of
from jobcompat.extract.python.code_digests import digest, spelled
from jobcompat.values import MISSING

_FIELD_MARKS = ("field_validator", "validator", "field_serializer")
_MODEL_MARKS = ("model_validator", "root_validator", "model_serializer")
_AFTER_INIT = ("__post_init__", "__attrs_post_init__", "model_post_init")
_PARSING = ("__get_pydantic_core_schema__", "__get_validators__")
_OVERRIDES = (
    "__init__",
    "__new__",
    "model_validate",
    "model_validate_json",
    "parse_obj",
    "model_dump",
    "dict",
)
_PICKLING = (
    "__getstate__",
    "__setstate__",
    "__reduce__",
    "__reduce_ex__",
    "__getnewargs__",
    "__getnewargs_ex__",
)
# Options that change how a value is written or read, and that the schema does not show.
_OPTIONS = re.compile(
    r"strict|str_|(min_|max_)?anystr_|ser_json_|val_|url_|json_encoders|coerce_numbers|regex_engine"
    r"|serialize_by_alias|validate_default|use_enum_values|fields|\*\*"
)
_ON_BY_DEFAULT = ("allow_inf_nan", "validate_by_alias")


def parsing(cls: ast.ClassDef) -> list[str]:
    """For a class that is built from the data in a job."""
    kind, config = class_fields.kind_of(cls), class_fields.config_of(cls)
    notes = _methods(cls, (*_AFTER_INIT, *_PARSING, *(_OVERRIDES if kind else ())))
    if kind is None:
        return notes
    notes += [_code(cls, *each) for each in marked(cls, *_MODEL_MARKS)]
    notes += [f"extends {base}" for base in class_fields.foreign_bases(cls)]
    return [*_options(config), *_tag(cls, config), *notes]


def _options(config: Options) -> list[str]:
    names = [name for name in config if _OPTIONS.match(name) and is_on(config, name)]
    names += [name for name in _ON_BY_DEFAULT if name in config and constant(config[name]) is not True]
    names += [name for name in class_fields.BY_NAME if name in config and constant(config[name]) is MISSING]
    if class_fields.extra_of(config) not in (None, "allow", "forbid", "ignore"):
        names.append("extra")
    directions = ("validation_alias", "serialization_alias")
    is_foreseen = all(class_fields.generated("name", config, each) for each in directions)
    generator = config.get("alias_generator")
    # One of the app's may have the name of one of pydantic's, and other ways.
    if generator and not (is_foreseen and outside(getattr(generator, "func", generator))):
        names.append("alias_generator")
    return [f"{name}={spelled(config[name])}" for name in sorted(names)]


def _tag(cls: ast.ClassDef, config: Options) -> list[str]:
    """msgspec writes the name of the class, unless it is given another."""
    if not is_on(config, "tag") and not is_on(config, "tag_field"):
        return []
    key = spelled(config["tag_field"]) if is_on(config, "tag_field") else "'type'"
    if "tag" not in config or constant(config["tag"]) in (True, None):
        return [f"tagged {key}: {cls.name!r}"]
    made_from = "" if constant(config["tag"]) is not MISSING else f" of {cls.name}"
    return [f"tagged {key}: {spelled(config['tag'])}{made_from}"]


def of_field(cls: ast.ClassDef, field: Field, config: Options) -> list[str]:
    """They go with the field, so that a new one may bring its own."""
    members = (each for each in marked(cls, *_FIELD_MARKS) if {field.name, "*"} & {*fields_named(each[2])})
    notes = [_code(cls, *each) for each in members]
    if class_fields.is_struct(cls) and field.renamed is None:
        rule = field.options.get("name") or class_fields.config_of(field.owner)["rename"]
        notes.append(f"renamed by {spelled(rule)}")
    if class_fields.is_pydantic(cls) and (key := field.written_as(config)) not in field.read_as(config):
        alias = field.options.get("serialization_alias") or field.options.get("alias")
        if key not in (None, field.name) or alias:
            notes.append(f"written by alias as {spelled(alias) if alias else repr(key)}")
    return notes


def _code(cls: ast.ClassDef, name: str, code: ast.AST, decorator: ast.expr) -> str:
    options = sorted(getattr(decorator, "keywords", ()), key=lambda keyword: keyword.arg or "")
    # Fields that are not known by name may be others tomorrow.
    chosen = getattr(decorator, "args", ()) if fields_named(decorator) == ["*"] else ()
    return f"{name} #{digest(code, *options, *chosen, cls=cls)}"


def _methods(cls: ast.ClassDef, names: tuple[str, ...]) -> list[str]:
    """With those that they override, which `super()` may run."""
    methods = [each for own in own_classes(cls) for each in own.body if isinstance(each, Function)]
    by_name = {name: [each for each in methods if each.name == name] for name in names}
    return [f"{name} #{digest(*found, cls=cls)}" for name, found in by_name.items() if found]


def chooses_its_state(cls: ast.ClassDef) -> bool:
    """Whether a pickle of its objects may hold other things than their attributes."""
    return any(method(cls, name) for name in ("__getstate__", "__reduce__", "__reduce_ex__"))


def is_a_descriptor(cls: ast.ClassDef) -> bool:
    """An attribute that is set to one, as a model's field is, gives something else."""
    return bool(method(cls, "__get__")) or any(
        base.endswith("Field") for base in class_fields.foreign_bases(cls)
    )


def pickling(cls: ast.ClassDef) -> list[str]:
    """Pickle finds the class by its path, and sets the attributes that the object had, without `__init__`."""
    kind = class_fields.kind_of(cls)
    if kind == "dict" or any(class_fields.outermost(base) == "Protocol" for base in cls.bases):
        return []
    notes = [f"{module_of(cls).name}.{qualified_name(cls)}"]
    if kind != "tuple" and not is_enum(cls) and not is_flag(cls) and (needed := _attributes(cls, kind)):
        notes = [f"{notes[0]}({', '.join(needed)})"]
    notes += _layout(cls, kind)
    # A Struct is the exception: it is called with its fields.
    return notes + _methods(cls, (*_PICKLING, *(_AFTER_INIT if class_fields.is_struct(cls) else ())))


def _layout(cls: ast.ClassDef, kind: str | None) -> list[str]:
    """Each of these keeps its state in a form that the others do not take."""
    config = class_fields.config_of(cls)
    if kind in ("model", "root"):
        return ["a pydantic model"]
    if kind == "tuple":
        return ["a named tuple"]
    if class_fields.is_struct(cls):
        return ["a Struct"]
    if _is_attrs(cls) and ("slots" not in config or is_on(config, "slots")):
        return ["attrs with slots"]
    if is_on(config, "slots") or "__slots__" in members_of(cls):
        return ["frozen, with slots" if is_on(config, "frozen") else "with slots"]
    return []


def _is_attrs(cls: ast.ClassDef) -> bool:
    return any(name.startswith(("attr.", "attrs.")) for name in class_fields.decorator_names(cls))


def _attributes(cls: ast.ClassDef, kind: str | None) -> list[str]:
    """Those that an object lacks if the other release made it."""
    fields, config, members = class_fields.fields_of(cls), class_fields.config_of(cls), members_of(cls)
    fields = [field for field in fields if class_fields.outermost(field.statement.annotation) != "InitVar"]
    names = [field.name for field in fields]
    # These are pickled as a list of values.
    if class_fields.is_struct(cls) or (is_on(config, "slots") and is_on(config, "frozen")):
        return names
    if kind in ("model", "root"):
        private = (name for name, binding in members.items() if assigned(binding) and name.startswith("_"))
        return sorted({*names, *(name for name in private if not name.startswith("__"))})
    if _is_attrs(cls) or is_on(config, "slots"):
        return sorted({*names, *_set_by_init(cls)})
    unbacked = {field.name for field in fields if kind and (field.factory or field.default is MISSING)}
    if any(isinstance(base, str) and base.startswith("django.") for base in lineage(cls)):
        return []  # Django loads a field that is missing.
    return sorted(unbacked | ({*names, *_set_by_init(cls)} - members.keys()))


def _set_by_init(cls: ast.ClassDef) -> set[str]:
    """The attributes that `__init__` sets, itself or through other methods."""
    methods = [each for owner in own_classes(cls) for each in owner.body if isinstance(each, Function)]
    reached = [each for each in methods if each.name in ("__init__", *_AFTER_INIT)]
    names = set()
    for function in reached:
        own = [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)][:1]
        for node in ast.walk(function):
            match node:
                case ast.Attribute(ast.Name(base), name, ast.Store()) if base in own:
                    names.add(name)
                case ast.Call(
                    ast.Attribute(_, "__setattr__") | ast.Name("setattr"), [_, ast.Constant(name), _]
                ):
                    names.add(str(name))
                case ast.Call(ast.Attribute(ast.Name(base), name)) if base in own:
                    reached += [each for each in methods if each.name == name and each not in reached]
    return names
