"""Protobuf messages. A payload names its own message, and is refused for any field that is not known."""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from jobcompat.extract.python.analysis.names import last_word, only
from jobcompat.extract.python.analysis.project import Module, module_of, parent, scope_of
from jobcompat.extract.python.code_digests import digest_of

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import DescriptorProto, EnumDescriptorProto

_GENERATED = "_pb2"


def message_note(annotation: ast.AST) -> str:
    """The stand-in for a class of generated code, with all that it holds. Empty for any other."""
    if not isinstance(annotation, ast.Name | ast.Attribute) or not (found := _imported(annotation)):
        return ""
    home, name = found
    modules = [each for each in module_of(annotation).project.modules if each.name.endswith(_GENERATED)]
    known = {full: (module, part) for module in modules for full, part in _declared(module)}
    own = (full for full, (module, _) in known.items() if module.file.stem == home)
    reached = sorted((full for full in own if full.endswith(f".{name}")), key=len)[:1]
    for full in reached:
        inner = dict.fromkeys(field.type_name for field in getattr(known[full][1], "field", ()))
        reached += (each for each in inner if each in known and each not in reached)
    if not reached:
        return f"the protobuf message {name}"
    return f"{reached[0][1:]} #{digest_of({full: _outline(known[full][1]) for full in reached})}"


def _imported(node: ast.Name | ast.Attribute) -> tuple[str, str] | None:
    """The last word of its module's name, and its own name there."""
    if isinstance(node, ast.Attribute):
        owner = only(node.value)
        path = owner.name if isinstance(owner, Module) else owner if isinstance(owner, str) else ""
        homes = [(path, last_word(node))]
    else:
        aliases = (each for each in scope_of(node).lookup(node.id) if isinstance(each, ast.alias))
        homes = [(getattr(parent(each), "module", None) or "", each.name) for each in aliases]
    return next(((path.rpartition(".")[2], name) for path, name in homes if path.endswith(_GENERATED)), None)


def _declared(module: Module) -> Iterator[tuple[str, "DescriptorProto | EnumDescriptorProto"]]:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto
    from google.protobuf.message import DecodeError

    for node in (*module.mentions("AddSerializedFile"), *module.mentions("serialized_pb")):
        match node if isinstance(node, ast.keyword) else parent(node):
            case ast.Call(args=[ast.Constant(bytes(data))]) | ast.keyword(value=ast.Constant(bytes(data))):
                try:
                    file = FileDescriptorProto.FromString(data)
                except DecodeError:
                    continue
                package = f".{file.package}" if file.package else ""
                todo: list[tuple[str, Any]] = [
                    (package, part) for part in (*file.message_type, *file.enum_type)
                ]
                for owner, part in todo:
                    yield (full := f"{owner}.{part.name}"), part
                    inner = (*getattr(part, "nested_type", ()), *getattr(part, "enum_type", ()))
                    todo += ((full, each) for each in inner)


def _outline(part: "DescriptorProto | EnumDescriptorProto") -> list[str]:
    """JSON has names where the binary form has numbers."""
    values = [each.name for each in getattr(part, "value", ())]
    fields = [
        f"{each.json_name or each.name} {each.label} {each.type} {each.type_name}"
        for each in getattr(part, "field", ())
    ]
    return [*values[:1], *sorted([*values, *fields])]
