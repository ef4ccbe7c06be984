"""A task in Python source, while its callers are being found."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from keyword import iskeyword
from typing import NamedTuple, cast

from jobcompat.contracts.model import Reach, ScheduleStore
from jobcompat.extract.model import Arguments, Definition, EnqueueSite, Naming, Parameter, Unknown
from jobcompat.extract.python.analysis.calls import defaults, positional
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.names import outside
from jobcompat.extract.python.analysis.project import Function, location, module_of, parent
from jobcompat.extract.python.annotations import NULL, Codec, schema_of, union
from jobcompat.extract.python.forwarding import Kinds, in_place_of_args
from jobcompat.extract.python.front import Front
from jobcompat.extract.python.pickles.schemas import Held
from jobcompat.formats.call.signature import ABSENT, Labels
from jobcompat.values import MISSING, Json


class Outcome(NamedTuple):
    """Something that a job leaves: what its task puts there, and what the app reads of that."""

    name: str
    given: Json
    type: Json = None
    uses: Json = None


@dataclass(eq=False, kw_only=True)
class Task:
    framework: str | None  # None for another app's job.
    function: Function
    cls: ast.ClassDef | None = None  # Where the task is a class, and `function` its method.
    handles: list[ast.AST] = field(default_factory=list)  # The definitions and expressions that give it.
    id: Json  # It may be Unknown until the settings have had their say.
    is_named: bool  # The source states the id, or a part of it.
    queue: str | Unknown | None = None
    is_queue_declared: bool = False
    other_queues: set[str | Unknown] = field(default_factory=set)  # Those of single calls, or of a router.
    is_bound: bool = False  # The first parameter is the task itself.
    only_keywords: bool = False  # Its jobs hold no argument by position.
    needs_instance: bool = False  # It is not the class that is enqueued, but an object of it.
    injected: tuple[str, ...] = ()  # Parameters that the worker fills. The others move up.
    injected_by_name: tuple[str, ...] = ()  # These keep their position, so no argument may reach it.
    taken: tuple[ast.arg, ...] = ()  # Parameters of its decorators that get the first arguments.
    front: Front | None = None
    kept: tuple[str, ...] = ()  # Keywords that the worker takes, and keeps from the function.
    needed: tuple[str, ...] = ()  # Keywords without which the code around the function fails.
    needed_places: int = 0  # And so many arguments by position.
    added: tuple[tuple[str, ...], ...] = ()  # Each set of keywords that a base class may add to a call.
    dropped: tuple[str, ...] = ()  # Those that it takes out of each call.
    stamped: tuple[str, ...] = ()  # Keywords that a hook gives each job as it is sent.
    maybe_stamped: tuple[str, ...] = ()  # And those that it gives some.
    # Where the code around it has an argument, by its place or its keyword.
    seen_as: tuple[tuple[int | str, ast.expr], ...] = ()
    replaced: tuple[int, ...] = ()  # The places in which a decorator gives the function something else.
    rewrites: tuple[ast.AST, ...] = ()  # Code around it that changes the arguments in other ways.
    codec: Codec = field(default_factory=Codec)
    falls_back: bool = False  # An argument that cannot be parsed reaches the function as it is.
    is_decoded_plainly: bool = False  # No code of the app's makes objects as a job is decoded.
    dumps_objects: bool = False  # They become plain data before any serialiser gets them, pickle too.
    serializers: set[str] = field(default_factory=lambda: {"json"})
    accepts: set[str] = field(default_factory=lambda: {"json"})
    stand_ins: tuple[str, ...] = ()
    options: dict[str, Json] = field(default_factory=dict)
    classes: list[ast.ClassDef] = field(default_factory=list)  # The app's classes that give it methods.
    made_by: ast.AST | None = None  # The use of a decorator that makes it a task, if one does.
    outer_decorators: list[ast.expr] = field(default_factory=list)  # Callers meet these before the task.
    wrapper: Function | None = None  # What the app's own decorator makes the task of, around the function.
    entries: tuple[Function, ...] = ()  # Methods of its base classes that workers call before it.
    namings: tuple[Naming, ...] = ()
    # These four are as in a `Definition`.
    labels: Labels = field(default_factory=Labels)
    converted: tuple[str, ...] = ()
    is_alias: bool = False
    waits_for_workers: bool = False

    sites: list[EnqueueSite] = field(default_factory=list)
    pickled: set[Held] = field(default_factory=set)
    outcomes: list[Outcome] = field(default_factory=list)
    schedules: list[str] = field(default_factory=list)
    schedule_store: ScheduleStore | None = None
    has_other_calls: bool = False
    has_other_callers: bool = False
    is_called_back: bool = False  # The worker of another job looks it up, or runs it.
    is_guarded: bool = False
    can_be_guarded: bool = True
    binds_late: bool = False  # For a cause that only its framework knows.
    runs_inline: bool = False
    has_stored_schedule: bool = False
    only_named_queues: bool = False
    worker: Reach | None = None
    worker_queues: frozenset[str | Unknown] = frozenset()
    served_in: frozenset[str | Unknown] = frozenset()  # Where only the workers of these queues have it.

    @property
    def definition(self) -> Function | ast.ClassDef:
        return self.cls or self.function

    @property
    def pickles(self) -> bool:
        """Whether some of its jobs hold objects as they are."""
        return not self.dumps_objects and any("pickle" in name.lower() for name in self.serializers)

    @property
    def path(self) -> str:
        return f"{module_of(self.definition).name}.{self.definition.name}"

    @cached_property
    def parameters(self) -> list[Parameter]:
        """Those that a job's arguments fill."""
        return self.parameters_under(self.codec)

    @cached_property
    def declared(self) -> Kinds:
        """The parameters that a job's arguments fill, but for `**kwargs`."""
        return self.front.narrowed(self._behind_the_front) if self.front else self._behind_the_front

    def twins_of(self, parameter: ast.arg) -> list[ast.arg]:
        """For a parameter of its wrapper, that of the function which gets the value."""
        inner = self.front.reached_by(parameter, self._behind_the_front) if self.front else None
        return [inner] if inner else []

    @cached_property
    def _behind_the_front(self) -> Kinds:
        spec, places = self.function.args, positional(self.function)
        kinds = dict.fromkeys(spec.posonlyargs, "positional-only") | dict.fromkeys(spec.args, "")
        blocked = next((i for i, p in enumerate(places) if p.arg in self.injected_by_name), None)
        if self.only_keywords:
            kinds |= dict.fromkeys(spec.args, "keyword-only")
        elif blocked is not None:
            kinds |= dict.fromkeys(places[blocked:], "keyword-only")
        elif spec.vararg:
            kinds |= self._in_place_of(spec.vararg)
        kinds |= dict.fromkeys(spec.kwonlyargs, "keyword-only")
        filled = {*self.injected, *self.injected_by_name, *(p.arg for p in places[:1] if self.is_bound)}
        own = {each.arg for each in kinds}
        taken = {
            each: "positional-only" if spec.posonlyargs else "" for each in self.taken if each.arg not in own
        }
        kinds = {parameter: kind for parameter, kind in kinds.items() if parameter.arg not in filled}
        return taken | kinds

    def _in_place_of(self, args: ast.arg) -> Kinds:
        """Only where the two functions' parameters make one signature."""
        kinds, function = in_place_of_args(self.function, self.cls), self.function
        own = {each.arg for each in ast.iter_child_nodes(function.args) if isinstance(each, ast.arg)}
        if kinds is None or own & {each.arg for each in kinds} - {args.arg}:
            return {args: "var-positional"}
        if any(each in defaults(function) for each in positional(function)):
            return {args: "var-positional"}
        # None is only positional after one that is not.
        return {p: "" if function.args.args and k == "positional-only" else k for p, k in kinds.items()}

    def parameters_under(self, codec: Codec) -> list[Parameter]:
        spec = self.function.args
        listed = [self._parameter(parameter, kind, codec) for parameter, kind in self.declared.items()]
        listed, where = self._as_needed(listed), location(self.function)
        more = [
            *self._unpacked(codec),
            *(Parameter(name, where, "keyword-only") for name in self.needed if name.isidentifier()),
            *(Parameter(name, where, "keyword-only", default=ABSENT) for name in self.kept),
        ]
        listed += (key for key in more if key.name not in {p.name for p in listed})
        return [*listed, self._parameter(spec.kwarg, "var-keyword", codec)] if spec.kwarg else listed

    def _as_needed(self, listed: list[Parameter]) -> list[Parameter]:
        """The code around the function gets the arguments as they were sent, and no default."""
        found, is_past_a_keyword = [], False
        for index, parameter in enumerate(listed):
            has_a_place = parameter.kind in ("", "positional-only")
            if has_a_place and index < self.needed_places:
                parameter = replace(parameter, kind="positional-only", default=MISSING)
            elif parameter.name in self.needed and parameter.kind in ("", "keyword-only"):
                is_past_a_keyword |= has_a_place
                parameter = replace(parameter, kind="keyword-only", default=MISSING)
            elif is_past_a_keyword and has_a_place:
                parameter = replace(parameter, kind="keyword-only")
            elif is_past_a_keyword and parameter.kind == "var-positional":
                continue
            found.append(parameter)
        return found

    def _unpacked(self, codec: Codec) -> Iterator[Parameter]:
        """The keys of `**kwargs: Unpack[Keys]`, as parameters of their own."""
        match self.function.args.kwarg:
            case ast.arg(annotation=ast.Subscript(base, keys)) if outside(base) == "typing.Unpack":
                schema = schema_of(keys, codec)
                for name, typed in schema.get("properties", {}).items():
                    if name.isidentifier() and not iskeyword(name):
                        default = MISSING if name in schema.get("required", ()) else ABSENT
                        type = None if "$defs" in schema else typed
                        yield Parameter(name, location(keys), "keyword-only", type, default)

    def _parameter(self, parameter: ast.arg, kind: str, codec: Codec) -> Parameter:
        stated = defaults(cast(Function, parent(parent(parameter)))).get(parameter)
        default = stand_in(stated) if stated else MISSING
        if isinstance(stated, ast.Subscript) and outside(stated.value) == "dependency_injector.Provide":
            default = ABSENT  # The worker's own container fills it.
        schema = schema_of(parameter.annotation, codec) if parameter.annotation else {}
        # `limit: int = None` means what `int | None` does.
        if schema and default is None and "$defs" not in schema:
            schema = union([schema, NULL])
        return Parameter(parameter.arg, location(parameter), kind, schema, default)

    @cached_property
    def signature(self) -> inspect.Signature:
        def made(parameter: Parameter) -> inspect.Parameter:
            kind = (parameter.kind or "positional-or-keyword").upper().replace("-", "_")
            default = inspect.Parameter.empty if parameter.default is MISSING else parameter.default
            return inspect.Parameter(parameter.name, getattr(inspect.Parameter, kind), default=default)

        return inspect.Signature([made(parameter) for parameter in self.parameters])

    def amended(self, definition: Definition) -> Definition:
        """For a framework's subclass to add what only it knows."""
        return definition

    def takes(self, call: Arguments) -> bool:
        try:
            self.signature.bind(*call.args, **call.kwargs)
        except TypeError:
            return False
        return True

    def names_the_keywords_of(self, call: Arguments) -> bool:
        """Then a call that may be for any task is most likely for this one."""
        is_whole = not (call.more_args or call.more_kwargs)
        names = {each.name for each in self.parameters}
        return is_whole and bool(call.kwargs) and names.issuperset(call.kwargs) and self.takes(call)

    def as_sent(self, call: Arguments) -> list[Arguments]:
        """The forms that the call has once hooks have seen it."""
        kinds = dict.fromkeys([self.stamped, (*self.stamped, *self.maybe_stamped)])
        return [replace(call, kwargs={name: {} for name in names} | call.kwargs) for names in kinds]

    def least(self, call: Arguments) -> Arguments:
        """The call, with the required arguments that its spreads must hold."""
        args, kwargs = call.args, dict(call.kwargs)
        for index, (name, parameter) in enumerate(self.signature.parameters.items()):
            is_placed = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
            is_single = is_placed or parameter.kind is parameter.KEYWORD_ONLY
            is_required = is_single and parameter.default is parameter.empty
            if is_required and name not in kwargs and not (is_placed and index < len(args)):
                if call.more_args and is_placed and index == len(args):
                    args += ({},)
                elif call.more_kwargs:
                    kwargs[name] = {}
        return Arguments(args, kwargs, lists=call.lists)
