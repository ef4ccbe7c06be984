"""Which versions could have sent a payload."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Final

from jobcompat.checks.compiled_shape import CompiledShape, compile_shape
from jobcompat.contracts.model import Contract
from jobcompat.formats.call import CallSchema
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.predicates import Predicate, predicate
from jobcompat.formats.solver.search import Solver
from jobcompat.scan.job import PENDING
from jobcompat.values import MISSING, Json, Path, get, put_all

_MOST_OUTLINES: Final = 64


@dataclass(eq=False)
class Sender:
    """One version of a job."""

    job: str
    version: str
    contract: Contract  # Its id differs from `job` if the job has been renamed since.
    counts: bool = True  # Its payloads are not retired.
    _outlines: dict[object, bool] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def json_shape(self) -> CompiledShape | None:
        """None for a version that states no schema, or a binary one. No JSON payload rules those out."""
        shape = compile_shape(self.contract.input) if self.contract.input else None
        return shape if shape and shape.schema.format in ("jsonschema", "call") else None

    @cached_property
    def format(self) -> str | None:
        return self.json_shape.schema.format if self.json_shape else None

    @cached_property
    def call_schema(self) -> CallSchema | None:
        schema = self.json_shape.schema if self.json_shape else None
        return schema if isinstance(schema, CallSchema) else None

    @cached_property
    def _sends(self) -> Predicate:
        return predicate(self.json_shape.schema.sends) if self.json_shape else lambda _: True

    def sent(self, payload: Json) -> bool:
        if self.call_schema and not (is_call(payload) and self._may_call(payload)):
            return False
        return self._sends(payload)

    def _may_call(self, payload: Json) -> bool:
        """A quick test by the call's outline: how many arguments, and which names. Few outlines occur."""
        outline = len(payload["args"]), tuple(payload["kwargs"])
        if outline not in self._outlines and len(self._outlines) < _MOST_OUTLINES and self.json_shape:
            self._outlines[outline] = True
            with suppress(Undecided):
                self._outlines[outline] = Solver().exists(self.json_shape.schema.sends, _calls(*outline))
        return self._outlines.get(outline, True)

    def may_send(self, form: Json) -> bool:
        """Like `sent`, for a call some of whose arguments may be pending. Raises Undecided."""
        if not is_pending(form) or not self.json_shape:
            return self.sent(form)
        filled = next(fillings(form, self.json_shape, self.json_shape.schema.sends), MISSING)
        if filled is MISSING:
            return False
        # A function's arguments are typed one by one. In a JSON Schema, another filling might fit.
        return self.sent(filled) if self.call_schema else True


def is_call(form: Json) -> bool:
    return type(form) is dict and type(form.get("args")) is list and type(form.get("kwargs")) is dict


def is_pending(form: Json) -> bool:
    return is_call(form) and (PENDING in form["args"] or PENDING in form["kwargs"].values())


def arguments_in(form: Json) -> list[tuple[Path, Json]]:
    return [(path, get(form, path)) for path in _arguments(len(form["args"]), form["kwargs"])]


def _arguments(count: int, names: Iterable[str]) -> list[Path]:
    return [*(("args", index) for index in range(count)), *(("kwargs", name) for name in names)]


def _calls(count: int, names: tuple[str, ...]) -> t.Term:
    args = t.all_of(*(t.Size("array", count, upper) for upper in (False, True)), t.ARRAY)
    kwargs = t.all_of(*map(t.Required, names), t.no_fields_but(names), t.OBJECT)
    return t.all_of(t.at(("args",), args), t.at(("kwargs",), kwargs))


def fillings(
    form: Json, writer: CompiledShape, sent: t.Term, reader: Sequence[CompiledShape] = ()
) -> Iterator[Json]:
    """`form` with values for what is pending: ones that `reader` rejects if there are any, then others."""
    count, names = len(form["args"]), tuple(form["kwargs"])
    pending = tuple(path for path in _arguments(count, names) if get(form, path) is PENDING)
    for sample in _samples(count, names, pending, writer=writer, sent=sent, reader=tuple(reader)):
        yield put_all(form, ((path, get(sample, path)) for path in pending))


@lru_cache(maxsize=1024)
def _samples(
    count: int,
    names: tuple[str, ...],
    pending: tuple[Path, ...],
    writer: CompiledShape,
    sent: t.Term,
    reader: tuple[CompiledShape, ...],
) -> list[Json]:
    alike = t.all_of(sent, _calls(count, names))
    solver, taken = Solver(), t.any_of(*(shape.takes(writer) for shape in reader))
    if (usual := solver.find(alike, taken)) is MISSING:
        rejected = solver.find(alike)
        return [] if rejected is MISSING else [rejected]
    # With all else held still, only what is pending can be the cause.
    known = (path for path in _arguments(count, names) if path not in pending)
    still = (t.at(path, t.one_of_values([get(usual, path)])) for path in known)
    worst = solver.find(alike, *still, t.negate(taken))
    return [found for found in (worst, usual) if found is not MISSING]
