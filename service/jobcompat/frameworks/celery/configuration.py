"""Celery's apps, and the settings that they are given."""

import ast
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.python.analysis.calls import argument, as_dict, call_of, calls_of
from jobcompat.extract.python.analysis.classes import is_app, subclasses
from jobcompat.extract.python.analysis.constants import configured, text_pattern
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.lists import held_by, listed
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    is_read,
    last_word,
    lineage,
    member,
    outside,
    reads,
    references,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.project import Module, Project, module_of, parent

_DJANGOS = "django.conf.settings"
_UPDATES = ("update", "add_defaults")
_DEEPEST = 8


class Configuration:
    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def apps(self) -> list[ast.Call]:
        own = subclasses(self.project, "Celery", lambda cls: any(map(_is_celery, lineage(cls))))
        classes = [node for node in reads(self.project, "Celery") if outside(node) == "celery.Celery"]
        return [
            call
            for node in (*classes, *(use for cls in own for use in references(cls)))
            for call in calls_of(node)
        ]

    def calls(self, *methods: str) -> list[ast.Call]:
        return [call for node in reads(self.project, *methods) for call in calls_of(node)]

    @cached_property
    def sources(self) -> list[Value]:
        """The modules, classes and dicts that hold settings, and what stands where one cannot be found."""
        given = [argument(call, 0, "obj") for call in self.calls("config_from_object")]
        given += (argument(app, "config_source") for app in self.apps)
        updates = [call for call in self.calls(*_UPDATES) if _updates_an_app(call)]
        given += (call.args[0] for call in updates if call.args)
        found: list[Value] = [as_dict(call.keywords, call) for call in (*self.apps, *updates)]
        for value in (value for node in given if node for value in values(node)):
            if isinstance(path := configured(value), str):
                found += resolved(self.project, path.replace(":", ".")) or [path]
            else:
                found.append(value)
        return found

    @property
    def is_whole(self) -> bool:
        """Whether every source of settings can be read."""
        has_own_loader = any(argument(app, "loader") for app in self.apps)
        if has_own_loader or self.calls("config_from_envvar", "config_from_cmdline"):
            return False
        return all(map(self._is_readable, self.sources))

    def _is_readable(self, source: Value) -> bool:
        if isinstance(source, str):
            return source == _DJANGOS and bool(self.project.django_settings)
        if isinstance(source, ast.ClassDef):
            return all(isinstance(base, ast.ClassDef) for base in lineage(source))
        return isinstance(source, Module) or not any(is_open for _, is_open in entries(source))

    def items(self, name: str) -> list[ast.AST] | None:
        """What is in the list that a setting holds, by its lower-case name. None where it is not set."""
        holders: list[ast.AST] = []
        for source in self.sources:
            if isinstance(source, Module | ast.ClassDef):
                holders += (each for each in member(source, name, self.project) if isinstance(each, ast.AST))
            elif isinstance(source, ast.AST):
                holders += (nodes[name] for nodes, _ in entries(source) if name in nodes)
        for node in self.project.mentions(name):
            target = parent(node) if isinstance(node, ast.Constant) else node
            if isinstance(target, ast.Attribute | ast.Subscript) and last_word(target.value) == "conf":
                holders += _given_to(target)
        for prefix in {"CELERY", *self._namespaces}:
            holders += self.stated(f"{prefix}_{name.upper()}")
        return [item for holder in holders for item in self.within(holder)] if holders else None

    @cached_property
    def _namespaces(self) -> list[str]:
        given = (argument(call, "namespace") for call in (*self.apps, *self.calls("config_from_object")))
        return [name for node in given if node and isinstance(name := configured(node), str)]

    def stated(self, name: str) -> Iterator[ast.AST]:
        """Each variable or value of a setting whose name means nothing else, wherever it is."""
        for node in self.project.mentions(name):
            above = parent(node)
            if isinstance(node, ast.keyword):
                yield node.value
            elif isinstance(node, ast.Name) and not is_read(node):
                yield node
            elif isinstance(above, ast.Dict):
                yield from (value for key, value in zip(above.keys, above.values, strict=True) if key is node)
            elif isinstance(node, ast.Attribute) or isinstance(above, ast.Subscript):
                yield from _given_to(node if isinstance(node, ast.Attribute) else above)

    def within(self, holder: ast.AST, depth: int = 0) -> Iterator[ast.AST]:
        """The items of a list, which may be behind a lambda or be one of Django's settings."""
        holder = holder.body if isinstance(holder, ast.Lambda) else holder
        is_binding = isinstance(holder, ast.Name) and not is_read(holder)
        for item in held_by(holder) if isinstance(holder, ast.Name) and is_binding else listed(holder):
            is_setting = f"{_DJANGOS}.{last_word(item)}" in values(item) and depth < _DEEPEST
            if is_setting and (bindings := list(self.stated(last_word(item)))):
                yield from (each for binding in bindings for each in self.within(binding, depth + 1))
            else:
                yield item

    @property
    def modules(self) -> list[Module]:
        """Those that make an app or hold its settings."""
        found = (source for source in self.sources if not isinstance(source, str))
        return [
            source if isinstance(source, Module) else module_of(source)
            for source in found
            if not isinstance(source, ast.Dict)
        ] + [module_of(app) for app in self.apps]


def patterns(items: list[ast.AST]) -> list[str]:
    """The texts that the items may be, with `*` for what is not known."""
    return [text_pattern(value) for item in items for value in _texts(item)]


def _texts(item: ast.AST) -> list[Value]:
    return [item] if isinstance(configured(item), str) else values(item)


def _is_celery(base: ast.ClassDef | str) -> bool:
    return isinstance(base, str) and base.endswith(".Celery")


def _updates_an_app(call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(ast.Attribute(app, "conf"), "update") | ast.Attribute(app, "add_defaults"):
            return last_word(app) == "app" or is_app(app, "celery")
        case ast.Attribute(ast.Name() as variable, "update") if "conf" in variable.id:
            return "conf" in (last_word(each) for each in values(variable) if isinstance(each, ast.Attribute))
    return False


def _given_to(target: ast.AST) -> list[ast.AST]:
    """What is assigned or added to an attribute or an item."""
    above = parent(target)
    if isinstance(above, ast.AugAssign) and above.target is target:
        return [above.value]
    if isinstance(above, ast.Attribute) and above.attr in ("append", "extend", "insert", "add"):
        return [call.args[-1]] if (call := call_of(above)) and call.args else []
    is_stored = isinstance(getattr(target, "ctx", None), ast.Store)
    return [assigned(target) or target] if is_stored else []
