"""A task, what is found out about its callers, and what the user should be told."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from keyword import iskeyword
from typing import NamedTuple

from jobcompat.contracts.sources import Location
from jobcompat.extract.config import Framework, Overlay, ProjectConfig
from jobcompat.extract.python.analysis.arguments import Arguments
from jobcompat.extract.python.analysis.calls import defaults, positional
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.names import outside
from jobcompat.extract.python.analysis.project import Function, module_of
from jobcompat.extract.python.annotations import NULL, schema_of, union
from jobcompat.values import Json


class Remark(NamedTuple):
    """Something that could not be resolved, and the line of pyproject.toml that would resolve it."""

    location: Location
    message: str
    setting: str = ""
    jobs: tuple[str, ...] = ()


@dataclass(eq=False)
class Task:
    """`handles` are the definitions and expressions that give the task object."""

    framework: Framework
    definition: Function | ast.ClassDef
    function: Function
    handles: list[ast.AST]
    id: str
    is_named: bool
    queue: str | None = None
    is_bound: bool = False
    injected: tuple[str, ...] = ()
    options: dict[str, Json] = field(default_factory=dict)
    classes: list[ast.ClassDef] = field(default_factory=list)

    calls: list[Arguments] = field(default_factory=list)
    schedules: list[str] = field(default_factory=list)
    callers: list[ast.AST] = field(default_factory=list)
    has_other_calls: bool = False

    @property
    def path(self) -> str:
        return f"{module_of(self.definition).name}.{self.definition.name}"

    def overlay(self, settings: ProjectConfig) -> Overlay:
        return settings.jobs.get(self.id) or settings.jobs.get(self.path) or Overlay()

    @cached_property
    def parameters(self) -> list[dict[str, Json]]:
        """As the `call` format has them."""
        spec = self.function.args
        kinds = {
            **dict.fromkeys(spec.posonlyargs, "positional-only"),
            **dict.fromkeys(spec.args, ""),
            **dict.fromkeys(filter(None, [spec.vararg]), "var-positional"),
            **dict.fromkeys(spec.kwonlyargs, "keyword-only"),
            **dict.fromkeys(filter(None, [spec.kwarg]), "var-keyword"),
        }
        own = positional(self.function)[: self.is_bound]
        listed = [
            self._parameter(p, kind)
            for p, kind in kinds.items()
            if p not in own and p.arg not in self.injected
        ]
        keys = [key for key in self._unpacked() if key["name"] not in {p["name"] for p in listed}]
        return [*listed[:-1], *keys, *listed[-1:]]

    def _unpacked(self) -> Iterator[dict[str, Json]]:
        """The keys of `**kwargs: Unpack[Keys]`, as parameters of their own."""
        match self.function.args.kwarg:
            case ast.arg(annotation=ast.Subscript(base, keys)) if outside(base) == "typing.Unpack":
                schema = schema_of(keys, revives=self.framework == "celery")
                for name, typed in schema.get("properties", {}).items():
                    if name.isidentifier() and not iskeyword(name):
                        yield (
                            {"name": name, "kind": "keyword-only"}
                            | ({"type": typed} if typed and "$defs" not in schema else {})
                            | ({} if name in schema.get("required", ()) else {"default": "<absent>"})
                        )

    def _parameter(self, parameter: ast.arg, kind: str) -> dict[str, Json]:
        default, annotation = defaults(self.function).get(parameter), parameter.annotation
        result: dict[str, Json] = {"name": parameter.arg} | ({"kind": kind} if kind else {})
        if annotation and (schema := schema_of(annotation, revives=self.framework == "celery")):
            # `limit: int = None` means what `int | None` does.
            is_optional = default and stand_in(default) is None and "$defs" not in schema
            result["type"] = union([schema, NULL]) if is_optional else schema
        return result | ({"default": stand_in(default)} if default else {})

    @cached_property
    def signature(self) -> inspect.Signature:
        def made(name: str, kind: str = "positional-or-keyword", **rest: Json) -> inspect.Parameter:
            kinds, empty = inspect.Parameter, inspect.Parameter.empty
            return kinds(
                name, getattr(kinds, kind.upper().replace("-", "_")), default=rest.get("default", empty)
            )

        return inspect.Signature([made(**parameter) for parameter in self.parameters])

    def takes(self, call: Arguments) -> bool:
        try:
            self.signature.bind(*call.args, **call.kwargs)
        except TypeError:
            return False
        return True

    def least(self, call: Arguments) -> Arguments:
        """The call, with the required arguments that its spreads must hold."""
        args, kwargs = call.args, dict(call.kwargs)
        for index, (name, parameter) in enumerate(self.signature.parameters.items()):
            is_placed = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
            is_required = parameter.default is parameter.empty and (
                is_placed or parameter.kind is parameter.KEYWORD_ONLY
            )
            if is_required and name not in kwargs and not (is_placed and index < len(args)):
                if call.more_args and is_placed and index == len(args):
                    args += ({},)
                elif call.more_kwargs:
                    kwargs[name] = {}
        return Arguments(args, kwargs)
