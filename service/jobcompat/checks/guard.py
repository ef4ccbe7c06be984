"""What guarded workers put back for newer ones, and so cannot lose."""

from collections.abc import Iterable
from functools import reduce
from typing import Final

from jobcompat.checks.change import Party
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED
from jobcompat.contracts.guards import guard_of
from jobcompat.contracts.model import Contract
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.call.signature import Signature, parse

PUT_BACK: Final = "The guard puts such jobs back, and they wait for newer workers."
FINISH: Final = "Have workers that take them running before the guard parks them, by default after a day."
WITH_THE_GUARD: Final = (
    "With jobcompat-guard in the old workers, such jobs would wait, and this would only warn."
)


def would_put_back(problem: Problem, writer: Party, reader: Party) -> bool:
    """Whether these workers would, if they had the guard. Nothing says that another app's get newer."""
    is_older = reader.age < writer.age and not writer.foreign and not reader.foreign
    if problem.rule != PAYLOAD_REJECTED or not is_older or not (shapes := reader.contract.reads):
        return False
    sent = writer.contract.input
    if not sent or any(shape.format != "call" for shape in (sent, *shapes)):
        return False
    if reader.contract.guarded and not _gets_them_back(writer.contract):
        return False
    return _reaches_the_guard(writer.contract) and all(
        _stops_before_the_body(problem, parse(shape.schema)) for shape in shapes
    )


def are_guarded(job: Contract, release: Iterable[Contract]) -> bool:
    """Whether the workers of a release that lacks the job have the guard."""
    run = (each for each in release if each.is_run_here)
    alike = [each for each in run if not _frameworks(job) or _frameworks(each) & _frameworks(job)]
    is_put_back = bool(alike) and all(each.guarded for each in alike) and _reaches_the_guard(job)
    return is_put_back and _gets_them_back(job)


def with_the_guard(help: str, job: Contract) -> str:
    """For the refusal of a job that old workers do not know."""
    return f"{help} {WITH_THE_GUARD}" if _reaches_the_guard(job) else help


def _stops_before_the_body(problem: Problem, read: Signature) -> bool:
    if read.binds_late:
        return False
    match problem.keyword, problem.path:
        case "parameters", _:
            return True
        case "additionalProperties", ("kwargs", _):
            return not read.variadic("var-keyword")
        case keyword, ("args" | "kwargs", argument, *within):
            if (parameter := read.taking(argument)) and parameter.name in read.validated:
                return keyword != "type" or not _converts(
                    reduce(Outline.child, within, Outline.of(parameter.type))
                )
    return False


def _converts(expected: Outline) -> bool:
    """pydantic makes 7 of "007", and the task then runs."""
    return any(each.schema.get("type") not in ("string", "object", "array") for each in expected.branches)


def _reaches_the_guard(job: Contract) -> bool:
    """A worker fails before that on a callback that it makes itself, and some on a pickled class."""
    if not job.input or job.input.format != "call":
        return True
    sent = parse(job.input.schema)
    pickles = (name for name in sent.serializers if "pickle" in name.lower())
    return not sent.called_back and all(guard_of(name).sees_pickles for name in pickles)


def _gets_them_back(job: Contract) -> bool:
    """Whether the workers of its release get the jobs that older ones have put back."""
    return job.guarded or not any(guard_of(name).keeps_jobs_itself for name in _frameworks(job))


def _frameworks(job: Contract) -> set[str]:
    """Each serialiser has its framework's name before it."""
    calls = (shape.schema for shape in job.reads if shape.format == "call")
    return {name.partition(":")[0] for schema in calls for name in schema.get("accepts", ())}
