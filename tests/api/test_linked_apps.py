"""Every route, with a token for one of two apps that share a job. No answer has the other app's words."""

import re

import pytest

from api.scenario import App, blocking, findings, kinds, new_token, signed
from api.walk import routes
from jobcompat import Client
from scenarios import INT, TEXT, avro, obj, proto
from servers import own_server

JOB = "charge"
# The shop's words start with `zs`, and billing's with `zb`. `zb-app` alone stands in the shop's contracts.
SHOP, BILLING = "zs-app", "zb-app"
OF_THE_SHOP = re.compile(r"\bzs[-_]\w+|\b7777\d*")
OF_BILLING = re.compile(r"\bzb[-_](?!app)\w+")
READ_BY_WORKERS = {"zb_card", "zb_tip"}
NOTED = INT | {"description": "zb-description", "example": "zb-example"}


def workers(*required, amount="payload.minor", **more):
    schema = obj("minor", *required, minor=INT, note=TEXT, zb_card=TEXT, zb_tip=INT)
    shape = {"schema": schema | {"description": "zb-description"}, "intent": {"amount": amount}}
    example = {"payload": {"minor": 1, "note": "zb-example"} | dict.fromkeys(required, "zb-example")}
    return {
        "name": "zb_function",
        "id": JOB,
        "queue": "zb-queue",
        "input": shape,
        "examples": [example],
    } | more


def producers(kind=TEXT, **more):
    shape = {"schema": obj("minor", minor=INT, note=kind), "intent": {"amount": "payload.minor"}}
    example = {"payload": {"minor": 7777, "note": "zs-example"}, "intent": {"zs_fact": "zs-meant"}}
    job = {"name": "zs_function", "id": JOB, "queue": "zs-queue", "workerApp": BILLING, "input": shape}
    return job | {"examples": [example]} | more


NEXT = {
    BILLING: [workers("zb_card", amount="payload.minor * 100"), workers(reads=[{"schema": obj("id")}])],
    SHOP: [producers({"type": ["string", "null"]}), producers(dedupeScope="tenant")],
}


class Registry:
    def __init__(self, http):
        self.http = http

    def token(self, name, app, **more):
        return new_token(self.http, name, "admin", apps=[app], **more)

    def app(self, name, secret="secret"):
        self.http.headers.update(signed(secret))
        return App(self.http, name)


@pytest.fixture(scope="module")
def registry(postgres_url):
    """Each app has acknowledged a break with the other, and has had releases refused because of it."""
    with own_server(postgres_url, JOBCOMPAT_ADMIN_TOKEN="secret") as server:
        registry = Registry(server.http)
        registry.app(BILLING).release("zb-r0", [])
        registry.app(BILLING).release("zb-r1", [workers()])
        registry.app(BILLING).deploy("zb-r1", pool="zb-pool")
        registry.app(BILLING).deploy("zb-r0", pool="zb-unaware", role="worker")

        shop = registry.app(SHOP, registry.token("zs-ci", SHOP, sendsTo=[BILLING]))
        shop.release("zs-r1", [producers()])
        shop.deploy("zs-r1", pool="zs-pool")
        wider = [producers({"type": ["string", "integer"]})]
        shop.force("zs-r2", wider, "zs-reason")
        shop.release("zs-r3", NEXT[SHOP][:1], 409)

        billing = registry.app(BILLING)
        stricter = workers("zb_card")
        stricter["reads"] = [stricter["input"], {"schema": obj("id", id=INT)}]
        billing.force("zb-r2", [stricter], "zb-reason")
        billing.release("zb-r3", NEXT[BILLING][:1], 409)
        billing.release("zb-r3", [], 409)
        yield registry


def answers(registry, app, secret):
    """Of every route, asked in each way that has it say something of the job."""
    submissions = [entry["id"] for entry in registry.app(app).get("submissions")["items"]]
    labels = [entry["release"] for entry in registry.app(app).get("releases")["items"]]
    starts = [{"environment": "production", "release": label, "state": "started"} for label in labels]
    starts += [start | {"pool": f"{app[:2]}-pool"} for start in starts]
    releases = [{"jobs": jobs} for jobs in [[], *([job] for job in NEXT[app])]]
    ways = {
        "GET /v1/apps/{app}/can-i-deploy": [{"params": start} for start in starts],
        "POST /v1/apps/{app}/deployments": [{"json": start} for start in starts],
        "POST /v1/apps/{app}/releases": [{"json": body, "params": {"dryRun": True}} for body in releases],
        "POST /v1/apps/{app}/plan": [{"json": body} for body in releases],
        "POST /v1/apps/{app}/jobs/{id}/versions": [
            {"json": j, "params": {"dryRun": True}} for j in NEXT[app]
        ],
        "POST /v1/apps/{app}/jobs/{id}/plan": [{"json": job} for job in NEXT[app]],
        "POST /v1/apps/{app}/jobs/{id}/validate": [{"json": {"payload": {"minor": 1}}}],
    }
    for route in routes():
        method, template = route.split()
        for submission in submissions if "{submission}" in route else [None]:
            steps = {"app": app, "id": JOB, "submission": submission}
            path = re.sub(r"{(\w+)}", lambda name, steps=steps: str(steps.get(name[1], 1)), template)
            for way in ways.get(route, [{"json": {}} if method == "POST" and "/v1/" in route else {}]):
                answer = registry.http.request(method, path, headers=signed(secret), **way)
                assert answer.status_code < 500, (route, answer.text)
                yield route, answer.text


def found(words, registry, app, secret):
    by_route = {}
    for route, text in answers(registry, app, secret):
        if seen := set(words.findall(text)):
            by_route.setdefault(route, set()).update(seen)
    return by_route


