"""An app's files as syntax trees and sections, with the Ruby that its schedules have as text."""

import re
from collections.abc import Iterator
from pathlib import Path as File
from typing import Final

from jobcompat.contracts.documents import Malformed
from jobcompat.extract.language import Folder
from jobcompat.extract.model import Remark
from jobcompat.extract.ruby.analysis.syntax import SourceFile, call_named_by, text_of
from jobcompat.extract.ruby.documents import Section, sections_of
from jobcompat.extract.ruby.files import document_files, ruby_files

KEYS_FOR_JOBS: Final = r"\b(?:queues|cron|schedule|every|max_retries):"  # In YAML.


class Sources:
    """A file is parsed again only when it differs from that of the reading before."""

    def __init__(self) -> None:
        self._kept: dict[tuple[File, bytes], SourceFile] = {}

    def code(self, folder: Folder) -> list[SourceFile]:
        kept, self._kept = self._kept, {}
        for path, code in ruby_files(folder).items():
            key = path.relative_to(folder.path), code
            file = self._kept[key] = kept.get(key) or SourceFile(path, code)
            file.path = path
        return list(self._kept.values())


def sections_in(folder: Folder, remarks: list[Remark]) -> Iterator[Section]:
    for file, data in document_files(folder).items():
        try:
            yield from sections_of(file, data) if re.search(KEYS_FOR_JOBS, data.decode()) else ()
        except Malformed as error:
            message = f"any schedules and queues in this file are not read: {error}"
            remarks.append(Remark(folder.tree.location(file, error.line), message))


def scheduled_code(files: list[SourceFile], sections: list[Section]) -> Iterator[SourceFile]:
    """That of `runner "…"` in config/schedule.rb, and of `command:` in YAML, each at its line."""
    for file in (each for each in files if each.path.name == "schedule.rb"):
        for call in filter(None, map(call_named_by, file.mentions("runner"))):
            if call.arguments and (code := text_of(call.arguments[0])):
                yield _at_line(file.path, call.line, code)
    for section in sections:
        if "schedule" in section.entries and (code := section.text("command")):
            yield _at_line(section.file, section.entries["command"].line, code)


def _at_line(path: File, line: int, code: str) -> SourceFile:
    return SourceFile(path, ("\n" * (line - 1) + code).encode(errors="replace"))


def syntax_errors(folder: Folder, files: list[SourceFile], signs: re.Pattern[str]) -> Iterator[Remark]:
    """The first in each file that may have to do with jobs."""
    for file in files:
        if file.root.has_error and signs.search(file.code.decode()):
            node = file.root
            while node.kind != "ERROR" and (inner := next((c for c in node.children if c.has_error), None)):
                node = inner
            message = "this does not parse as Ruby, so a task or a call here may be missed"
            yield Remark(folder.tree.location(file.path, node.line), message, hides_tasks=True)
