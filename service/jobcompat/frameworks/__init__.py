"""A folder for each framework: `source.py` finds its tasks and callers, `messages.py` decodes its jobs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Final

from jobcompat.frameworks.base import LANGUAGES, Framework

if TYPE_CHECKING:
    from jobcompat.extract.language import Reader

_FOLDERS: Final = (
    *("celery", "dramatiq", "huey", "arq", "rq", "taskiq", "procrastinate", "django_tasks", "temporal"),
    *("sidekiq", "active_job", "bullmq", "pg_boss"),
)
FRAMEWORKS: Final[dict[str, Framework]] = {
    name: import_module(f"{__name__}.{name}").FRAMEWORK for name in _FOLDERS
}
SCANNABLE: Final = [name for name, framework in FRAMEWORKS.items() if framework.has("messages")]
SOURCE_SUFFIXES: Final = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)


def sources(language: str = "python") -> list[Any]:
    """The class in each `source.py`. This imports the reader of that language, which is slow."""
    found = (each.part("source", "Source") for each in FRAMEWORKS.values() if each.language.name == language)
    return list(filter(None, found))


def new_reader(language: str) -> "Reader | None":
    if not (frameworks := sources(language)):
        return None
    reader: Reader = import_module(f"jobcompat.extract.{language}.reader").READER(frameworks)
    return reader
