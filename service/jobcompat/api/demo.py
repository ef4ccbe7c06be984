"""Plays the weeks of a small company in schemas/demo through the API, with the clock set back."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Final

import httpx

from jobcompat.assets import asset
from jobcompat.checks.history.settings import duration
from jobcompat.contracts.composing import yaml_nodes
from jobcompat.contracts.scalars import model_value
from jobcompat.errors import JobcompatError
from jobcompat.values import Json

_METHODS: Final = {"config": "PUT"}


class Clock:
    def __init__(self) -> None:
        self.behind = timedelta()

    def __call__(self, now: datetime) -> datetime:
        return now - self.behind


async def play(
    api: httpx.AsyncClient, clock: Clock, fail: Callable[[httpx.Response], JobcompatError]
) -> None:
    """Where one of its apps is there already, all are left alone."""
    (node,) = yaml_nodes((asset("schemas") / "demo/story.yaml").read_text(encoding="utf-8"))
    steps: list[Json] = model_value(node, dict)["steps"]
    for app in {step["app"] for step in steps}:
        if (await api.get(f"/v1/apps/{app}/config")).is_success:
            return
    for step in steps:
        clock.behind = duration(step["ago"]) or timedelta()
        method, path = _METHODS.get(step["call"], "POST"), f"/v1/apps/{step['app']}/{step['call']}"
        answer = await api.request(method, path, json=step["body"])
        if answer.status_code == 409 and "intended" in step:
            findings = [finding for job in answer.json()["report"]["jobs"] for finding in job["findings"]]
            given = [
                {"key": f["key"], "reason": step["intended"]} for f in findings if f["severity"] == "error"
            ]
            answer = await api.request(method, path, json=step["body"] | {"acknowledge": given})
        if not (answer.status_code == 409 if step.get("refused") else answer.is_success):
            raise fail(answer)
    clock.behind = timedelta()
