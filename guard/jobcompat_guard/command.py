"""Lists the parked jobs, or sends them again."""

from __future__ import annotations

import argparse
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

_TARGETS = "a Celery app, a Dramatiq or Taskiq broker, an RQ queue, a Huey instance, or arq's worker settings"
_FRAMEWORKS = {"celery", "dramatiq", "rq", "huey", "taskiq"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="jobcompat-guard", description=__doc__)
    parser.add_argument("action", choices=["list", "send"])
    parser.add_argument("app", metavar="MODULE:NAME", help=_TARGETS)
    parser.add_argument("--job", metavar="ID", help="only the jobs of this task, or the one job with this id")
    options = parser.parse_args()

    sys.path.insert(0, str(Path.cwd()))
    try:
        if os.environ.get("DJANGO_SETTINGS_MODULE"):
            import_module("django").setup()
        app = pkgutil.resolve_name(options.app)
    except (ImportError, AttributeError, ValueError) as error:
        parser.error(f"cannot load {options.app}: {error}")
    if not (framework := _framework_of(app)):
        parser.error(f"{options.app} is not {_TARGETS}")

    count = 0
    for job, send in import_module(f"jobcompat_guard.{framework}").parked_jobs(app):
        if options.job in (None, job.name, job.id):
            if options.action == "send":
                send()
            print(*(text if text.isprintable() else ascii(text) for text in map(str, job)), sep="\t")
            count += 1
    print(f"{count} {'sent again' if options.action == 'send' else 'parked'}", file=sys.stderr)


def _framework_of(app: Any) -> str | None:
    if getattr(app, "__module__", "") == "django_rq.queues":
        return "rq"
    settings = app if isinstance(app, dict) else getattr(app, "__dict__", {})
    packages = (cls.__module__.partition(".")[0] for cls in type(app).__mro__)
    is_arq = "functions" in settings or "cron_jobs" in settings
    return next((name for name in packages if name in _FRAMEWORKS), "arq" if is_arq else None)
