"""What a name stands for, through imports and assignments, and where else that is named."""

import ast
import builtins
import typing
from collections.abc import Iterable, Iterator
from operator import itemgetter

from jobcompat.extract.python.analysis.project import (
    Function,
    Module,
    Project,
    enclosing,
    module_of,
    opened,
    parent,
    place_name,
    scope_of,
)

# Text is the dotted name of something outside the app. A node is as far as it could be followed.
Value = ast.AST | Module | str
Seen = frozenset[object]
COLLECTIONS = (ast.List, ast.Tuple, ast.Set)
_TYPING = (*typing.__all__, "ReadOnly")
_NONE: Seen = frozenset()
_DEEPEST = 60
# Among what has been seen: bases may lead back to their class, so a lineage within another may be cut short.
_AMONG_BASES = object()


def origins(node: ast.AST, seen: Seen = _NONE) -> list[Value]:
    """Where a name or an attribute is bound, past any import."""
    match node:
        case ast.Name():
            known = module_of(node).project.origins
            if node not in known:
                known[node] = _origins_of_a_name(node)
            return list(known[node])
        case ast.Attribute(base, name):
            project = module_of(node).project
            return [found for owner in values(base, seen) for found in member(owner, name, project, seen)]
    return []


def _origins_of_a_name(node: ast.Name) -> list[Value]:
    if bindings := _not_yet_hidden(node) or scope_of(node).lookup(node.id):
        return _imported(bindings)
    # Every module has a `__name__` of its own.
    is_builtin = hasattr(builtins, node.id) and node.id != "__name__"
    return _starred(module_of(node), node.id) or ([f"builtins.{node.id}"] if is_builtin else [])


def _not_yet_hidden(node: ast.Name) -> list[ast.AST]:
    """In a class's body, `queue = queue` reads the outer one."""
    scope = scope_of(node)
    if (
        not isinstance(scope.node, ast.ClassDef)
        or not scope.outer
        or isinstance(getattr(node, "ctx", None), ast.Store)
    ):
        return []
    statements = (
        parent(each) if isinstance(each, ast.Name) else each for each in scope.bindings.get(node.id, ())
    )
    is_hidden = any(getattr(each, "end_lineno", 0) < node.lineno for each in statements)
    return [] if is_hidden else scope.outer.lookup(node.id)


def member(owner: Value, name: str, project: Project, seen: Seen = _NONE) -> list[Value]:
    if isinstance(owner, ast.ClassDef):
        homes = (opened(cls).bindings for cls in lineage(owner, seen) if isinstance(cls, ast.ClassDef))
        return next((_imported(home[name]) for home in homes if name in home), [])
    if not isinstance(owner, Module | str):
        return []
    if (owner, name) not in project.members:
        project.members[owner, name] = _in_a_module(owner, name, project, _NONE)
    return list(project.members[owner, name])


def _in_a_module(owner: Module | str, name: str, project: Project, seen: Seen) -> list[Value]:
    """`seen` has the imports that have led here."""
    if isinstance(owner, str):
        return [project.module(f"{owner}.{name}") or f"{owner}.{name}"]
    found = _imported(owner.scope.bindings.get(name, []), seen) or _starred(owner, name, seen)
    return found or list(filter(None, [project.module(f"{owner.name}.{name}", owner)]))


def _imported(bindings: list[ast.AST], seen: Seen = _NONE) -> list[Value]:
    found: list[Value] = []
    for binding in bindings:
        if not isinstance(binding, ast.alias):
            found.append(binding)
        elif binding not in seen:
            module = module_of(binding)
            if isinstance(statement := parent(binding), ast.ImportFrom):
                found += _in_a_module(_source(statement), binding.name, module.project, seen | {binding})
            else:
                name = binding.name if binding.asname else binding.name.partition(".")[0]
                found.append(module.project.module(name, module) or name)
    return list(dict.fromkeys(found))


def _source(statement: ast.ImportFrom) -> Module | str:
    module, name = module_of(statement), source_name(statement)
    return module.project.module(name, module) or name


def source_name(statement: ast.ImportFrom) -> str:
    """The full name of the module that it imports from."""
    package = module_of(statement).package.split(".")
    outer = package[: len(package) + 1 - statement.level] if statement.level else []
    return ".".join(filter(None, [*outer, statement.module]))