def test_the_walk_finds_the_words_where_a_token_is_for_both(registry):
    shops = found(OF_THE_SHOP, registry, BILLING, "secret")
    assert {"zs-app", "zs-pool", "zs-example", "zs-reason", "zs-ci", "7777"} <= set().union(*shops.values())
    assert {
        "GET /apps/{app}/jobs/{id}",
        "POST /v1/apps/{app}/plan",
        "GET /v1/apps/{app}/audit",
    } <= shops.keys()
    billings = set().union(*found(OF_BILLING, registry, SHOP, "secret").values())
    assert {"zb-pool", "zb-unaware", "zb-example", "zb-reason", "zb-description", "zb_card"} <= billings


def test_workers_learn_nothing_of_the_app_that_sends_to_them(registry):
    assert found(OF_THE_SHOP, registry, BILLING, registry.token("workers", BILLING)) == {}


def test_producers_learn_nothing_of_the_workers_without_leave_to_send(registry):
    assert found(OF_BILLING, registry, SHOP, registry.token("alone", SHOP)) == {}


def test_producers_with_leave_to_send_learn_only_what_the_workers_read(registry):
    seen = found(OF_BILLING, registry, SHOP, registry.token("sending", SHOP, sendsTo=[BILLING]))
    assert {route: words - READ_BY_WORKERS for route, words in seen.items() if words - READ_BY_WORKERS} == {}
    assert seen["GET /v1/apps/{app}/jobs/{id}/workers"] == READ_BY_WORKERS


def test_a_refusal_still_says_what_breaks_and_whose_jobs(registry):
    billing = registry.app(BILLING, registry.token("refused", BILLING))
    job = workers("note") | {"reads": [workers("note")["input"]]}
    refusal = billing.release(None, [job], 409, dryRun=True)
    (finding,) = (f for f in blocking(refusal) if (f["path"], f.get("keyword")) == ("/note", "required"))
    assert "another app" in finding["message"] and "`note` is required" in finding["message"]
    assert "another app's producers" in str(billing.get(f"jobs/{JOB}/overview")["holds"])

    full = registry.app(BILLING).release(None, [job], 409, dryRun=True)
    assert [(f["key"], f["severity"]) for f in findings(refusal)] == [
        (f["key"], f["severity"]) for f in findings(full)
    ]


@pytest.mark.parametrize(
    ("shape", "payloads"),
    [
        (
            {"schema": {"$ref": "#/components/title", "components": {"title": NOTED, "zb-other": INT}}},
            (1, "a"),
        ),
        ({"schema": {"$ref": "#/x-types/0", "x-types": [NOTED], "x-owner": {"team": "zb-team"}}}, (1, "a")),
        (
            {
                "schema": obj("title", title={"$ref": "#/$defs/n"})
                | {"$defs": {"n": INT | {"title": "zb-title"}}}
            },
            ({"title": 1}, {"title": "a"}),
        ),
        (
            avro({"name": "doc", "type": "int", "doc": "zb-doc", "owner": "zb-team"}),
            ({"doc": 1}, {"doc": "a"}),
        ),
        (proto("int32 n = 1; // zb-line\n /* zb-block */"), ({"n": 1}, {"n": "a"})),
        (
            {"format": "call", "schema": {"parameters": [{"name": "n"}], "calls": [{"args": 1}]}},
            ({"args": [1]}, {"args": [1, 2]}),
        ),
    ],
    ids=["components", "list", "jsonschema", "avro", "protobuf", "call"],
)
def test_what_producers_get_of_a_schema_validates_alike_and_has_no_notes(registry, app_name, shape, payloads):
    registry.app(f"{app_name}-workers").register({"name": JOB, "input": shape})
    registry.app(app_name).register({"name": JOB, "input": shape, "workerApp": f"{app_name}-workers"})
    secret = registry.token(app_name, app_name, sendsTo=[f"{app_name}-workers"])
    got = registry.app(app_name, secret).get(f"jobs/{JOB}/workers")["workers"]
    assert (OF_BILLING.findall(str(got)), "calls" in str(got)) == ([], False)
    with Client(str(registry.http.base_url), app_name, secret) as client:
        assert [bool(client.validate(JOB, payload)) for payload in payloads] == [True, False]


@pytest.mark.parametrize("asker", ["workers", "producers"])
@pytest.mark.parametrize("has_examples", [True, False])
def test_values_are_shown_unless_they_may_be_the_other_apps_examples(registry, app_name, asker, has_examples):
    names = {side: f"{app_name}-{side}" for side in ("workers", "producers")}

    def contract(side, who):
        noted = TEXT | {"examples": ["zz-example"]} if has_examples and side != asker else TEXT
        shape = {"schema": obj("id", id=noted), "intent": {"who": who}}
        return {"name": JOB} | (
            {"reads": [shape]} if side == "workers" else {"input": shape, "workerApp": names["workers"]}
        )

    for side, name in names.items():
        registry.app(name).register(contract(side, "payload.id"))
    secret = registry.token(app_name, names[asker], sendsTo=[names["workers"]])
    refusal = registry.app(names[asker], secret).register(contract(asker, "payload.id + '!'"), 409)
    (finding,) = blocking(refusal)
    assert ("zz-example" in str(refusal), "witness" in finding) == (False, not has_examples)


def test_several_senders_are_told_as_one(registry, app_name):
    registry.app(app_name).register(kinds("a", "b"))
    for number in range(7):
        registry.app(f"sender-{number}").register(kinds("a", "b") | {"workerApp": app_name})
    refusal = registry.app(app_name, registry.token(app_name, app_name)).register(kinds("a"), 409)
    assert "New workers reject the jobs of version 1 and another app's producers: `kind`" in refusal["detail"]
