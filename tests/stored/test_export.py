"""What each released format stored opens whole, and gets the answers that its own release gave.

export-N.gz is of format N, and answers-N.jsonl has what that release answered from it. Edit neither.
"""

import gzip
import json
import subprocess
from pathlib import Path

import pytest

from api.scenario import findings
from servers import JOBCOMPAT

EXPORTS = sorted(Path(__file__).parent.glob("export-*.gz"))


def cut_to(answer, recorded):
    """An answer may have gained fields."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {key: cut_to(value, recorded[key]) for key, value in answer.items() if key in recorded}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(cut_to, answer, recorded))
    return answer


def asked_again(http, recorded):
    method, path = recorded["ask"].split()
    headers = {"Authorization": f"Bearer {recorded.get('token', 'secret')}"}
    answer = http.request(method, path, json=recorded.get("body"), headers=headers)
    now = {"status": answer.status_code}
    if "answer" in recorded:
        now["answer"] = cut_to(answer.json(), recorded["answer"])
    if "findings" in recorded:
        found = findings(answer.json())
        now["findings"] = sorted(
            [f["code"], f["key"], (f["acknowledged"] or {}).get("reason", "")] for f in found
        )
    return recorded | now


@pytest.mark.parametrize("export", EXPORTS, ids=lambda path: path.stem)
def test_an_export_has_a_row_in_every_table(export):
    _, header, rows = gzip.decompress(export.read_bytes()).split(b"\n", 2)
    tables = rows.split(b"\\.\n")[:-1]
    assert len(tables) == len(json.loads(header)["tables"])
    assert all(tables)


@pytest.mark.parametrize("export", EXPORTS, ids=lambda path: path.stem)
def test_an_export_is_imported_and_answered_from(export, database_url, start_server):
    subprocess.run([JOBCOMPAT, "import", export, "--database", database_url], check=True)
    options = "--database", database_url, "--keep-refused", "forever"
    http = start_server(*options, JOBCOMPAT_ADMIN_TOKEN="secret").http
    answers = export.with_name(f"{export.stem.replace('export', 'answers')}.jsonl")
    for recorded in map(json.loads, answers.read_text(encoding="utf-8").splitlines()):
        assert asked_again(http, recorded) == recorded

    # A page reads what is stored in ways of its own.
    http.headers["Authorization"] = "Bearer secret"
    pages = ["/"]
    for app in http.get("/v1/apps").json()["items"]:
        path = f"/apps/{app['name']}"
        # A scan from before brokers had names is kept, as that of one broker.
        assert {scan["broker"] for scan in http.get(f"/v1{path}/scans").json()["items"]} <= {"unnamed"}
        pages += [path, *(f"{path}/jobs/{job['id']}" for job in http.get(f"/v1{path}/jobs").json()["items"])]
        pages += [f"/registrations/{s['id']}" for s in http.get(f"/v1{path}/submissions").json()["items"]]
    assert {page: http.get(page).status_code for page in pages} == dict.fromkeys(pages, 200)
