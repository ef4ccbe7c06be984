"""A folder for each framework: `source.py` finds its tasks and callers, `messages.py` decodes its jobs."""

from importlib import import_module
from typing import Final

from jobcompat.frameworks.base import Framework

_FOLDERS: Final = ("celery", "dramatiq", "bullmq")
FRAMEWORKS: Final[dict[str, Framework]] = {
    name: import_module(f"{__name__}.{name}").FRAMEWORK for name in _FOLDERS
}
SCANNABLE: Final = [name for name, framework in FRAMEWORKS.items() if framework.has("messages")]
