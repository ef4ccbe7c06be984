"""What a `$ref` leads to, within one document. Nothing is ever fetched."""

import json
import re
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from jobcompat.errors import InvalidInput
from jobcompat.formats.jsonschema.keywords import IN_PLACE, id_keyword, in_force, stated_draft, subschemas
from jobcompat.formats.validator import meta_schema
from jobcompat.values import MISSING, Json, Path, canonical, digest, get

BASE = "https://jobcompat.invalid/"
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_ANY_REFERENCE = re.compile(rb'"\$(?:ref|dynamicRef|recursiveRef)":("(?:[^"\\]|\\.)*")')
_META_SCHEMA = re.compile(
    r"https?://json-schema\.org/draft(-0[467]/schema|/20(19-09|20-12)/(schema|meta/[a-z-]+))"
)


class Located(NamedTuple):
    """A subschema, with the resources entered on the way to it. The last one is its base."""

    node: Json
    draft: int
    scope: tuple[str, ...]

    def entering(self, node: Json) -> "Located":
        uri = _identifier(node, self.draft)
        if uri is None or uri.startswith("#"):
            return Located(node, self.draft, self.scope)
        base = join(self.scope[-1], uri).partition("#")[0]
        return Located(node, stated_draft(node) or self.draft, _entered(self.scope, base))


def join(base: str, reference: str) -> str:
    try:
        return base + reference if reference.startswith("#") else urljoin(base, reference)
    except ValueError:
        raise InvalidInput(f"`{reference}` is not a URI") from None


def _identifier(node: Json, draft: int) -> str | None:
    if not isinstance(node, dict) or (draft <= 7 and "$ref" in node):
        return None
    uri = node.get(id_keyword(draft))
    return uri if isinstance(uri, str) else None


def _entered(scope: tuple[str, ...], base: str) -> tuple[str, ...]:
    """Only the first entry into a resource matters to a dynamic reference, which keeps scopes finite."""
    return (*dict.fromkeys(scope), base) if base != scope[-1] else scope


