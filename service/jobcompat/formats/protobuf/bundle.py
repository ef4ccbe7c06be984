"""`.proto` files as text: gathering the local files that one imports, and dropping comments."""

import re
from pathlib import Path as File

from jobcompat.errors import InvalidInput
from jobcompat.formats.protobuf.compiler import IMPORT_NAME, WELL_KNOWN
from jobcompat.values import Json

# Comments and strings are matched too, so that an import within one is passed over.
_IMPORT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\bimport\s*(?:(?:public|weak|option)\s*)?["']([^"'\n]+)["']""",
    re.DOTALL,
)
# Strings are matched too, so that slashes within one stay.
_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//[^\n]*|/\*.*?\*/""", re.DOTALL
)


def bundle(source: Json | File, beside: File) -> Json:
    home = (source if isinstance(source, File) else beside).resolve()
    text = _read(source) if isinstance(source, File) else source
    if not isinstance(text, str):
        return text
    imports: dict[str, str] = {}
    todo = [text]
    while todo:
        for name in imported_by(todo.pop()):
            if name in imports or not IMPORT_NAME.fullmatch(name) or (WELL_KNOWN / name).is_file():
                continue
            # An import is relative to the root of its tree, which is this folder or one above it.
            file = next((folder / name for folder in home.parents if (folder / name).is_file()), None)
            if file is None:
                raise InvalidInput(
                    f"the import `{name}` is neither beside {home.name} nor under a folder above it"
                )
            imports[name] = _read(file)
            todo.append(imports[name])
    return {"source": text, "imports": dict(sorted(imports.items()))} if imports else text


def imported_by(text: str) -> list[str]:
    return [name for name in _IMPORT.findall(text) if name]


def _read(file: File) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InvalidInput(f"cannot read {file.name}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{file.name} is not UTF-8 text") from None


def without_comments(source: Json) -> Json:
    """`source` is a text, or `{source, imports}`."""
    if isinstance(source, dict):
        return {key: without_comments(part) for key, part in source.items()}
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", source)
