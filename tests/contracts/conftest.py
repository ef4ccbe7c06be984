import textwrap

import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """`write(name, text)` makes a file in a new working folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return name

    return write
