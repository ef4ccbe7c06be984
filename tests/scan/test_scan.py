"""What a scan says of real payloads, and what it keeps to itself."""

import pytest

from jobcompat.formats.jsonschema import JsonSchema
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.predicates import predicate
from properties.json_schemas import pair, value
from properties.seeded import for_many_seeds
from scan.support import INT, PASSWORD, TEXT, data, free_port, message, task, troubles, versions
from servers import JOBCOMPAT

V1 = [task("mail", "user", calls=[{"args": 1}])]
V2 = [task("mail", "user", calls=[{"args": 1}, {"args": 1, "kwargs": ["cc"]}], cc=0)]


def test_a_job_counts_for_every_version_that_could_have_sent_it(broker, scan):
    for each in message("mail", 1), message("mail", 1, cc=2), message("mail", user=1):
        broker.enqueue(each)
    found = scan("dramatiq", "--against", V1, "--against", V2, "--next", V2)
    assert versions(found, "mail") == {"v1": 1, "v2": 2, "unknown": 1}
    assert (troubles(found), found["verdict"]) == ({("unfit", "mail"): 1}, "compatible")


def test_only_the_jobs_that_are_there_decide(broker, scan):
    broker.enqueue(message("mail", 1))
    assert scan("dramatiq", "--against", V2, "--next", V1)["exit"] == 0
    broker.enqueue(message("mail", 1, cc=2))
    assert scan("dramatiq", "--against", V2, "--next", V1)["exit"] == 1


def test_a_changed_intent_is_seen_in_the_payloads_that_suffer(db, scan):
    old, new = data("pay", cents=INT), data("pay", cents=INT)
    old["input"]["intent"], new["input"]["intent"] = {"sum": "payload.cents"}, {"sum": "payload.cents % 1000"}
    for id, cents in enumerate([5, 4321]):
        db.hset(f"bull:q:{id}", mapping={"name": "pay", "data": f'{{"cents": {cents}}}', "timestamp": 1})
    assert troubles(scan("bullmq", "--against", [old], "--next", [new])) == {("misread", "pay"): 1}
    silent = data("pay", cents=INT)
    assert troubles(scan("bullmq", "--against", [old], "--next", [silent])) == {("unchecked", "pay"): 2}


@pytest.mark.parametrize(
    ("new", "exit"),
    [
        ({"name": "mail", "inputSchemaHash": "abc"}, 1),
        (task("mail", "a", "b") | {"routing": "pinned", "taskVersion": 2}, 0),
        (task("mail", "a", "b") | {"workerApp": "mailer"}, 0),
    ],
)
def test_workers_with_no_schema_never_pass_and_those_that_get_no_job_do(broker, scan, new, exit):
    broker.enqueue(message("mail", 1))
    assert scan("dramatiq", "--against", V1, "--next", [new])["exit"] == exit


def test_outside_the_named_queues_only_known_jobs_count(broker, scan):
    for each in message("mail", 1), message("mail", 1, queue="theirs"), message("other", queue="theirs"):
        broker.enqueue(each)
    assert troubles(scan("dramatiq", "--next", V1)) == {("unknown", "other"): 1}
    found = scan("dramatiq", "--next", V1, "--queue", "default")
    assert (versions(found, "mail"), found["counts"]["queues"], found["exit"]) == ({"v1": 2}, ["default"], 0)


def test_unknown_ids_are_kept_to_a_hundred(broker, scan):
    for number in range(130):
        broker.enqueue(message(f"job-{number}"))
    found = scan("dramatiq", "--next", V1)
    assert (len(found["counts"]["jobs"]), versions(found, "(others)")) == (101, {"unknown": 30})


def test_the_text(broker, scan_text, snapshot):
    jobs = message("mail", 1), message("mail", 1, cc=2), message("mail", "ann"), message("gone\x1b[2J")
    for number, each in enumerate(jobs):
        broker.enqueue(
            each.copy(message_id=f"id-{number}", message_timestamp=1_700_000_000_000 + number * 1000)
        )
    broker.enqueue(jobs[0].copy(message_id="id-4"), delay=1000)
    new = [task("mail", "user", cc=0)]
    assert scan_text("dramatiq", "--against", V1, "--against", V2, "--next", new).output == snapshot


@pytest.mark.parametrize("format", ["text", "json"])
def test_no_value_is_shown_unless_asked_for(broker, scan_text, format):
    by_address = {"type": "object", "additionalProperties": INT}
    broker.enqueue(message("mail", {"ann@example.com": "secret"}))
    broker.enqueue(message("mail", {}, secret_key=1))
    broker.enqueue(message("tag", "secret"))
    new = [task("mail", ("votes", by_address)), task("tag", ("tag", TEXT | {"enum": ["a"]}))]
    arguments = "dramatiq", "--next", new, "--format", format
    quiet, loud = scan_text(*arguments), scan_text(*arguments, "--show-payloads")
    assert quiet.exit_code == 1
    assert "secret" not in quiet.output and "ann@" not in quiet.output
    assert "secret" in loud.output and "ann@" in loud.output


@pytest.mark.parametrize(
    "url",
    [
        "redis://nobody:{secret}@127.0.0.1:{port}/0",
        "redis://127.0.0.1:{port}/0?password={secret}",
        "redis://:{secret}@127.0.0.1:{closed}/0",
        "redis://127.0.0.1:{secret}/x@127.0.0.1:{port}/0",
        "redis://:{secret}@127.0.0.1:{port}/zero",
        "redis://:{secret}@127.0.0.1:{port}/0?nonsense=1",
        "sqs://:{secret}@127.0.0.1:{port}",
    ],
)
def test_the_password_is_in_no_error(run, redis_port, url):
    url = url.format(secret=PASSWORD, port=redis_port, closed=free_port())
    for arguments in [url], [url, url], [url, "--against", url]:
        result = run("scan", *arguments, "--framework", "celery", "--next", V1)
        assert (result.exit_code, PASSWORD in result.output) == (2, False)
        assert "Redis" in result.output


def test_a_user_without_the_rights_is_told_which(db, run, redis_port):
    db.execute_command("ACL", "SETUSER", "weak", "on", ">pw", "~*", "+@read", "+@connection")
    result = run("scan", f"redis://weak:pw@127.0.0.1:{redis_port}", "--framework", "celery", "--next", V1)
    assert (result.exit_code, "+@transaction" in result.output) == (2, True)


def test_a_replica_is_never_the_whole_truth(db, broker, scan):
    broker.enqueue(message("mail", 1))
    db.replicaof("127.0.0.1", free_port())
    try:
        assert scan("dramatiq", "--next", V1)["verdict"] == "incomplete"
    finally:
        db.replicaof("no", "one")


def test_a_terminal_gets_a_progress_bar(db, broker, scan_text, on_a_terminal):
    broker.enqueue(message("mail", 1))
    plain = scan_text("dramatiq", "--next", V1)
    command = [JOBCOMPAT, "scan", "--framework", "dramatiq", "--next", "v1.json"]
    shown, printed = on_a_terminal(command, "stderr", JOBCOMPAT_REDIS=db.read_only)
    assert ("Scanning" in shown, printed, plain.stderr) == (True, plain.stdout, "")


@for_many_seeds
def test_a_predicate_agrees_with_its_term(rng):
    for source in pair(rng):
        schema, values = JsonSchema(source), [value(rng) for _ in range(60)]
        for term in schema.sends, schema.declared:
            assert list(map(predicate(term), values)) == [holds(term, each) for each in values], source
