"""The lab's figures, from the API that its pages show, and what those pages say."""

import asyncio
import html
import json
import re
from types import SimpleNamespace

import pytest

from api.scenario import checked, example, job, kinds
from dashboard.hostile import MARKUP, contract
from jobcompat.checks import offline
from jobcompat.checks.change import Party
from jobcompat.contracts.model import Contract
from jobcompat.contracts.parser import parse
from jobcompat.dashboard import lab
from jobcompat.lab.privacy import discreetly
from jobcompat.lab.scenarios import Sides

OK, CHANGED, REJECTED = "preserves-intent", "changes-intent", "rejected"


def run(server, status=200, **body):
    return checked(server.http.post("/v1/lab", json=body), status)


def figures(sheet):
    return " ".join(f"{phase['incompatible']}/{phase['reachable']}" for phase in sheet["phases"])


def outcomes(sheet):
    return [[trial["outcome"] for trial in row] for row in sheet["trials"]]


def words(answer):
    """What a page shows, with its spaces made even."""
    return " ".join(html.unescape(re.sub("<[^>]+>", "", answer.text.partition("<template")[0])).split())


def paste(server, previous, next, **fields):
    texts = (side if isinstance(side, str) else json.dumps(side) for side in (previous, next))
    return server.http.post(
        "/lab/contracts", data=dict(zip(("previous", "next"), texts, strict=True)) | fields
    )


def task(*parameters, passed=1, name="mail", **more):
    """As `extract` writes it. A parameter that ends in `=` has a default."""
    listed = [{"name": p.rstrip("=")} | ({"default": None} if p.endswith("=") else {}) for p in parameters]
    schema = {
        "parameters": listed,
        "serializers": ["celery:json"],
        "accepts": ["celery:json"],
        "traced": True,
    }
    seen = (
        {"schema": schema | {"calls": [{"args": passed}]}} if passed else {"schema": schema, "assumed": True}
    )
    return {"name": name, "input": {"format": "call", **seen}, **more}


def meaning(*values):
    """Sends one of `values` as the fact `kind`, and reads more."""
    sent, read = (kinds(*each)["input"] | {"intent": {"kind": "payload.kind"}} for each in (values, "abc"))
    return {"name": "sync", "input": sent, "reads": [read]}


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
    page = words(server.http.post("/lab", data=choice))
    assert "Incompatible." in page
    assert "This one job gets through, but other jobs with the same schemas may not." in page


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
    ],
)
def test_a_mistake_is_named(server, body, pointer):
    assert run(server, 422, **body)["pointer"].startswith(pointer)


@pytest.mark.parametrize(
    ("previous", "next", "said"),
    [
        (
            task("to"),
            task("to", "locale"),
            ["Incompatible.", "Celery marks such a job as failed", "This job fails in 3 of 5 phases."],
        ),
        (task("to", "locale"), task("to", "locale", passed=2), ["does not get locale"]),
        (task("to"), task("to", name="post"), ["Incompatible.", "they have no task with the id mail"]),
        (task("to"), task("to", taskId="post"), ["Incompatible.", "gets through, but the change is refused"]),
        (task("to", queue="a"), task("to", queue="b"), ["QUEUE_CHANGED", "fails in 3 of 5 phases"]),
        (job(), {"name": "mail"}, ["Incompatible.", "so they read nothing"]),
        (job(), "name: mail\ninput: {schema: {type: object, properties: {}, requierd: [to]}}", ["requierd"]),
        (task("to", passed=0), task("to", "cc=", passed=0), ["Compatible, with 1 warning."]),
        (meaning("a", "b"), meaning("b"), ["Compatible.", "This job is read in every phase."]),
        (meaning("a"), meaning("b"), ["Compatible.", "Each payload's own", "is read in every phase."]),
        ({"name": "mail"}, {"name": "mail"}, ["There is no job to follow"]),
    ],
)
def test_a_pasted_change_gets_the_verdict_of_the_check(server, previous, next, said):
    answer = paste(server, previous, next)
    assert answer.status_code == 200
    assert [text for text in said if text not in words(answer)] == []


def test_only_a_chosen_intent_outlasts_an_edit(server):
    change, fields = (meaning("a", "b"), meaning("b")), {"json:kind": '"a"', "json:gone": "1"}
    assert "is read in every phase" in words(paste(server, *change, **fields, **{"usual:kind": '"a"'}))
    page = words(paste(server, *change, **fields))
    assert "Compatible." in page
    assert 'The new payload cannot have "a" as kind' in page


