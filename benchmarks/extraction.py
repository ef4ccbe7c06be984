"""What reading source costs: uv run benchmarks/extraction.py [--app FOLDER --change FILE] [--history FOLDER]

Each figure is the CPU time of a whole command, with the processes that it starts. `--change` is a file
of the app that gets a comment, and is then put back.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def cpu(*arguments: str | Path, cache: str = "off") -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, command = spent(), (sys.executable, "-m", "jobcompat", *arguments)
    subprocess.run(command, env=os.environ | {"JOBCOMPAT_CACHE": cache}, capture_output=True, check=True)
    return spent() - before


def row(work: str, seconds: float, base: float, beside: str) -> None:
    print(f"| {work} | {seconds:.2f} s | {seconds / base:.2f}x {beside} |", flush=True)


def tasks(count: int, name: str) -> dict[str, str]:
    """Each has a module of its own, and a caller in another. `name` may have a place for its number."""
    files = {}
    for number in range(count):
        task = name.format(number)
        files[f"jobs{number}"] = f"from celery import shared_task\n@shared_task\ndef {task}(id): ...\n"
        files[f"views{number}"] = (
            f"from shop.jobs{number} import {task}\ndef view(id):\n    {task}.delay(id)\n"
        )
    return files


def stars(count: int, are_mutual: bool) -> dict[str, str]:
    """Each module has a task, and calls that of the one before it."""
    files = {}
    for number in range(count):
        imports = "".join(f"from shop.jobs{n} import *\n" for n in range(count if are_mutual else 0))
        before = max(number - 1, 0)
        imports = imports or f"from shop.jobs{before} import task{before}\n"
        task = f"@shared_task\ndef task{number}(id):\n    task{before}.delay(int(id))\n"
        files[f"jobs{number}"] = f"from celery import shared_task\n{imports}{task}"
    return files


def extracted(files: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "shop").mkdir()
        for name, text in (files | {"__init__": ""}).items():
            Path(folder, "shop", f"{name}.py").write_text(text)
        return cpu("extract", folder)


def generated() -> None:
    distinct = extracted(tasks(1000, "run{}"))
    row("1,000 tasks that are all named `run`", extracted(tasks(1000, "run")), distinct, "distinct names")
    row("4,000 of them", extracted(tasks(4000, "run")), distinct, "1,000 distinct names")
    for count in 40, 160:
        mutual, plain = (extracted(stars(count, are_mutual)) for are_mutual in (True, False))
        row(f"{count} modules that all `import *` each other", mutual, plain, "plain imports")


def checks(app: Path, change: Path) -> None:
    one, original = cpu("extract", app), change.read_bytes()
    row("extract", one, one, "itself")
    with tempfile.TemporaryDirectory() as cache:
        try:
            for work, edit in ("check, cold", 1), ("the same again", 1), ("after a further edit", 2):
                change.write_bytes(original + b"# A comment.\n" * edit)
                time.sleep(0.2)
                row(work, cpu("check", app, "--against", "git:HEAD", cache=cache), one, "one extraction")
        finally:
            change.write_bytes(original)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in "--app", "--change", "--history":
        parser.add_argument(option, type=Path)
    given = parser.parse_args()
    print("| Work | CPU | Ratio |\n" + "| --- " * 3 + "|")
    if given.app:
        checks(given.app, given.change)
    elif given.history:
        row("history", cpu("history", given.history), cpu("extract", given.history), "one extraction")
    else:
        generated()


if __name__ == "__main__":
    main()
