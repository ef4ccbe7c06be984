"""What jobcompat knows of a job framework."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any


@dataclass(frozen=True)
class Framework:
    """`name` is also that of its folder. Its parts are slow to import, so each waits until asked for."""

    name: str
    title: str

    def part(self, module: str, name: str) -> Any:
        """`name` in that module of its folder, or None where the framework has no such part."""
        path = f"{__package__}.{self.name}.{module}"
        return getattr(import_module(path), name) if find_spec(path) else None
