"""The guard goes into users' production, so it brings nothing with it."""

import subprocess
import sys
from email import message_from_bytes
from zipfile import ZipFile

import pytest

from guard.fleets import GUARD
from jobcompat_guard import command


def test_the_wheel_has_the_whole_package_and_no_dependency(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=GUARD, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    about = {name.rpartition("/")[2]: data for name, data in files.items() if ".dist-info/" in name}
    metadata = message_from_bytes(about["METADATA"])
    assert (metadata["Requires-Dist"], metadata["Requires-Python"]) == (None, ">=3.9")
    assert b"jobcompat-guard = jobcompat_guard.command:main" in about["entry_points.txt"]
    modules = {path.relative_to(GUARD).as_posix() for path in GUARD.glob("jobcompat_guard/**/*.py")}
    assert {name for name in files if ".dist-info/" not in name} == {*modules, "jobcompat_guard/py.typed"}


@pytest.mark.parametrize(
    ("app", "complaint"), [("json:nothing", "cannot load"), ("json:dumps", "is not a Celery app")]
)
def test_the_command_says_what_is_wrong_with_an_app(app, complaint, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["jobcompat-guard", "list", app])
    monkeypatch.setattr(sys, "path", [*sys.path])
    with pytest.raises(SystemExit, match="2"):
        command.main()
    assert complaint in capsys.readouterr().err
