"""What the new release's workers make of a real payload. No reason quotes a value."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Final, Literal, NamedTuple, TypeAlias

import msgspec

from jobcompat.checks.compiled_shape import CompiledShape, compile_shape
from jobcompat.checks.intent.tree import Failed
from jobcompat.checks.judge import judge
from jobcompat.checks.pairs.first_fit import Delivery, deliver
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.pairs.question import Question
from jobcompat.checks.rules.dict_keys import KEYS_READ_CHANGED
from jobcompat.contracts.model import Contract
from jobcompat.formats.call import CallSchema
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.descriptions import word
from jobcompat.formats.solver.faults import faults
from jobcompat.formats.solver.predicates import Predicate, predicate
from jobcompat.formats.solver.view import View
from jobcompat.scan.attribution import Sender, arguments_in, fillings, is_call, is_pending
from jobcompat.scan.job import Queued
from jobcompat.scan.objects import doubt_about_objects
from jobcompat.values import Json, Path, is_stand_in, same

FailureKind: TypeAlias = Literal["rejected", "misread", "unchecked"]
# A reason that is slow to work out is a function, which is called only for the jobs that are shown.
Why: TypeAlias = str | Callable[[], str]
_KINDS: Final[dict[str | None, FailureKind]] = {
    "rejected": "rejected",
    "changes-intent": "misread",
    "unproven": "unchecked",
}


class Failure(NamedTuple):
    kind: FailureKind
    why: Why


class Trial:
    """Tries queued jobs on the workers of one contract of the new release."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._reader = tuple(map(compile_shape, contract.reads))
        self._pair = cache(lambda sender: _Pair(sender, contract, self._reader))

    def failure(self, fits: Sequence[tuple[Sender, Json]], job: Queued) -> Failure | None:
        """`fits` are the versions that could have sent a job, each with the form that it would have."""
        if self._contract.worker_app:
            return None
        if not self._reader or self._reader[0].schema.format not in ("jsonschema", "call"):
            return Failure("unchecked", "the new contract has no JSON Schema and no signature")
        if failure := self._undecodable(fits, job):
            return failure
        format = self._reader[0].schema.format
        forms = job.forms_for(format)
        if job.is_bare:
            # Its data is the same, whichever way a contract is written.
            fits = [(sender, forms[0]) for sender, _ in fits if sender.format in (format, None)]
        if job.objects:
            # A version that has the objects as they are explains the job better than one that might.
            fits = [(sender, form) for sender, form in fits if form is forms[0]] or fits
        if job.presumes_first:
            # The new release cannot vouch for what was queued before it.
            forms = forms[:1]
            fits = [(by, form) for by, form in fits if form is forms[0] or by.contract is not self._contract]
        # Otherwise the check tells which keys count, by what has changed.
        has_no_past = all(sender.contract is self._contract for sender, _ in fits)
        if has_no_past and not job.objects and all(lacking := list(map(self._lacking_key, forms))):
            return Failure("rejected", f"{named(lacking[0])} is needed, and the job has none")
        if not fits:
            failures = [self._pair(None).failure(form) for form in forms]
            return failures[0] if all(failures) else None
        # Where a version that counts explains a job, a retired one is not asked.
        counting = [(sender, form) for sender, form in fits if sender.counts]
        for sender, form in counting or fits:
            if self._contract.can_get(sender.contract) and (failure := self._pair(sender).failure(form)):
                return failure
        return None

    def _lacking_key(self, form: Json) -> Path:
        """The place of one that the body needs in an argument, if there is any."""
        if len(self._reader) > 1 or not isinstance(reader := self._reader[0].schema, CallSchema):
            return ()
        for path, value in arguments_in(form) if is_call(form) else ():
            if type(value) is dict and (parameter := reader.signature.taking(path[1])):
                lacking = Outline.of(parameter.uses).required - value.keys()
                if lacking and not parameter.is_variadic:
                    return (*path, min(lacking))
        return ()

    def _undecodable(self, fits: Sequence[tuple[Sender, Json]], job: Queued) -> Failure | None:
        """What goes wrong before the call, and no schema shows."""
        if not isinstance(reader := self._reader[0].schema, CallSchema):
            return None
        earlier = (sender for sender, _ in fits if sender.contract is not self._contract)
        writers = [sender.call_schema for sender in earlier if sender.call_schema]
        if job.encoding and (accepted := reader.signature.accepts) and job.encoding not in accepted:
            encoded = f"it is encoded as `{job.encoding}`"
            if not any(is_stand_in(each.partition(":")[2]) for each in accepted):
                return Failure("rejected", f"{encoded}, which the workers do not accept")
            if {writer.signature.accepts for writer in writers} != {accepted}:
                return Failure("unchecked", f"{encoded}, and the workers decode with code of their own")
        doubt = job.objects is not None and doubt_about_objects(job, writers, reader)
        return Failure("unchecked", doubt) if doubt else None


