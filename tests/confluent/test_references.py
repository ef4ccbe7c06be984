"""References are inlined for the check, and kept for the clients."""

import pytest

from confluent.door import avro, jsonschema, proto, record, reference

TYPED = {
    "avro": ("Money", lambda kind: avro(record("Money", minor=kind)), avro(record(net="Money"))),
    "json": (
        "money",
        lambda kind: jsonschema({"type": kind.replace("bytes", "boolean")}),
        # The definition has the reference's name, and must not be overwritten by it.
        jsonschema({"$defs": {"money": {"items": {"$ref": "money"}}}, "$ref": "#/$defs/money"}),
    ),
    "json by id": (
        "https://shop.test/money.json",
        lambda kind: jsonschema({"type": kind.replace("bytes", "boolean")}),
        jsonschema({"$id": "https://shop.test/order.json", "items": {"$ref": "money.json"}}),
    ),
    "protobuf": (
        "shop/money.proto",
        lambda kind: proto(f"message Money {{ {kind.replace('bytes', 'int32')} minor = 1; }}"),
        proto('import "shop/money.proto"; message Order { Money net = 1; }'),
    ),
}


@pytest.mark.parametrize(("name", "money", "order"), TYPED.values(), ids=TYPED)
def test_a_break_within_a_reference_is_seen(door, subject, name, money, order):
    shared = f"{subject}/money"
    door.register(shared, money("string"))
    door.register(shared, money("bytes" if name != "Money" else "int"), force=True)
    assert door.refusal(subject, order) == 42201
    id = door.register(subject, order | {"references": [reference(name, shared)]})["id"]
    assert door.ok("GET", f"/schemas/ids/{id}")["references"] == [reference(name, shared)]
    assert door.ok("GET", "/subjects/{}/versions/1/referencedby", shared) == [id]
    assert door.refusal(subject, order | {"references": [reference(name, shared, -1)]}) == 40901


def test_a_diamond_is_inlined_once_and_must_agree(door, subject):
    def to(name, version=1):
        return reference(name, f"{subject}/{name}", version)

    door.register(f"{subject}/Money", avro(record("Money", minor="int")))
    door.register(f"{subject}/Money", avro(record("Money", minor="long")))
    for name in ("Net", "Tax"):
        door.register(f"{subject}/{name}", avro(record(name, sum="Money"), references=[to("Money")]))
    order = record(net="Net", tax={"type": "Tax"}, tip="Money")
    assert door.refusal(subject, avro(order, references=[to("Net"), to("Tax"), to("Money", 2)])) == 42201
    assert door.register(subject, avro(order, references=[to("Net"), to("Tax")]))["version"] == 1


def test_what_is_referred_to_cannot_go(door, subject):
    shared = f"{subject}/money"
    door.register(shared, avro(record("Money", minor="int")))
    order = avro(record(net="Money"), references=[reference("Money", shared)])
    first = door.register(subject, order)["id"]
    assert door.error("DELETE", "/subjects/{}", shared) == 42206
    door.ok("DELETE", "/subjects/{}", subject)
    door.ok("DELETE", "/subjects/{}/versions/1", shared)
    assert door.refusal(subject, order) == 42201
    assert door.error("DELETE", "/subjects/{}", shared, permanent=True) == 42206
    for name in (subject, shared):
        door.ok("DELETE", "/subjects/{}", name, permanent=True)
    # The same text and the same reference now mean another schema.
    assert door.register(shared, avro(record("Money", minor="string")))["version"] == 1
    assert door.register(subject, order)["id"] > first


def test_proto_files_as_other_clients_write_them(door, subject):
    door.register(f"{subject}/enum", proto("enum Currency { USD = 0; }"))
    text = """
        import "currency.proto"; import "google/type/date.proto";
        import "confluent/meta.proto"; import "confluent/type/decimal.proto";
        message Order {
          Currency currency = 1;
          google.type.Date due = 2;
          confluent.type.Decimal sum = 3 [(confluent.field_meta) = {tags: ["PII"]}];
          repeated .Order.CountsEntry counts = 4;
          message CountsEntry { option map_entry = true; string key = 1; int32 value = 2; }
        }"""
    order = proto(text, references=[reference("currency.proto", f"{subject}/enum")])
    assert door.register(subject, order)["schema"] == order["schema"]
    assert door.objections(subject, order) == []
