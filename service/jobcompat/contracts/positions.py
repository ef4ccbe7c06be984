"""From a place in a contract, and a path in a payload, to a line in a file. It gets as near as it can."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path as File
from typing import NamedTuple
from urllib.parse import unquote

from jobcompat.contracts.documents import Node
from jobcompat.contracts.sources import Location, Source
from jobcompat.values import Path, Step

_ALTERNATIVES = ("allOf", "anyOf", "oneOf", "then", "else", "type")
_DEFINITIONS = ("$defs", "definitions")


class Spot(NamedTuple):
    """A node, with its file and the root of the schema that it is in."""

    file: File
    root: Node
    node: Node

    def to(self, node: Node) -> "Spot":
        return self._replace(node=node)


def steps_of(pointer: str) -> Path:
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])


class Locator:
    """It opens no file: `schemas` are those that were read, by their real path."""

    def __init__(self, schemas: Mapping[str, Source]) -> None:
        self._schemas = schemas

    def locate(self, file: File, contract: Node, place: Path, path: Path) -> Location:
        depth = 2 if place[:1] == ("reads",) else 1
        shape, within = contract.nearest(place[:depth]), place[depth:]
        node = shape.child("schema") if len(place) >= depth else None
        if node and within[:1] == ("schema",):
            spot = self._part(self._schema(file, node), within[1:])
        elif node and path and not within:
            spot = self._field(self._schema(file, node), path)
        else:
            spot = Spot(file, contract, contract.nearest(place))
        return Location(spot.file, spot.node.line)

    def _schema(self, file: File, node: Node) -> Spot:
        named = isinstance(node.value, str) and self._beside(file, node.value.replace("\\", "/"))
        return named or Spot(file, node, node)

    def _beside(self, file: File, name: str) -> Spot | None:
        source = "\0" not in name and self._schemas.get(os.path.realpath(file.parent / name))
        return Spot(file.parent / name, source.documents[0], source.documents[0]) if source else None

    def _part(self, spot: Spot, place: Path) -> Spot:
        """`place` is in the bundled schema, where other files are inlined."""
        bundled = len(place) > 1 and place[0] in _DEFINITIONS and self._beside(spot.file, str(place[1]))
        if bundled:
            spot, place = bundled, place[2:]
        for step in place:
            if isinstance(spot.node.value, str):
                spot = self._beside_named(spot, spot.node.value) or spot
            if not (child := spot.node.child(step)):
                break
            spot = spot.to(child)
        return spot

    def _field(self, schema: Spot, path: Path) -> Spot:
        """Where the last step of `path` that the schema knows is declared."""
        found, schemas = schema, [schema]
        for step in path:
            options = list(self._alternatives(schemas))
            schemas = [spot for option in options for spot in _named(option, str(step))]
            schemas = schemas or [spot for option in options for spot in _unnamed(option, step)]
            if not schemas:
                break
            found = schemas[0]
        return found

    def _alternatives(self, schemas: list[Spot]) -> Iterator[Spot]:
        """The schemas, and all that apply in their place."""
        todo, seen = list(schemas), set()
        while todo:
            spot = todo.pop(0)
            if id(spot.node) in seen:
                continue
            seen.add(id(spot.node))
            if isinstance(spot.node.value, list):
                todo += map(spot.to, spot.node.value)
            elif isinstance(spot.node.value, str):
                todo += filter(None, [self._avro_type(spot, spot.node.value)])
            else:
                yield spot
                todo += (spot.to(node) for key in _ALTERNATIVES if (node := spot.node.child(key)))
                todo += filter(None, [self._target(spot)])

    def _target(self, spot: Spot) -> Spot | None:
        if not (reference := spot.node.text("$ref")):
            return None
        name, _, fragment = reference.partition("#")
        home = self._beside(spot.file, unquote(name)) if name else spot
        return home and home.to(home.root.nearest(steps_of(unquote(fragment))))

    def _avro_type(self, spot: Spot, name: str) -> Spot | None:
        for node in _everything(spot.root):
            if node.child("fields") and _short(node.text("name")) == _short(name):
                return spot.to(node)
        return self._beside_named(spot, name)

    def _beside_named(self, spot: Spot, name: str) -> Spot | None:
        namespace = spot.root.text("namespace")
        stems = f"{namespace}.{name}", name, _short(name)
        return next(filter(None, (self._beside(spot.file, f"{stem}.avsc") for stem in stems)), None)


def _named(schema: Spot, name: str) -> Iterator[Spot]:
    for keyword in ("properties", "prefixItems"):
        if (members := schema.node.child(keyword)) and (member := members.child(name)):
            yield schema.to(member)
    for field in _items(schema.node.child("fields")):
        if name in (field.text("name"), *(alias.value for alias in _items(field.child("aliases")))):
            yield schema.to(field)


def _unnamed(schema: Spot, step: Step) -> Iterator[Spot]:
    """The keywords that apply to a field which has no schema of its own."""
    for keyword in ("items", "values", "additionalProperties"):
        if node := schema.node.child(keyword):
            yield schema.to(node)
    yield from (schema.to(name) for name in _items(schema.node.child("required")) if name.value == step)


def _items(node: Node | None) -> list[Node]:
    return node.value if node and isinstance(node.value, list) else []


def _everything(node: Node) -> Iterator[Node]:
    yield node
    for child in node.value.values() if isinstance(node.value, dict) else _items(node):
        yield from _everything(child)


def _short(name: str) -> str:
    return name.rpartition(".")[2]
