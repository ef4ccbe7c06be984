"""What one reading of a folder leaves for the next, since most files of two commits are the same."""

from jobcompat.extract.python.analysis.project import Module
from jobcompat.extract.python.texts import Text

# A search among commits goes back and forth.
_VERSIONS = 2


class SourceCache:
    """It holds only what follows from one file's bytes and name. A reading ends the use of the one before."""

    def __init__(self) -> None:
        self.modules: dict[Text, Module] = {}
        self._texts: dict[str, list[Text]] = {}

    def text(self, name: str, data: bytes) -> Text:
        """`name` is the file's within its folder, since two releases lie in different ones."""
        versions = self._texts.setdefault(name, [])
        found = next((text for text in versions if text.data == data), None) or Text(data)
        versions[:] = [found, *(text for text in versions if text is not found)]
        if len(versions) > _VERSIONS and (dropped := self.modules.pop(versions.pop(), None)):
            # Or the first project, which a command never frees, would lead through these to all others.
            del dropped.project
        return found
