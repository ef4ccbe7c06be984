"""The fields of a class, its options, and the keys that each field is read and written under."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from jobcompat.extract.python.analysis.calls import argument, as_dict
from jobcompat.extract.python.analysis.classes import own_classes
from jobcompat.extract.python.analysis.constants import constant, stand_in
from jobcompat.extract.python.analysis.containers import entries, joined
from jobcompat.extract.python.analysis.names import (
    assigned,
    last_word,
    lineage,
    only,
    outside,
    short_path,
    values,
)
from jobcompat.extract.python.analysis.project import Function, opened, placed
from jobcompat.values import MISSING, Json

Options = dict[str, ast.expr]
_BASES = {
    "BaseModel": "model",
    "SQLModel": "model",
    "RootModel": "root",
    "Struct": "record",
    "TypedDict": "dict",
    "NamedTuple": "tuple",
}
_EMPTY_BASES = {"Generic", "ABC", "Protocol", "object", "GenericModel"}
# Those of dataclasses-json and mashumaro.
_EMPTY_BASES |= {"DataClassJsonMixin", "DataClassDictMixin", "DataClassJSONMixin", "DataClassORJSONMixin"}
_DECORATORS = {"dataclass", "define", "frozen", "mutable"}
_FIELDS = {"Field", "field"}
BY_NAME = ("populate_by_name", "validate_by_name", "allow_population_by_field_name")


def _to_pascal(name: str) -> str:
    return re.sub(r"(?<=[0-9A-Za-z])_(?=[0-9A-Z])", "", name.title())


def _to_camel(name: str) -> str:
    if re.fullmatch(r"[a-z][A-Za-z0-9]*", name) and not re.search(r"\d[a-z]", name):
        return name
    return re.sub(r"^_*[A-Z]", lambda first: first[0].lower(), _to_pascal(name))


def _to_snake(name: str) -> str:
    return re.sub(r"(?<=[A-Z])(?=[A-Z][a-z])|(?<=[a-z0-9])(?=[A-Z])|(?<=[a-z])(?=[0-9])", "_", name).lower()


def _msgspec_camel(name: str) -> str:
    first, *others = name.lstrip("_").split("_")
    return name[: len(name) - len(name.lstrip("_"))] + first + "".join(map(str.title, others))


_GENERATORS = {"to_pascal": _to_pascal, "to_camel": _to_camel, "to_snake": _to_snake}
_RENAMES: dict[str | None, Callable[[str], str]] = {
    None: str,
    "lower": str.lower,
    "upper": str.upper,
    "camel": _msgspec_camel,
    "pascal": lambda name: _msgspec_camel(re.sub(r"[^_]+", lambda word: word[0].title(), name, count=1)),
    "kebab": lambda name: "-".join(filter(None, name.split("_"))),
}


def kind_of(cls: ast.ClassDef) -> str | None:
    """None for a class whose fields are not known."""
    bases = [_base_name(each) for each in lineage(cls) if isinstance(each, str)]
    is_record = any(name.rpartition(".")[2] in _DECORATORS for name in decorator_names(cls))
    return next((_BASES[base] for base in bases if base in _BASES), "record" if is_record else None)


def decorator_names(cls: ast.ClassDef) -> list[str]:
    return [outside(getattr(d, "func", d)) for each in own_classes(cls) for d in each.decorator_list]


def is_struct(cls: ast.ClassDef) -> bool:
    return any(isinstance(base, str) and base.endswith(".Struct") for base in lineage(cls))


def is_pydantic(cls: ast.ClassDef) -> bool:
    return kind_of(cls) in ("model", "root") or "pydantic.dataclass" in decorator_names(cls)


def foreign_bases(cls: ast.ClassDef) -> list[str]:
    """Those of other libraries, which may bring fields and options of their own."""
    bases = (each for each in lineage(cls) if isinstance(each, str))
    return [base for base in bases if _base_name(base) not in {*_BASES, *_EMPTY_BASES}]


def _base_name(base: str) -> str:
    """Django Ninja's `Schema` is a model of pydantic's."""
    return "BaseModel" if short_path(base) == "ninja.Schema" else base.rpartition(".")[2]


def has_plain_keys(cls: ast.ClassDef) -> bool:
    """Whether a library that writes and reads this dataclass has nothing to go by but its fields' names."""
    marks = (each for own in own_classes(cls) for each in own.decorator_list)
    is_renamed = any("letter_case" in keywords_of(each) for each in marks if isinstance(each, ast.Call))
    is_renamed |= any("metadata" in field.options for field in fields_of(cls))
    has_options = not members_of(cls).keys().isdisjoint(["Config", "dataclass_json_config"])
    return kind_of(cls) == "record" and not (is_renamed or has_options or foreign_bases(cls))


