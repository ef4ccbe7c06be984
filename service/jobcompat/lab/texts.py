"""A pasted text, which holds what a file of contracts does, and the line of a fault in it."""

from jobcompat.contracts.documents import Malformed, Node
from jobcompat.contracts.model import Contract
from jobcompat.contracts.parser import parse
from jobcompat.contracts.scalars import model_value
from jobcompat.contracts.yaml_parser import yaml_nodes
from jobcompat.errors import InvalidInput, inside
from jobcompat.values import Path


def contracts_in(side: str, text: str) -> list[Contract]:
    """From YAML or JSON. Raises InvalidInput, whose place starts with `side`."""
    contracts = []
    with inside(side):
        for index, node in enumerate(_entries(text)):
            with inside(index):
                if not isinstance(node.value, dict):
                    raise InvalidInput("this is no contract, which has keys such as `name` and `input`")
                contracts.append(parse(model_value(node, Contract), Contract))
        if not contracts:
            raise InvalidInput("there is no contract here")
    return contracts


def line_of(place: Path, text: str) -> int:
    """`place` starts with a contract's index. In a text that is not YAML, it is where that shows."""
    try:
        return Node(_entries(text), 1).nearest(place).line
    except Malformed as error:
        return error.line


def _entries(text: str) -> list[Node]:
    """Each document is one contract, or a list of them."""
    lists = (node.value if isinstance(node.value, list) else [node] for node in yaml_nodes(text))
    return [entry for entries in lists for entry in entries]
