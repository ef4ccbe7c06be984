"""From a folder of TypeScript or JavaScript to its jobs."""

from collections.abc import Sequence
from typing import Any

from jobcompat.errors import InvalidInput
from jobcompat.extract.config import ProjectConfig
from jobcompat.extract.language import Folder, Found, Reader
from jobcompat.extract.model import Definition
from jobcompat.extract.typescript.files import OTHERS, SUFFIXES, documents, is_bundle, scripts, text_of
from jobcompat.extract.typescript.framework import ScriptFramework
from jobcompat.extract.typescript.process import NodeProcess
from jobcompat.extract.typescript.survey import Survey, found_in


class TypeScriptReader(Reader):
    endings = (*SUFFIXES, *OTHERS, "package.json", "config.json", "config.base.json")

    def __init__(self, frameworks: Sequence[type[ScriptFramework]]) -> None:
        super().__init__(frameworks)
        self._process: NodeProcess | None = None
        self._sent: dict[str, bytes] = {}  # The files that the process has.

    def shows_in(self, folder: Folder) -> bool:
        codes = map(folder.bytes_of, scripts(folder))
        return any(framework.shows_in(code) for code in codes for framework in self.frameworks)

    def read(self, folder: Folder) -> Found:
        _refuse_wrappers(folder)
        node = self._node()
        codes = {file: folder.bytes_of(file) for file in scripts(folder)}
        files = codes | {file: folder.bytes_of(file) for file in documents(folder, codes.values())}
        contents = {file.relative_to(folder.path).as_posix(): data for file, data in files.items()}
        contents = {name: data for name, data in contents.items() if not is_bundle(data)}
        changed = {name: text_of(data) for name, data in contents.items() if self._sent.get(name) != data}
        self._sent = contents
        used = [each for each in self.frameworks if any(map(each.shows_in, contents.values()))]
        urls = [each.script.absolute().as_uri() for each in used]
        return found_in(
            node.ask("read", Survey, changed=changed, names=list(contents), frameworks=urls), folder
        )

    def parts(self, name: str, data: bytes) -> dict[str, list[str]] | None:
        kind: Any = dict[str, list[str]] | None
        found: dict[str, list[str]] | None = self._node().ask("parts", kind, name=name, text=text_of(data))
        return found

    def signs(self, settings: ProjectConfig, jobs: Sequence[Definition]) -> list[str]:
        return [framework.signs for framework in self.frameworks]

    def _node(self) -> NodeProcess:
        if not self._process or not self._process.is_running:
            self._process, self._sent = NodeProcess(), {}
        return self._process


def _refuse_wrappers(folder: Folder) -> None:
    """Beside code in another language, they are for that."""
    if folder.settings.wrappers and not any(folder.files((".py", ".rb"), is_foreign=lambda _: False)):
        raise InvalidInput(
            "the setting `wrappers` is not for TypeScript or JavaScript, where your own wrappers are "
            'followed without it. Remove it. For calls through a library, set `jobs."ID".other-calls = true`'
        )


READER = TypeScriptReader
