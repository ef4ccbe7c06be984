"""A folder for each framework: `source.py` finds its tasks and callers, `messages.py` decodes its jobs."""

from importlib import import_module
from typing import Any, Final

from jobcompat.frameworks.base import Framework

_FOLDERS: Final = ("celery", "dramatiq", "huey", "arq", "bullmq")
FRAMEWORKS: Final[dict[str, Framework]] = {
    name: import_module(f"{__name__}.{name}").FRAMEWORK for name in _FOLDERS
}
SCANNABLE: Final = [name for name, framework in FRAMEWORKS.items() if framework.has("messages")]


def sources() -> list[Any]:
    """The class in each `source.py`. This imports the reader of source, which is slow."""
    return [
        framework.part("source", "Source") for framework in FRAMEWORKS.values() if framework.has("source")
    ]


def source_titles() -> str:
    *others, last = (framework.title for framework in FRAMEWORKS.values() if framework.has("source"))
    return f"{', '.join(others)} or {last}"
