"""The requests behind `revision_0001.gz`, which the jobcompat of commit c48746e served and exported."""

from confluent.door import avro, jsonschema, proto, record, reference

SPELT_OUT = """message Order {
  repeated .Order.CountsEntry counts = 1;
  message CountsEntry { option map_entry = true; string key = 1; int32 value = 2; }
  message Line { int32 n = 1; }
}"""
FLAT = SPELT_OUT.replace("message Line { int32 n = 1; }", "")
CART = 'import "order.proto"; message Cart { Order order = 1; }'
MONEY = record("Money", minor="int")
# In the order in which they got their ids, from 1.
KEPT = {
    "spelt-out": proto(SPELT_OUT),
    "flat": proto(FLAT),
    "cart": proto(CART, references=[reference("order.proto", "flat")]),
    "money": avro(MONEY),
    "order": avro(record(net="Money"), references=[reference("Money", "money")]),
    "numbered": jsonschema({"type": "integer"}, metadata={"properties": {"confluent:version": "1"}}),
}
LEAK = avro(record("Leak", hunter2="int"), metadata={"properties": {"note": "hunter2"}})


def fill(door):
    for subject, schema in KEPT.items():
        door.register(subject, schema)

    door.register("leak", LEAK)
    door.refusal("leak", avro(record("Leak", hunter2="string")))
    door.refusal("money", LEAK)
    door.refusal("money", avro(record("Money", minor="Leak"), references=[reference("Leak", "leak")]))
    door.refusal("money", avro(record("Money", unrelated="int")))
    door.register("leak", avro(record("Leak")))
    door.register("gone", proto("// hunter2\nmessage Gone {}"))
    door.register("twice", KEPT["money"])
    door.ok("DELETE", "/subjects/{}/versions/1", "leak")
    door.ok("DELETE", "/subjects/{}/versions/1", "leak", permanent=True)
    door.erase("gone")
    door.erase("twice")
    door.refusal("leak", avro(record("Leak", afterwards="int")))

    door.register("later", avro(record("Later", swordfish="int")))
    door.refusal("money", avro(record("Money", minor="Later"), references=[reference("Later", "later")]))