class Document:
    def __init__(self, schema: Json, draft: int) -> None:
        self.text = canonical(schema)
        self.has_references = b'"$ref"' in self.text or b'Ref"' in self.text
        self.root = Located(None, draft, (BASE,)).entering(schema)
        self._targets: dict[bytes, str] = {}
        self._steps: dict[bytes, tuple[str, list[bytes]]] = {}

    def nodes(self, start: Located | None = None, place: Path = ()) -> Iterator[tuple[Path, Located]]:
        start = start or self.root
        if isinstance(start.node, dict):
            yield place, start
            for steps, child in subschemas(start.node):
                yield from self.nodes(start.entering(child), (*place, *steps))

    @cached_property
    def _index(self) -> dict[str, Located]:
        return self._identified(self.root)

    def _identified(self, root: Located) -> dict[str, Located]:
        index = {root.scope[-1]: root}
        for _, located in self.nodes(root):
            base, node = located.scope[-1], located.node
            index.setdefault(base, located)
            fragment = (_identifier(node, located.draft) or "").partition("#")[2]
            for anchor in (fragment, node.get("$anchor"), node.get("$dynamicAnchor")):
                if anchor and isinstance(anchor, str):
                    index.setdefault(f"{base}#{anchor}", located)
        return index

    def resolve(self, source: Located, keyword: str) -> Located | None:
        reference = "#" if keyword == "$recursiveRef" else source.node[keyword]
        target = self._lookup(join(source.scope[-1], reference))
        if target is None:
            return None
        anchor = reference.partition("#")[2]
        markers = {"$dynamicRef": ("$dynamicAnchor", anchor), "$recursiveRef": ("$recursiveAnchor", True)}
        marker = markers.get(keyword)
        if marker and get(target.node, marker[:1]) == marker[1]:
            outermost = (self._lookup(f"{base}#{anchor}") for base in source.scope)
            target = next((t for t in outermost if t and get(t.node, marker[:1]) == marker[1]), target)
        base = target.scope[-1]
        return target._replace(scope=_entered(source.scope, base) if self._is_dynamic else (base,))

    def _lookup(self, uri: str) -> Located | None:
        base, _, fragment = uri.partition("#")
        if base not in self._index and _META_SCHEMA.fullmatch(base) and (meta := meta_schema(base)):
            self._index.update(self._identified(Located(meta, stated_draft(meta) or 2020, (base,))))
        if fragment and not fragment.startswith("/"):
            return self._index.get(f"{base}#{unquote(fragment)}")
        located = self._index.get(base)
        for token in unquote(fragment).split("/")[1:]:
            if located is None:
                break
            step = token.replace("~1", "/").replace("~0", "~")
            is_index = isinstance(located.node, list) and step.isdecimal()
            node = get(located.node, (int(step) if is_index else step,))
            located = None if node is MISSING else located.entering(node)
        return located if located and isinstance(located.node, dict | bool) else None

    @cached_property
    def _is_dynamic(self) -> bool:
        return any(mark in self.text for mark in (b'"$dynamicRef"', b'"$recursiveRef"', b'"$ref":"http'))

    @cached_property
    def _is_plain(self) -> bool:
        """Whether a reference means the same wherever it stands."""
        return not self._is_dynamic and all(located.scope == self.root.scope for _, located in self.nodes())

    def identity(self, located: Located) -> Hashable:
        """Equal, in any two documents, only for subschemas that mean the same."""
        text = self.text if located.node is self.root.node else canonical(located.node)
        references = _ANY_REFERENCE.findall(text) if self.has_references else []
        if not references:
            return located.draft, text
        if not self._is_plain:
            return located.draft, text, located.scope, self.text
        return located.draft, text, *map(self._target_digest, dict.fromkeys(references))

    def _target_digest(self, reference: bytes) -> str:
        if reference not in self._targets:
            reached: dict[bytes, str] = {}
            todo = [reference]
            while todo:
                if (current := todo.pop()) not in reached:
                    reached[current], onward = self._target(current)
                    todo += onward
            self._targets[reference] = digest(list(reached.values()))
        return self._targets[reference]

    def _target(self, reference: bytes) -> tuple[str, list[bytes]]:
        """The digest of what a reference leads to, and the references there."""
        if reference not in self._steps:
            target = self._lookup(join(self.root.scope[-1], json.loads(reference)))
            node = target and target.node
            self._steps[reference] = digest(node), _ANY_REFERENCE.findall(canonical(node))
        return self._steps[reference]

    def check_references(self) -> None:
        """Refuse a reference that leads nowhere, or back to itself with no part of the value between."""
        if not self.has_references:
            return
        finished: dict[int, bool] = {}

        def follow(located: Located, place: Path) -> None:
            if not isinstance(located.node, dict) or finished.get(id(located.node)):
                return
            if id(located.node) in finished:
                raise InvalidInput("this reference leads back to itself, so no value could be checked", place)
            finished[id(located.node)] = False
            heeded = in_force(located.node, located.draft)
            for keyword in REFERENCES:
                if isinstance(heeded.get(keyword), str):
                    target = self.resolve(located, keyword)
                    if target is None:
                        raise InvalidInput(_dangling(heeded[keyword]), (*place, keyword))
                    follow(target, place)
            for steps, child in subschemas(heeded):
                if steps[0] in IN_PLACE:
                    follow(located.entering(child), (*place, *steps))
            finished[id(located.node)] = True

        for place, located in self.nodes():
            follow(located, place)


def _dangling(reference: str) -> str:
    if reference.startswith("#"):
        return f"`{reference}` leads to no schema in this document"
    return (
        f"`{reference}` is outside this schema, and a reference to a URL or a file is never followed here; "
        "inline it under `$defs` (the command line does that for local files)"
    )
