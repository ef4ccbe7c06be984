"""What a reader of source finds, whatever the language and the framework. It holds no syntax tree."""

from dataclasses import dataclass, field
from typing import NamedTuple

from jobcompat.contracts.model import Reach, ScheduleStore
from jobcompat.contracts.sources import Location
from jobcompat.errors import InvalidInput
from jobcompat.formats.call.signature import Binding, Labels
from jobcompat.values import MISSING, Json


@dataclass(frozen=True)
class Unknown:
    """A value that only the running app has. Its spelling changes when the meaning of its expression does."""

    spelling: str

    def __str__(self) -> str:
        return f"<{self.spelling}>"


@dataclass(frozen=True)
class Parameter:
    """`kind` is in the words of the `call` format, as are the other fields."""

    name: str
    location: Location = field(compare=False)
    kind: str = ""
    type: Json = None
    default: Json = MISSING
    uses: Json = None
    passed: tuple[str, ...] = ()


class Span(NamedTuple):
    """Some code that starts at `location`. Columns count the bytes of a line in UTF-8."""

    location: Location
    column: int
    end_line: int
    end_column: int


class ArgumentList(NamedTuple):
    """A call, or a schedule's entry, in which arguments of a job are written.

    They are its own from the position `start` on, but for `options`; or else in the slots that are `packed`.
    """

    span: Span
    start: int = 0
    options: tuple[int | str, ...] = ()
    packed: tuple[tuple[int | str, ...], tuple[int | str, ...]] | None = None
    offset: int = 0  # How many arguments the job gets by position before these.


class Naming(NamedTuple):
    """The code that makes a function a task, and the keyword with which that takes the task's name."""

    span: Span
    keyword: str


@dataclass(frozen=True)
class Arguments:
    """A JSON Schema for each argument. There may be more after them, by position or by name."""

    args: tuple[Json, ...] = ()
    kwargs: dict[str, Json] = field(default_factory=dict)
    more_args: bool = False
    more_kwargs: bool = False
    lists: tuple[ArgumentList, ...] = field(default=(), compare=False)
    name: str | None = None  # That of the job, where its id does not have it.

    def __add__(self, other: "Arguments") -> "Arguments":
        # After a spread, no position is known: only that there are at least so many.
        later = ({},) * len(other.args) if self.more_args else other.args
        earlier: dict[str, Json] = {name: {} for name in self.kwargs} if other.more_kwargs else self.kwargs
        more = self.more_args or other.more_args, self.more_kwargs or other.more_kwargs
        moved = (each._replace(offset=each.offset + len(self.args)) for each in other.lists)
        return Arguments(self.args + later, earlier | other.kwargs, *more, (*self.lists, *moved))


class EnqueueSite(NamedTuple):
    """A line that enqueues a job with one of `calls`."""

    location: Location
    calls: list[Arguments]
    is_in_the_job: bool
    code: str = ""
    is_in_a_task: bool = False  # Workers run this line.
    is_by_id: bool = False  # It may go past the task's own methods.
    is_retry: bool = False  # It sends the running job again, a limited number of times.
    is_recurring: bool = False  # A schedule in the source sends it.
    span: Span | None = None


@dataclass(frozen=True, kw_only=True)
class Definition:
    """A job as the source defines it. `path` is the dotted name of its function or class."""

    name: str
    path: str
    location: Location
    header: str  # The code at that place, such as a `def` line.
    opening: str = ""  # Its `def` up to the job's first parameter, as in `async def run(self, ctx, `.
    id: str
    is_named: bool  # The source states the id, or a part of it.
    queue: str | Unknown | None
    parameters: list[Parameter]
    sites: list[EnqueueSite]
    schedules: list[str]
    has_other_calls: bool
    has_other_callers: bool  # Some of those calls are not made by the task itself.
    serializers: set[str]
    accepts: set[str]
    other_queues: frozenset[str | Unknown]
    stand_ins: frozenset[str]  # For code of the app that decides how all of its jobs are named or encoded.
    is_queue_declared: bool = False
    validated: tuple[str, ...] = ()  # Workers hold these parameters to their annotations.
    bound: str | None = None  # The parameter that gets the task itself, and no argument.
    binds_late: bool = False
    is_called_back: bool = False
    is_guarded: bool = False
    can_be_guarded: bool = True  # False on a broker that its framework's guard does not serve.
    runs_inline: bool = False  # Some code calls it on the spot.
    has_stored_schedule: bool = False  # Some code saves a schedule for it, which outlasts that code.
    only_named_queues: bool = False
    schedule_store: ScheduleStore | None = None
    worker: Reach | None = None
    worker_queues: frozenset[str | Unknown] = frozenset()
    served_in: frozenset[str | Unknown] = frozenset()
    namings: tuple[Naming, ...] = ()
    binding: Binding = "python"
    converted: tuple[str, ...] = ()  # These get their types only in a call that passes every parameter.
    labels: Labels = field(default_factory=Labels)
    ignored: tuple[str, ...] = ()  # A call may have these keywords, which never get to the function.
    pickled: list[Json] = field(default_factory=list)  # A schema for each class or function in its calls.
    is_alias: bool = False  # Workers answer to this id too, and producers write another.
    waits_for_workers: bool = False  # Its jobs outlast the workers that do not know it.
    result: "Definition | None" = None  # What it returns, as a call of the code that takes it.


@dataclass
class Footprint:
    """Names, beside those of the tasks, on which it rests what the app's jobs are sent with."""

    defined: set[str] = field(default_factory=set)  # Their definitions count, as that of a dict's builder.
    called: set[str] = field(default_factory=set)  # Their calls do, as those of a helper that enqueues.


class Unparsable(InvalidInput):
    """Source that no release can have run."""


class Remark(NamedTuple):
    """Something that could not be resolved, and the setting that would resolve it."""

    location: Location
    message: str
    setting: str = ""
    jobs: tuple[str, ...] = ()
    hides_tasks: bool = False  # There may be a task whose id was not found.
    is_by_unknown_id: bool = False  # It is about a line that sends whichever job it is given.


def queue_name(value: Json) -> str | Unknown:
    return value if isinstance(value, Unknown) else str(value)


def one_of(queues: set[str | Unknown]) -> str | Unknown:
    """Where the source names several queues for a job, one stand-in is for them all."""
    return next(iter(queues)) if len(queues) == 1 else Unknown(" or ".join(sorted(map(str, queues))))
