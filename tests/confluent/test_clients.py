"""Confluent's own client and serializers, with references and with subjects that have a slash."""

import json

import pytest
from confluent_kafka.schema_registry import (
    Metadata,
    MetadataProperties,
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    SchemaRegistryError,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.message_factory import GetMessageClass

from confluent.door import proto, record, reference
from jobcompat.formats.protobuf.compiler import compile_source

ORDER = """
import "google/protobuf/timestamp.proto";
import "%s.proto";
message Note { string text = 1; }
message Order {
  map<string, int32> counts = 1;
  message Line { Money price = 1; }
  repeated Line lines = 2;
  google.protobuf.Timestamp at = 3;
}
"""
MONEY = "message Money { int64 minor = 1; }"


@pytest.fixture
def context(subject):
    return SerializationContext(subject, MessageField.VALUE, [])


@pytest.fixture
def worker(server):
    """A client whose cache has seen nothing."""
    with SchemaRegistryClient({"url": f"{server.url}/confluent"}) as client:
        yield client


def order_types(subject):
    imports = {f"{subject}.proto": proto(MONEY)["schema"]}
    file = compile_source({"source": proto(ORDER % subject)["schema"], "imports": imports})
    return [GetMessageClass(file.pool.FindMessageTypeByName(name)) for name in ("Order", "Order.Line")]


@pytest.mark.parametrize(
    "conf", [{}, {"schema.id.serializer": header_schema_id_serializer}], ids=["id", "guid"]
)
def test_avro(client, worker, subject, context, conf):
    client.register_schema(subject, Schema(json.dumps(record("shop.Money", minor="long")), "AVRO"))
    order = json.dumps(record("shop.Order", net="Money", gross="shop.Money"))
    schema = Schema(order, "AVRO", [SchemaReference("shop.Money", subject, 1)])
    job = {"net": {"minor": 100_000}, "gross": {"minor": 120_000}}
    data = AvroSerializer(client, schema, conf=conf)(job, context)
    assert AvroDeserializer(worker)(data, context) == job
    assert worker.get_versions(f"{subject}-value") == [1]


def test_json_schema(client, worker, subject, context):
    money = {"type": "object", "required": ["minor"], "properties": {"minor": {"type": "integer"}}}
    client.register_schema(subject, Schema(json.dumps(money), "JSON"))
    order = {"title": "Order", "type": "object", "properties": {"net": {"$ref": "money.json"}}}
    schema = Schema(json.dumps(order), "JSON", [SchemaReference("money.json", subject, 1)])
    data = JSONSerializer(schema, client)({"net": {"minor": 10}}, context)
    read = JSONDeserializer(None, schema_registry_client=worker)
    assert read(data, context) == {"net": {"minor": 10}}


@pytest.mark.parametrize("skip_known", [True, False])
def test_protobuf(client, worker, subject, context, skip_known):
    order, line = order_types(subject)
    conf = {"skip.known.types": skip_known}
    for job in (order(counts={"a": 1}, at={"seconds": 5}), line(price={"minor": 10})):
        data = ProtobufSerializer(type(job), client, conf)(job, context)
        assert ProtobufDeserializer(type(job), {}, worker)(data, context) == job
    assert worker.get_versions(f"{subject}-value") == [1]
    # Clients of other languages ask for text.
    assert "map<string, int32> counts = 1;" in worker.get_latest_version(f"{subject}-value").schema.schema_str


def test_a_serializer_finds_the_proto_file_that_ci_registered_as_text(door, client, subject, context):
    name = f"{subject}.proto"
    door.register(name, proto(f"// In cents.\n{MONEY}"))
    id = door.register(f"{subject}-value", proto(ORDER % subject, references=[reference(name, name)]))["id"]
    order, _ = order_types(subject)
    data = ProtobufSerializer(order, client, {"auto.register.schemas": False})(order(), context)
    assert int.from_bytes(data[1:5]) == id


def test_a_serializer_cannot_register_a_break(client, context):
    AvroSerializer(client, json.dumps(record(a="int")))({"a": 1}, context)
    with pytest.raises(SchemaRegistryError, match=r"PAYLOAD_REJECTED.*`b`") as refused:
        AvroSerializer(client, json.dumps(record(a="int", b="int")))({"a": 1, "b": 2}, context)
    assert (refused.value.http_status_code, refused.value.error_code) == (409, 40901)


def test_the_clients_other_calls(client, worker, subject):
    tagged = Metadata(None, MetadataProperties({"team": "a b/c"}), None)
    first = Schema(json.dumps(record(subject[5:].join("J_"), a="int")), "AVRO", metadata=tagged)
    id = client.register_schema(subject, first)
    found = worker.lookup_schema(subject, first)
    assert (found.schema_id, found.version) == (id, 1)
    assert worker.get_latest_with_metadata(subject, {"team": "a b/c"}).version == 1
    assert worker.get_subjects(subject_prefix=subject) == worker.get_subjects_by_schema_id(id) == [subject]
    assert [(use.subject, use.version) for use in worker.get_schema_versions(id)] == [(subject, 1)]
    assert worker.get_referenced_by(subject, 1) == []
    assert not client.test_compatibility(subject, Schema('"int"', "AVRO"))
    assert client.test_compatibility_all_versions(subject, first)
    client.set_compatibility(subject, "full")
    assert worker.get_compatibility(subject) == "FULL"
    assert client.update_mode(subject, "READONLY") == worker.get_mode(subject) == client.delete_mode(subject)
    assert (worker.get_contexts(), worker.get_schema_types()) == (["."], ["AVRO", "JSON", "PROTOBUF"])
    assert client.delete_subject(subject) == client.delete_subject(subject, permanent=True) == [1]
