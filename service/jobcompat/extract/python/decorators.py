"""What makes a task of a function: a framework's decorator, or one of the app's own around it."""

import ast
from dataclasses import dataclass, field, replace

from jobcompat.extract.config import Decorator, Framework
from jobcompat.extract.python.analysis.arguments import entries
from jobcompat.extract.python.analysis.calls import as_dict, passed, positional, running
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    is_named,
    lineage,
    only,
    outside,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent, placed
from jobcompat.values import Json

_FRAMEWORKS: dict[str, Framework] = {
    "celery.shared_task": "celery",
    "celery.task": "celery",
    "celery.periodic_task": "celery",
    "dramatiq.actor": "dramatiq",
}
_MATTER = {"name", "actor_name", "queue", "queue_name", "bind", "pipe_ignore", "periodic", "run_every"}


@dataclass(frozen=True)
class Maker:
    """`options` are in the framework's words. With `is_open`, there may be more."""

    framework: Framework
    options: dict[str, Json] = field(default_factory=dict)
    bases: tuple[Value, ...] = ()
    setting: Decorator = field(default_factory=Decorator)
    through: tuple[Function, ...] = ()
    is_open: bool = False

    def given(self, call: ast.Call) -> "Maker":
        *_, form = entries(as_dict(call.keywords, call))
        is_celery, setting = self.framework == "celery", self.setting
        words = {
            setting.name: "name" if is_celery else "actor_name",
            setting.queue: "queue" if is_celery else "queue_name",
            setting.schedule: "periodic",
        }
        nodes = {words.get(key, key): node for key, node in form.nodes.items()}
        if setting.name and call.args and not any(isinstance(v, Function) for v in values(call.args[0])):
            nodes[words[setting.name]] = call.args[0]
        options = {key: stand_in(node) for key, node in nodes.items() if key in _MATTER}
        bases = tuple(values(nodes["base"])) if "base" in nodes else self.bases
        return replace(
            self, options=self.options | options, bases=bases, is_open=self.is_open or form.is_open
        )


def is_unknown(option: Json) -> bool:
    return isinstance(option, str) and option.startswith("<")


class Decorators:
    """`wrapping` are the app's functions in which a task is made."""

    def __init__(self, project: Project) -> None:
        self._settings = {name: s for name, s in project.settings.decorators.items() if s.framework}
        self.wrapping: set[Function] = set()

    def maker(
        self, node: ast.AST, function: Function | None = None, seen: Seen = frozenset()
    ) -> Maker | None:
        """What the expression does when it decorates `function`."""
        for name, setting in self._settings.items():
            if setting.framework and is_named(node, name):
                own = tuple(value for value in values(node) if isinstance(value, Function))
                return Maker(setting.framework, setting=setting, through=own)
        makers = (
            self._maker(value, node, function, seen | {value}) for value in values(node) if value not in seen
        )
        return next(filter(None, makers), None)

    def _maker(self, value: Value, node: ast.AST, function: Function | None, seen: Seen) -> Maker | None:
        match value:
            case str() if framework := _FRAMEWORKS.get(outside(node)):
                return Maker(framework)
            case str() if value.endswith(".task") and "celery" in value.lower():
                return Maker("celery")
            case ast.Attribute(app, "task") if is_celery(app):
                return Maker("celery")
            case ast.Call(called, [first, *_]) if outside(called) == "functools.partial":
                return (maker := self.maker(first, function, seen)) and maker.given(value)
            case ast.Call(called) if maker := self.maker(called, function, seen):
                match values(called):
                    case [ast.FunctionDef() as own] if own in self.wrapping and not maker.setting.framework:
                        return self._inside(own, value, function, seen)
                return maker.given(value)
            case ast.FunctionDef() if value in self.wrapping:
                return self._inside(value, None, function, seen)
        return None

    def _inside(
        self, own: Function, call: ast.Call | None, function: Function | None, seen: Seen
    ) -> Maker | None:
        """Read the app's decorator as this use of it runs it."""
        given = passed(own, call or placed(ast.Call(ast.Name(own.name), [], []), own))
        inner = next((node for node in own.body if isinstance(node, ast.FunctionDef)), own) if call else own
        taken: dict[ast.AST, ast.AST] = (
            dict.fromkeys(positional(inner)[:1], function)
            if function and (inner is not own or not call)
            else {}
        )
        with running(inner, taken), running(own, given | taken):
            uses = (node for node in ast.walk(own) if isinstance(node, ast.Call) or _is_decorator(node))
            maker = next(filter(None, (self.maker(use, function, seen | {own}) for use in uses)), None)
        if not maker:
            return None
        # Where the decorator works an option out, the caller's own word for it is the best there is.
        stated = Maker(maker.framework).given(call).options if call else {}
        unknown = {
            key: stated.get(key) for key in ("queue", "queue_name") if is_unknown(maker.options.get(key))
        }
        options = maker.options | unknown
        if function and options.get("bind") and "bind" not in stated:
            options["bind"] = any(p.arg in ("self", "task", "_self", "_") for p in positional(function)[:1])
        return replace(maker, options=options, through=(*maker.through, own))


def _is_decorator(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and node in getattr(parent(node), "decorator_list", ())


def namesake(function: Function, use: ast.AST) -> Function:
    """What gives the task its name: a wrapper below the task's decorator does, unless it has `wraps`."""
    stack = function.decorator_list
    for decorator in stack[stack.index(use) + 1 :] if isinstance(use, ast.expr) and use in stack else stack:
        is_made = isinstance(decorator, ast.Call)
        own = only(getattr(decorator, "func", decorator))
        wrapper = _returned(_returned(own) if is_made else own)
        if wrapper and all(isinstance(parent(each), ast.Return) for each in references(wrapper)):
            return wrapper
    return function


def _returned(function: Value | None) -> Function | None:
    """The undecorated function within it that it always returns."""
    if not isinstance(function, Function) or function.decorator_list:
        return None
    returns = (n for n in ast.walk(function) if isinstance(n, ast.Return) and next(enclosing(n)) is function)
    match [*{only(each.value) if each.value else None for each in returns}]:
        case [ast.FunctionDef() | ast.AsyncFunctionDef() as inner] if function in enclosing(inner):
            return None if inner.decorator_list else inner
    return None


def is_celery(app: ast.AST, seen: Seen = frozenset()) -> bool:
    return any(_is_app(value, seen | {value}) for value in values(app) if value not in seen)


def _is_app(value: Value, seen: Seen) -> bool:
    """An app, its class, or a function that gives one."""
    match value:
        case str():
            return "celery" in value.lower()
        case ast.Call(made):
            return is_celery(made, seen)
        case ast.ClassDef():
            return any(isinstance(base, str) and base.endswith("Celery") for base in lineage(value))
        case ast.FunctionDef():
            results = (
                n.value for n in ast.walk(value) if isinstance(n, ast.Return) and next(enclosing(n)) is value
            )
            return any(is_celery(result, seen) for result in (value.returns, *results) if result)
        case ast.arg(annotation=ast.expr() as annotation) if is_celery(annotation, seen):
            return True
    return isinstance(value, ast.AST) and "celery" in ast.unparse(value).lower()
