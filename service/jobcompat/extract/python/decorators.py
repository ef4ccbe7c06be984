"""What makes a task of a function: a framework's decorator, or one of the app's own around it."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from jobcompat.extract.config import Decorator, Slot
from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.calls import argument, as_dict, passed, positional, running
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.containers import entries, joined
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import Seen, Value, is_named, outside, values
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent, placed
from jobcompat.extract.python.analysis.reaching import is_marked
from jobcompat.values import Json


@dataclass(frozen=True)
class Maker:
    """A decorator that makes a task, with the options that it has been given so far."""

    framework: str
    keywords: Mapping[Slot, str]  # The option that each of its arguments sets.
    options: dict[str, Json] = field(default_factory=dict)  # A value may be Unknown, which counts as true.
    bases: tuple[Value, ...] = ()  # What its option `base` names.
    setting: Decorator = field(default_factory=Decorator)
    through: tuple[Function, ...] = ()  # The app's own decorators around the framework's.
    wrapper: Function | None = None  # What one of those hands the framework in the function's place.
    is_open: bool = False  # It may have options that cannot be read.
    owner: ast.AST | None = None  # The object whose method it is, where that is traced to the framework.
    written: dict[str, list[Value]] = field(default_factory=dict)  # The options, as the source has them.

    @property
    def name_keyword(self) -> str:
        keywords = (slot for slot, option in self.keywords.items() if option == "name")
        return self.setting.name or str(next(keywords, "name"))

    def given(self, call: ast.Call) -> "Maker":
        form = joined(entries(as_dict(call.keywords, call)))
        setting = self.setting
        own = {setting.name: "name", setting.queue: "queue", setting.schedule: "periodic"}
        placed_ones = ((index, arg) for index, arg in enumerate(call.args) if not _functions(arg))
        arguments: list[tuple[Json, ast.expr]] = [*placed_ones, *form.nodes.items()]
        sets: dict[Json, str] = {**self.keywords, **own}
        nodes = {sets[slot]: node for slot, node in arguments if slot in sets}
        if setting.name and call.args and not any(isinstance(v, Function) for v in values(call.args[0])):
            nodes["name"] = call.args[0]
        bases = tuple(values(nodes.pop("base"))) if "base" in nodes else self.bases
        options = self.options | {option: evaluated(node) for option, node in nodes.items()}
        written = self.written | {option: values(node) for option, node in nodes.items()}
        is_open = self.is_open or form.is_open
        return replace(self, options=options, written=written, bases=bases, is_open=is_open)

    def called(self, call: ast.Call) -> "Maker":
        """What it gives takes only the function by position."""
        named = {slot: option for slot, option in self.keywords.items() if isinstance(slot, str)}
        return replace(self.given(call), keywords=dict(named.items()))


Recogniser = Callable[[ast.AST, Value], Maker | None]


class Decorators:
    """`bare` has each framework's decorator by its name. `wrapping` are the app's functions that use one."""

    def __init__(self, project: Project, bare: dict[str, Maker], recognisers: list[Recogniser]) -> None:
        self._settings, self._bare, self._recognisers = project.settings.decorators, bare, recognisers
        self.wrapping: set[Function] = set()

    def maker(
        self, node: ast.AST, function: Function | None = None, seen: Seen = frozenset()
    ) -> Maker | None:
        """What the expression does when it decorates `function`."""
        for name, setting in self._settings.items():
            if setting.framework and is_named(node, name):
                own = tuple(value for value in values(node) if isinstance(value, Function))
                return replace(self._bare[setting.framework], setting=setting, through=own)
        unseen = (value for value in values(node) if value not in seen)
        makers = (self._maker(value, node, function, seen | {value}) for value in unseen)
        return next(filter(None, makers), None)

    def _maker(self, value: Value, node: ast.AST, function: Function | None, seen: Seen) -> Maker | None:
        # A word in an expression, as in `Broker(CELERY_URL)`, counts for less than an object's class.
        if makers := [maker for recognise in self._recognisers if (maker := recognise(node, value))]:
            return max(makers, key=lambda maker: maker.owner is not None)
        match value:
            case ast.Call(called, [first, *rest], keywords) if outside(called) == "functools.partial":
                call = placed(ast.Call(first, rest, keywords), value)
                return (maker := self.maker(first, function, seen)) and maker.given(call)
            case ast.Call(called) if maker := self.maker(called, function, seen):
                match values(called):
                    case [ast.FunctionDef() as own] if own in self.wrapping and not maker.setting.framework:
                        return self._inside(own, value, function, seen)
                return maker.called(value)
            case ast.FunctionDef() if value in self.wrapping:
                return self._inside(value, None, function, seen)
        return None

    def _inside(
        self, own: Function, call: ast.Call | None, function: Function | None, seen: Seen
    ) -> Maker | None:
        """Read the app's decorator as this use of it runs it."""
        given = passed(own, call or placed(ast.Call(ast.Name(own.name), [], []), own))
        inner = next((node for node in own.body if isinstance(node, ast.FunctionDef)), own) if call else own
        taken: dict[ast.AST, ast.AST] = {}
        if function and (inner is not own or not call):
            taken = dict.fromkeys(positional(inner)[:1], function)
        with running(inner, taken), running(own, given | taken):
            uses = (node for node in ast.walk(own) if isinstance(node, ast.Call) or _is_decorator(node))
            found = ((use, maker) for use in uses if (maker := self.maker(use, function, seen | {own})))
            use, maker = next(found, (own, None))
            wrapper = next((each for each in decorated(use)[0] if own in enclosing(each)), None)
        if not maker:
            return None
        # Where the decorator works an option out, the caller's own word for it is the best there is.
        stated = self._bare[maker.framework].given(call).options if call else {}
        options = dict(maker.options)
        if isinstance(options.get("queue"), Unknown):
            options["queue"] = stated.get("queue")
        if function and options.get("bind") and "bind" not in stated:
            options["bind"] = any(p.arg in ("self", "task", "_self", "_") for p in positional(function)[:1])
        through = *maker.through, own
        return replace(maker, options=options, through=through, wrapper=maker.wrapper or wrapper)


def _is_decorator(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and node in getattr(parent(node), "decorator_list", ())


def decorated(use: ast.AST) -> tuple[list[Function], ast.AST | None]:
    """The functions, and the expression that gives the task where that is no decorator."""
    if isinstance(above := parent(use), Function) and use in above.decorator_list:
        return [above], None
    given = argument(use, 0, "func") if isinstance(use, ast.Call) else None
    return _functions(given) if given else [], use


def _functions(node: ast.AST) -> list[Function]:
    """Also that of another task, which thus gets a second id."""
    if isinstance(node, ast.Attribute) and node.attr in ("func", "original_func", "call_local"):
        return _functions(node.value)
    found = (_method(value) or value for value in values(node))
    return [value for value in found if isinstance(value, Function)]


def _method(value: Value) -> Function | None:
    if isinstance(value, ast.Attribute) and (cls := class_of(value.value)):
        return method(cls, value.attr)
    return None


def is_given_bound(use: ast.AST, function: Function) -> bool:
    """Whether what this call makes a task of is a method that has its `self` or `cls` already."""
    given = argument(use, 0, "func") if isinstance(use, ast.Call) and decorated(use)[1] else None
    if given is None or is_marked(function, "staticmethod"):
        return False
    return is_marked(function, "classmethod") or function in map(_method, values(given))