class _Pair:
    """Where no version is known to have written a payload, the workers' own schema stands in."""

    def __init__(self, sender: Sender | None, contract: Contract, reader: tuple[CompiledShape, ...]) -> None:
        written = sender.json_shape if sender else None
        self._sender = sender if written else None
        self._writer, self._reader = written or reader[0], reader
        self._contracts = [contract, sender.contract] if sender else [contract]

    def failure(self, form: Json) -> Failure | None:
        if not is_pending(form):
            return self._failure(form)
        sent = self._writer.schema.sends if self._sender else self._writer.schema.declared
        filled = list(fillings(form, self._writer, sent, self._reader))
        if not filled:
            return Failure("rejected", "its arguments do not fit, with the result of the step before")
        return next(filter(None, map(self._failure, filled)), None)

    def _failure(self, payload: Json) -> Failure | None:
        if self._writer.schema.format == "call" and not is_call(payload):
            return Failure("rejected", "it is no function's call")
        delivery = deliver(payload, self._writer, self._reader)
        if delivery.shape is None:
            return Failure("rejected", lambda: self._objection(payload))
        if delivery.shape.intent and (failure := self._intent(delivery)):
            return failure
        return next((failure for suffers, failure in self._misreadings if suffers(payload)), None)

    def _intent(self, delivery: Delivery) -> Failure | None:
        meant = self._writer.facts(delivery.payload, self._writer) if self._sender else {}
        for fact, read in delivery.facts.items():
            if isinstance(read, Failed):
                return Failure("rejected", f"the workers' `{fact}` fails on it")
            if fact in meant and not same(meant[fact], read):
                return Failure("misread", f"the workers take `{fact}` for another value than was meant")
        return None

    @cached_property
    def _misreadings(self) -> list[tuple[Predicate, Failure]]:
        """The check has worked out which payloads are read as something else, such as swapped arguments."""
        if not self._sender:
            return []
        own = tuple(map(compile_shape, self._sender.contract.reads))
        return [
            (
                predicate(self._shown_by(problem)),
                Failure(_KINDS[problem.outcome or "rejected"], problem.detail),
            )
            for problem in judge(Question(self._writer, self._reader, own)).problems
            if problem.outcome or problem.rule == KEYS_READ_CHANGED
        ]

    def _shown_by(self, problem: Problem) -> t.Term:
        """Ruby has no types to try a job on, so there a changed stand-in casts doubt on the job."""
        is_ruby = isinstance(schema := self._writer.schema, CallSchema) and schema.signature.binding == "ruby"
        is_vague = problem.outcome == "unproven" and problem.shown_by == t.FALSE
        return t.at(problem.path) if is_ruby and is_vague else problem.shown_by

    def _objection(self, payload: Json) -> str:
        """In the schema's words, of the shape that comes closest: a validator's message quotes values."""
        declared = self._writer.schema.declared
        by_shape = (faults(shape.takes(self._writer), payload, View.of(declared)) for shape in self._reader)
        found = min(by_shape, key=len)
        if not found:
            return "it fits no schema that the workers read"
        return f"{named(self._masked(found[0].path))} {word(found[0].atom, found[0].path, declared).needs}"

    def _masked(self, path: Path) -> Path:
        """A key that no contract names may be data, such as an address."""
        known = msgspec.json.encode([(c.input, c.reads) for c in self._contracts]) + b'"args" "kwargs"'
        return tuple(
            step if isinstance(step, int) or msgspec.json.encode(step) in known else "*" for step in path
        )
