"""What an app's configuration says in production, and the queues that a value names."""

from collections.abc import Iterable

from jobcompat.extract.model import Unknown
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.spellings import spelled
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Literal, Symbol, Value, Values

# The waits grow with the fourth power of the count: four retries last some three minutes, and five eight.
_FEWEST_RETRIES = 5


def in_production(nodes: Iterable[Node]) -> list[Node]:
    """Those in the file that Rails reads last, or in several that it reads together."""
    kept = [node for node in nodes if not _is_for_another_environment(node)]
    last = max(map(_turn, kept), default=0)
    return [node for node in kept if _turn(node) == last]


def _is_for_another_environment(node: Node) -> bool:
    path = node.file.path
    return path.parent.name == "environments" and path.stem != "production"


def _turn(node: Node) -> int:
    return {"config": 0, "environments": 1}.get(node.file.path.parent.name, 2)


def configured(evaluator: Evaluator, attribute: str) -> Values:
    """As by `config.attribute = value`. A class's own is among its declarations."""
    assignments = evaluator.program.assignments_to(attribute)
    outside = (each for each in assignments if not each.text.startswith("self."))
    return [value for each in in_production(outside) for value in evaluator.at(each.parts[-1])]


def attribute_of(evaluator: Evaluator, cls: Namespace, name: str) -> Values:
    """As the class sets it, or else the app."""
    own = [each.parts[-1] for each in cls.declarations(name) if each.kind == "assignment"]
    return evaluator.at(own[-1]) if own else configured(evaluator, name)


def is_too_few(retries: Value) -> bool:
    """Whether they may be used up before a rollout ends."""
    match retries:
        case Literal(bool(is_on)):
            return not is_on
        case Literal(int(count)):
            return count < _FEWEST_RETRIES
    return False


def queues_in(values: Values) -> list[str | Unknown]:
    """In an order that the order of the branches does not change."""
    names = {
        str(each.value) if isinstance(each, Literal | Symbol) else Unknown(spelled(each, is_whole=True))
        for each in values
        if each != Literal(None)
    }
    return sorted(names, key=str)