def test_several_jobs_have_one_verdict_and_a_choice(server):
    def release(*jobs):
        return "# Written by `jobcompat extract`.\n" + "".join(f"---\n{json.dumps(each)}\n" for each in jobs)

    quiet = task("day", name="clean")
    texts = release(quiet, task("to")), release(quiet, task("to", "cc", passed=2))
    for chosen in ("", "gone"):
        assert '<option value="mail" selected>' in paste(server, *texts, job=chosen).text
    page = words(paste(server, *texts, job="clean"))
    assert "Incompatible." in page
    assert "the change is refused, for another task" in page


def test_a_registered_version_that_sends_nothing_is_a_step_too(app):
    app.register(job("mail", "to"))
    app.register({"name": "mail", "reads": [job("mail", "to")["input"]]})
    sheet = app.call("POST", "jobs/mail/lab", 200, {"queued": "1", "new": "2"})
    assert (sheet["report"]["verdict"], figures(sheet)) == ("compatible", "0/1 0/2 0/1 0/1 0/1")


def test_the_verdict_on_payloads_and_workers_of_two_generations_leaves_no_pair_out():
    a, b = (Party(g, parse(job() | {"routing": "pinned", "taskVersion": g}, Contract), 1) for g in "ab")
    previous, next = Sides(queued=b, new=a, previous_reader=a, new_reader=b).contracts()
    assert len(offline.compare([previous], [next]).jobs[0].pairs) == 4


@pytest.mark.parametrize(
    ("typed", "rest"),
    [
        ("12.5", ", and 12.5 has a fraction."),
        ("12,00", ". Write it without a comma."),
        ('"1200"', ', and "1200" is text. Leave out the quotes.'),
        ("twelve", "."),
        ("1e999", "."),
    ],
)
def test_an_amount_that_no_payload_can_have_gets_a_plain_message(server, typed, rest):
    answer = server.http.post("/lab", data={"json:amountMinor": typed, "worksheet": "1"})
    assert f"amountMinor must be a whole number, such as 1200{rest}" in words(answer)
    assert f'name="json:amountMinor" value="{typed}"' in html.unescape(answer.text)
    assert (answer.status_code, "pairs fail" in answer.text) == (422, False)


def test_the_worksheet_has_the_verdict_and_the_reasons(server):
    fields = {"json:currency": '"EUR"', "new": "V2", "newReader": "Dual reader"}
    room = 'V1 has no room for `currency`: it always means "USD", never "EUR".'
    assert room.replace("`", "") in words(server.http.post("/lab", data=fields))
    text = server.http.post("/lab", data=fields | {"worksheet": "1"}).text
    assert "**Compatible.** `jobcompat check` passes this change." in text
    assert re.search(rf"\| V1 \| V2 reader \| changes-intent \|.*{re.escape(room)}", text)
    text = server.http.post("/lab", data={"worksheet": "1"}).text
    assert "**Incompatible.**" in text
    assert "New workers reject queued jobs: `amount` is required" in text


def test_users_text_stays_text_in_the_answer_and_the_worksheet(server):
    values = MARKUP, "`[a](b)` | `<i>`", "plain"
    for next in (contract("plain"), contract("plain") | {MARKUP: 1}):
        assert "<img src=x" not in paste(server, contract(*values), next).text
    text = paste(server, contract(*values), contract("plain"), worksheet="1").text
    assert ("injected" in text, re.findall(r"(?<!\\)<|\]\(b\)(?<!\\\]\(b\))", text)) == (True, [])


@pytest.mark.parametrize(
    ("next", "said"),
    [
        ("a: b\nc: [", "line 2: this is not YAML"),
        ("name: a\n---\nname: b\nqeue: c", "line 4: unknown key qeue; did you mean queue? qeue: c"),
        ("name: a\ninput:\n  schema:\n    type: 1", "line 4: "),
        ("- name: a\n- name: a", "line 2: two contracts have the task id a"),
        ("def mail(to) pass", "line 1: this is no contract"),
        ("# nothing", "line 1: there is no contract here"),
    ],
)
def test_a_mistake_in_a_pasted_contract_has_its_line_and_keeps_the_text(server, next, said):
    answer = paste(server, "name: typed-here", next)
    assert (answer.status_code, "name: typed-here" in answer.text) == (422, True)
    assert f"In the next contracts, {said}" in words(answer)


def test_a_fault_of_the_server_keeps_the_text(monkeypatch):
    async def failing(*_):
        raise RuntimeError

    monkeypatch.setattr(lab, "_kept_for_back", lambda _, screen: screen)
    request, form = SimpleNamespace(method="POST", scope={"path": ""}), {"previous": "a", "next": "b"}
    screen = asyncio.run(lab.two_contracts(request, SimpleNamespace(run=failing), form))
    assert (screen.status, screen.template, screen.context["texts"]) == (500, "lab.html", form)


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
        discreetly(failing)
    assert (typed in str(fault.value), fault.value.__suppress_context__) == (False, True)
