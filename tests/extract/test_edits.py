"""Edits of a task and its callers. In the files of `edits/`, `«old¦new»` marks what differs."""

import re
from pathlib import Path

import pytest

from marked_edits import NEW, OLD, side_of

CASES = [
    pytest.param(verdict, source, id=f"{file.stem}: {name}")
    for file in sorted((Path(__file__).parent / "edits").glob("*.txt"))
    for verdict, name, source in re.findall(
        r"^## (\w+): ([^\n]+)\n(.*?)(?=^## |\Z)", file.read_text(encoding="utf-8"), re.M | re.S
    )
]


@pytest.mark.parametrize(("verdict", "source"), CASES)
def test_an_edit_gets_its_verdict(app, verdict, source):
    def release(side):
        text = side_of(source, side)
        tasks, *files = re.split(r"^# file: (.*)\n", text, flags=re.M)
        return app(f"import json\n{tasks}", **dict(zip(files[::2], files[1::2], strict=True)))

    old, new = release(OLD), release(NEW)
    assert ("refused" if new.errors_after(old) else "passes") == verdict
    assert not new.errors_after(new)
