"""Celery's apps, and the settings that they are given."""

import ast
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.python.analysis.app_settings import (
    DJANGOS,
    AppSettings,
    at_its_calls,
    given_to,
    in_config,
)
from jobcompat.extract.python.analysis.calls import argument, as_dict, calls_of
from jobcompat.extract.python.analysis.classes import is_app, subclasses
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.deployments import in_force
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    dotted,
    last_word,
    lineage,
    member,
    outside,
    reads,
    references,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.objects import sources_of
from jobcompat.extract.python.analysis.project import Module, enclosing, module_of, note_setting, parent

_UPDATES = ("update", "add_defaults")
_OLD_NAMES = {
    "task_routes": "CELERY_ROUTES",
    "task_annotations": "CELERY_ANNOTATIONS",
    "task_queues": "CELERY_QUEUES",
    "task_default_queue": "CELERY_DEFAULT_QUEUE",
    "task_default_exchange_type": "CELERY_DEFAULT_EXCHANGE_TYPE",
    "beat_scheduler": "CELERYBEAT_SCHEDULER",
}


class Configuration(AppSettings):
    @cached_property
    def apps(self) -> list[ast.Call]:
        own = subclasses(self.project, "Celery", lambda cls: any(map(_is_celery, lineage(cls))))
        classes = [node for node in reads(self.project, "Celery") if outside(node) == "celery.Celery"]
        return [
            call
            for node in (*classes, *(use for cls in own for use in references(cls)))
            for call in calls_of(node)
        ]

    @cached_property
    def _passed(self) -> list[Value]:
        given = [argument(call, 0, "obj") for call in self.calls("config_from_object")]
        given += (argument(app, "config_source") for app in self.apps)
        given += (call.args[0] for call in self._updates if call.args)
        return [value for node in given if node for value in values(node)]

    @cached_property
    def _updates(self) -> list[ast.Call]:
        return [call for call in self.calls(*_UPDATES) if _updates_an_app(call)]

    @cached_property
    def sources(self) -> list[Value]:
        """The modules, classes and dicts that hold settings, and what stands where one cannot be found."""
        found: list[Value] = [as_dict(call.keywords, call) for call in (*self.apps, *self._updates)]
        for value in (each for given in self._passed for each in self._in_flasks(given) or [given]):
            if isinstance(path := configured(value), str):
                found += resolved(self.project, path.replace(":", ".")) or [path]
            else:
                found.append(value)
        return found

    def _in_flasks(self, source: Value) -> list[Value]:
        stated = in_config(source) if isinstance(source, ast.AST) else None
        return [value for each in stated or () for value in values(each)]

    @property
    def is_flasks(self) -> bool:
        """Whether it comes through Flask's config, which files out of sight often add to."""
        return any(map(self._in_flasks, self._passed))

    @property
    def is_whole(self) -> bool:
        """Whether every source of settings can be read."""
        has_own_loader = any(argument(app, "loader") for app in self.apps)
        if has_own_loader or self.calls("config_from_envvar", "config_from_cmdline"):
            return False
        return all(map(self._is_readable, self.sources))

    def _is_readable(self, source: Value) -> bool:
        if isinstance(source, str):
            return source == DJANGOS and bool(self.project.django_settings)
        if isinstance(source, ast.ClassDef):
            return all(isinstance(base, ast.ClassDef) for base in lineage(source))
        return isinstance(source, Module) or not any(is_open for _, is_open in entries(source))

    def items(self, name: str) -> list[ast.AST] | None:
        """What is in the list that a setting holds. None where it is not set."""
        holders = self._given(name)
        return [item for holder in holders for item in self.within(holder)] if holders else None

    def compared_items(self, name: str) -> list[ast.AST]:
        """As `items`, for a setting that goes into the contracts."""
        for holder in self._given(name):
            note_setting(holder)
        return self.items(name) or []

    def _given(self, name: str) -> list[ast.AST]:
        return in_force(self.all_given(name))

    def all_given(self, name: str) -> list[ast.AST]:
        """Also what is overridden."""
        holders: list[ast.AST] = []
        has_djangos = name.isupper() and DJANGOS in self.sources
        for source in *self.sources, *(self.project.django_settings if has_djangos else ()):
            if isinstance(source, Module | ast.ClassDef):
                holders += (each for each in member(source, name, self.project) if isinstance(each, ast.AST))
            elif isinstance(source, ast.AST):
                holders += (nodes[name] for nodes, _ in entries(source) if name in nodes)
        if has_djangos:
            # Some apps keep Django's settings in classes, which a library copies into the module.
            holders += filter(_is_in_a_class_of_settings, self.holders(name))
        for node in self.mentions(name):
            target = parent(node) if isinstance(node, ast.Constant) else node
            if isinstance(target, ast.Attribute | ast.Subscript) and last_word(target.value) == "conf":
                holders += given_to(target)
        holders += (each for word in self.other_names(name) for each in self.holders(word))
        return [each for holder in holders for each in at_its_calls(holder)]

    def values_of(self, setting: str) -> Iterator[ast.expr]:
        """What it is given as a whole, wherever one of its names is."""
        return (each for node in in_force(self._written_for(setting)) for each in at_its_calls(node))

    def _written_for(self, setting: str) -> Iterator[ast.expr]:
        for node in (each for name in (setting, *self.other_names(setting)) for each in self.mentions(name)):
            above = parent(node)
            if isinstance(node, ast.keyword):
                yield node.value
            elif isinstance(above, ast.Dict):
                yield from (value for key, value in zip(above.keys, above.values, strict=True) if key is node)
            else:
                target = above if isinstance(above, ast.Subscript) else node
                if isinstance(getattr(target, "ctx", None), ast.Store) and (value := assigned(target)):
                    yield value

    def of_the_broker(self, name: str) -> list[ast.AST]:
        """Its old name, such as `BROKER_URL`, may be another library's, so only Celery's sources count."""
        return list(dict.fromkeys([*self.compared_items(name), *self.compared_items(name.upper())]))

    def other_names(self, name: str) -> list[str]:
        """A setting's name in each namespace, and before Celery 4."""
        prefixed = [f"{prefix}_{name.upper()}" for prefix in sorted({"CELERY", *self.namespaces})]
        return [*prefixed, *filter(None, [_OLD_NAMES.get(name)])]

    @cached_property
    def namespaces(self) -> list[str]:
        given = (argument(call, "namespace") for call in (*self.apps, *self.calls("config_from_object")))
        return [name for node in given if node and isinstance(name := configured(node), str)]

    @property
    def modules(self) -> list[Module]:
        """Those that make an app or hold its settings."""
        found = (source for source in self.sources if not isinstance(source, str))
        return [
            source if isinstance(source, Module) else module_of(source)
            for source in found
            if not isinstance(source, ast.Dict)
        ] + [module_of(app) for app in self.apps]


