"""An app in a running registry, and small contracts to send to it."""

from urllib.parse import quote

from jobcompat.assets import asset
from jobcompat.contracts import files


class App:
    """Each call gives the answer's JSON, once its status is the expected one."""

    def __init__(self, http, name):
        self.http, self.name = http, name

    def call(self, method, path, status, body=None, **query):
        answer = self.http.request(method, f"/v1/apps/{step(self.name)}/{path}", json=body, params=query)
        return checked(answer, status)

    def get(self, path, status=200, **query):
        return self.call("GET", path, status, **query)

    def register(self, contract, status=201, acknowledge=(), **query):
        path = f"jobs/{step(contract.get('id', contract['name']))}/versions"
        return self.call("POST", path, status, contract | {"acknowledge": acknowledge}, **query)

    def release(self, label, jobs, status=201, acknowledge=(), **query):
        body = {"release": label, "jobs": jobs, "acknowledge": acknowledge}
        return self.call("POST", "releases", status, body, **query)

    def force(self, label, jobs, reason="It is intended."):
        """The release must be refused first. All that is in the way is then acknowledged."""
        return self.release(label, jobs, 201, waive(self.release(label, jobs, 409), reason))

    def retire(self, id, status=200, **lists):
        return self.call("POST", f"jobs/{id}/retire", status, {"reason": "They are gone.", **lists})

    def configure(self, id=None, **settings):
        return self.call("PUT", f"jobs/{id}/config" if id else "config", 200, settings)

    def deploy(self, release, status=201, **more):
        return self.call(
            "POST", "deployments", status, {"environment": "production", "release": release, **more}
        )

    def report(self, release, status=204, **more):
        body = {"environment": "production", "pool": "default", "release": release, "worker": "host:1"}
        return self.call("POST", "worker-reports", status, body | more)

    def deploy_by_role(self, release):
        """After this the gate keeps the order, so a release may add a job and enqueue it."""
        for role in ("worker", "producer"):
            self.deploy(release, role=role)

    def latest(self):
        return {job["id"]: job["latest"] for job in self.get("jobs")["items"] if not job["removed"]}


def step(name):
    # A bare `.` or `..` would be resolved by the client.
    return quote(name, safe="").replace(".", "%2E")


def checked(answer, status):
    assert answer.status_code == status, answer.text
    if status >= 400:
        assert answer.headers["content-type"] == "application/problem+json"
        assert answer.json()["status"] == status
        assert answer.json()["detail"]
    return None if status == 204 else answer.json()


def signed(secret):
    return {"Authorization": f"Bearer {secret}"}


def new_token(http, name, role, **more):
    """Its secret, from a server whose admin token is `secret`."""
    body = {"name": name, "role": role, **more}
    return checked(http.post("/v1/tokens", json=body, headers=signed("secret")), 201)["secret"]


def job(name="mail", *required, **optional):
    """A job whose payload has the text fields `required`, and the fields `optional` with those schemas."""
    fields = {field: {"type": "string"} for field in required} | optional
    return {
        "name": name,
        "input": {"schema": {"type": "object", "required": [*required], "properties": fields}},
    }


def kinds(*values, name="sync"):
    """A job that sends and reads one of `values`."""
    schema = {"type": "object", "required": ["kind"], "properties": {"kind": {"enum": [*values]}}}
    return {"name": name, "input": {"schema": schema}}


def example(path):
    (contract,) = files.load(asset("schemas") / "examples" / path).contracts
    return contract.document()


def findings(answer):
    return [finding for job in answer["report"]["jobs"] for finding in job["findings"]]


def blocking(answer):
    return [f for f in findings(answer) if f["severity"] == "error" and not f["acknowledged"]]


def codes(answer):
    return {finding["code"] for finding in blocking(answer)}


def held_by(answer):
    """The earlier versions that a refusal is for, each with its role."""
    return {(c["version"], c["role"]) for finding in blocking(answer) for c in finding["stillCounts"]}


def waive(answer, reason="It is intended."):
    return [{"key": finding["key"], "reason": reason} for finding in blocking(answer)]
