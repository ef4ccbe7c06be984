"""A contract: one job in one release."""

import sys
from functools import cached_property
from typing import Annotated, Any, Final, Literal, TypeAlias

import msgspec
from msgspec import Meta
from msgspec.structs import force_setattr, replace

from jobcompat.formats import FormatName
from jobcompat.values import Json, digest

MOST_SHAPES: Final = 100
MOST_FACTS: Final = 200
MOST_EXAMPLES: Final = 1000
MOST_JOBS: Final = 20_000
ANY_FUNCTION: Final = "*"
# No control characters, and no space at either end: names go into addresses, logs and commands.
NAME = r"^[^\x00-\x20\x7f](?:[^\x00-\x1f\x7f]*[^\x00-\x20\x7f])?$(?!\n)"
Name: TypeAlias = Annotated[str, Meta(pattern=NAME, max_length=255)]
# What stands for a reason in a command to copy, and explains nothing.
PLACEHOLDER: Final = r"\s*(?:WHY|TEXT|REASON|TODO|<[A-Za-z ]*>|\.\.\.)\s*$"
REASON: Final = rf"^(?!{PLACEHOLDER})\s*[^\s\x00][^\x00]*$"
Reason: TypeAlias = Annotated[str, Meta(pattern=REASON, max_length=2000)]
Rollout: TypeAlias = Literal["mixed", "workers-first"]
Reach: TypeAlias = Literal["loaded", "not-loaded", "not-shown", "none"]
Callers: TypeAlias = Literal["none", "itself", "inline", "schedule", "stored-schedule", "unresolved"]
ScheduleStore: TypeAlias = Literal["database", "redbeat"]


