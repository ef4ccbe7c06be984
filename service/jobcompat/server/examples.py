"""Loads the demo and the worked examples as a user would, through the API."""

import json
import shlex
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from typing import Final

import httpx

from jobcompat.api.access import TOKEN_VARIABLE, Access
from jobcompat.assets import asset
from jobcompat.checks.history.settings import duration
from jobcompat.contracts import files
from jobcompat.contracts.scalars import model_value
from jobcompat.contracts.yaml_parser import yaml_nodes
from jobcompat.errors import JobcompatError
from jobcompat.registry.db.store import Store
from jobcompat.server.app import create_app
from jobcompat.values import Json


class Clock:
    def __init__(self) -> None:
        self.behind = timedelta()

    def __call__(self, now: datetime) -> datetime:
        return now - self.behind


async def _play_demo(api: httpx.AsyncClient, clock: Clock) -> None:
    """Where one of its apps is there already, all are left alone."""
    (node,) = yaml_nodes((asset("schemas") / "demo/story.yaml").read_text(encoding="utf-8"))
    steps: list[Json] = model_value(node, dict)["steps"]
    for app in {step["app"] for step in steps}:
        if (await api.get(f"/v1/apps/{app}/config")).is_success:
            return
    for step in steps:
        clock.behind = duration(step["ago"]) or timedelta()
        method = "PUT" if step["call"] == "config" else "POST"
        path = f"/v1/apps/{step['app']}/{step['call']}"
        answer = await api.request(method, path, json=step["body"])
        if answer.status_code == 409 and "intended" in step:
            findings = [finding for job in answer.json()["report"]["jobs"] for finding in job["findings"]]
            keys = [finding["key"] for finding in findings if finding["severity"] == "error"]
            given = [{"key": key, "reason": step["intended"]} for key in keys]
            answer = await api.request(method, path, json=step["body"] | {"acknowledge": given})
        as_expected = answer.status_code == 409 if step.get("refused") else answer.is_success
        if not as_expected:
            raise _failure(answer)
    clock.behind = timedelta()


# The charge job stops after the first step of its migration: the others are there to be tried.
_RELEASES: Final = {
    "charge": ("0-start", "1-read-both"),
    "additive": ("0-start", "1-add-locale"),
    "transformer": ("0-start", "1-read-both"),
    "avro": ("0-start", "1-add-carrier"),
}


async def load_examples(store: Store, access: Access, url: str) -> str:
    """Gives a curl command that the server at `url` refuses."""
    clock = Clock()
    app = create_app(replace(store, shift=clock), access)
    headers = {b"Authorization": f"Bearer {access.token}".encode()} if access.token else {}
    transport = httpx.ASGITransport(app)  # type: ignore[arg-type]  # Litestar types a scope more narrowly.
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost", headers=headers) as api:
        await _play_demo(api, clock)
        for example in _RELEASES:
            await _load(api, example, f"example-{example}")
        (shortcut,) = _contracts("charge", "shortcut")
        path = await _refusing(api, shortcut)
    token = f' -H "Authorization: Bearer ${TOKEN_VARIABLE}"' if access.token else ""
    return f"curl -i{token} {shlex.quote(url + path)} -d {shlex.quote(json.dumps(shortcut))}"


async def _refusing(api: httpx.AsyncClient, shortcut: Json) -> str:
    """The path at which the shortcut is refused: in a new app, if a user has finished the migration."""
    for number in count(1):
        app = f"example-charge-{number}" if number > 1 else "example-charge"
        is_new = await _load(api, "charge", app)
        path = f"/v1/apps/{app}/jobs/charge/versions"
        answer = await api.post(path, params={"dryRun": True}, json=shortcut)
        if answer.status_code == 409:
            break
        if is_new or answer.is_error:
            raise _failure(answer)
    return path


async def _load(api: httpx.AsyncClient, example: str, app: str) -> bool:
    """An app that is there is left alone: a repeated release would bring back what a user has retired."""
    if (await api.get(f"/v1/apps/{app}/config")).is_success:
        return False
    for label in _RELEASES[example]:
        release = {"release": label, "jobs": _contracts(example, label)}
        if (answer := await api.post(f"/v1/apps/{app}/releases", json=release)).is_error:
            raise _failure(answer)
    return True


def _contracts(example: str, label: str) -> list[Json]:
    loaded = files.load(asset("schemas") / "examples" / example / label)
    return [contract.document() for contract in loaded.contracts]


def _failure(answer: httpx.Response) -> JobcompatError:
    detail = answer.json().get("detail", "the unsafe one was accepted")
    return JobcompatError(f"cannot load the examples at {answer.url.path}: {detail}")
