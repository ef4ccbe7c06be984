"""Which of an app's migrations ran long ago, and send no more jobs."""

import re
from contextlib import suppress
from datetime import date, timedelta

from jobcompat.extract.ruby.analysis.syntax import SourceFile

# The name has the day on which a migration was written, and its branch may have been merged months later.
_LONG_AGO = timedelta(days=180)


class Migrations:
    def __init__(self, files: list[SourceFile]) -> None:
        self._days = {file: day for file in files if (day := _day_of(file))}
        self._latest = max(self._days.values(), default=date.min)

    def is_old(self, file: SourceFile) -> bool:
        return file in self._days and self._latest - self._days[file] > _LONG_AGO


def _day_of(file: SourceFile) -> date | None:
    if file.path.parent.parent.name == "db" and (stamp := re.match(r"(\d{8})\d{6}_", file.path.name)):
        with suppress(ValueError):
            return date.fromisoformat(stamp[1])
    return None
