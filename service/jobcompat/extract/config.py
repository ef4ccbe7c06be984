"""An app's settings: `[tool.jobcompat]` in pyproject.toml, or jobcompat.toml."""

import tomllib
from pathlib import Path as File
from typing import Annotated, Any, Final

import msgspec
from msgspec.structs import replace

from jobcompat.checks.history.settings import Retention
from jobcompat.contracts.model import Example, Name, Rollout
from jobcompat.contracts.parser import parse
from jobcompat.contracts.sources import Tree
from jobcompat.errors import InvalidInput, inside

OWN_FILE: Final = "jobcompat.toml"
_SHARED_FILE: Final = "pyproject.toml"
SETTINGS_FILES: Final = (OWN_FILE, _SHARED_FILE)
# An argument, by its position or its keyword.
Slot = Annotated[int, msgspec.Meta(ge=0)] | str


class _Table(msgspec.Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    pass


class Decorator(_Table, frozen=True):
    """With a `framework` it makes a task. `name`, `queue` and `schedule` are keywords that it takes."""

    framework: str | None = None
    name: str | None = None
    queue: str | None = None
    schedule: str | None = None
    id: str | None = None
    injects: tuple[str, ...] = ()


class Wrapper(_Table, frozen=True):
    """Without `args` and `kwargs`, the job gets what follows `job`, apart from `options`."""

    job: Slot = 0
    args: Slot | None = None
    kwargs: Slot | None = None
    options: tuple[str, ...] = ()


class StatedCall(_Table, frozen=True):
    args: Annotated[int, msgspec.Meta(ge=0, le=255)] = 0
    kwargs: tuple[str, ...] = ()


class Overlay(_Table, frozen=True):
    id: Name | None = None
    queue: Name | None = None
    worker_app: Name | None = None
    enqueued: bool = True
    calls: tuple[StatedCall, ...] = ()
    other_calls: bool | None = None
    intent: dict[str, Any] = {}
    examples: tuple[Example, ...] = ()


class ProjectConfig(_Table, frozen=True):
    rollout: Rollout | None = None
    retention: Retention | None = None
    assume_retries: bool = False
    roots: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    decorators: dict[str, Decorator] = {}
    wrappers: dict[str, Wrapper] = {}
    senders: dict[str, tuple[str, ...]] = {}
    queues: dict[str, Name] = {}
    jobs: dict[str, Overlay] = {}

    def overlay(self, id: str, path: str) -> Overlay:
        return self.jobs.get(id) or self.jobs.get(path) or Overlay()

    def with_terms_of(self, later: "ProjectConfig") -> "ProjectConfig":
        """A later release may describe code that this one had too, and its tasks are then no new ones."""
        tables = ("decorators", "wrappers", "senders", "queues")
        return replace(self, **{name: getattr(later, name) | getattr(self, name) for name in tables})


def settings_file(folder: File, tree: Tree) -> File:
    """Where the settings of this folder are, or would go."""
    is_shared = tree.holds(folder / _SHARED_FILE) and not tree.holds(folder / OWN_FILE)
    return folder / (_SHARED_FILE if is_shared else OWN_FILE)


def stated_in(folder: File, tree: Tree) -> ProjectConfig | None:
    own, shared = (_in_file(folder / name, tree) for name in (OWN_FILE, _SHARED_FILE))
    if own and shared:
        raise InvalidInput(
            f"{tree.shown(folder / OWN_FILE)}: {_SHARED_FILE} beside it has [tool.jobcompat] too. Keep one"
        )
    return own or shared


def _in_file(file: File, tree: Tree) -> ProjectConfig | None:
    """jobcompat.toml has the keys at its top, or in the same table as pyproject.toml."""
    if not tree.holds(file) or not file.is_file():
        return None
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        tools = document.get("tool")
        has_table = isinstance(tools, dict) and "jobcompat" in tools
        if file.name == OWN_FILE and not (has_table and len(document) == 1):
            return _parsed(document)
        with inside("tool", "jobcompat"):
            return _parsed(document["tool"]["jobcompat"]) if has_table else None
    except ValueError as error:
        raise InvalidInput(f"{tree.shown(file)}: {error}") from None


def _parsed(table: object) -> ProjectConfig:
    # Entry by entry first, so that an error names the entry.
    kinds = {"decorators": Decorator, "wrappers": Wrapper, "jobs": Overlay, "senders": tuple[str, ...]}
    for key, kind in kinds.items():
        if isinstance(table, dict) and isinstance(table.get(key), dict):
            for name, entry in table[key].items():
                with inside(key, f'"{name}"'):
                    parse(entry, kind)
    return parse(table, ProjectConfig)


def nearest(folder: File, tree: Tree) -> tuple[ProjectConfig | None, File]:
    """The settings in the folder or above it in its repository, and where their paths start."""
    for home in (folder, *folder.parents):
        if settings := stated_in(home, tree):
            return settings, home
        if (home / ".git").exists():
            break
    return None, folder