class Model(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    """Something that users write: its keys are in camel case, and an unknown one is an error."""


def _intern(model: Model, *fields: str) -> None:
    """msgspec knows a default by identity, so a copy of one would be written out and change the digest."""
    for field in fields:
        force_setattr(model, field, sys.intern(getattr(model, field)))


def _says(description: str, **limits: Any) -> Meta:
    return Meta(description=description, **limits)


class Shape(Model, frozen=True, dict=True):
    """The schema of a payload, with its format, and what such a payload means."""

    schema: Annotated[Any, _says("The schema itself or, in a file, a path relative to that file.")]
    format: Annotated[FormatName, _says("In a file, the schema's suffix gives the default.")] = "jsonschema"
    message: Annotated[Name, _says("The Protobuf message that is the payload.")] | None = None
    intent: Annotated[
        dict[str, str | tuple[str, ...]],
        _says(
            "For each business fact, a CEL expression over `payload`, or equal ones.", max_length=MOST_FACTS
        ),
    ] = {}
    assumed: Annotated[bool, _says("Nobody saw what producers send: older workers only warn.")] = False

    def __post_init__(self) -> None:
        _intern(self, "format")

    @cached_property
    def digest(self) -> str:
        return digest(self)

    @property
    def lists_calls(self) -> bool:
        return self.format == "call" and bool(self.schema.get("calls"))

    def for_workers(self) -> "Shape":
        """As one of `reads`: a worker reads a fact in one way."""
        intent = {fact: cel if isinstance(cel, str) else cel[0] for fact, cel in self.intent.items()}
        return replace(self, intent={**intent}, assumed=False)


class Example(Model, frozen=True):
    """A payload of `input`, with what its producer meant by it."""

    payload: Any
    intent: dict[str, Any] = {}


class Legacy(Model, frozen=True):
    """How the task is configured in a framework that has an older and a newer way."""

    uses_function_target: bool = False
    legacy_jobs_enabled: bool = False
    legacy_keys: tuple[Name, ...] = ()
    new_keys: tuple[Name, ...] = ()


class Contract(Model, frozen=True, dict=True):
    """One task in one release."""

    name: Annotated[Name, _says("The task's name in the source.")]
    id: Annotated[Name, _says("The durable public id: what is on the queue. Default: `name`.")] = ""
    id_source: (
        Annotated[Literal["explicit", "name"], _says("Default: `explicit` where `id` is given.")] | None
    ) = None
    task_id: Annotated[Name, _says("The id of the code that runs its jobs. Default: `id`.")] = ""
    task_version: Annotated[Name | int, _says("A label for the task's generation.")] = "1"
    binding: Literal["implicit", "default", "explicit"] = "implicit"
    routing: Annotated[
        Literal["shared", "pinned"], _says("`pinned` workers get only the jobs of their own `taskVersion`.")
    ] = "shared"
    queue: Name | None = None
    queue_declared: Annotated[bool, _says("The configuration tells workers to read `queue`.")] = False
    other_queues: Annotated[tuple[Name, ...], _says("Queues that some of its jobs go to instead.")] = ()
    worker_app: (
        Annotated[Name, _says("The app whose workers run this task; this one only enqueues it.")] | None
    ) = None
    worker: (
        Annotated[Reach, _says("Whether workers import the task; `none` where no task has this id.")] | None
    ) = None
    worker_queues: Annotated[
        tuple[Name, ...], _says("Queues that the release's workers read, besides those of its tasks.")
    ] = ()
    only_named_queues: Annotated[
        bool, _says("Its workers read no queue but those that the release names.")
    ] = False
    served_in: Annotated[
        tuple[Name, ...],
        _says("The queues whose workers have this task, where not all do. `*` is for workers that read any."),
    ] = ()
    callers: (
        Annotated[Callers, _says("What enqueues the task, where that is not a call in sight.")] | None
    ) = None
    guarded: Annotated[bool, _says("Its workers put back a job that they cannot start, for newer ones.")] = (
        False
    )
    waits_for_workers: Annotated[
        bool, _says("A job outlasts the workers that do not know it, as by being retried for long.")
    ] = False
    workers_enqueue: Annotated[bool, _says("Workers enqueue it, so they are its producers too.")] = False
    dedupe_scope: Name | None = None
    schedule_ids: tuple[Name, ...] = ()
    schedule_store: (
        Annotated[ScheduleStore, _says("Where the app's schedules are kept, which outlasts a release.")]
        | None
    ) = None
    public_fingerprint: Name | None = None
    client_fingerprint: Name | None = None
    has_historical_runs: bool = False
    legacy: Legacy | None = None
    input_schema_hash: Annotated[Name, _says("In place of `input`, where there is only a hash.")] | None = (
        None
    )
    input: Annotated[Shape, _says("What this release's producers put on the queue.")] | None = None
    reads: Annotated[
        tuple[Shape, ...],
        _says(
            "What its workers accept; the first that fits is used. Default: `input`.",
            min_length=1,
            max_length=MOST_SHAPES,
        ),
    ] = ()
    output: Annotated[Shape, _says("The task's result.")] | None = None
    functions: Annotated[
        dict[Name, Any],
        _says(
            "Only in the contract named `*`: by id, the `call` schema of each function that is no task, and "
            "that workers would run if a job named it.",
            max_length=MOST_JOBS,
        ),
    ] = {}
    classes: Annotated[
        dict[Name, Any] | None,
        _says(
            "Only in the contract named `*`: by path, a schema with the fingerprint of each class that "
            "workers could load from a pickle."
        ),
    ] = None
    examples: Annotated[tuple[Example, ...], Meta(max_length=MOST_EXAMPLES)] = ()

    def __post_init__(self) -> None:
        # With the defaults filled in, two ways to write one contract are equal.
        force_setattr(self, "id_source", self.id_source or ("explicit" if self.id else "name"))
        force_setattr(self, "id", self.id or self.name)
        force_setattr(self, "task_id", self.task_id or self.id)
        force_setattr(self, "task_version", str(self.task_version))
        force_setattr(self, "schedule_ids", tuple(sorted(set(self.schedule_ids))))
        force_setattr(self, "other_queues", tuple(sorted(set(self.other_queues))))
        force_setattr(self, "worker_queues", tuple(sorted(set(self.worker_queues))))
        force_setattr(self, "reads", self.reads or self._implied_reads)
        _intern(self, "binding", "routing")

    @property
    def _implied_reads(self) -> tuple[Shape, ...]:
        return (self.input,) if self.input and not self.worker_app else ()

    @property
    def states_reads(self) -> bool:
        return self.reads != self._implied_reads

    @property
    def is_an_index(self) -> bool:
        """It is no job, and lists what else the release's workers have."""
        return bool(self.functions) or self.classes is not None

    @property
    def enqueues(self) -> bool:
        """False only for a release that says what it reads, and sends nothing."""
        return bool(self.input or self.input_schema_hash or not (self.reads or self.is_an_index))

    @property
    def is_sent(self) -> bool:
        """Whether anything is known that may enqueue it."""
        return self.enqueues and self.callers not in ("none", "itself")

    @property
    def is_from_source(self) -> bool:
        """Its user wrote a function, and knows of no shapes."""
        shapes = filter(None, (self.input, *self.reads))
        return any(
            s.format == "call" and isinstance(s.schema, dict) and s.schema.get("traced") for s in shapes
        )

    @property
    def lacks_workers(self) -> bool:
        """Whether it is known that the release's workers cannot run the job."""
        return self.worker in ("not-loaded", "none")

    @property
    def is_run_here(self) -> bool:
        """Whether its jobs are for this app's workers, and those can run them."""
        return not (self.worker_app or self.lacks_workers or self.is_an_index)

    @property
    def has_only_a_hash(self) -> bool:
        return bool(self.input_schema_hash and not self.input)

    def can_get(self, writer: "Contract") -> bool:
        return self.routing == "shared" or self.task_version == writer.task_version

    def document(self) -> dict[str, Json]:
        """The contract as a person would write it, with no default spelled out."""
        document: dict[str, Json] = msgspec.json.decode(msgspec.json.encode(self))
        derived = self.id_source == "name" and self.id == self.name
        implied = {
            "id": derived,
            "idSource": derived or self.id_source == "explicit",
            "taskId": self.task_id == self.id,
            "taskVersion": self.task_version == "1",
            "reads": not self.states_reads,
        }
        return {key: value for key, value in document.items() if not implied.get(key)}

    @cached_property
    def digest(self) -> str:
        return digest(self.document())


class Acknowledgement(Model, frozen=True):
    """Accepts one finding as an intended break."""

    key: Annotated[Name, _says("The finding's `key`.")]
    reason: Reason
