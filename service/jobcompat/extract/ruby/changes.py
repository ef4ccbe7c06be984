"""For the replay of a history: the parts of a file."""

from collections.abc import Iterator
from pathlib import Path as File

from jobcompat.extract.ruby.analysis.syntax import METHODS, NAMESPACES, Node, SourceFile
from jobcompat.extract.ruby.files import DOCUMENTS, PROCFILE, TEMPLATES, in_utf8

_DEEPEST = 30


def parts_of(name: str, data: bytes) -> dict[str, list[str]] | None:
    file = SourceFile(File(name), in_utf8(data))
    if name.endswith((*DOCUMENTS, *TEMPLATES, PROCFILE)):
        return {} if "locales" in file.path.parts else {name: file.lines}
    if file.root.has_error:
        return None
    found: dict[str, list[str]] = {}
    for part, lines in _parts(file.root.parts, "", []):
        found.setdefault(part, []).extend(lines)
    return found


def _parts(statements: list[Node], owner: str, header: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each statement of a class comes with the class's header."""
    for node in statements:
        lines, name = node.file.lines[node.line - 1 : node.last_line], node["name"]
        if node.kind in (*NAMESPACES, "singleton_class") and len(header) < _DEEPEST:
            inner = f"{owner}{name.text}." if name else owner
            yield inner, [*header, lines[0]]
            yield from _parts(node.statements, inner, [*header, lines[0]])
        else:
            yield owner + (name.text if name and node.kind in METHODS else lines[0]), [*header, *lines]
