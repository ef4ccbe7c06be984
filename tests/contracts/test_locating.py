import pytest

from jobcompat import InvalidInput
from jobcompat.checks.offline import compare
from jobcompat.contracts.files import load


@pytest.fixture
def loaded(write):
    write(
        "jobs.yaml",
        """\
        - name: inline
          queue: q
          input:
            intent:
              a/b: payload.id
            schema:
              required: [bare]
              properties:
                id: {type: string}
                tree: {$ref: '#/$defs/tree'}
              $defs:
                tree:
                  properties:
                    leaf: {}
                    more: {$ref: '#/$defs/tree'}
        - name: filed
          reads:
            - schema: schemas/order.json
            - schema: pickup.avsc
        """,
    )
    write(
        "schemas/order.json",
        """\
        {
        \t"oneOf": [
        \t\t{"properties": {"lines": {"type": "array"}}},
        \t\t{"properties": {"lines": {"items": {
        \t\t\t"properties": {"price": {"$ref": "money.yaml#/$defs/money"}}}}}}
        \t]
        }
        """,
    )
    write("schemas/money.yaml", "$defs:\n  money:\n    properties:\n      currency: {}\n    minimun: 1")
    write(
        "pickup.avsc",
        """\
        {"type": "record", "name": "Pickup", "fields": [
          {"name": "from", "type": {"type": "record", "name": "Place", "fields": [
            {"name": "city", "aliases": ["town"], "type": "string"}]}},
          {"name": "to", "type": ["null", "Place"]},
          {"name": "parcels", "type": {"type": "array", "items": "Parcel"}}]}
        """,
    )
    write("Parcel.avsc", '{"type": "record", "name": "Parcel", "fields": [\n{"name": "kg", "type": "int"}]}')
    return load("jobs.yaml")


@pytest.mark.parametrize(
    ("job", "place", "path", "location"),
    [
        ("inline", "", None, "jobs.yaml:1"),
        ("inline", "/queue", None, "jobs.yaml:2"),
        ("inline", "/dedupeScope", None, "jobs.yaml:1"),
        ("inline", "/input", "", "jobs.yaml:3"),
        ("inline", "/input/intent/a~1b", "/id", "jobs.yaml:5"),
        ("inline", "/input", "/id", "jobs.yaml:9"),
        ("inline", "/input", "/bare", "jobs.yaml:7"),
        ("inline", "/input", "/gone", "jobs.yaml:6"),
        ("inline", "/input", "/tree/more/more/leaf", "jobs.yaml:14"),
        ("inline", "/input", "/tree/gone", "jobs.yaml:10"),
        ("filed", "/reads", "/lines", "jobs.yaml:17"),
        ("filed", "/reads/0", "/lines/0/price", "schemas/order.json:5"),
        ("filed", "/reads/0", "/lines/0/price/currency", "schemas/money.yaml:4"),
        ("filed", "/reads/0/schema/oneOf/1", None, "schemas/order.json:4"),
        ("filed", "/reads/0/schema/$defs/money.yaml/$defs/money/minimun", None, "schemas/money.yaml:5"),
        ("filed", "/reads/1", "/to", "pickup.avsc:4"),
        ("filed", "/reads/1", "/to/town", "pickup.avsc:3"),
        ("filed", "/reads/1", "/parcels/0/kg", "Parcel.avsc:2"),
    ],
)
def test_a_finding_is_located_as_nearly_as_can_be(loaded, job, place, path, location):
    assert str(loaded.locate(job, place, path)) == location


def test_an_unknown_job_has_no_location(loaded):
    assert loaded.locate("other") is None


@pytest.mark.parametrize(
    ("rest", "location"),
    [
        ("input: {schema: s.yaml}", "s.yaml:3"),
        ("input: {schema: {items: {$ref: s.yaml}}}", "s.yaml:3"),
        ("input:\n  schema: {}\n  intent:\n    n: payload.", "a.yaml:5"),
        ("input: {schema: {properties: {n: {type: string}}}}\nexamples:\n- payload:\n    n: 1", "a.yaml:5"),
    ],
)
def test_an_error_of_the_checks_gets_its_line(write, rest, location):
    write("s.yaml", "properties:\n  a:\n    minimum: low")
    new = load(write("a.yaml", f"name: a\n{rest}"))
    with pytest.raises(InvalidInput, match=f"^{location}: "), new.blaming("next"):
        compare([], new.contracts)


def test_an_error_about_something_else_passes_as_it_is(loaded):
    with pytest.raises(InvalidInput, match=r"^previous\[0\]: no$"), loaded.blaming("next"):
        raise InvalidInput("no", ("previous", 0))


@pytest.mark.parametrize(
    ("message", "path", "line"),
    [
        ("", "/id", "pay/order.proto:10"),
        ("", "/lines/0/id", "pay/order.proto:7"),
        ("", "/prices/EUR/units", "base/money.proto:3"),
        ("", "/card", "pay/order.proto:14"),
        ("", "/lines/0/gone", "pay/order.proto:12"),
        ("", "/gone", "jobs.yaml:2"),
        (", message: Order.Line", "/id", "pay/order.proto:7"),
    ],
)
def test_a_protobuf_field_is_found_in_its_file(write, message, path, line):
    write("base/money.proto", 'syntax = "proto3"; package base;\nmessage Money {\n  int64 units = 1;\n}')
    write(
        "pay/order.proto",
        """\
        syntax = "proto3"; package pay;
        import "base/money.proto";
        /* message Order {
           int32 id = 1; } */
        message Order {
          message Line {
            string id = 1 [json_name = "}"];
          }
          enum State { gone = 0; }
          int64
            id = 1;  // int32 card = 9;
          repeated Line lines = 2;
          map<string, .base.Money> prices = 3;
          oneof payment { string card = 4; }
        }
        """,
    )
    write("jobs.yaml", f"name: order\ninput: {{schema: pay/order.proto{message}}}")
    assert str(load("jobs.yaml").locate("order", "/input", path)) == line
