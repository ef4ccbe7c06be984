"""The protocol's words, and its ways to say no."""

from enum import IntEnum
from typing import Annotated, Final, Literal, TypeAlias

from msgspec import Meta, Struct

from jobcompat.contracts.model import NAME, Name
from jobcompat.errors import JobcompatError
from jobcompat.values import Json

SchemaType: TypeAlias = Literal["AVRO", "JSON", "PROTOBUF"]
Level: TypeAlias = Literal[
    "NONE", "BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FORWARD_TRANSITIVE", "FULL", "FULL_TRANSITIVE"
]
Mode: TypeAlias = Literal["READWRITE", "READONLY", "READONLY_OVERRIDE", "IMPORT"]

# Its jobs are the subjects.
SUBJECTS_APP: Final = "confluent"
# Ids and version numbers are signed 32-bit integers in the clients.
LARGEST: Final = 2**31 - 1
LATEST: Final = -1
MOST_REFERENCES: Final = 1000
Number: TypeAlias = Annotated[int, Meta(ge=LATEST, le=LARGEST)]


class Code(IntEnum):
    """The first three digits are the HTTP status."""

    NO_SUBJECT = 40401
    NO_VERSION = 40402
    NO_SCHEMA = 40403
    SUBJECT_DELETED = 40404
    SUBJECT_NOT_DELETED = 40405
    VERSION_DELETED = 40406
    VERSION_NOT_DELETED = 40407
    NO_CONFIG = 40408
    NO_MODE = 40409
    INCOMPATIBLE = 40901
    NOT_SERVED = 422
    BAD_SCHEMA = 42201
    BAD_VERSION = 42202
    BAD_LEVEL = 42203
    BAD_MODE = 42204
    WRONG_MODE = 42205
    REFERENCED = 42206
    ID_TAKEN = 42207
    BAD_SUBJECT = 42208
    RULE_SET = 42210


class Fault(JobcompatError):
    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


# Programs match on the first words of these.
def no_subject(subject: str) -> Fault:
    return Fault(Code.NO_SUBJECT, f"Subject `{subject}` not found in this registry.")


def no_schema(which: object) -> Fault:
    return Fault(Code.NO_SCHEMA, f"Schema {which} not found in this registry.")


def bad_schema(cause: object) -> Fault:
    return Fault(Code.BAD_SCHEMA, f"Invalid schema, since {cause}")


class Reference(Struct, frozen=True, order=True):
    name: Annotated[str, Meta(pattern=NAME, max_length=2000)]
    subject: Name
    version: Number


class Metadata(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    tags: dict[str, list[str]] | None = None
    properties: dict[str, str] | None = None
    sensitive: list[str] | None = None

    def document(self) -> dict[str, Json]:
        return {key: value for key in self.__struct_fields__ if (value := getattr(self, key))}


class Offer(Struct, frozen=True, rename="camel"):
    """A schema as a client sends it. `id`, `guid` and `version` are for an import; below 1 is none."""

    schema: str
    schema_type: SchemaType | None = None
    references: Annotated[tuple[Reference, ...], Meta(max_length=MOST_REFERENCES)] | None = None
    metadata: Metadata | None = None
    id: Number | None = None
    guid: Annotated[str, Meta(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$(?!\n)")] | None = None
    version: Number | None = None

    @property
    def type(self) -> SchemaType:
        return self.schema_type or "AVRO"

    @property
    def wanted_id(self) -> int | None:
        return self.id if self.id and self.id > 0 else None

    @property
    def wanted_version(self) -> int | None:
        return self.version if self.version and self.version > 0 else None


class Stored(Struct, frozen=True):
    """A schema with an id. It never changes."""

    id: int
    guid: str
    type: SchemaType
    text: str
    serialized: str | None
    references: list[Json]
    metadata: Json


class Entry(Struct, frozen=True):
    """One version of a subject."""

    subject: str
    number: int
    deleted: bool
    schema: Stored
