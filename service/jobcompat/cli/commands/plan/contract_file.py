"""A contract as a file that people can read, and that loads back equal."""

import json
from contextlib import suppress
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter
from ruamel.yaml.serializer import Serializer

from jobcompat.contracts.model import Contract
from jobcompat.contracts.scalars import model_value
from jobcompat.contracts.yaml_parser import yaml_nodes
from jobcompat.errors import InvalidInput
from jobcompat.values import Json, canonical

_WIDTH = 110


class _Representer(SafeRepresenter):
    def represent_text(self, text: str) -> Any:
        # Within brackets, parsers of YAML 1.1 take these two for syntax.
        style = "|" if "\n" in text else "'" if "?" in text or text.startswith(":") else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Representer.add_representer(str, _Representer.represent_text)


class _Serializer(Serializer):
    def generate_anchor(self, node: Any) -> str:
        """Only `input` is ever written twice."""
        return "input"


def contract_file(document: dict[str, Json]) -> tuple[str, str]:
    """The suffix and the text. It is JSON for the odd value that YAML would not bring back."""
    sent = document.get("input")
    reads = [sent if canonical(shape) == canonical(sent) else shape for shape in document.get("reads", ())]
    text = as_yaml(document | ({"reads": reads} if reads else {}))
    with suppress(InvalidInput):
        if [canonical(model_value(node, Contract)) for node in yaml_nodes(text)] == [canonical(document)]:
            return ".job.yaml", text
    return ".job.json", json.dumps(document, indent=2) + "\n"


def as_yaml(value: Json) -> str:
    yaml, stream = YAML(typ="safe", pure=True), StringIO()
    yaml.Representer, yaml.Serializer = _Representer, _Serializer
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = _WIDTH
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(value, stream)
    return stream.getvalue()
