"""What a contract's workers take and its producers send, name by name, so that two can be told apart."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from msgspec import UNSET

from jobcompat.checks.compiled_shape import compile_shape
from jobcompat.contracts.model import Contract, Shape
from jobcompat.formats.call.signature import Signature, parse
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.view import View
from jobcompat.values import Json, canonical

_DEEPEST = 5


class Field(NamedTuple):
    """A field, a parameter or a key of one. `values` and `default` serve only to be compared."""

    is_required: bool
    values: Hashable = None
    default: Hashable = None


# By name. One within another is `outer.inner`.
Fields = dict[str, Field]


def taken(contract: Contract) -> Fields:
    """A field is required where every shape requires it."""
    shapes = [_of_shape(shape) for shape in contract.reads]
    return {
        name: field._replace(is_required=all(name in each and each[name].is_required for each in shapes))
        for fields in reversed(shapes)
        for name, field in fields.items()
    }


def sent(contract: Contract) -> Fields:
    if not contract.input:
        return {}
    if contract.input.format != "call" or not (signature := parse(contract.input.schema)).calls:
        return {} if contract.is_from_source else _of_shape(contract.input)
    calls = [dict(_passed(signature, call.arguments)) for call in signature.calls]
    return {
        name: Field(
            all(name in call for call in calls), frozenset(call[name] for call in calls if name in call)
        )
        for names in calls
        for name in names
    }


def by_position(contract: Contract) -> list[str]:
    """The parameters that some call fills by position."""
    if not contract.input or contract.input.format != "call":
        return []
    signature = parse(contract.input.schema)
    most = max((len(call.positional) for call in signature.calls), default=0)
    return [parameter.name for parameter in signature.positional[:most]]


def _of_shape(shape: Shape) -> Fields:
    if shape.format == "call":
        return dict(_parameters(parse(shape.schema)))
    return dict(_below(View.of(compile_shape(shape).schema.declared), "", ()))


def _parameters(signature: Signature) -> Iterator[tuple[str, Field]]:
    for each in signature.parameters:
        name = {"var-positional": "*", "var-keyword": "**"}.get(each.kind, "") + each.name
        type, default = (None if part is UNSET else canonical(part) for part in (each.type, each.default))
        yield name, Field(each.default is UNSET and not each.is_variadic, type, default)


def _passed(signature: Signature, arguments: dict[int | str, Json]) -> Iterator[tuple[str, Hashable]]:
    for slot, schema in arguments.items():
        parameter = signature.taking(slot)
        name = slot if isinstance(slot, str) else parameter.name if parameter else f"argument {slot + 1}"
        keys = schema.get("properties", {}) if isinstance(schema, dict) else {}
        yield name, None if keys else canonical(schema)
        yield from ((f"{name}.{key}", canonical(inner)) for key, inner in keys.items())


def _below(view: View, prefix: str, route: tuple[Hashable, ...]) -> Iterator[tuple[str, Field]]:
    if len(route) > _DEEPEST or view.constraints in route:
        return
    route = (*route, view.constraints)
    required = {atom.name for guard, atom in view.each(t.Required) if guard == t.TRUE}
    for name in view.names:
        child = view.child(name)
        values = None if child.has_parts else child.constraints
        defaults = frozenset(note.frozen for _, note in child.each(t.Default)) or None
        yield prefix + name, Field(name in required, values, defaults)
        yield from _below(child, f"{prefix}{name}.", route)
    if view.each(t.Items):
        yield from _below(view.child(0), prefix, route)
