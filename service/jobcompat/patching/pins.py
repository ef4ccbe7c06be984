"""Giving a renamed or moved task the id that it had."""

import ast
import json

from jobcompat.extract.model import Naming
from jobcompat.frameworks.base import Framework
from jobcompat.patching.codebase import Codebase
from jobcompat.patching.draft import Draft
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.source_file import SourceFile
from jobcompat.patching.syntax import bound_by, last_word
from jobcompat.patching.written_call import calls_of

# Calls whose text is the path of the function, which does not stay.
_IMPORTING = ("import_string", "symbol_by_name", "resolve_name", "locate", "patch")


def pin(draft: Draft, code: Codebase, framework: Framework, id: str, old_id: str) -> None:
    module, _, name = old_id.rpartition(".")
    if framework.id_has_module and module != id.rpartition(".")[0]:
        raise CannotPatch(
            f"{framework.title} puts the module into every id, so no keyword keeps `{old_id}`. To keep it, "
            f"leave the function in `{module}`, and import it from there"
        )
    value = json.dumps(name if framework.id_has_module else old_id, ensure_ascii=False)
    task, namings = code.task(id), code.tasks[id].namings
    if isinstance(task.node, ast.ClassDef):
        _pin_class(draft, task.file, task.node, framework, value)
    elif not namings:
        raise CannotPatch("the code that makes it a task was not found")
    for naming in namings:
        _pin_function(draft, code, naming, framework, value)
    for file, text in _mentions(code, id):
        if not any(_is_within(file, text, code, naming) for naming in namings):
            quote = file.code(text)[-1]
            draft.replace(file, file.span(text), repr(old_id) if quote == "'" else json.dumps(old_id))


def _pin_function(draft: Draft, code: Codebase, naming: Naming, framework: Framework, value: str) -> None:
    file, node = code.at(naming.span)
    argument = f"{naming.keyword}={value}"
    if isinstance(node, ast.Call):
        stated = [each.value for each in node.keywords if each.arg == naming.keyword]
        if stated:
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
