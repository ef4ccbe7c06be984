"""The lambdas and blocks that a job's class gives to macros, and which a gem may run on the worker."""

import re
from collections.abc import Iterator
from typing import Final

from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import BLOCKS, CONSTANTS, Node, text_of
from jobcompat.extract.ruby.analysis.variables import Declared, parameters_of
from jobcompat.extract.ruby.framework import Lambda
from jobcompat.extract.ruby.jobs import Job

# sidekiq-unique-jobs gives the list of arguments to what these options name, on workers too.
LOCK_OPTIONS: Final = ("lock_args_method", "unique_args", "lock_args")
_AT_ENQUEUE = re.compile(r"\w+_enqueue|queue_as|queue_with_priority|limits_concurrency")
# GoodJob stores the key of this macro with the job.
_STORED = ("good_job_control_concurrency_with", "key")
_GIVEN_THE_JOB = re.compile(r"\w+_(?:perform|enqueue|on)|after_discard|rescue_from|sidekiq_retr\w+")


def run_by_workers(cls: Namespace) -> Iterator[tuple[Node, Node]]:
    """Each macro, with each argument or block of its. A worker enqueues the job that it retries."""
    is_sent_again = bool(cls.declarations("retry_on"))
    for macro in _macros(cls):
        if macro.kind == "call" and (is_sent_again or not _AT_ENQUEUE.fullmatch(macro.name)):
            parts = (p for each in macro.arguments for p in (each.parts if each.kind == "hash" else [each]))
            for part in filter(None, (*parts, macro["block"])):
                key = text_of(part["key"]) or ""
                if (macro.name, key) != _STORED and not key.startswith("enqueue_"):
                    yield macro, part


def _macros(cls: Namespace) -> Iterator[Node]:
    """For one of the app's own, also those that it calls."""
    for macro in (macro for each in cls.lineage for macro in each.macros):
        own = cls.method(macro.name, is_singleton=True)
        yield from (macro, *(own.node.statements if own else ()))


def lambdas_of(program: Program, job: Job) -> Iterator[Lambda]:
    overruled = job.cls.declarations("sidekiq_throttle", "sidekiq_throttle_as")[:-1]
    for macro, part in (each for each in run_by_workers(job.cls) if each[0] not in overruled):
        given = _shared_throttles(program, part) if macro.name == "sidekiq_throttle_as" else [part]
        for code in [] if _GIVEN_THE_JOB.fullmatch(macro.name) else _callables(program, given):
            yield _as_called(code, macro, job)


def _shared_throttles(program: Program, name: Node) -> list[Node]:
    calls = (each for each in program.calls_of("add") if "Throttled::Registry" in each.parts[0].text)
    named = (call for call in calls if call.arguments and call.arguments[0].text == name.text)
    return [each for call in named for each in call.arguments[1:]]


def _callables(program: Program, nodes: list[Node]) -> Iterator[Node]:
    """The outermost in this code, and in the constants that it names."""
    todo = [*nodes]
    for node in todo:
        if node.kind in (*BLOCKS, "lambda"):
            yield from [node] if parameters_of(node) else []
        elif node.kind in CONSTANTS:
            values = program.constants.assigned.get(name := program.constants.name_of(node), [])
            program.footprint.called.update([name.rpartition("::")[2]] if values else ())
            todo += [each for each in values if each not in todo]
        else:
            todo += node.parts


def _as_called(code: Node, macro: Node, job: Job) -> Lambda:
    """Where the gem is not known, the name of the first parameter tells what it gets."""
    first, *_ = parameters = parameters_of(code)
    keys = {text_of(each["key"]) for each in code.outwards()}
    is_of_a_lock, is_strict = not keys.isdisjoint(LOCK_OPTIONS), "lambda" in (code.kind, code.parent.name)
    if not is_of_a_lock and macro.name.startswith("sidekiq_throttle"):
        # An observer is first told which limit was reached.
        parameters = parameters[1:] if "observer" in keys and first.is_positional else parameters
        return Lambda(parameters, is_sure=True, is_strict=is_strict, gets_json=True)
    if not is_of_a_lock and _names(parameters) & _names(job.method.parameters if job.method else []):
        return Lambda(parameters, is_sure=True, is_strict=is_strict)
    if is_of_a_lock or first.name.endswith(("args", "arguments")):
        return Lambda([first._replace(kind="rest")], is_sure=True)
    return Lambda(parameters)


def _names(parameters: list[Declared]) -> set[str]:
    """That of the first. Keywords have no order, so where it is one, those of all keywords."""
    starts_with_one = [each.kind for each in parameters[:1]] == ["keyword"]
    firsts = [each for each in parameters if each.kind == "keyword"] if starts_with_one else parameters[:1]
    return {each.name.strip("_") for each in firsts}
