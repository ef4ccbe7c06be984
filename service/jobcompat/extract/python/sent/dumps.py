"""The dict that `model_dump`, `asdict` or `to_builtins` makes of an object."""

import ast
from collections.abc import Callable

from jobcompat.extract.python import class_fields, class_notes
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import last_word, only, outside
from jobcompat.extract.python.analysis.project import placed
from jobcompat.extract.python.annotations import NULL, Codec, Types, union
from jobcompat.extract.python.class_fields import Field, Options, is_on
from jobcompat.extract.python.constraints import constrained
from jobcompat.formats.call.outline import NOTES, OR_NONE, SORT, Outline
from jobcompat.values import MISSING, Json

# What is known of the value that an object was given for a field.
Given = Callable[[Field], Json]
_KINDS = {
    "model_dump": ("model",),
    "dict": ("model",),
    "asdict": ("record",),
    "to_builtins": ("record",),
    "encoded": ("model", "record"),
}
_UNDERSTOOD = {"mode", "by_alias", "include", "exclude", "exclude_unset", "exclude_none", "exclude_defaults"}
_UNDERSTOOD |= {"warnings", "context", "str_keys", "order"}
_SERIALISERS = ("pydantic.PlainSerializer", "pydantic.WrapSerializer")


def dumped(cls: ast.ClassDef, call: ast.Call, given: Given | None = None) -> Json:
    """The closed object that the call gives for an object of the class, or `{}`."""
    options = {keyword.arg or "**": keyword.value for keyword in call.keywords}
    word = outside(call.func).rpartition(".")[2] or last_word(call.func)
    if word not in _KINDS or options.keys() - _UNDERSTOOD:
        return {}
    dump = _Dump(word, options, is_shallow=outside(call.func) in ("builtins.dict", "msgspec.asdict"))
    return _bare(dump.whole(cls, options.get("include"), options.get("exclude"), given))


def encoded(annotation: ast.AST, by_alias: bool) -> Json:
    """What a framework that encodes objects itself writes for this type: every field, default or not."""
    options: Options = {"by_alias": placed(ast.Constant(True), annotation)} if by_alias else {}
    return _bare(_Dump("encoded", options, is_shallow=False).of(annotation))


