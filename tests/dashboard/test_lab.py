"""The lab's figures, from the API that its pages show."""

import pytest

from api.scenario import checked, example, job, kinds
from jobcompat.lab.run import experiment
from jobcompat.lab.scenarios import Choice

OK, CHANGED, REJECTED = "preserves-intent", "changes-intent", "rejected"


def run(server, status=200, **body):
    return checked(server.http.post("/v1/lab", json=body), status)


def figures(sheet):
    return " ".join(f"{phase['incompatible']}/{phase['reachable']}" for phase in sheet["phases"])


def outcomes(sheet):
    return [[trial["outcome"] for trial in row] for row in sheet["trials"]]


def paying(schema, expression, **shape):
    return {"name": "pay", "input": {"schema": schema, "intent": {"amount": expression}, **shape}}


def test_the_charge_job_in_dollars(server):
    sheet = run(server)
    assert list(sheet["choice"].values()) == [
        *("V1", "V3", "V2 reader", "Strict V3 reader"),
        {"amountMinor": 1200, "currency": "USD"},
    ]
    assert figures(sheet) == "0/1 2/4 1/2 1/2 1/2"
    assert outcomes(sheet) == [[OK, OK, OK, REJECTED], [OK, OK, OK, REJECTED], [REJECTED, REJECTED, OK, OK]]
    hiding = [t["overall"] for row in sheet["trials"] for t in row if t["outcome"] != t["overall"]["outcome"]]
    assert [(p["writer"], p["reader"], p["outcome"], p["witness"]["currency"]) for p in hiding] == [
        ("V2", "Loose reader", CHANGED, "EUR")
    ]


def test_the_charge_job_in_euros(server):
    meant = {"amountMinor": 995, "currency": "EUR"}
    sheet = run(server, intent=meant)
    assert figures(sheet) == "1/1 3/4 1/2 2/2 1/2"
    assert outcomes(sheet) == [
        [CHANGED, CHANGED, CHANGED, REJECTED],
        [CHANGED, OK, OK, REJECTED],
        [REJECTED, REJECTED, OK, OK],
    ]
    read = {OK: meant, CHANGED: {"amountMinor": 995, "currency": "USD"}, REJECTED: {}}
    assert all((t["intended"], t["read"]) == (meant, read[t["outcome"]]) for r in sheet["trials"] for t in r)
    assert [sent["lost"] for sent in sheet["sent"]] == [["currency"], [], []]


def test_a_rollout_that_passes_only_for_this_job_says_so(server):
    choice = {"new": "V2", "previousReader": "Loose reader", "newReader": "V2 reader"}
    assert [(p["incompatible"], p["othersFail"]) for p in run(server, **choice)["phases"]] == [
        *((0, 0), (0, 1), (0, 0), (0, 1), (0, 0))
    ]
    page = server.http.post("/lab", data=choice).text
    assert "the rollout is not safe" in page
    assert "Every phase is safe" not in page


@pytest.mark.parametrize("amount", [1.5, "12", None, True, [1]])
def test_a_value_that_no_payload_can_carry_is_never_preserved(server, amount):
    sheet = run(server, intent={"amountMinor": amount})
    assert {outcome for row in outcomes(sheet) for outcome in row} == {CHANGED, REJECTED}


def test_an_expression_that_cannot_be_worked_backwards_keeps_its_own_value(server):
    dollars = paying({"required": ["usd"], "properties": {"usd": {"type": "integer"}}}, "payload.usd * 100")
    sheet = run(server, previous=dollars, next=dollars, intent={"amount": 1200})
    assert ([sent["kept"] for sent in sheet["sent"]], figures(sheet)) == (
        [["amount"], ["amount"]],
        "0/1 0/4 0/2 0/2 0/2",
    )


@pytest.mark.parametrize(
    ("format", "schema"),
    [
        ("avro", {"type": "record", "name": "Pay", "fields": [{"name": "cents", "type": "long"}]}),
        ("protobuf", 'syntax = "proto3"; message Pay { int32 cents = 1; }'),
    ],
)
def test_binary_formats_carry_an_intent(server, format, schema):
    old, new = (paying(schema, text, format=format) for text in ("payload.cents", "payload.cents * 100"))
    sheet = run(server, previous=old, next=new, intent={"amount": 7})
    assert [trial["read"] for trial in sheet["trials"][0]] == [{"amount": 7}, {"amount": 700}]


@pytest.mark.parametrize(
    ("name", "mistake"), [("avro", "micros"), ("charge", "shortcut"), ("transformer", "swapped")]
)
def test_two_contracts_fail_in_the_phases_in_which_a_check_fails_them(server, name, mistake):
    old, new = example(f"{name}/0-start"), example(f"{name}/{mistake}")
    (report,) = server.http.post("/v1/compare", json={"previous": [old], "next": [new]}).json()["jobs"]
    phases = run(server, previous=old, next=new)["phases"]
    assert [p["incompatible"] + p["othersFail"] for p in phases] == [
        p["incompatible"] for p in report["phases"]
    ]


def test_a_registered_job_offers_its_versions(app):
    for number in range(6):
        app.register(job("mail", "to", **{f"extra{n}": {"type": "string"} for n in range(number)}))
    sheet = app.call("POST", "jobs/mail/lab", 200, {"queued": "1"})
    assert ([sent["label"] for sent in sheet["sent"]], sheet["readers"]) == (list("156"), list("3456"))
    assert (sheet["payloadOptions"], figures(sheet)) == (list("123456"), "0/1 0/4 0/2 0/2 0/2")


def test_pinned_generations_never_meet(server):
    old, new = (kinds(kind) | {"routing": "pinned", "taskVersion": kind} for kind in "ab")
    sheet = run(server, previous=old, next=new)
    assert (outcomes(sheet), figures(sheet)) == (
        [["accepted", None], [None, "accepted"]],
        "0/1 0/2 0/1 0/1 0/1",
    )


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({"queued": "V9"}, "/queued"),
        ({"intent": {"amount": 1}}, "/intent/amount"),
        ({"previous": job()}, "/next"),
        (
            {"previous": job(), "next": {"name": "mail", "input": {"schema": {"type": 1}}}},
            "/next/input/schema",
        ),
        ({"previous": {"name": "mail"}, "next": {"name": "mail"}}, ""),
    ],
)
def test_a_mistake_is_named(server, body, pointer):
    assert run(server, 422, **body)["pointer"].startswith(pointer)


def test_a_mistake_in_a_pasted_contract_keeps_the_text(server):
    answer = server.http.post("/lab/contracts", data={"previous": "name: typed-here", "next": "a: b\nc: ["})
    assert (answer.status_code, "name: typed-here" in answer.text) == (422, True)
    assert "next: line " in answer.text


def test_what_is_typed_is_not_logged(server):
    text = "name: whispered\ninput: {schema: {const: whispered}}"
    for next, status in ((text, 200), (f"{text}\nwhispered: 1", 422)):
        assert server.http.post("/lab/contracts", data={"previous": text, "next": next}).status_code == status
    assert "whispered" not in server.errors + server.http.get("/v1/jobs?q=whispered").text


def test_a_fault_does_not_quote_what_was_typed():
    typed = "whispered"

    def failing():
        raise KeyError(typed)

    with pytest.raises(RuntimeError, match="KeyError in the lab") as fault:
        experiment(failing, Choice())
    assert (typed in str(fault.value), fault.value.__suppress_context__) == (False, True)
