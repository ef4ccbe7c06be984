"""The lab's page against `jobcompat check`, on generated releases. `JOBCOMPAT_TEST_PAIRS` sets how many."""

import html
import json
import os
import random
import re
from itertools import product

from click.testing import CliRunner

from jobcompat.cli import main
from properties import json_schemas, python_tasks
from scenarios import INT, TEXT, obj

PAIRS = int(os.environ.get("JOBCOMPAT_TEST_PAIRS", "100"))
FIELDS = [INT, TEXT, {"enum": ["a", "b"]}, {"enum": ["b"]}, {"enum": ["c", "b"]}, INT | {"minimum": 5}]
KEYS = {
    "name": ["other"],
    "id": ["pinned"],
    "taskId": ["task"],
    "taskVersion": ["2"],
    "routing": ["pinned"],
    "queue": ["fast", "slow"],
    "workerQueues": [["fast"]],
    "worker": ["loaded", "not-loaded", "none"],
    "workerApp": ["theirs"],
    "callers": ["none", "schedule"],
    "guarded": [True],
    "inputSchemaHash": ["a", "b"],
    "output": [{"schema": INT}, {"schema": TEXT}],
}


def command(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def sent(rng):
    kind = rng.random()
    if kind < 0.15:
        return {"schema": json_schemas.schema(rng, 2020, 2)}
    fields = {name: rng.choice(FIELDS) for name in "xy"[: rng.randint(1, 2)]}
    if kind < 0.4:
        parameters = [{"name": name, "type": type} for name, type in fields.items()]
        parameters[-1] |= rng.choice([{}, {"default": None}])
        calls = rng.choice([{}, {"calls": [{"args": rng.randint(1, 2)}]}])
        made = {"format": "call", "schema": {"parameters": parameters, **calls}}
    else:
        made = {
            "schema": obj(*[*fields][: rng.randint(1, 2)], **fields)
            | rng.choice([{}] * 5 + [{"requierd": []}])
        }
    intent = rng.choice([{}, {"fact": "payload.x"}, {"fact": "payload.x"}, {"fact": "'b'"}])
    return made | {"intent": intent, "assumed": rng.random() < 0.2}


def edited(rng, job):
    key, new = rng.choice([*KEYS]), sent(rng)
    both = [each | {"assumed": False} for each in (new, job.get("input")) if each]
    rest = {name: value for name, value in job.items() if name not in ("input", "reads")}
    edits = [
        *[job | {key: rng.choice(KEYS[key])}] * 3,
        *[job | {"input": new}] * 2,
        job | {"input": new, "reads": both},
        job | {"reads": both[::-1]},
        rng.choice([rest, rest | {"reads": both[-1:]}]),
    ]
    return rng.choice(edits)


def written(rng):
    previous = [{"name": name, "input": sent(rng)} for name in ["mail", "sync"][: rng.choice([1, 1, 2])]]
    previous = [edited(rng, job) if rng.random() < 0.5 else job for job in previous]
    next = [edited(rng, job) for job in previous][: rng.choice([1, 2, 2])]
    return [json.dumps(release) for release in rng.sample([previous, next], 2)]


def extracted(rng, folder):
    first = python_tasks.release(rng)
    for release in (first, python_tasks.edited(rng, first)):
        (folder / "tasks.py").write_text(release.source(), encoding="utf-8")
        yield command("extract", folder).stdout


def assert_agreement(server, folder, previous, next):
    """Gives what the command's exit status and the line on the one job were."""
    for name, text in ("previous", previous), ("next", next):
        (folder / f"{name}.yaml").write_text(text, encoding="utf-8")
    checked = command(
        "check", folder / "next.yaml", "--against", folder / "previous.yaml", "--format", "json"
    )
    answer = server.http.post("/lab/contracts", data={"previous": previous, "next": next})
    page, case = answer.text.partition("<template")[0], f"\n{previous}\n\n{next}"
    if checked.exit_code == 2:
        assert (answer.status_code, "data-verdict" in page) == (422, False), case
        return 2, None

    report = json.loads(checked.stdout)
    assert (answer.status_code, f'data-verdict="{report["verdict"]}"' in page) == (200, True), case
    words = html.unescape(re.sub("<[^>]+>", "", page))
    assert ("passes this change" in words, "refuses this change" in words) == (
        checked.exit_code == 0,
        checked.exit_code == 1,
    ), case
    for finding in (finding for job in report["jobs"] for finding in job["findings"]):
        assert finding["message"].replace("`", "") in words.replace("`", ""), case
    # Below the verdict, nothing says the opposite.
    (tone,) = re.findall(r'class="notice (\w+)" data-journey', page)
    assert tone != ("good" if checked.exit_code else "bad"), case
    assert not re.search("cannot have|has no room|keeps its own value", words), case
    assert "not safe" not in words and "is safe" not in words.partition("Follow one job")[2], case
    return checked.exit_code, tone


def test_the_page_says_what_check_says_of_written_contracts(server, tmp_path):
    seen = {assert_agreement(server, tmp_path, *written(random.Random(seed))) for seed in range(PAIRS)}
    assert seen >= {(0, "good"), (0, "warn"), (1, "bad"), (1, "plain"), (2, None)}


def test_the_page_says_what_check_says_of_extracted_contracts(server, tmp_path):
    (source := tmp_path / "source").mkdir()
    pairs = (extracted(random.Random(seed), source) for seed in range(PAIRS // 8))
    assert {assert_agreement(server, tmp_path, *pair)[0] for pair in pairs} == {0, 1}


def test_no_choice_on_the_charge_job_passes_with_a_new_pair_that_fails(server):
    payloads, readers = ("V1", "V2", "V3"), ("Loose reader", "V2 reader", "Dual reader", "Strict V3 reader")
    choices = random.Random(0).sample([*product(payloads, payloads, readers, readers)], min(PAIRS // 5, 144))
    for choice in choices:
        body = dict(zip(("queued", "new", "previousReader", "newReader"), choice, strict=True))
        sheet = server.http.post("/v1/lab", json=body).json()
        before, mixed, *_ = (phase["incompatible"] + phase["othersFail"] for phase in sheet["phases"])
        assert before or not mixed or sheet["report"]["verdict"] != "compatible", choice