class _Dump(Types):
    """Annotations as they are written, which for a class is not how they are read."""

    def __init__(self, word: str, options: Options, is_shallow: bool) -> None:
        super().__init__(Codec(revives=True))
        self._word, self._options, self._is_shallow = word, options, is_shallow

    def _model(self, cls: ast.ClassDef) -> Json:
        kind = class_fields.kind_of(cls)
        if kind in ("dict", "tuple"):
            return super()._model(cls)
        return {} if self._is_shallow else self.whole(cls, None, None)

    def _annotated(self, first: ast.expr, extras: list[ast.expr]) -> Json:
        is_rewritten = any(outside(call.func) in _SERIALISERS for call in class_fields.calls_among(extras))
        return {} if is_rewritten else super()._annotated(first, extras)

    def whole(
        self,
        cls: ast.ClassDef,
        include: ast.expr | None,
        exclude: ast.expr | None,
        given: Given | None = None,
    ) -> Json:
        config, kept, dropped = class_fields.config_of(cls), _selection(include), _selection(exclude)
        if not self._is_plain(cls, config) or MISSING in (kept, dropped):
            return {}
        serialisers = class_fields.marked(cls, "field_serializer")
        rewritten = {name for *_, mark in serialisers for name in class_fields.fields_named(mark)}
        properties: dict[str, Json] = {}
        required = []
        for name, field in self._written(cls).items():
            if (kept is not None and name not in kept) or (dropped or {}).get(name):
                continue
            key = self._key(field, config) if field else name
            if key is None:
                return {}
            is_partial = not (kept or {}).get(name, True) or name in (dropped or {})
            is_known = not is_partial and not rewritten & {name, "*"}
            value = self._value(cls, field) if field and is_known else {}
            if given and field and is_known and _says_little(value) and not _is_validated(cls, field, config):
                value = _narrowed(value, given(field))
            if not self._may_be_dropped(field, value, config):
                required.append(key)
            if "exclude_none" in self._options and constant(self._options["exclude_none"]) is True:
                value = union(branch for branch in value.get("anyOf", [value]) if branch != NULL)
            properties[key] = value
        return {
            "type": "object",
            "properties": dict(sorted(properties.items())),
            "required": sorted(required),
            "additionalProperties": False,
        }

    def _is_plain(self, cls: ast.ClassDef, config: Options) -> bool:
        """Whether its fields are all that decides its keys."""
        if class_fields.kind_of(cls) not in _KINDS[self._word] or class_fields.foreign_bases(cls):
            return False
        method = "dict" if self._word == "encoded" else self._word
        own_ways = class_fields.members_of(cls).keys() & {method, "model_dump"}
        if own_ways or any(class_fields.marked(cls, "model_serializer")):
            return False
        if any(is_on(config, name) for name in ("array_like", "tag", "tag_field", "json_encoders", "**")):
            return False
        computed = class_fields.marked(cls, "computed_field")
        if self._by_alias(config) and any(
            getattr(mark, "keywords", None) or "alias_generator" in config for *_, mark in computed
        ):
            return False
        return class_fields.extra_of(config) in (None, "ignore", "forbid")

    def _written(self, cls: ast.ClassDef) -> dict[str, Field | None]:
        """None for a computed one."""
        fields = {
            field.name: field
            for field in class_fields.fields_of(cls)
            if class_fields.outermost(field.statement.annotation) != "InitVar"
            and (self._is_shallow or constant(field.options.get("exclude", "")) is not True)
        }
        computed = () if self._is_shallow else class_fields.marked(cls, "computed_field")
        return {**fields, **{name: None for name, *_ in computed}}

    def _by_alias(self, config: Options) -> Json:
        stated = self._options.get("by_alias") or config.get("serialize_by_alias")
        return constant(stated) if stated and not self._is_shallow else False

    def _key(self, field: Field, config: Options) -> str | None:
        if self._word == "to_builtins":
            return field.renamed
        if self._word == "asdict" or (by_alias := self._by_alias(config)) is False:
            return field.name
        alias = field.written_as(config)
        return alias if by_alias is True or alias == field.name else None

    def _value(self, cls: ast.ClassDef, field: Field) -> Json:
        value = _bare(constrained(self._of_field(cls, field), field.stated))
        # No default is validated, so `limit: int = None` writes a null.
        return union([value, NULL]) if field.default is None else value

    def _may_be_dropped(self, field: Field | None, value: Json, config: Options) -> bool:
        if is_on(self._options, "exclude_none") and _may_be_none(value):
            return True
        if field is None:
            return False
        if is_on(field.options, "exclude") or is_on(field.options, "exclude_if"):
            return True
        drops_defaults = is_on(self._options, "exclude_unset") or is_on(self._options, "exclude_defaults")
        drops_defaults |= self._word == "to_builtins" and is_on(config, "omit_defaults")
        is_unset = str(field.default).endswith(("UNSET>", "MISSING>"))
        return field.default is not MISSING and (drops_defaults or is_unset)


def _may_be_none(value: Json) -> bool:
    listed = Outline.of(value).listed
    return not value or OR_NONE in value or None in listed or NULL in value.get("anyOf", [value])


def _says_little(value: Json) -> bool:
    """A field of no type, a bare `dict` or a `str` is written as it was given."""
    return all(
        each in ({}, NULL, {"type": "object"}, {"type": "string"}) for each in value.get("anyOf", [value])
    )


def _is_validated(cls: ast.ClassDef, field: Field, config: Options) -> bool:
    return bool(class_notes.parsing(cls) or class_notes.of_field(cls, field, config))


def _narrowed(declared: Json, given: Json) -> Json:
    return given if given.keys() & {"properties", "const", "enum"} else declared


def _selection(node: ast.expr | None) -> Json:
    """For each field that `include` or `exclude` names, whether it means all of it."""
    if node is None or (names := constant(node)) is None:
        return None
    if isinstance(names, list):
        return dict.fromkeys(map(str, names), True)
    if isinstance(found := only(node), ast.Dict) and all(found.keys):
        keys = [constant(key) for key in found.keys if key]
        is_whole = [isinstance(v, ast.Constant) and v.value in (True, ...) for v in found.values]
        if all(isinstance(key, str) for key in keys):
            return dict(zip(keys, is_whole, strict=True))
    return MISSING


def _bare(schema: Json) -> Json:
    """Without notes and defaults, and with `{}` for what contains itself."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return {}
    if "anyOf" in schema:
        return union(map(_bare, schema["anyOf"]))
    bare = {key: value for key, value in schema.items() if key not in (*NOTES, SORT, "default")}
    bare |= {key: _bare(bare[key]) for key in ("items", "additionalProperties") if key in bare}
    if "prefixItems" in bare:
        bare["prefixItems"] = [*map(_bare, bare["prefixItems"])]
    if "properties" in bare:
        bare["properties"] = {name: _bare(inner) for name, inner in bare["properties"].items()}
    return bare