def calls_among(nodes: list[ast.expr] | list[ast.expr | None]) -> list[ast.Call]:
    return [value for node in nodes if node for value in values(node) if isinstance(value, ast.Call)]


def keywords_of(call: ast.Call | ast.ClassDef) -> Options:
    return joined(entries(as_dict(call.keywords, call))).nodes


def is_on(options: Options, name: str) -> bool:
    """What is not known until the app runs may be on."""
    return name in options and constant(options[name]) not in (False, None)


def config_of(cls: ast.ClassDef) -> Options:
    """With what it inherits."""
    return {name: node for each in own_classes(cls)[::-1] for name, node in _own_config(each)}


def _own_config(cls: ast.ClassDef) -> Iterator[tuple[str, ast.expr]]:
    bindings = opened(cls).bindings
    for old in (each for each in bindings.get("Config", []) if isinstance(each, ast.ClassDef)):
        for base in own_classes(old)[::-1]:
            for name, (*_, binding) in opened(base).bindings.items():
                if value := assigned(binding):
                    yield name, value
    stated = [
        assigned(each) for name in ("model_config", "__pydantic_config__") for each in bindings.get(name, [])
    ]
    for decorator in calls_among(cls.decorator_list):
        if outside(decorator.func) == "pydantic.with_config":
            stated.append(argument(decorator, 0, "config") or decorator)
        elif outside(decorator.func).rpartition(".")[2] in _DECORATORS:
            options = keywords_of(decorator)
            stated.append(options.pop("config", None))
            yield from options.items()
    for new in filter(None, stated):
        yield from _settings(new)
    yield from ((keyword.arg, keyword.value) for keyword in cls.keywords if keyword.arg)


