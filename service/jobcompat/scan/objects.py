"""The objects in a pickled job, against the classes that contracts name. Their schemas do not show those."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from jobcompat.formats.call import CallSchema
from jobcompat.formats.call.outline import STAND_IN, Outline
from jobcompat.scan.attribution import Sender, arguments_in
from jobcompat.scan.job import Instance, Queued
from jobcompat.values import Json, Path

# A stand-in starts with the class's path and the attributes that it needs, as in `shop.Order(id, total)`.
_CLASS: Final = re.compile(r"(?:^| or )(\w+(?:\.\w+)+)(?:\(([^)]*)\))?((?:(?! or ).)*)")


class _Class(NamedTuple):
    path: str
    attributes: str
    pickling: str

    def is_that_of(self, instance: Instance) -> bool:
        """A package may hand on a class of one of its modules. A Django model has no module."""
        module, its_module = self.path.rpartition(".")[0], instance.path.rpartition(".")[0]
        return self.is_called_like(instance) and (not its_module or f"{its_module}.".startswith(f"{module}."))

    def is_called_like(self, instance: Instance) -> bool:
        return self.path.rpartition(".")[2] == instance.path.rpartition(".")[2]


def possible_senders(senders: list[Sender], job: Queued) -> list[Sender]:
    """Without those that have a class in another module than the job and some version do."""
    for path, instance in (job.objects or {}).items():
        named = [_classes(sender.call_schema, path) for sender in senders]
        is_exact = [any(each.path == instance.path for each in classes) for classes in named]
        if any(is_exact):
            senders = [
                sender
                for sender, classes, has_it in zip(senders, named, is_exact, strict=True)
                if has_it or not any(each.is_called_like(instance) for each in classes)
            ]
    return senders


def takes_objects(sender: Sender, job: Queued) -> bool:
    """Whether the version may have an object in each argument in which the job has one of an unusual form."""
    loose = {path[:2] for path, instance in (job.objects or {}).items() if not instance.is_exact}
    return all(_may_hold_objects(sender.call_schema, argument) for argument in loose)


def doubt_about_objects(job: Queued, writers: Sequence[CallSchema], reader: CallSchema) -> str | None:
    """`writers` are the earlier versions that could have sent the job."""
    objects = job.objects or {}
    for start, value in arguments_in(job.forms[0]):
        for path, is_null in _described(reader, start, value):
            read, written = _classes(reader, path), [_classes(writer, path) for writer in writers]
            if path in objects:
                if doubt := _doubt(objects[path], written, read):
                    return doubt
            elif not is_null and _needs_an_object(reader, path) and set(written) != {read}:
                return f"it has plain data where the workers expect a `{min(read).path}`"
    return None


def _doubt(instance: Instance, written: list[frozenset[_Class]], read: frozenset[_Class]) -> str | None:
    holds = f"it holds a `{instance.path}`"
    if not (same := sorted(each for each in read if each.is_that_of(instance))):
        has_changed = any(classes and classes != read for classes in written)
        if has_changed or any(each.is_called_like(instance) for each in read):
            expected = f"a `{min(read).path}`" if read else "plain data"
            return f"{holds}, where the workers expect {expected}"
        return None
    cls = same[0]
    if instance.attributes is not None:
        if lacking := set(filter(None, cls.attributes.split(", "))) - instance.attributes:
            return f"{holds} that lacks the attribute `{min(lacking)}`"
        cls = cls._replace(attributes="")
    for old in (each for classes in written for each in classes if each.is_that_of(instance)):
        if cls != (old if instance.attributes is None else old._replace(attributes="")):
            return f"{holds}, which the new release unpickles in another way"
    return None


def _described(schema: CallSchema, path: Path, value: Json) -> Iterator[tuple[Path, bool]]:
    """The places in a value of which the contract says something, and whether each has null."""
    if _outlines(schema, path):
        yield path, value is None
        if isinstance(value, dict | list):
            for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
                yield from _described(schema, (*path, step), inner)


@lru_cache(maxsize=4096)
def _outlines(schema: CallSchema | None, path: Path, with_calls: bool = True) -> list[Outline]:
    """A parameter's type, or else the objects that callers are seen to pass."""
    if schema is None:
        return []
    step = path[-1]
    if len(path) > 2:
        parents = _outlines(schema, path[:-1], with_calls)
        found = [_within(parent, step) for parent in parents]
    else:
        parameter = schema.signature.taking(step)
        found = [Outline.of(parameter.type)] if parameter else []
        if with_calls and all(each.is_blank for each in found):
            calls = (call.arguments for call in schema.signature.calls)
            found = [Outline.of(call[step]) for call in calls if _has_notes(call.get(step))]
    return [branch for each in found for branch in each.branches if not branch.is_blank]


def _within(outline: Outline, step: str | int) -> Outline:
    parts = outline.parts
    return parts.get(step) or (outline.items if isinstance(step, int) else parts.get("*", Outline()))


@lru_cache(maxsize=4096)
def _classes(schema: CallSchema | None, path: Path) -> frozenset[_Class]:
    return frozenset(cls for outline in _outlines(schema, path) for cls in _named_in(outline))


def _named_in(outline: Outline) -> list[_Class]:
    return list(map(_Class._make, _CLASS.findall(str(outline.stand_in or ""))))


def _needs_an_object(schema: CallSchema, path: Path) -> bool:
    declared = _outlines(schema, path, with_calls=False)
    # A stand-in for a union may have left out its plain members.
    return bool(declared) and all(_named_in(each) and " or #" not in each.stand_in for each in declared)


@lru_cache(maxsize=4096)
def _may_hold_objects(schema: CallSchema | None, argument: Path) -> bool:
    outlines = _outlines(schema, argument)
    return not outlines or any(_has_notes([each.schema, each.definitions]) for each in outlines)


def _has_notes(schema: Json) -> bool:
    return f"'{STAND_IN}'" in repr(schema)
