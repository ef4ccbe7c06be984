"""Lists the parked jobs, or sends them again."""

from __future__ import annotations

import argparse
import pkgutil
import sys
from importlib import import_module
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(prog="jobcompat-guard", description=__doc__)
    parser.add_argument("action", choices=["list", "send"])
    parser.add_argument("app", metavar="MODULE:NAME", help="the Celery app or the Dramatiq broker")
    parser.add_argument("--job", metavar="ID", help="only the jobs of this task, or the one job with this id")
    options = parser.parse_args()

    sys.path.insert(0, str(Path.cwd()))
    try:
        app = pkgutil.resolve_name(options.app)
    except (ImportError, AttributeError, ValueError) as error:
        parser.error(f"cannot load {options.app}: {error}")
    packages = {cls.__module__.partition(".")[0] for cls in type(app).__mro__} & {"celery", "dramatiq"}
    if not packages:
        parser.error(f"{options.app} is neither a Celery app nor a Dramatiq broker")

    count = 0
    for job, send in import_module(f"jobcompat_guard.{packages.pop()}").parked_jobs(app):
        if options.job in (None, job.name, job.id):
            if options.action == "send":
                send()
            print(*(text if text.isprintable() else ascii(text) for text in map(str, job)), sep="\t")
            count += 1
    print(f"{count} {'sent again' if options.action == 'send' else 'parked'}", file=sys.stderr)
