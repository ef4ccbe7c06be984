"""The `.proto` files that clients import with no reference, besides those that come with protoc."""

import re
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from typing import Final

from jobcompat.formats.protobuf.printer import printed

_START: Final = 'syntax = "proto3";\n'
_META_FOR: Final = {
    "File": "file",
    "Message": "message",
    "Field": "field",
    "Enum": "enum",
    "EnumValue": "enum_value",
}
# Only the names and numbers that a schema needs to compile against them.
_CONFLUENT: Final = {
    "confluent/type/decimal.proto": "package confluent.type;\n"
    "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }\n",
    "confluent/types/decimal.proto": 'import public "confluent/type/decimal.proto";\n',
    "confluent/type/variant.proto": "package confluent.type;\n"
    "message Variant { bytes metadata = 1; bytes value = 2; }\n",
    "confluent/meta.proto": 'package confluent;\nimport "google/protobuf/descriptor.proto";\n'
    "message Rule { string name = 1; string doc = 2; string expr = 3; string sql = 4; }\n"
    "message Meta {\n"
    "  string doc = 1; map<string, string> params = 2; repeated string tags = 3; repeated Rule rules = 4;\n"
    "}\n"
    + "".join(
        f"extend google.protobuf.{owner}Options {{ Meta {name}_meta = 1088; }}\n"
        for owner, name in _META_FOR.items()
    ),
}


@lru_cache(maxsize=128)
def known_import(name: str) -> str | None:
    if name in _CONFLUENT:
        return _START + _CONFLUENT[name]
    if common := re.fullmatch(r"google/type/([a-z_]+)\.proto", name):
        with suppress(ModuleNotFoundError):
            return printed(import_module(f"google.type.{common[1]}_pb2").DESCRIPTOR)
    return None