def _settings(config: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    """What cannot be read comes whole, under `**`."""
    found = only(config)
    if isinstance(found, ast.BinOp):
        yield from (*_settings(found.left), *_settings(found.right))
        return
    is_literal = isinstance(found, ast.Call) and outside(found.func)
    stated = as_dict(found.keywords, found) if isinstance(found, ast.Call) else config
    form, *others = entries(stated)
    yield from form.nodes.items()
    if others or form.is_open or (isinstance(found, ast.Call) and not is_literal):
        yield "**", config


def extra_of(config: Options) -> Json:
    """What pydantic does with keys that it does not know."""
    if "extra" not in config:
        return None
    return value if isinstance(value := constant(config["extra"]), str) else last_word(config["extra"])


@dataclass(frozen=True)
class Field:
    name: str
    statement: ast.AnnAssign
    owner: ast.ClassDef  # The class that declares it.

    @cached_property
    def stated(self) -> list[ast.Call]:
        """The `Field(…)` that is its value."""
        return [call for call in calls_among([self.statement.value]) if last_word(call.func) in _FIELDS]

    @cached_property
    def options(self) -> Options:
        specs = self.stated
        match only(self.statement.annotation):
            case ast.Subscript(base, ast.Tuple([_, *notes])) if outside(base) == "typing.Annotated":
                specs = [call for call in calls_among(notes) if last_word(call.func) in _FIELDS] + specs
        return {name: node for spec in specs for name, node in keywords_of(spec).items()}

    @property
    def factory(self) -> ast.expr | None:
        return self.options.get("default_factory") or self.options.get("factory")

    @cached_property
    def default(self) -> Json:
        if factory := self.factory:
            is_inline = isinstance(factory, ast.Lambda)
            return stand_in(
                vars(factory)["body"] if is_inline else placed(ast.Call(factory, [], []), factory)
            )
        source = argument(self.stated[0], 0) if self.stated else self.statement.value
        source = source or self.options.get("default")
        if source is None or (isinstance(source, ast.Constant) and source.value is ...):
            return MISSING
        return stand_in(source)

    def read_as(self, config: Options) -> list[str]:
        """The keys that pydantic takes it from."""
        if alias := self.options.get("validation_alias") or self.options.get("alias"):
            has_choices = isinstance(alias, ast.Call) and last_word(alias.func) == "AliasChoices"
            choices = alias.args if isinstance(alias, ast.Call) and has_choices else [alias]
            names = [str(stand_in(choice)) for choice in choices]
        else:
            names = [generated(self.name, config, "validation_alias") or self.name]
        takes_own_name = any(key in config and constant(config[key]) is True for key in BY_NAME)
        return sorted({*names, self.name} if takes_own_name else set(names))

    def written_as(self, config: Options) -> str | None:
        """Its key where pydantic writes by alias. None where that is not known."""
        if alias := self.options.get("serialization_alias") or self.options.get("alias"):
            return name if isinstance(name := constant(alias), str) else None
        return generated(self.name, config, "serialization_alias")

    @property
    def renamed(self) -> str | None:
        """Its key in msgspec, where a subclass's `rename` leaves inherited fields alone."""
        if "name" in self.options:
            return name if isinstance(name := constant(self.options["name"]), str) else None
        rule = constant(node) if (node := config_of(self.owner).get("rename")) else None
        if isinstance(rule, dict):
            return str(rule.get(self.name) or self.name)
        return _RENAMES[rule](self.name) if isinstance(rule, str | None) and rule in _RENAMES else None


def generated(name: str, config: Options, direction: str) -> str | None:
    """What the model's `alias_generator` makes of a name. None where that is not known."""
    generator = config.get("alias_generator")
    made = only(generator) if generator else None
    if isinstance(made, ast.Call) and outside(made.func) == "pydantic.AliasGenerator":
        place = 1 if direction == "validation_alias" else 2
        generator = argument(made, place, direction) or argument(made, 0, "alias")
    if generator is None or constant(generator) is None:
        return name
    known = _GENERATORS.get(outside(generator).rpartition(".")[2] or last_word(generator))
    return known(name) if known else None


def fields_of(cls: ast.ClassDef) -> list[Field]:
    """In their order, the inherited ones first."""
    is_model, found = kind_of(cls) == "model", {}
    for each in own_classes(cls)[::-1]:
        for statement in each.body:
            if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                name = statement.target.id
                is_private = is_model and (name.startswith("_") or name == "model_config")
                if not is_private and outermost(statement.annotation) not in ("ClassVar", "KW_ONLY"):
                    found[name] = Field(name, statement, each)
    return [*found.values()]


def outermost(annotation: ast.expr) -> str:
    return last_word(annotation.value if isinstance(annotation, ast.Subscript) else annotation)


def members_of(cls: ast.ClassDef) -> dict[str, ast.AST]:
    """What its body and those of its bases bind, but for what is overridden."""
    scopes = (opened(each) for each in own_classes(cls)[::-1])
    return {name: bindings[-1] for scope in scopes for name, bindings in scope.bindings.items()}


def marked(cls: ast.ClassDef, *words: str) -> Iterator[tuple[str, ast.AST, ast.expr]]:
    """The name, the code and the decorator of each member that has one of these decorators."""
    for name, binding in members_of(cls).items():
        wrapped: list[tuple[ast.AST, ast.expr]] = []
        if isinstance(binding, Function):
            wrapped = [(binding, decorator) for decorator in binding.decorator_list]
        elif isinstance(call := assigned(binding), ast.Call) and call.args:
            wrapped = [(call.args[0], call.func)]
        for code, decorator in wrapped:
            mark = getattr(decorator, "func", decorator)
            if (outside(mark).rpartition(".")[2] or last_word(mark)) in words:
                yield name, code, decorator


def fields_named(decorator: ast.expr) -> list[Json]:
    """The fields that a validator or a serialiser is for. `*` stands for any."""
    if isinstance(decorator, ast.Attribute):  # attrs has `@field.validator`.
        return [last_word(decorator.value)]
    names = [constant(arg) for arg in getattr(decorator, "args", ())]
    return names if names and MISSING not in names else ["*"]
