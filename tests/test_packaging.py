"""The wheel carries what a checkout keeps outside the package."""

import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]


def test_the_wheel_carries_the_migrations_and_the_schemas(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with ZipFile(wheel) as archive:
        carried = set(archive.namelist())
    kept = {
        f"jobcompat/{file.relative_to(ROOT).as_posix()}"
        for folder in ("migrations", "schemas")
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert {"jobcompat/migrations/env.py", "jobcompat/schemas/contract.schema.json"} <= kept <= carried
    assert {name.split("/")[0] for name in carried if ".dist-info/" not in name} == {"jobcompat"}
