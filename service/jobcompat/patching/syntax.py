"""Questions about names that one file's syntax tree answers."""

import ast
from collections.abc import Iterable, Iterator

from jobcompat.extract.python.analysis import calls
from jobcompat.extract.python.analysis.project import Function


def last_word(node: ast.AST) -> str:
    """`c` of `a.b.c`, and of a call of that."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    spec = function.args
    return list(filter(None, [*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg]))


def defaults(function: Function) -> dict[str, ast.expr]:
    return {parameter.arg: default for parameter, default in calls.defaults(function).items()}


def without_docstring(block: Function | ast.ClassDef | ast.Module) -> list[ast.stmt]:
    return block.body if ast.get_docstring(block) is None else block.body[1:]


def walked(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (each for node in nodes for each in ast.walk(node))


def reads_of(name: str, nodes: Iterable[ast.AST]) -> list[ast.Name]:
    found = (node for node in walked(nodes) if isinstance(node, ast.Name) and node.id == name)
    return [node for node in found if isinstance(node.ctx, ast.Load)]


def imported_as(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bound_by(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that this code binds in the scope that it stands in."""
    names = set()
    for node in nodes:
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.add(name)
                continue
            case ast.Name(name, ast.Store()) | ast.ExceptHandler(name=str(name)):
                names.add(name)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                names.add(name)
            case ast.alias():
                names.add(imported_as(node))
        names |= bound_by(ast.iter_child_nodes(node))
    return names


def locals_of(function: Function) -> set[str]:
    shared = {name for node in ast.walk(function) if isinstance(node, ast.Global) for name in node.names}
    return ({each.arg for each in parameters(function)} | bound_by(function.body)) - shared


def free_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that this code reads from the scope that it stands in."""
    names = set()
    for node in nodes:
        match node:
            case ast.Name(name, ast.Load()):
                names.add(name)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                names |= free_names(filter(None, [*node.decorator_list, node.args, node.returns]))
                names |= free_names(node.body) - locals_of(node)
            case ast.Lambda(spec, body):
                names |= free_names([spec]) | (free_names([body]) - {each.arg for each in parameters(node)})
            case ast.ClassDef():
                names |= free_names([*node.decorator_list, *node.bases, *node.keywords])
                methods = [each for each in node.body if isinstance(each, Function)]
                names |= free_names(node.body) - bound_by(node.body)
                names |= set().union(*(free_names(each.body) - locals_of(each) for each in methods))
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                own = bound_by(each.target for each in node.generators)
                names |= (free_names(ast.iter_child_nodes(node)) - own) | free_names(
                    [node.generators[0].iter]
                )
            case _:
                names |= free_names(ast.iter_child_nodes(node))
    return names
