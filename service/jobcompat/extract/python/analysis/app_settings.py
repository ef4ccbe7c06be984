"""The settings that the app states, wherever it does."""

import ast
from collections.abc import Iterator, Sequence

from jobcompat.extract.python.analysis.calls import at_each_call, call_of, calls_of
from jobcompat.extract.python.analysis.constants import configured, text_pattern
from jobcompat.extract.python.analysis.deployments import in_force, is_deployed
from jobcompat.extract.python.analysis.lists import Way, held_by, ways_into
from jobcompat.extract.python.analysis.names import Value, assigned, is_read, last_word, only, reads, values
from jobcompat.extract.python.analysis.project import Function, N, Project, module_of, parent

DJANGOS = "django.conf.settings"
_DEEPEST = 8


class AppSettings:
    def __init__(self, project: Project) -> None:
        self.project = project

    def calls(self, *methods: str) -> list[ast.Call]:
        return [call for node in reads(self.project, *methods) for call in calls_of(node)]

    def mentions(self, name: str) -> list[ast.AST]:
        return list(filter(is_deployed, self.project.mentions(name)))

    def stated(self, name: str) -> Iterator[ast.AST]:
        """Those of its `holders` that are in force."""
        return iter(in_force(self.holders(name)))

    def holders(self, name: str) -> Iterator[ast.AST]:
        """Each variable or value of a setting whose name means nothing else, wherever it is."""
        for node in self.mentions(name):
            above = parent(node)
            if isinstance(node, ast.keyword):
                yield node.value
            elif isinstance(node, ast.Name) and not is_read(node):
                yield node
            elif isinstance(above, ast.Dict):
                yield from (value for key, value in zip(above.keys, above.values, strict=True) if key is node)
            elif isinstance(node, ast.Attribute) or isinstance(above, ast.Subscript):
                yield from given_to(node if isinstance(node, ast.Attribute) else above)

    def named(self, name: str) -> Iterator[ast.AST]:
        """What is given to a setting whose name means nothing else."""
        self.project.footprint.defined.add(name)
        for stated in self.stated(name):
            yield from given_to(stated) or [stated]

    def within(self, holder: ast.AST) -> Iterator[ast.AST]:
        """The items of a list, which may be behind a lambda or be one of Django's settings."""
        return (way[-1] for way in self.ways_into(holder))

    def ways_into(self, holder: ast.AST, depth: int = 0) -> Iterator[Way]:
        holder = holder.body if isinstance(holder, ast.Lambda) else holder
        is_binding = isinstance(holder, ast.Name) and not is_read(holder)
        for *between, item in (
            held_by(holder) if isinstance(holder, ast.Name) and is_binding else ways_into(holder)
        ):
            is_setting = f"{DJANGOS}.{last_word(item)}" in values(item) and depth < _DEEPEST
            if is_setting and (bindings := list(self.stated(last_word(item)))):
                yield from (
                    (*between, item, *way) for each in bindings for way in self.ways_into(each, depth + 1)
                )
            elif all(map(is_deployed, (*between, item))):
                yield *between, item

    def texts(self, name: str) -> list[str]:
        """The patterns of what a setting is, or lists."""
        return patterns([item for holder in self.stated(name) for item in self.within(holder)])


def in_config(node: ast.AST) -> list[ast.AST] | None:
    """What is given to a key of a `config`, such as Flask's. None if it reads no such key."""
    match node:
        case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key]) if (
            last_word(table) == "config"
        ):
            return list(AppSettings(module_of(node).project).named(str(configured(key))))
    return None


def patterns(items: list[ast.AST]) -> list[str]:
    """The texts that the items may be, with `*` for what is not known."""
    return [text_pattern(value) for item in items for value in _texts(item)]


def _texts(item: ast.AST) -> list[Value]:
    return [item] if isinstance(configured(item), str) else values(item)


def at_its_calls(node: N) -> Sequence[N | ast.expr]:
    """Itself, or what the calls pass if it is a parameter, as in `configure(app, queue)`."""
    function = parent(parent(value)) if isinstance(value := only(node), ast.arg) else None
    found = at_each_call(function, lambda _: values(node)) if isinstance(function, Function) else []
    given = [each for values_there in found for each in values_there]
    expressions = [each for each in given if isinstance(each, ast.expr)]
    return expressions if given and expressions == given else [node]


def given_to(target: ast.AST) -> list[ast.AST]:
    """What is assigned or added to an attribute or an item."""
    above = parent(target)
    if isinstance(above, ast.AugAssign) and above.target is target:
        return [above.value]
    if isinstance(above, ast.Attribute) and above.attr in ("append", "extend", "insert", "add"):
        return [call.args[-1]] if (call := call_of(above)) and call.args else []
    is_stored = isinstance(getattr(target, "ctx", None), ast.Store)
    return [assigned(target) or target] if is_stored else []