def _starred(module: Module, name: str, seen: Seen = _NONE) -> list[Value]:
    """The last `import *` that has the name."""
    project = module.project
    for source, is_done in _star_sources(module) if "*" in module.scope.bindings else ():
        if isinstance(source, str):
            is_exported = (
                name in _TYPING if source == "typing" else f"{source}.{name}" in project.vocabulary.exports
            )
            found = member(source, name, project) if is_exported else []
        elif is_done:
            found = list(filter(None, [project.module(f"{source.name}.{name}", source)]))
        else:
            found = _imported(source.scope.bindings.get(name, []), seen)
        if found:
            return found
    return []


def _star_sources(module: Module) -> list[tuple[Module | str, bool]]:
    """Where to look, in order. Each module comes for its own names, and again once its own stars are done."""
    if (found := module.project.star_sources.get(module)) is None:
        found, entered = module.project.star_sources.setdefault(module, []), set()
        todo: list[tuple[Module | str, bool]] = [(module, False)]
        while todo:
            source, is_done = step = todo.pop()
            if not is_done and source in entered:
                continue
            entered.add(source)
            if source is not module:
                found.append(step)
            if isinstance(source, Module) and not is_done:
                todo.append((source, True))
                todo += [(each, False) for each in _own_stars(source) if each not in entered]
    return found


def _own_stars(module: Module) -> list[Module | str]:
    if module not in (known := module.project.own_stars):
        statements = map(parent, module.scope.bindings.get("*", []))
        known[module] = [_source(each) for each in statements if isinstance(each, ast.ImportFrom)]
    return known[module]


def values(node: ast.AST, seen: Seen = _NONE) -> list[Value]:
    """All that an expression may be. The order of statements is not looked at."""
    if node in seen or len(seen) > _DEEPEST:
        return [node]
    seen |= {node}
    match node:
        case ast.Name() | ast.Attribute():
            found = [value for origin in origins(node, seen) for value in bound(origin, seen)]
        case ast.IfExp(_, first, second):
            found = [*values(first, seen), *values(second, seen)]
        case ast.BoolOp(ast.Or(), options):
            found = []
            for option in options:
                these = values(option, seen)
                found += (value for value in these if option is options[-1] or _truth(value) is not False)
                if all(map(_truth, these)):
                    break
        case ast.NamedExpr(_, value):
            found = values(value, seen)
        case _:
            found = []
    return list(dict.fromkeys(found)) or [node]


def _truth(value: Value) -> bool | None:
    match value:
        case ast.Constant(content) | ast.List(content) | ast.Tuple(content) | ast.Dict(content):
            return bool(content)
    return None


def bound(origin: Value, seen: Seen = _NONE) -> list[Value]:
    """What a binding gives its name."""
    if isinstance(origin, ast.arg):
        given = opened(parent(parent(origin))).given.get(origin)
        return values(given, seen) if given else [origin]
    if not isinstance(origin, ast.Name):
        return [origin]
    if value := assigned(origin):
        return values(value, seen)
    if isinstance(loop := parent(origin), ast.For | ast.comprehension):
        lists = list(map(_looped_over, values(loop.iter, seen)))
        if all(lists) and not _is_changed(loop.iter):
            return [value for items in lists for item in items for value in values(item, seen)]
    return [origin]


def _looped_over(collection: Value) -> list[ast.expr]:
    if isinstance(collection, ast.Dict) and all(collection.keys):
        return list(filter(None, collection.keys))
    return collection.elts if isinstance(collection, COLLECTIONS) else []


def _is_changed(collection: ast.expr) -> bool:
    """Whether a method of it is used anywhere, such as `append`, or an item is set."""
    variables = (origin for origin in origins(collection) if isinstance(origin, ast.AST))
    uses = (parent(use) for each in variables for use in references(each))
    return any(
        isinstance(use, ast.Attribute) or isinstance(getattr(use, "ctx", None), ast.Store) for use in uses
    )


def assigned(target: ast.AST) -> ast.expr | None:
    match above := parent(target):
        case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
            return value
        case ast.Tuple(targets) if isinstance(whole := assigned(above), ast.Tuple):
            is_plain = not any(isinstance(part, ast.Starred) for part in (*targets, *whole.elts))
            return dict(zip(targets, whole.elts, strict=False)).get(target) if is_plain else None  # type: ignore[call-overload]
    # The `type` statement, on an interpreter that has it.
    return getattr(above, "value", None) if type(above).__name__ == "TypeAlias" else None


def only(node: ast.AST) -> Value | None:
    found = values(node)
    return found[0] if len(found) == 1 else None


def dotted(value: Value | None) -> str:
    """The full name of what has one."""
    if isinstance(value, Function | ast.ClassDef):
        return f"{place_name(value)}.{value.name}"
    return value.name if isinstance(value, Module) else value if isinstance(value, str) else ""


