"""`[tool.jobcompat]` in pyproject.toml."""

import tomllib
from pathlib import Path as File
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from jobcompat.checks.history.settings import Retention
from jobcompat.contracts.model import Example, Name, Rollout
from jobcompat.contracts.parser import parse
from jobcompat.contracts.sources import Tree
from jobcompat.errors import InvalidInput, inside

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


def stated_in(folder: File, tree: Tree) -> ProjectConfig | None:
    if not tree.holds(file := folder / "pyproject.toml"):
        return None
    try:
        tools = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool")
        if not isinstance(tools, dict) or "jobcompat" not in tools:
            return None
        with inside("tool", "jobcompat"):
            return _parsed(tools["jobcompat"])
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