class OwnConfiguration(Configuration):
    """That of one app: all the settings but those that surely are another's."""

    def __init__(self, whole: Configuration, app: ast.Call) -> None:
        super().__init__(whole.project)
        self._whole, self.apps = whole, [app]

    def calls(self, *methods: str) -> list[ast.Call]:
        return [call for call in super().calls(*methods) if not self._is_said_of_another(call)]

    def mentions(self, name: str) -> list[ast.AST]:
        found = (node for node in super().mentions(name) if not self._is_said_of_another(node))
        return [node for node in found if self._others.isdisjoint(_holders(node)) or self._has(name, node)]

    @cached_property
    def _others(self) -> set[Value]:
        """The sources of the other apps. One that cannot be read may be any of them."""
        others = {*self._whole.sources} - {*self.sources} if self.is_whole else set()
        # Celery loads this module unasked.
        return {each for each in others if not dotted(each).endswith("celeryconfig")}

    def _has(self, name: str, node: ast.AST) -> bool:
        """Whether it gets this setting all the same, as through a base class."""
        classes = (each for each in self.sources if isinstance(each, Module | ast.ClassDef))
        forms = (form for each in self.sources if isinstance(each, ast.AST) for form in entries(each))
        return (
            self.apps[0] in self._named_by(node)
            or any(node in member(each, name, self.project) for each in classes)
            or any(name in nodes and parent(nodes[name]) in _holders(node) for nodes, _ in forms)
        )

    def _is_said_of_another(self, node: ast.AST) -> bool:
        return bool(named := self._named_by(node)) and self.apps[0] not in named

    def _named_by(self, node: ast.AST) -> set[Value]:
        """The apps that the call or the assignment around it makes or sets up."""
        for above in _holders(node):
            if isinstance(above, ast.Call) and above in self._whole.apps:
                return {above}
            subject = above.targets[0] if isinstance(above, ast.Assign) else getattr(above, "func", None)
            while isinstance(subject, ast.Attribute | ast.Subscript):
                subject = subject.value
                if (made := apps_behind(subject)) and made <= {*self._whole.apps}:
                    return made
        return set()


def apps_behind(node: ast.AST) -> set[Value]:
    """What makes it, if it is an app. To trace just any object can take very long."""
    return set(sources_of(node) if is_app(node, "celery") else ())


def _holders(node: ast.AST) -> Iterator[Value]:
    """Itself, and all that it stands in."""
    while not isinstance(node, ast.Module):
        yield node
        node = parent(node)
    yield module_of(node)


def _is_in_a_class_of_settings(node: ast.AST) -> bool:
    return "settings" in module_of(node).name and isinstance(next(enclosing(node), None), ast.ClassDef)


def _is_celery(base: ast.ClassDef | str) -> bool:
    return isinstance(base, str) and base.endswith(".Celery")


def _updates_an_app(call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(ast.Attribute(app, "conf"), "update") | ast.Attribute(app, "add_defaults"):
            return last_word(app) == "app" or is_app(app, "celery")
        case ast.Attribute(ast.Name() as variable, "update") if "conf" in variable.id:
            return "conf" in (last_word(each) for each in values(variable) if isinstance(each, ast.Attribute))
    return False
