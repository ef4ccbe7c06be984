"""Which files of a folder are the app's TypeScript and JavaScript."""

import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path as File
from typing import Final

from jobcompat.extract.language import Folder

SUFFIXES: Final = (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx")
# Prisma's schema, the versions in pnpm's catalog, and the commands that start the app.
_NAMES = (".prisma", "pnpm-workspace.yaml", "Dockerfile", "Procfile", "compose.yml", "compose.yaml")
# A git tree looks for them in lower case.
OTHERS: Final = tuple(sorted({*_NAMES, *map(str.lower, _NAMES)}))
WIDE: Final = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MANIFEST = re.compile(r"package\.json|[tj]sconfig.*\.json")
_IMPORTED_JSON = re.compile(rb"""(?:from|require\()\s*["'][^"'\n]*/([\w.-]+\.json)["']""")
_TESTS = re.compile(r"tests?|__tests__|__mocks__|e2e|.*[.-](?:test|spec|stories|min)\.[cm]?[jt]sx?")
_LONGEST_LINE = 500  # On average.
_BUILDS = ("dist", "build", "out", "coverage")


def scripts(folder: Folder) -> Iterator[File]:
    return folder.files(SUFFIXES, _is_foreign)


def documents(folder: Folder, codes: Iterable[bytes]) -> Iterator[File]:
    """The JSON that says where imports lead, that which these scripts import, and the `OTHERS`."""
    naming = (code for code in codes if b".json" in code)
    imported = {name.decode() for code in naming for name in _IMPORTED_JSON.findall(code)}
    for file in folder.files((".json", *OTHERS), _is_foreign):
        if _MANIFEST.fullmatch(file.name) or file.name in imported or file.name.endswith(OTHERS):
            yield file


def _is_foreign(path: File) -> bool:
    """Within the sources, the name of a build is only a name."""
    return bool(_TESTS.fullmatch(path.name)) or (path.name in _BUILDS and "src" not in path.parts[-4:])


def is_bundle(code: bytes) -> bool:
    """What a minifier writes has few lines."""
    return len(code) > _LONGEST_LINE * (code.count(b"\n") + 10)


def text_of(data: bytes) -> str:
    return data.decode("utf-16" if data.startswith(WIDE) else "utf-8-sig", errors="replace")
