"""JSON Schema, drafts 4 to 2020-12."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path as File
from typing import Self

from jobcompat.formats import validator
from jobcompat.formats.base import ReadDocument, Rejected, Schema
from jobcompat.formats.jsonschema import transitions
from jobcompat.formats.jsonschema.bundle import bundle
from jobcompat.formats.jsonschema.closure import closed
from jobcompat.formats.jsonschema.dialect import compiled
from jobcompat.formats.jsonschema.keywords import slips, without_notes
from jobcompat.formats.jsonschema.references import Document
from jobcompat.formats.jsonschema.terms import Lowering
from jobcompat.formats.solver import terms as t
from jobcompat.values import Json, Path


class JsonSchema(Schema):
    """`literal` reads it as the specification does: objects are open, and `format` is a note."""

    format = "jsonschema"
    verbatim = True

    def __init__(self, source: Json, message: str | None = None, literal: bool = False) -> None:
        self._literal = literal
        self._source, self._draft, self._validator = compiled(source, literal)
        self._document = Document(self._source, self._draft)
        self._document.check_references()
        self.declared = Lowering(self._document, literal).root()

    @classmethod
    def bundle(cls, source: Json | File, beside: File, read: ReadDocument) -> Json:
        return bundle(source, beside, read)

    @classmethod
    def without_notes(cls, source: Json) -> Json:
        return without_notes(source)

    @cached_property
    def sends(self) -> t.Term:
        return self.declared if self._literal else t.all_of(self.declared, closed(self.declared))

    def takes(self, writer: Self) -> t.Term:
        return self.declared

    def deliver(self, payload: Json, writer: Self) -> Json | Rejected:
        objection = self._validator.objection(payload)
        return payload if objection is None else Rejected(str(objection))

    def admit(self, example: Json) -> Json:
        if objection := self._validator.objection(example):
            raise objection
        return example

    @classmethod
    def reading_both(
        cls, old: Json, new: Json, old_message: str | None, new_message: str | None
    ) -> Iterator[Json]:
        yield transitions.merged(old, new)

    @classmethod
    def only_newer(cls, old: Json, new: Json) -> Iterator[Json]:
        return transitions.only_newer(old, new)

    @classmethod
    def without_omissions(cls, old: Json, new: Json) -> Iterator[Json]:
        return transitions.without_omissions(old, new)

    def proves(self, writer: Self) -> bool:
        # The library is asked literally, so it can vouch for no reader that has a `format`.
        comparable = self._literal or b'"format":' not in self._document.text
        return (
            comparable
            and self._draft == writer._draft
            and validator.proves(writer._source, self._source, self._draft)
        )

    def slips(self) -> list[tuple[Path, str]]:
        return list(slips(self._source, self._draft))
