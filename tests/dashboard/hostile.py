"""An app in which every text that a user controls tries to be markup, a path or a command."""

from api.scenario import App, step, waive

MARKUP = "<img src=x id=injected>\"'></textarea></title>{{ 7*7 }}`jobcompat x; y`"
JOB = f"a/b?c#d%2F {MARKUP}"


def contract(*values):
    shape = {
        "schema": {"type": "object", "required": [MARKUP], "properties": {MARKUP: {"enum": [*values]}}},
        "intent": {MARKUP: "'<img id=injected>'"},
    }
    return {"name": JOB, "queue": MARKUP, "input": shape}


def fill(http, name):
    """Gives the app's pages, the refusal's first."""
    app = App(http, f"{name} {MARKUP}")
    app.release(f"1 {MARKUP}", [contract(MARKUP, "plain")])
    app.deploy(f"1 {MARKUP}", environment=MARKUP, pool=MARKUP, state="started", role="worker")
    refusal = app.release(f"2 {MARKUP}", [contract("plain")], 409)
    accepted = app.release(f"2 {MARKUP}", [contract("plain")], 201, waive(refusal, MARKUP))
    app.call(
        "POST",
        f"jobs/{step(JOB)}/retire",
        200,
        {"workers": [1], "environment": "production", "reason": MARKUP},
    )
    refusal = app.release(f"3 {MARKUP}", [contract("other")], 409)
    tally = {"places": {"dead": 1}, "versions": {MARKUP: {"count": 1}}, "unknown": {"count": 1}}
    counts = {"framework": "celery", "queues": [], "gaps": [MARKUP], "total": 1, "nameless": 0}
    scan = {"environment": MARKUP, "serial": 0, "counts": counts | {"jobs": {JOB: tally}}}
    app.call("POST", "scans", 200, scan)
    job = f"/apps/{step(app.name)}/jobs/{step(JOB)}"
    registrations = refusal["page"], f"{refusal['page']}/plan", f"/registrations/{accepted['submission']}"
    return [
        *registrations,
        job,
        f"{job}/diff",
        f"{job}/lab",
        f"/apps/{step(app.name)}",
        f"/jobs?q={name}",
        "/",
    ]
