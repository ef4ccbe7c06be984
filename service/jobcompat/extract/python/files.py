"""Which files are the app's, and the names under which Python imports them."""

import re
import sys
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cache, partial
from importlib.util import decode_source
from pathlib import Path as File

from jobcompat.contracts.files import ENVIRONMENT_MARKS, FOREIGN
from jobcompat.contracts.sources import Tree
from jobcompat.errors import InvalidInput
from jobcompat.extract.config import ProjectConfig

_ROOT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py")
_TEST_FILE = re.compile(r"test_.*|.*_tests?\.py|tests?\.py")
_TESTING = re.compile(r"^\s*(?:(?:async )?def test|class \w*Test|(?:from|import) (?:pytest|unittest))", re.M)
_IMPORT = re.compile(r"^\s*(?:from ([\w.]+) import[\s(]+(\w*)|import ([\w.]+))", re.M)


def python_files(folder: File, settings: ProjectConfig, home: File, tree: Tree) -> dict[File, str]:
    """The text of each. Paths in the settings start at `home`."""

    def listed(path: File, patterns: tuple[str, ...]) -> bool:
        name = path.relative_to(home).as_posix()
        folders = (pattern.removeprefix("./").rstrip("/") for pattern in patterns)
        return any(fnmatchcase(f"{name}/", f"{each}/*") for each in folders)

    def below(current: File, is_tests: bool) -> Iterator[tuple[File, str]]:
        for entry in sorted(current.iterdir()):
            if entry.name.startswith(".") or listed(entry, settings.exclude):
                continue
            if entry.is_dir():
                if _is_ours(entry) and not _is_second_name(entry, folder):
                    yield from below(entry, is_tests or entry.name in ("test", "tests"))
            elif entry.suffix == ".py":
                wanted = listed(entry, settings.include)
                if wanted or not (is_tests or entry.name == "conftest.py"):
                    text = _text(entry, tree)
                    if wanted or not (_TEST_FILE.fullmatch(entry.name) and _TESTING.search(text)):
                        yield entry, text

    tree.gather(folder, (".py", *_ROOT_MARKS))
    return dict(below(folder, False))


def _is_ours(folder: File) -> bool:
    if folder.name in FOREIGN or any((folder / mark).exists() for mark in ENVIRONMENT_MARKS):
        return False
    is_built = folder.name in ("build", "dist") and any((folder.parent / m).exists() for m in _ROOT_MARKS)
    return not is_built or (folder / "__init__.py").exists()


def _is_second_name(entry: File, top: File) -> bool:
    """A link to a folder that is read anyway, or that it is in."""
    if not entry.is_symlink():
        return False
    ways = (way.resolve() for way in entry.parents)
    target = entry.resolve()
    return target.is_relative_to(top.resolve()) or any(way.is_relative_to(target) for way in ways)


def _text(file: File, tree: Tree) -> str:
    try:
        return decode_source(file.read_bytes())
    except (OSError, SyntaxError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else None
        raise InvalidInput(f"cannot read {tree.shown(file)}: {(cause or str(error)).lower()}") from None


def module_names(
    texts: dict[File, str], folder: File, roots: Collection[File], tree: Tree
) -> dict[File, list[str]]:
    """The names that each file may have, with the one that it most likely has first."""
    holds = cache(partial(_holds, tree))

    @cache
    def is_package(place: File) -> bool:
        """The top of a repository is none: its name depends on where it was cloned."""
        is_top = (place / ".git").exists() or place == place.parent or not tree.holds(place.parent)
        return holds(place, "__init__.py") and not is_top

    imports = (found for text in texts.values() for found in _IMPORT.findall(text))
    imported = {tuple((plain or f"{module}.{name}").split(".")[:2]) for module, name, plain in imports}
    entered = _entered_packages(texts)
    top = folder
    while is_package(top):
        top = top.parent

    def names(file: File) -> list[str]:
        module = file.parent if file.stem == "__init__" else file.with_suffix("")
        above = [root for root in module.parents if root.is_relative_to(top) or root in roots]
        parts = {root: module.relative_to(root).parts for root in above}
        # From the innermost outwards, as are the other lists.
        possible = [root for root in above if not is_package(root)]
        marked = [r for r in possible if r.name == "src" or any(holds(r, mark) for mark in _ROOT_MARKS)]
        inside = [root for root in possible if not marked or root.is_relative_to(marked[0])]
        ranked = [
            *(root for root in above if root in roots),
            *(root for root in reversed(possible) if len(parts[root]) > 1 and parts[root][:2] in imported),
            *(root for root in reversed(above) if (root, parts[root][0]) in entered),
            # Django's project folder often has an `__init__.py` that nothing imports.
            *(root for root in above if holds(root, "manage.py") and root not in possible),
            *(root for root in reversed(inside) if holds(root / parts[root][0], "__init__.py")),
            *marked,
            *reversed(above),
        ]
        named = (".".join(parts[root]) for root in ranked if root in possible or root == ranked[0])
        return list(dict.fromkeys(named)) or [file.stem]

    return {file: names(file) for file in texts}


def _entered_packages(texts: dict[File, str]) -> set[tuple[File, str]]:
    """Each folder and the package in it that an import starts at, though the folder may be a package too.

    A library may have the same path, so the file must define the name that is taken from it.
    """
    by_stem: dict[str, list[File]] = {}
    for file in texts:
        by_stem.setdefault(file.stem, []).append(file)
    found = set()
    for importer, text in texts.items():
        for module, name, _ in _IMPORT.findall(text):
            parts = tuple(module.split("."))
            if len(parts) < 2 or not name or parts[0] in sys.stdlib_module_names:
                continue
            files = [f for f in by_stem.get(parts[-1], ()) if f.parent.parts[1 - len(parts) :] == parts[:-1]]
            if len(files) == 1 and files[0] != importer and f"def {name}(" in texts[files[0]]:
                found.add((files[0].parents[len(parts) - 1], parts[0]))
    return found


def _holds(tree: Tree, folder: File, name: str) -> bool:
    return tree.holds(folder / name)
