"""JSON Schema, drafts 4 to 2020-12."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

from jobcompat.errors import InvalidInput
from jobcompat.formats import validator
from jobcompat.formats.base import Messages, Rejected, Schema
from jobcompat.formats.jsonschema import transitions
from jobcompat.formats.jsonschema.ajv import as_ajv_reads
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
    rivals = "ajv"
    bundle = staticmethod(bundle)
    without_notes = staticmethod(without_notes)
    only_newer = staticmethod(transitions.only_newer)
    without_omissions = staticmethod(transitions.without_omissions)

    def __init__(self, source: Json, message: str | None = None, literal: bool = False) -> None:
        self._literal = literal
        self._source, self._draft, self._validator = compiled(source, literal)
        self._document = Document(self._source, self._draft)
        self._document.check_references()
        self.declared = Lowering(self._document, literal).root()

    @cached_property
    def sends(self) -> t.Term:
        return self.declared if self._literal else t.all_of(self.declared, closed(self.declared))

    def takes(self, writer: Self) -> t.Term:
        return self.declared

    def deliver(self, payload: Json, writer: Self) -> Json | Rejected:
        objection = self._validator.objection(payload)
        return payload if objection is None else Rejected(str(objection))

    @cached_property
    def rival(self) -> Self:
        try:
            source = None if self._literal else as_ajv_reads(self._document)
            return self if source is None else type(self)(source)
        except InvalidInput:
            return self  # ajv cannot load it either, so no worker reads it with ajv.

    def is_disputed(self, writer: Self) -> bool:
        return self.rival is not self or writer.rival is not writer

    def admit(self, example: Json) -> Json:
        if objection := self._validator.objection(example):
            raise objection
        return example

    @classmethod
    def reading_both(cls, old: Json, new: Json, messages: Messages) -> Iterator[Json]:
        yield transitions.merged(old, new)

    def proves(self, writer: Self) -> bool:
        # The library is asked literally, so it can vouch for no reader that has a `format`.
        comparable = self._literal or b'"format":' not in self._document.text
        same_draft = self._draft == writer._draft
        return comparable and same_draft and validator.proves(writer._source, self._source, self._draft)

    def slips(self) -> list[tuple[Path, str]]:
        return self._slips

    @cached_property
    def _slips(self) -> list[tuple[Path, str]]:
        return list(slips(self._source, self._draft))