def outside(node: ast.AST) -> str:
    """`package.name` for something from outside the app, whichever of the package's modules it came from."""
    return short_path(next((value for value in values(node) if isinstance(value, str)), ""))


def short_path(name: str) -> str:
    parts = name.replace("typing_extensions", "typing").split(".")
    return f"{parts[0]}.{parts[-1]}" if len(parts) > 1 else name


def is_made_from(value: Value, name: str) -> bool:
    nodes = ast.walk(value) if isinstance(value, ast.expr) else ()
    return any(isinstance(each, ast.Name) and each.id == name and each is not value for each in nodes)


def last_word(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def resolved(project: Project, name: str) -> list[Value]:
    """What a dotted name in the settings stands for."""
    first, *rest = name.split(".")
    found: list[Value] = [project.module(first) or first]
    for step in rest:
        found = [each for owner in found for each in member(owner, step, project)]
    return found


def is_named(node: ast.AST, name: str) -> bool:
    """Whether a setting means this: by where it is defined or imported from, or as it is written here."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return False
    named = resolved(module_of(node).project, name)
    return any(value in named for value in (*origins(node), *values(node))) or ast.unparse(node) == name


def lineage(cls: ast.ClassDef, seen: Seen = _NONE) -> list[ast.ClassDef | str]:
    """The class and its bases, each before its own. A base that cannot be found is `?`."""
    # The bases of a class within a function may be that function's arguments.
    if _AMONG_BASES in seen or not isinstance(parent(cls), ast.Module):
        return _lineage(cls, seen)
    known = module_of(cls).project.lineages
    if cls not in known:
        known[cls] = _lineage(cls, _NONE)
    return list(known[cls])


def _lineage(cls: ast.ClassDef, seen: Seen) -> list[ast.ClassDef | str]:
    found: list[ast.ClassDef | str] = [cls]
    seen |= {_AMONG_BASES, (cls,)}
    for base in cls.bases:
        for value in values(base.value if isinstance(base, ast.Subscript) else base, seen):
            if not isinstance(value, ast.ClassDef):
                found.append(dotted(value) or "?")
            elif (value,) not in seen:
                found += lineage(value, seen)
    return list(dict.fromkeys(reversed(found)))[::-1]


def references(binding: ast.AST) -> list[ast.expr]:
    """Every place that reads the variable, under any name that an import gives it."""
    name = getattr(binding, "name", None) or getattr(binding, "arg", None) or last_word(binding)
    module = module_of(binding)
    home = scope_of(binding) if isinstance(scope_of(binding).node, ast.ClassDef) else module.scope
    is_public = any(binding in scope.bindings.get(name, ()) for scope in (module.scope, home))
    if not is_public:
        read = (node for node in module.mentions(name) if isinstance(node, ast.Name) and is_read(node))
        return [node for node in read if binding in origins(node)]
    by_origin = _reads_by_origin(module.project, name)
    varying = (entry for entry in by_origin.get(None, ()) if binding in origins(entry[1]))
    return [node for _, node in sorted([*by_origin.get(binding, ()), *varying], key=itemgetter(0))]


def _reads_by_origin(project: Project, name: str) -> dict[object, list[tuple[int, ast.expr]]]:
    """Each has its place among them all. Under None are those whose origin may depend on a call."""
    if (found := project.reads_by_origin.get(name)) is None:
        found = {}
        for place, node in enumerate(reads(project, name)):
            assert isinstance(node, ast.expr)
            for origin in dict.fromkeys(origins(node)) if _has_fixed_origins(node) else [None]:
                found.setdefault(origin, []).append((place, node))
        project.reads_by_origin[name] = found
    return found


def _has_fixed_origins(node: ast.expr) -> bool:
    if not isinstance(node, ast.Attribute):
        return isinstance(node, ast.Name)
    return _has_fixed_origins(node.value) and all(
        isinstance(owner, Module | str) or (isinstance(owner, ast.ClassDef) and not any(enclosing(owner)))
        for owner in origins(node.value)
    )


def aliased(project: Project, words: Iterable[str]) -> Iterator[ast.AST]:
    """The mentions of the words, and of what they are imported as."""
    todo = list(dict.fromkeys(words))
    for word in todo:
        for node in project.mentions(word):
            if isinstance(node, ast.alias) and node.asname and node.asname not in todo:
                todo.append(node.asname)
            yield node


def reads(project: Project, *words: str) -> Iterator[ast.AST]:
    """The names and attributes that read one of the words."""
    return filter(is_read, aliased(project, words))


def is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
