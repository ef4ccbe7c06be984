"""Which files are the app's, and the names under which Python imports them."""

import re
import sys
from collections.abc import Collection
from functools import cache
from pathlib import Path as File

from jobcompat.contracts.sources import Tree
from jobcompat.errors import InvalidInput
from jobcompat.extract.language import Folder
from jobcompat.extract.python.cache import SourceCache
from jobcompat.extract.python.texts import Text

_ROOT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py")
_TEST_FILE = re.compile(r"test_.*|.*_tests?\.py|tests?\.py")


def python_files(folder: Folder, kept: SourceCache) -> dict[File, Text]:
    """The text of each."""
    files = (file for file in folder.files((".py", *_ROOT_MARKS), _is_foreign) if file.suffix == ".py")
    texts = {file: _text(file, folder, kept) for file in files}
    return {
        file: text
        for file, text in texts.items()
        if not (_TEST_FILE.fullmatch(file.name) and text.has_tests) or folder.includes(file)
    }


def _is_foreign(path: File) -> bool:
    if path.name in ("build", "dist") and any((path.parent / mark).exists() for mark in _ROOT_MARKS):
        return not (path / "__init__.py").exists()
    return path.name in ("test", "tests", "conftest.py")


def _text(file: File, folder: Folder, kept: SourceCache) -> Text:
    data = folder.bytes_of(file)
    try:
        return kept.text(str(file).removeprefix(str(folder.path)), data)
    except (SyntaxError, ValueError) as error:
        raise InvalidInput(f"cannot read {folder.tree.shown(file)}: {str(error).lower()}") from None


def module_names(
    texts: dict[File, Text], folder: File, roots: Collection[File], tree: Tree
) -> dict[File, list[str]]:
    """The names that each file may have, with the one that it most likely has first."""

    @cache
    def holds(place: File, *names: str) -> bool:
        return tree.holds(place.joinpath(*names))

    @cache
    def is_package(place: File) -> bool:
        """The top of a repository is none: its name depends on where it was cloned."""
        is_top = (place / ".git").exists() or place == place.parent or not tree.holds(place.parent)
        return holds(place, "__init__.py") and not is_top

    imports = {found for text in texts.values() for found in text.imports}
    imported = {tuple((plain or f"{module}.{name}").split(".")[:2]) for module, name, plain in imports}
    packages = {path[0] for path in imported}
    entered = _entered_packages(texts)
    top = folder
    while is_package(top):
        top = top.parent

    @cache
    def roots_of(place: File) -> tuple[list[File], list[File], list[File], list[File]]:
        """For the modules in a folder. Each list goes from the innermost outwards."""
        above = [root for root in (place, *place.parents) if root.is_relative_to(top) or root in roots]
        possible = [root for root in above if not is_package(root)]
        marked = [r for r in possible if r.name == "src" or any(holds(r, mark) for mark in _ROOT_MARKS)]
        inside = [root for root in possible if not marked or root.is_relative_to(marked[0])]
        return above, possible, marked, inside

    def is_imported(root: File, parts: tuple[str, ...]) -> bool:
        """Where the plain folder `shop/` holds `shop/` and `core/`, to import `shop.core` is a slip."""
        if len(parts) < 2 or parts[:2] not in imported:
            return False
        outer = parts[0]
        is_hidden = holds(root, outer, outer, "__init__.py") and not holds(root, outer, "__init__.py")
        return not (is_hidden and parts[1] != outer and parts[1] in packages)

    def names(file: File) -> list[str]:
        module = file.parent if file.stem == "__init__" else file.with_suffix("")
        above, possible, marked, inside = roots_of(module.parent) if module.name else ([], [], [], [])
        parts = {root: module.parts[len(root.parts) :] for root in above}
        ranked = [
            *(root for root in above if root in roots),
            *(root for root in reversed(possible) if is_imported(root, parts[root])),
            *(root for root in reversed(above) if (root, parts[root][0]) in entered),
            # Django's project folder often has an `__init__.py` that nothing imports.
            *(root for root in above if holds(root, "manage.py") and root not in possible),
            *(root for root in reversed(inside) if holds(root, parts[root][0], "__init__.py")),
            *marked,
            *reversed(above),
        ]
        named = (".".join(parts[root]) for root in ranked if root in possible or root == ranked[0])
        return list(dict.fromkeys(named)) or [file.stem]

    return {file: names(file) for file in texts}


def _entered_packages(texts: dict[File, Text]) -> set[tuple[File, str]]:
    """Each folder and the package in it that an import starts at, though the folder may be a package too.

    A library may have the same path, so the file must define the name that is taken from it.
    """
    by_stem: dict[str, list[File]] = {}
    taken: dict[str, list[tuple[File, str]]] = {}
    for file, text in texts.items():
        by_stem.setdefault(file.stem, []).append(file)
        for module, name, _ in text.imports:
            if name:
                taken.setdefault(module, []).append((file, name))
    found = set()
    for module, uses in taken.items():
        parts = tuple(module.split("."))
        if len(parts) < 2 or parts[0] in sys.stdlib_module_names:
            continue
        files = [f for f in by_stem.get(parts[-1], ()) if f.parts[-len(parts) : -1] == parts[:-1]]
        if len(files) == 1:
            names = {name for importer, name in uses if importer is not files[0]}
            if any(f"def {name}(" in texts[files[0]].code for name in names):
                found.add((files[0].parents[len(parts) - 1], parts[0]))
    return found
