"""What an app's configuration says in production, and the queues that a value names."""

from collections.abc import Iterator
from dataclasses import replace

from jobcompat.extract.model import Definition, Unknown
from jobcompat.extract.ruby.analysis.binding import bound
from jobcompat.extract.ruby.analysis.constants import flattened
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.syntax import Node, text_of
from jobcompat.extract.ruby.analysis.values import (
    Class,
    Frame,
    Hash,
    Key,
    Literal,
    Passed,
    Text,
    Value,
    Values,
)
from jobcompat.extract.ruby.deployment import Deployment
from jobcompat.extract.ruby.jobs import Job
from jobcompat.extract.ruby.outcomes import Outcomes
from jobcompat.values import digest

# The waits grow with the fourth power of the count: four retries last some three minutes, and five eight.
_FEWEST_RETRIES = 5


def configured(deployment: Deployment, attribute: str) -> Values:
    """As by `config.attribute = value`. A class's own is among its declarations."""
    assignments = deployment.program.assignments_to(attribute)
    return deployment.in_force(each for each in assignments if not each.text.startswith("self."))


def declared(deployment: Deployment, cls: Namespace, *names: str) -> list[Node]:
    return [each for each in cls.declarations(*names) if deployment.runs(each) is not False]


def declared_anywhere(
    deployment: Deployment, cls: Namespace, *names: str
) -> Iterator[tuple[Node, list[Passed]]]:
    """Each with its arguments. A macro of the app's own may make the declaration for the class."""
    for macro in (macro for each in reversed(cls.lineage) for macro in each.macros):
        own = cls.method(macro.name, is_singleton=True)
        inner = [each for each in flattened(own.node.statements) if each.name in names] if own else []
        is_one = (macro["left"] or macro).name in names
        if not (is_one or inner) or deployment.runs(macro) is False:
            continue
        forms = deployment.arguments_of(macro)
        if is_one:
            yield macro, forms
        elif own:
            deployment.program.note(own)
            frames = [Frame([Class(cls)], own, bound(own, each)) for each in forms]
            for call in (each for each in inner if deployment.runs(each) is not False):
                yield call, [each for frame in frames for each in deployment.arguments(call.arguments, frame)]


def attribute_of(deployment: Deployment, cls: Namespace, name: str) -> Values:
    """As the class sets it, or else the app."""
    own = [each.parts[-1] for each in declared(deployment, cls, name) if each.kind == "assignment"]
    return deployment.at(own[-1]) if own else configured(deployment, name)


def queues_at_calls(deployment: Deployment, job: Job) -> list[str | Unknown]:
    """As the settings of production make them."""
    found: Values = []
    for site in (each for each in job.sites if each.sending.options.get("queue")):
        stated = [each for call in site.calls for node in call.walk() for each in _stating_a_queue(node)]
        live, every = (
            [queue for node in stated for value in at(node) for queue in _queues_of(value)]
            for at in (deployment.at_a_call, job.framework.evaluator.at)
        )
        ruled_out = [each for each in every if isinstance(each, Key | Text) and each not in live]
        found += [each for each in live if isinstance(each, Key | Text) and each not in every]
        found += [each for each in site.sending.options.get("queue") if each not in ruled_out]
    return queues_in(deployment, found)


def _stating_a_queue(node: Node) -> list[Node]:
    if node.kind == "pair" and text_of(node["key"]) == "queue":
        return [node.value]
    return node.arguments if node.name == "set" else []


def _queues_of(value: Value) -> Values:
    return value.get("queue") if isinstance(value, Hash) else [value]


def with_queues(definition: Definition, queues: Outcomes[str | Unknown]) -> Definition:
    queue, *others = queues.values
    return replace(definition, queue=queue, other_queues=frozenset(others) - {queue})


def with_choices(definition: Definition, queues: Outcomes[str | Unknown]) -> Definition:
    """Of its queue. They do not matter where workers read all that it may be.

    One that has no condition says so, or it could gain one unnoticed.
    """
    read = definition.served_in or {"default"}
    if "*" in read or read >= {*queues.values}:
        return definition
    return replace(definition, stand_ins=definition.stand_ins | queues.choices("the queue"))


def gaps_in(read: Outcomes[str | Unknown], used: set[str | Unknown | None]) -> set[str]:
    """As stand-ins: those of the used queues that workers read only under a condition."""
    unsure = (each for each in read.values if each in used and not read.is_sure(each))
    return {f"workers may lack the queue {each} #{digest(read.conditions(each))[:8]}" for each in unsure}


def is_too_few(retries: Value) -> bool:
    """Whether they may be used up before a rollout ends."""
    match retries:
        case Literal(bool(is_on)):
            return not is_on
        case Literal(int(count)):
            return count < _FEWEST_RETRIES
    return False


def queues_in(deployment: Deployment, values: Values) -> list[str | Unknown]:
    """In an order that the order of the branches does not change."""
    names = {
        str(each.value) if isinstance(each, Key) else Unknown(deployment.names.of(each))
        for each in values
        if each != Literal(None)
    }
    return sorted(names, key=str)
