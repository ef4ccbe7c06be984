"""Installing requirements into a folder of their own, with pip and the user's settings for it."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def install(requirements: list[str], folder: Path) -> None:
    """The folder appears whole or not at all, also when a run is killed or two run at once."""
    folder.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        listed, target = Path(scratch, "requirements.txt"), Path(scratch, "target")
        listed.write_text("\n".join(requirements), encoding="utf-8")
        pip = [sys.executable, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        # Python compiles the few modules that are used, which saves time and room.
        options = ["--no-deps", "--require-hashes", "--no-compile", "--no-user"]
        command = [*pip, *options, f"--requirement={listed}", f"--target={target}"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise OSError(f"pip failed. It needs to reach a package index.\n{done.stderr.strip()}")
        try:
            target.rename(folder)
        except OSError:
            if not folder.exists():
                raise
