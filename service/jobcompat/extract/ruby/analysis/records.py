"""Which values are records of the app's models, and which are keys by which a record is found."""

import re
from itertools import takewhile
from typing import Final

from jobcompat.extract.ruby.analysis.constants import camelized
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import Program, is_a_model
from jobcompat.extract.ruby.analysis.spellings import name_of
from jobcompat.extract.ruby.analysis.syntax import text_of
from jobcompat.extract.ruby.analysis.values import EACH, Array, Class, Instance, Result, Value, root_of
from jobcompat.formats.call.outline import ID

OTHER_KEYS: Final = ("uuid", "guid", "slug", "token", "email", "username")
_IDS = "ids"
_ABSTRACT = ("abstract_class", "primary_abstract_class")
_FINDERS = (
    *("find", "find_by", "create", "find_or_create_by", "first", "last", "take", "sole", "find_sole_by"),
    EACH,
)
_QUERIES = (
    *("all", "where", "not", "order", "includes", "preload", "joins", "limit", "lock", "unscoped", "to_a"),
    *("friendly", "with_deleted"),
)
_KEY = re.compile(rf"(?:^|_)(ids?|{'|'.join(OTHER_KEYS)})$")


def class_of(value: Value, program: Program) -> str | None:
    """Of an object of the app's, whose name the job carries."""
    match value:
        case Instance(cls) if cls.fields:
            return f"{cls.name}({', '.join(sorted(cls.fields.nodes))})"
        case Instance(cls) if cls.is_class:
            return cls.name
        case Class(cls) if cls.bodies:
            return f"{cls.name} itself"
        case Result(receiver, "reload"):
            return class_of(receiver, program)
        case Result(receiver, name) if name.rstrip("!") in _FINDERS:
            found = _queried(receiver) or _model_named(program, _singulars(name_of(_unqueried(receiver))))
        case _:
            found = _model_named(program, [name_of(value).removeprefix("current_")])
    return found.name if found else None


def objects_like(value: Value, program: Program) -> list[Value]:
    """One of each class that a record may have."""
    cls = (
        None
        if isinstance(value, Class | Instance)
        else program.constants.namespaces.get(class_of(value, program) or "")
    )
    return [Instance(each) for each in program.heirs(cls)] if cls and is_a_model(cls) else []


def model_of(value: Value, program: Program) -> Namespace | None:
    """Of a record, or of a query such as `Order.open` or `user.orders`."""
    start = _unqueried(value)
    found = program.constants.namespaces.get(class_of(value, program) or "")
    return found or _queried(start) or _model_named(program, _singulars(name_of(start)))


def _unqueried(value: Value) -> Value:
    """The class or the association at which a query starts."""
    root = root_of(value)
    macros = root.namespace.declarations("scope") if isinstance(root, Class) else []
    scopes = [text_of(each) for macro in macros for each in macro.arguments[:1]]
    while isinstance(value, Result) and value.name in (*_QUERIES, *scopes):
        value = value.receiver
    return value


def _queried(value: Value) -> Namespace | None:
    start = _unqueried(value)
    return start.namespace if isinstance(start, Class) and start.namespace.bodies else None


def _singulars(name: str) -> list[str]:
    return [re.sub("ies$", "y", name), name.removesuffix("s"), name.removesuffix("es")]


def _model_named(program: Program, names: list[str]) -> Namespace | None:
    """Rails names a variable or an association for its model."""
    return next(filter(None, (program.models.get(name.replace("_", "")) for name in names)), None)


def with_foreign_key(spelling: str, program: Program) -> str:
    """`order.user.id` is `order.user_id`."""
    found = re.fullmatch(r"(.*\.)(\w+)\.id", spelling)
    return f"{found[1]}{found[2]}_id" if found and _model_named(program, [found[2]]) else spelling


def key_in(value: Value) -> str | None:
    """The kind of key that it is, such as `id`, by its name."""
    if isinstance(value, Array):
        return _IDS if {key_in(each) for each in value.members} == {ID} else None
    if isinstance(value, Result) and value.name in ("pluck", "map", "collect"):
        names = [each.text.strip("&:") for each in value.call.arguments] or [value.call.block_symbol or ""]
        return _IDS if list(map(_key_named, names)) == [ID] else None
    return _key_named(name_of(value))


def _key_named(name: str) -> str | None:
    return found[1] if (found := _KEY.search(name)) else None


def table_queried(value: Value, program: Program) -> str | None:
    """That of `User`, of `User.active`, or of `account.users`."""
    start, root = _unqueried(value), root_of(value)
    if isinstance(start, Class):
        return _table_of(start.namespace, program)
    if model := _model_named(program, _singulars(name_of(start))):
        return _table_of(model, program)
    # A concern or a gem may have given the model this scope.
    is_a_scope = isinstance(start, Result) and start.receiver is root
    if is_a_scope and isinstance(root, Class) and is_a_model(root.namespace):
        return _table_of(root.namespace, program)
    return None


def table_named(key: str, program: Program) -> str | None:
    """That of the foreign key `user_id`."""
    model = _model_named(program, [key.removesuffix("_id")]) if key.endswith("_id") else None
    return _table_of(model, program) if model else None


def table_of_id(value: Value, program: Program) -> str | None:
    """That of `user.id`, or of `order.user_id`."""
    if isinstance(value, Result) and value.name == ID:
        model = program.constants.namespaces.get(class_of(value.receiver, program) or "")
        return _table_of(model, program) if model and is_a_model(model) else None
    return table_named(name_of(value), program)


def _table_of(cls: Namespace, program: Program) -> str:
    """By the name that Rails gives its model. Subclasses share it, and `table_name` keeps it."""
    for each in cls.lineage:
        stated = [
            text_of(macro.parts[-1]) for macro in each.macros if macro.text.startswith("self.table_name ")
        ]
        if stated and stated[-1]:
            return camelized(re.sub("(?:(?<=ss|ch|sh)|(?<=x))es$|s$", "", re.sub("ies$", "y", stated[-1])))
    kin = takewhile(_has_a_table, cls.lineage) if is_a_model(cls) else ()
    base = [cls, *kin][-1]
    return base.short_name if base in program.models.values() else base.name


def _has_a_table(cls: Namespace) -> bool:
    is_abstract = any((macro["left"] or macro).name in _ABSTRACT for macro in cls.macros)
    return (
        bool(cls.bodies) and not is_abstract and cls.name not in ("ApplicationRecord", "ActiveRecord::Base")
    )
