"""YAML files of settings as values, with their ERB worked out as far as the source allows."""

import re
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice, product
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.contracts.documents import Malformed
from jobcompat.contracts.documents import Node as YamlNode
from jobcompat.contracts.yaml_parser import yaml_nodes
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.syntax import Node, SourceFile
from jobcompat.extract.ruby.analysis.values import (
    MOST_FORMS,
    Array,
    Entry,
    Frame,
    Hash,
    Opaque,
    Result,
    Value,
    Values,
    distinct,
    pattern_of,
    text_like,
)
from jobcompat.extract.ruby.analysis.variables import are_exclusive
from jobcompat.extract.ruby.documents import key_of, value_of
from jobcompat.extract.ruby.files import document_files
from jobcompat.extract.ruby.templates import ruby_in_erb

_TAG = re.compile(r"(<%(?:(?!<%)(?s:.))*?%>)")
_OUTPUT = re.compile(r"erb_output_(\d+)_")
_PARSERS = ("YAML", "Psych")


class _Template(NamedTuple):
    """Each of its `pieces` of text has a place in its code. An output tag's has the expression."""

    pieces: list[str]
    places: dict[int, Node]


class SettingFiles:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._template = cache(lambda file: _template_of(file, self.paths[file].decode()))
        self._parsed = cache(_parsed)

    @cached_property
    def paths(self) -> dict[File, bytes]:
        return document_files(self._evaluator.program.folder)

    def read_by(self, call: Node, frame: Frame) -> Values:
        """By Rails's `config_for` or by a parser of YAML. None where the code is no such."""
        is_parsed = call.receiver and call.receiver.text.lstrip(":") in _PARSERS and "load" in call.name
        if not (is_parsed or call.name == "config_for") or not call.arguments:
            return []
        names = self._names_in(call.arguments[0], frame)
        files = [
            each for each in self.paths if not names.isdisjoint([each.name, each.name.partition(".")[0]])
        ]
        found = [document for each in files for document in self.documents(each)]
        return found if is_parsed else [each for document in found for each in _for_production(document)]

    def _names_in(self, code: Node, frame: Frame) -> set[str]:
        """The last parts of the paths that go into it."""
        found, todo = set[str](), [(code, frame)]
        for node, at in todo:
            for value in (v for each in (node, *node.arguments) for v in self._evaluator.values(each, at)):
                while isinstance(value, Result):
                    todo += [
                        (each, value.frame)
                        for each in value.call.arguments
                        if (each, value.frame) not in todo
                    ]
                    value = value.receiver
                found.add(pattern_of(value).rpartition("/")[2])
        return found

    def documents(self, file: File) -> Values:
        """All that it may be. Where a test is open, there is one for each of its branches."""
        pieces, places = self._template(file)
        runs = {index: self._evaluator.runs(node) for index, node in places.items()}
        unsure = [index for index, each in runs.items() if each is None]
        found: Values = []
        for first in unsure or [-1]:
            kept = [first] if unsure else []
            for index in unsure:
                is_barred = any(are_exclusive(places[index], places[each]) for each in kept if each != index)
                kept += [] if is_barred else [index]
            text = "".join(each for i, each in enumerate(pieces) if runs.get(i, True) or i in kept)
            found += (value for node in self._parsed(text) for value in self._values(node, places))
        return distinct(found)

    def _values(self, node: YamlNode, places: dict[int, Node]) -> Values:
        if isinstance(node.value, list):
            return [Array(tuple(self._values(each, places) for each in node.value))]
        if isinstance(node.value, dict):
            return [
                Hash({key_of(key): Entry(self._values(each, places)) for key, each in node.value.items()})
            ]
        first, *rest = _OUTPUT.split(node.value)
        if not rest:
            return [value_of(node)]
        outputs = [self._output(places.get(int(index))) for index in rest[::2]]
        if not first and rest[1:] == [""]:
            return outputs[0]
        forms = islice(
            product(*(sorted(set(map(self._evaluator.piece, each))) for each in outputs)), MOST_FORMS
        )
        return [text_like(first + "".join(map(str.__add__, form, rest[1::2]))) for form in forms]

    def _output(self, place: Node | None) -> Values:
        found = self._evaluator.at(place.parent.parts[-1]) if place else []
        return found or [Opaque()]


def under(values: Values, *keys: str) -> Values:
    """What these keys lead to, from hash to hash."""
    for key in keys:
        values = [value for each in values if isinstance(each, Hash) for value in each.get(key)]
    return values


def _for_production(document: Value) -> Values:
    shared, own = (under([document], key) or [Hash()] for key in ("shared", "production"))
    return [Hash().merged(each).merged(other) for each in shared for other in own]


def _parsed(text: str) -> list[YamlNode]:
    with suppress(Malformed):
        return yaml_nodes(text)
    return []


def _template_of(file: File, text: str) -> _Template:
    """In the code, each piece is a list that starts with its name."""
    pieces: list[str] = []
    code: list[str] = []
    for index, part in enumerate(_TAG.split(text)):
        name, ruby = f":erb_piece_{index}", ruby_in_erb(part.encode()).decode() if index % 2 else ""
        if part.startswith("<%=") and ruby:
            pieces.append(f"erb_output_{index}_")
            code.append(f"[{name}, ({ruby})];")
        else:
            pieces.append("" if index % 2 else part)
            # Nothing may stand between a `case` and its `when`.
            code.append(ruby if index % 2 or not part.strip() else f"[{name}];")
    root = SourceFile(file, "".join(code).encode()).root
    names = (each for each in root.walk() if each.kind == "simple_symbol" and not root.has_error)
    places = {int(each.text[11:]): each for each in names if re.fullmatch(r":erb_piece_\d+", each.text)}
    return _Template(pieces, places)
