"""Giving a renamed or moved task the id that it had."""

import ast
import json

from jobcompat.extract.model import Naming
from jobcompat.frameworks.base import Framework
from jobcompat.frameworks.pins import pinning
from jobcompat.patching.codebase import Codebase
from jobcompat.patching.draft import Draft
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.source_file import SourceFile
from jobcompat.patching.syntax import bound_by, last_word
from jobcompat.patching.written_call import calls_of

# Calls whose text is the path of the function, which does not stay.
_IMPORTING = ("import_string", "symbol_by_name", "resolve_name", "locate", "patch")


def pin(draft: Draft, code: Codebase, framework: Framework, id: str, old_id: str) -> None:
    task, namings = code.task(id), code.tasks[id].namings
    if not framework.can_pin or not (namings or isinstance(task.node, ast.ClassDef)):
        raise CannotPatch(f"its id changes. Keep the old one with {pinning(framework, old_id)}")
    value = json.dumps(_name_for(code, framework, id, old_id), ensure_ascii=False)
    if isinstance(task.node, ast.ClassDef) and not namings:
        _pin_class(draft, task.file, task.node, framework, value)
    for naming in namings:
        _pin_function(draft, code, naming, framework, value)
    for file, text in _mentions(code, id):
        if not any(_is_within(file, text, code, naming) for naming in namings):
            quote = file.code(text)[-1]
            draft.replace(file, file.span(text), repr(old_id) if quote == "'" else json.dumps(old_id))


def _name_for(code: Codebase, framework: Framework, id: str, old_id: str) -> str:
    """The name with which the task `id` gets the old id."""
    module, _, name = old_id.rpartition(".")
    if framework.id_has_module and module != id.rpartition(".")[0]:
        raise CannotPatch(
            f"{framework.title} puts the module into every id, so no keyword keeps `{old_id}`. To keep it, "
            f"leave the function in `{module}`, and import it from there"
        )
    namespace = _namespace(code, id) if framework.has_namespaces else ""
    if not old_id.startswith(namespace):
        raise CannotPatch(
            f"its blueprint puts `{namespace}` before every name, so no keyword keeps `{old_id}`. Keep the "
            "old namespace, and let workers learn the new id first, with `add_task_alias`"
        )
    return name if framework.id_has_module else old_id.removeprefix(namespace)


def _namespace(code: Codebase, id: str) -> str:
    """What the id has before the name that the task itself states."""
    task = code.tasks[id]
    stated = (
        each.value.value
        for naming in task.namings
        for each in ast.walk(code.at(naming.span)[1])
        if isinstance(each, ast.keyword)
        and each.arg == naming.keyword
        and isinstance(each.value, ast.Constant)
    )
    name = str(next(stated, id.rpartition(":")[2]))
    return id.removesuffix(name)


def swap_with_alias(draft: Draft, code: Codebase, framework: Framework, id: str, alias: str) -> None:
    """Producers go on writing `alias`, while workers learn `id`."""
    namespace, found = _namespace(code, id), False
    for file, node in (code.at(naming.span) for naming in code.tasks[id].namings):
        for each in ast.walk(node):
            if isinstance(each, ast.Constant) and namespace + str(each.value) == alias:
                draft.replace(
                    file, file.span(each), json.dumps(id.removeprefix(namespace), ensure_ascii=False)
                )
                found = True
    if not found:
        raise CannotPatch(f"its alias `{alias}` is not written in its decorator")
    pin(draft, code, framework, id, alias)


def _pin_function(draft: Draft, code: Codebase, naming: Naming, framework: Framework, value: str) -> None:
    file, node = code.at(naming.span)
    argument = f"{naming.keyword}={value}"
    is_applied = node not in getattr(file.parent(node), "decorator_list", ())
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Call) and not framework.name_giver:
        # In `task(...)(function)`, the options are in the first call.
        node, is_applied = node.func, False
    if isinstance(node, ast.Call):
        stated = [each.value for each in node.keywords if each.arg == naming.keyword]
        stated += node.args[is_applied:][:1] if framework.name_is_positional else []
        if not stated and framework.name_is_positional and is_applied and last_word(node) == "task":
            # The function is in the place of the name.
            draft.replace(file, file.span(node.func), file.span(node.func), f"({argument})")
        elif stated:
            draft.replace(file, file.span(stated[0]), value)
        else:
            draft.listing(file, node).append(argument)
    elif framework.name_giver:
        giver = _imported(draft, file, framework.name_giver)
        draft.replace(file, file.span(node), f"{giver}({file.code(node)}, {argument})")
    else:
        draft.replace(file, file.span(node), f"{file.code(node)}({argument})")


def _imported(draft: Draft, file: SourceFile, path: str) -> str:
    """How the file can spell that function."""
    package, _, name = path.rpartition(".")
    imports = [each for each in file.tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
    for each in imports:
        if isinstance(each, ast.ImportFrom) and (each.module or "").partition(".")[0] == package:
            for alias in each.names:
                if alias.name == name:
                    return alias.asname or name
    if package not in bound_by(imports):
        first = next((each for each in imports if getattr(each, "module", "") != "__future__"), None)
        at = file.lines(first or file.tree.body[-1]).start
        draft.insert_lines(file, at, f"import {package}")
    return path


def _pin_class(draft: Draft, file: SourceFile, cls: ast.ClassDef, framework: Framework, value: str) -> None:
    option, holder = framework.class_name_option, framework.options_class
    inner = [each for each in cls.body if isinstance(each, ast.ClassDef) and each.name == holder]
    if holder and not inner:
        draft.begin_with(file, cls, [f"class {holder}:", f"\t{option} = {value}"])
        return
    block = inner[0] if inner else cls
    for each in block.body:
        if isinstance(each, ast.Assign | ast.AnnAssign) and each.value and option in bound_by([each]):
            draft.replace(file, file.span(each.value), value)
            return
    draft.begin_with(file, block, [f"{option} = {value}"])


def _mentions(code: Codebase, id: str) -> list[tuple[SourceFile, ast.Constant]]:
    """The texts that give the job by its id. Outside its calls, a single word may mean anything."""
    found, task = [], code.tasks[id]
    sites = {code.at(site.span)[1] for site in task.sites if site.span}
    arguments = {each.value for call in calls_of(code, task) for each in call.arguments.values()}
    for file in code.mentioning(id):
        for node in ast.walk(file.tree):
            if isinstance(node, ast.Constant) and node.value == id:
                around, above = set(file.around(node)), file.parent(node)
                is_an_id = "." in id or (around & sites and not around & arguments)
                if is_an_id and last_word(above) not in _IMPORTING and not isinstance(above, ast.JoinedStr):
                    found.append((file, node))
    return found


def _is_within(file: SourceFile, text: ast.Constant, code: Codebase, naming: Naming) -> bool:
    return code.at(naming.span)[1] in file.around(text)
