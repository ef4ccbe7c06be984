"""A serialized descriptor becomes text that compiles to it again."""

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from jobcompat.errors import InvalidInput
from jobcompat.formats.protobuf.compiler import compile_source
from jobcompat.formats.protobuf.descriptors import as_text
from jobcompat.formats.protobuf.printer import described

FILES = {
    "proto2": r"""syntax = "proto2"; package a.b; import public "google/protobuf/descriptor.proto";
        option java_package = "é\"";
        extend google.protobuf.FieldOptions { repeated E marks = 5000; optional M about = 5001; }
        enum E { option allow_alias = true; X = -1; Y = -1 [deprecated = true]; reserved 5 to max; }
        message M {
          message First {}
          required bytes b = 1 [default = "\xff\"", (marks) = X, (marks) = X, (about) = {b: "x" s: "y"}];
          optional string s = 2 [default = "é\n", json_name = "S"];
          oneof choice { double d = 3 [default = -inf];
            group G = 4 { repeated int32 n = 1 [packed = true]; } }
          extensions 100 to max; reserved 7, 9 to 11; reserved "old";
        }
        service S { rpc Do(stream M) returns (M);
          rpc Go(M) returns (stream M) { option deprecated = true; } }""",
    "proto3": """syntax = "proto3";
        message M { optional int32 a = 1; message A {} map<int64, A> m = 2;
          message B {} oneof o { B b = 3; } }""",
    "editions": """edition = "2023"; option features.field_presence = IMPLICIT;
        message M { M m = 1 [features.message_encoding = DELIMITED]; reserved old;
          int32 n = 2 [features.field_presence = LEGACY_REQUIRED]; }""",
}


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_nothing_is_lost(text):
    before = described(compile_source(text))
    again = as_text(FileDescriptorProto.FromString(before.SerializeToString()), {})
    assert described(compile_source(again)) == before


def test_a_descriptor_that_no_text_gives_is_refused():
    proto = described(compile_source('syntax = "proto3"; message M { map<int32, int32> m = 1; }'))
    proto.message_type[0].nested_type[0].field[1].name = "other"
    with pytest.raises(InvalidInput, match="descriptor"):
        as_text(proto, {})
