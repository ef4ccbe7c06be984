"""A function's parameters, and the calls that are made of it."""

import inspect
from functools import cached_property
from keyword import iskeyword
from typing import Annotated, Any, Final, Literal

import msgspec
from msgspec import UNSET

from jobcompat.errors import InvalidInput, cause_and_place
from jobcompat.formats.call.outline import NOT_NONE, Outline
from jobcompat.values import Json

ParameterKind = Literal[
    "positional-only", "positional-or-keyword", "var-positional", "keyword-only", "var-keyword"
]
Binding = Literal["python", "ruby", "javascript"]
MOST_ARGUMENTS: Final = 255
# The default of a keyword that may be left out, and is no parameter of the function.
ABSENT: Final = "<absent>"
# The stand-in for code around a task that sends a row as its id, or finds it by that.
ROWS_AS_IDS: Final = "the code that sends rows as ids #any"


class _Part(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    pass


class Parameter(_Part, frozen=True):
    """`type` is its annotation, and `uses` what the body reads of it: both are JSON Schemas.

    `passed` has the expressions that callers give it, in a spelling that few edits change.
    """

    name: str
    kind: ParameterKind = "positional-or-keyword"
    type: Any = UNSET
    default: Any = UNSET
    uses: Any = UNSET
    passed: tuple[str, ...] = ()

    @property
    def is_variadic(self) -> bool:
        return self.kind.startswith("var-")

    @property
    def fails_on_its_default(self) -> bool:
        uses = Outline.of(self.uses)
        return (self.default is None and NOT_NONE in uses.schema) or (
            self.default == {} and bool(uses.required)
        )

    @property
    def optional(self) -> "Parameter":
        """With None for a default, where it has none."""
        return (
            self
            if self.is_variadic or self.default is not UNSET
            else msgspec.structs.replace(self, default=None)
        )

    @property
    def python(self) -> inspect.Parameter:
        kind = getattr(inspect.Parameter, self.kind.upper().replace("-", "_"))
        default = inspect.Parameter.empty if self.default is UNSET else self.default
        return inspect.Parameter(self.name, kind, default=default)


class SeenCall(_Part, frozen=True):
    """The arguments of one call. A JSON Schema for one says more than its parameter's type does.

    `name` is what it calls the job, where the contract is for a queue whose workers take jobs of any name.
    """

    args: Annotated[int, msgspec.Meta(ge=0, le=MOST_ARGUMENTS)] | tuple[Any, ...] = 0
    kwargs: tuple[str, ...] | dict[str, Any] = ()
    name: str | None = None

    @property
    def positional(self) -> tuple[Json, ...]:
        return ({},) * self.args if isinstance(self.args, int) else self.args

    @property
    def named(self) -> dict[str, Json]:
        return self.kwargs if isinstance(self.kwargs, dict) else {name: {} for name in self.kwargs}

    @property
    def arguments(self) -> dict[int | str, Json]:
        """By position, and by name."""
        return dict([*enumerate(self.positional), *self.named.items()])

    @property
    def form(self) -> tuple[int, frozenset[str]]:
        return len(self.positional), frozenset(self.kwargs)


class Labels(_Part, frozen=True):
    """Values that go with a job, beside its arguments. Workers fail without those that are `needed`."""

    sent: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    needed: tuple[str, ...] = ()


class Signature(_Part, frozen=True, dict=True):
    """Without `calls`, or with `other_calls`, producers may make any call that the parameters allow.

    `traced` says that `uses`, `passed` and the notes in the types are complete, so that two can be compared.
    The framework holds the `validated` parameters to their types before the body starts. Where it
    `binds_late`, a call that does not fit may fail within the app's own code. One that is `called_back` is
    looked up or run by the worker of another job. The `converted` parameters get their types only in a call
    that passes every parameter, and plain data in any other. A call may have the `ignored` keywords,
    which never get to the function.

    `pickled` has a schema for each class whose objects the calls hold, at any depth. The check itself fills
    `classes`: by path, what the workers have of each that another release pickles, or None.
    """

    parameters: Annotated[tuple[Parameter, ...], msgspec.Meta(max_length=MOST_ARGUMENTS)]
    calls: tuple[SeenCall, ...] = ()
    other_calls: bool = False
    serializers: tuple[str, ...] = ()
    accepts: tuple[str, ...] = ()
    stand_ins: tuple[str, ...] = ()
    validated: tuple[str, ...] = ()
    binds_late: bool = False
    called_back: bool = False
    traced: bool = False
    binding: Binding = "python"
    converted: tuple[str, ...] = ()
    labels: Labels = Labels()
    ignored: tuple[str, ...] = ()
    pickled: tuple[Any, ...] = ()
    classes: dict[str, Any] = {}

    @cached_property
    def python(self) -> inspect.Signature:
        named = (msgspec.structs.replace(each, name=self.in_python(each.name)) for each in self.parameters)
        return inspect.Signature([parameter.python for parameter in named])

    def in_python(self, name: str) -> str:
        """Ruby has keyword parameters such as `from`."""
        return f"{name}_" if self.binding == "ruby" and iskeyword(name) else name

    def gathering(self, count: int) -> Parameter | None:
        """The one that gets all keywords as a hash, after so many arguments. In Ruby, where it takes none."""
        if self.binding != "ruby" or self.by_keyword or self.variadic("var-keyword"):
            return None
        return self.taking(count)

    @cached_property
    def positional(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.kind.startswith("positional")]

    @cached_property
    def by_keyword(self) -> dict[str, Parameter]:
        return {p.name: p for p in self.parameters if p.kind in ("positional-or-keyword", "keyword-only")}

    @cached_property
    def names(self) -> set[str]:
        return {parameter.name for parameter in self.parameters if not parameter.is_variadic}

    def variadic(self, kind: ParameterKind) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.kind == kind), None)

    def taking(self, argument: int | str) -> Parameter | None:
        """The parameter that gets the argument at this position, or of this name."""
        if isinstance(argument, str):
            return self.by_keyword.get(argument) or self.variadic("var-keyword")
        is_declared = argument < len(self.positional)
        return self.positional[argument] if is_declared else self.variadic("var-positional")


def parse(source: Json) -> Signature:
    try:
        signature = msgspec.convert(source, Signature)
        signature.python  # noqa: B018 (Python itself checks the names and their order)
    except msgspec.ValidationError as error:
        cause, place = cause_and_place(error)
        raise InvalidInput(cause[0].lower() + cause[1:], place) from None
    except (ValueError, IndexError) as error:
        raise InvalidInput(f"no function has these: {error}", ("parameters",)) from None
    return signature
