"""Protobuf: proto2, proto3 and editions, judged by what the bytes decode to."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path as File
from typing import Self

from google.protobuf import message_factory
from google.protobuf.message import DecodeError, Message

from jobcompat.formats.base import Messages, ReadDocument, Rejected, Schema
from jobcompat.formats.protobuf import payloads, terms, transitions
from jobcompat.formats.protobuf.bundle import bundle, without_comments
from jobcompat.formats.protobuf.compiler import compile_source, pick_message
from jobcompat.formats.protobuf.outlines import Outline
from jobcompat.formats.solver import terms as t
from jobcompat.values import Json, digest


class Protobuf(Schema):
    format = "protobuf"
    without_notes = staticmethod(without_comments)

    def __init__(self, source: Json, message: str | None = None) -> None:
        self._message = pick_message(compile_source(source), message)
        self._digest = digest(source)
        self.declared = terms.sent(self._message, self._digest)

    @cached_property
    def _class(self) -> type[Message]:
        return message_factory.GetMessageClass(self._message)

    @classmethod
    def is_path(cls, text: str) -> bool:
        return "{" not in text and ";" not in text

    @staticmethod
    def bundle(source: Json | File, beside: File, read: ReadDocument) -> Json:
        return bundle(source, beside)

    def takes(self, writer: Self) -> t.Term:
        return terms.taken(writer._message, self._message, (writer._digest, self._digest))

    def extends(self, writer: Self) -> bool:
        return self._outline.extends(writer._outline)

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._message)

    def deliver(self, payload: Json, writer: Self) -> Json | Rejected:
        written = writer._class()
        payloads.fill(written, payload)
        try:
            message = self._class.FromString(written.SerializeToString(deterministic=True))
        except DecodeError as error:
            return Rejected(str(error))
        # Python's decoder leaves this check to its caller. Those of other languages make it themselves.
        missing: list[str] = []
        if not message.IsInitialized(missing):  # type: ignore[call-arg]
            return Rejected(f"required fields are missing: {', '.join(missing)}")
        return payloads.read(message)

    @classmethod
    def reading_both(cls, old: Json, new: Json, messages: Messages) -> Iterator[Json]:
        return transitions.merged(old, new, cls(old, messages[0])._message, cls(new, messages[1])._message)

    def admit(self, example: Json) -> Json:
        return payloads.on_the_wire(example, self._message)
