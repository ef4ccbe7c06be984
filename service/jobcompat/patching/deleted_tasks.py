"""Bringing back a deleted task, and what made workers load it."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.project import Function
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.restoration import Import, Restorer
from jobcompat.patching.source_file import SourceFile
from jobcompat.patching.syntax import bound_by, free_names, imported_as, last_word, parameters


def restore_task(restorer: Restorer, id: str) -> None:
    old, new = restorer.old, restorer.new
    source, node, _ = old.task(id)
    if node not in source.tree.body:
        raise CannotPatch(f"the task at {source.where(node)} was not at the top level of its file")
    file = new.file(source.name)
    namesakes = [each for each in file.tree.body if node.name in bound_by([each])]
    if namesakes:
        _decorate(restorer, source, node, file, namesakes[-1])
    else:
        restorer.statement(source, node)
    for naming in old.tasks[id].namings:
        holder, made = old.at(naming.span)
        if isinstance(above := holder.parent(made), ast.List | ast.Tuple):
            _list_again(restorer, holder, above, made)
        elif (statement := holder.statement(made)) is not node and statement in holder.tree.body:
            restorer.statement(holder, statement)
    _load_again(restorer, source.name, old.tasks[id].path.rpartition(".")[0])


def _decorate(restorer: Restorer, source: SourceFile, old: ast.stmt, file: SourceFile, new: ast.stmt) -> None:
    """The function is still there, and is no task any more."""
    if not isinstance(old, Function) or not isinstance(new, Function):
        raise CannotPatch(f"its name stands for something else at {file.where(new)}")
    if [each.arg for each in parameters(old)] != [each.arg for each in parameters(new)]:
        raise CannotPatch(f"its function has other parameters at {file.where(new)}")
    if any(
        task.location.line == new.lineno and task.name == new.name for task in restorer.new.tasks.values()
    ):
        raise CannotPatch(f"its function is another task at {file.where(new)}")
    kept = set(map(ast.dump, new.decorator_list))
    lost = [each for each in old.decorator_list if ast.dump(each) not in kept]
    if lost:
        at = file.line_start(min(each.lineno for each in (new, *new.decorator_list)))
        restorer.draft.insert_lines(file, at, "\n".join(f"@{source.code(each)}" for each in lost), rank=2)
        restorer.provide_globals(source, lost, free_names(lost), file)


def _load_again(restorer: Restorer, name: str, module: str) -> None:
    """Put back the imports of its module that have gone, and its place in lists such as `include`."""
    old, new = restorer.old, restorer.new
    package, _, stem = module.rpartition(".")
    for source in old.mentioning(stem):
        if source.name not in new.texts or old.texts[source.name] == new.texts[source.name]:
            continue
        file = new.file(source.name)
        if not any(_imports_of(restorer, file, name)):
            used = free_names(source.tree.body)
            for statement, bound in _imports_of(restorer, source, name):
                if name not in new.texts or bound not in used:
                    restorer.statement(source, statement, bound)
        for node in ast.walk(source.tree):
            match node:
                case ast.List(items) | ast.Tuple(items):
                    for item in items:
                        if isinstance(item, ast.Constant) and item.value in (module, package):
                            _list_again(restorer, source, node, item)


def _imports_of(restorer: Restorer, file: SourceFile, name: str) -> Iterator[tuple[ast.stmt, str]]:
    for statement in file.tree.body:
        if isinstance(statement, Import):
            aliases = (
                each for each in statement.names if restorer.imported(file, statement, each)[0] == name
            )
            yield from ((statement, imported_as(alias)) for alias in aliases)


def _list_again(restorer: Restorer, source: SourceFile, items: ast.List | ast.Tuple, item: ast.expr) -> None:
    file = restorer.new.file(source.name)
    lists = (node for node in ast.walk(file.tree) if isinstance(node, ast.List | ast.Tuple))
    alike = [each for each in lists if _label(file, each) == _label(source, items)]
    if len(alike) != 1 or ast.dump(item) in map(ast.dump, alike[0].elts):
        return
    listing, code = restorer.draft.listing(file, alike[0]), source.code(item)
    if not any(each.parts == [code] for each in listing.items):
        listing.append(code)
        restorer.provide(source, [item], file, alike[0])


def _label(file: SourceFile, items: ast.AST) -> list[object]:
    """What a list is known by: its variable, its keyword or its call, and the classes around it."""
    match above := file.parent(items):
        case ast.Assign([target, *_]) | ast.AnnAssign(target):
            name = ast.unparse(target)
        case ast.keyword(str(keyword)):
            name = keyword
        case _:
            name = last_word(above)
    return [name, *(each.name for each in file.around(items) if isinstance(each, ast.ClassDef))]
