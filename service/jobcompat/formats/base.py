"""What a format gives. First fit, witnesses, intent and the field rules are built on this alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path as File
from typing import ClassVar, Self

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.samples import Specimens
from jobcompat.formats.solver.view import View
from jobcompat.values import Json, Path

ReadDocument = Callable[[File], Json]
# The `message` of an old shape, and of a new one.
Messages = tuple[str | None, str | None]


@dataclass(frozen=True)
class Rejected:
    """The real validator or decoder refused a payload, for this reason."""

    reason: str


class Schema(ABC):
    """One schema. Payloads are JSON values in every format, in the writer's names."""

    format: ClassVar[str]
    verbatim: ClassVar[bool] = False
    """Whether a worker gets the very payload that was written: nothing renamed, dropped or filled in."""

    dispatches: ClassVar[bool] = True
    """Whether a worker can have several shapes of this format. A function has one signature."""

    rivals: ClassVar[str] = ""
    """The mainstream libraries that read some schemas otherwise than the one in `deliver` does."""

    observed: t.Term = t.FALSE
    """Payloads that producers were seen to send, even where the rest is only assumed."""

    declared: t.Term
    """The payloads that the schema allows, as it is written."""

    @abstractmethod
    def __init__(self, source: Json, message: str | None = None) -> None:
        """Raises InvalidInput. Opens no file and no URL."""

    @classmethod
    def is_path(cls, text: str) -> bool:
        """Whether a text in the place of a schema names a file, and is not a schema itself."""
        return True

    @staticmethod
    @abstractmethod
    def bundle(source: Json | File, beside: File, read: ReadDocument) -> Json:
        """A schema, or the one in a file, with the local files that it refers to inlined."""

    @staticmethod
    @abstractmethod
    def without_notes(source: Json, /) -> Json:
        """A schema that reads just the same, less its comments, examples and the like."""

    @property
    def sends(self) -> t.Term:
        """The payloads that a producer with this schema puts on the queue."""
        return self.declared

    @cached_property
    def specimens(self) -> Specimens:
        return Specimens(self.sends)

    @property
    def delivered(self) -> t.Term:
        """The schema of what `deliver` gives."""
        return self.declared

    @abstractmethod
    def takes(self, writer: Self) -> t.Term:
        """Which of the writer's payloads this schema reads, with notes on what it makes of them."""

    @abstractmethod
    def deliver(self, payload: Json, writer: Self) -> Json | Rejected:
        """What a worker with this schema gets, through the real codec."""

    def extends(self, writer: Self) -> bool:
        """A short way: True only if this has all that the writer has, unchanged, and needs nothing more."""
        return False

    @property
    def rival(self) -> Self:
        """This schema as `rivals` read it. A pair must be safe in both readings."""
        return self

    def is_disputed(self, writer: Self) -> bool:
        """Whether `rivals` may make something else of this pair."""
        return False

    def load_failure(self) -> str | None:
        """Why a library cannot load this schema at all."""
        return None

    def admit(self, example: Json) -> Json:
        """An example as it would be on the queue. Raises InvalidInput where it does not fit."""
        return example

    def native(self, payload: Json) -> object:
        """A payload as the format's own library takes it."""
        return payload

    def origins(self, path: Path, writer: Self) -> list[Path]:
        """The places in the writer's payload that this schema's `path` may be read from, if known."""
        if self.verbatim:
            return [path]
        view, steps = View.of(self.takes(writer)), []
        for step in path:
            renamed = (
                n for n in view.names if any(to.name == step for _, to in view.child(n).each(t.ReadAs))
            )
            is_map = not view.each(t.Props) and view.each(t.Each)
            is_entry = view.each(t.Items) if isinstance(step, int) else is_map
            source = step if is_entry else next(renamed, None)
            if source is None or not all(note.addressable for _, note in view.each(t.Converted)):
                return []
            steps.append(source)
            view = view.child(source if isinstance(source, str) else 0)
        return [tuple(steps)]

    def as_read(self, path: Path, writer: Self) -> Path:
        """A place in the writer's payload, in this schema's names."""
        view, steps = View.of(self.takes(writer)), []
        for step in path:
            view = view.child(step)
            steps.append(next((note.name for _, note in view.each(t.ReadAs)), step))
        return tuple(steps)

    @classmethod
    def reading_both(cls, old: Json, new: Json, messages: Messages) -> Iterator[Json]:
        """For a plan: schemas that may read the payloads of two others, with all their fields."""
        return iter(())

    @staticmethod
    def only_newer(old: Json, new: Json) -> Iterator[Json]:
        """For a plan: schemas that may take the payloads of `new`, and leave those of `old` to another."""
        return iter(())

    @staticmethod
    def without_omissions(old: Json, new: Json) -> Iterator[Json]:
        """For a plan: `old`, but never leaving out a field whose default `new` changes."""
        return iter(())

    def proves(self, writer: Self) -> bool:
        """A second opinion where the search gives up: True only if this schema takes every payload."""
        return False

    def slips(self) -> list[tuple[Path, str]]:
        """The keywords that look misspelt, or are ignored, each with the reason."""
        return []
