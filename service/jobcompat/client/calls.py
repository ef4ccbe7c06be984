"""What a pipeline, a producer or an administrator asks of the registry."""

import json
from collections.abc import Iterator
from typing import Final, Self, TypeVar
from urllib.parse import urlencode

import msgspec

from jobcompat.checks.delivery import Audience
from jobcompat.checks.history.environment import DEFAULT_POOL, State
from jobcompat.checks.history.settings import Settings
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.validation import validate_all
from jobcompat.client.cache import Cache
from jobcompat.client.connection import Connection, refusal, segment
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Contract
from jobcompat.contracts.parser import check_json, parse
from jobcompat.errors import InvalidInput, inside
from jobcompat.library import Acknowledgements, Contracts, acknowledged, load
from jobcompat.loading.advice import advised
from jobcompat.loading.unread_jobs import plan_with
from jobcompat.messages import (
    AddedWebhook,
    AuditEntry,
    Checked,
    Configure,
    Deployed,
    Deployment,
    DeployRole,
    ForgetScan,
    HeardPool,
    IssuedToken,
    JobState,
    NewToken,
    NewWebhook,
    Page,
    Registered,
    Retire,
    Running,
    Scan,
    ScanEntry,
    Scanned,
    Senders,
    Token,
    Validated,
    Webhook,
    Workers,
)
from jobcompat.values import Json, suggestion

T = TypeVar("T")

# An enqueue waits for the first fetch of its job's workers.
_FETCH_SECONDS: Final = 10


class Client:
    """One app in one registry. Threads may share it.

    A refusal is an answer, which is false and has the reasons; all else raises a JobcompatError.
    For `validate`, `contracts` are those of the running release, and `ttl` is the seconds after which a
    copy of a job's workers is refreshed.
    """

    def __init__(
        self,
        url: str,
        app: str,
        token: str | None = None,
        *,
        contracts: "Contracts | None" = None,
        ttl: float = 60,
        retries: int = 3,
    ) -> None:
        self.app = app
        self._own = None if contracts is None else _by_id(contracts)
        self._audiences = Cache(self._audience, ttl)
        self._registry = Connection(url, token, retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._audiences.close()
        self._registry.close()

    def check(self, contracts: Contracts, acknowledge: Acknowledgements = ()) -> Registered:
        """What `register` would answer. Nothing is stored."""
        return self._submit("releases?dryRun=true", contracts, None, acknowledge)

    def register(self, contracts: Contracts, release: str, acknowledge: Acknowledgements = ()) -> Registered:
        """`contracts` are all of the app's jobs: one that is left out is removed."""
        return self._submit("releases", contracts, release, acknowledge)

    def plan(self, contracts: Contracts, acknowledge: Acknowledgements = ()) -> Plan:
        """The releases that lead from what the registry knows to `contracts`."""
        loaded = load(contracts, "jobs")
        with loaded.blaming("jobs"):
            found = self._call(Plan, "POST", "plan", _release(loaded, None, acknowledge))
        return plan_with(found, loaded.unread)

    def can_i_deploy(
        self,
        environment: str,
        release: str | None = None,
        *,
        role: DeployRole = "both",
        pool: str = DEFAULT_POOL,
        state: State = "started",
    ) -> Checked:
        """Whether a release can start in a pool; or, with the state `stopped`, whether the pool can stop."""
        query = msgspec.to_builtins(_deployment(environment, release, role, pool, state))
        response = self._registry.send("GET", self._path(f"can-i-deploy?{urlencode(query)}"))
        if refused := refusal(response):
            return Checked(refused.report)
        if not (answer := self._registry.answer(response, Checked)):
            raise self._registry.stranger(response)
        return answer

    def record_deployment(
        self,
        environment: str,
        release: str | None = None,
        *,
        role: DeployRole = "both",
        pool: str = DEFAULT_POOL,
        state: State = "finished",
    ) -> Deployed:
        """`started` is refused where `can_i_deploy` would say no. The other two states are facts."""
        body = _deployment(environment, release, role, pool, state)
        starts = state == "started"
        # A second `finished` or `stopped` would erase a rollout that has started since the first.
        response = self._registry.send("POST", self._path("deployments"), body, repeatable=starts)
        if refused := refusal(response):
            return Deployed(stored=False, report=refused.report)
        answer = self._registry.answer(response, Deployed)
        if not answer.stored or (starts and not (answer.report and answer.report.verdict == "compatible")):
            raise self._registry.stranger(response)
        return answer

    def running(self) -> list[Running]:
        """What is recorded to run in each environment and pool."""
        return self._call(Page[Running], "GET", "deployments").items

    def heard(self) -> list[HeardPool]:
        """What each pool's workers report, beside what is recorded."""
        return self._call(Page[HeardPool], "GET", "worker-reports").items

    def job(self, job: str) -> JobState:
        """Which versions of a job still count, and why."""
        return self._call(JobState, "GET", f"jobs/{segment(job)}")

    def latest(self, job: str) -> Contract:
        """The job's newest version."""
        return self._call(Workers, "GET", f"jobs/{segment(job)}/workers").contracts()[0]

    def retire(self, job: str, request: Retire) -> JobState:
        # A second time would retire a version that has come back since the first.
        return self._call(JobState, "POST", f"jobs/{segment(job)}/retire", request, repeatable=False)

    def senders(self, environment: str) -> Senders:
        """Every version of the app's jobs, for a scan to count by."""
        return self._call(Senders, "GET", f"senders?{urlencode({'environment': environment})}")

    def record_scan(self, scan: Scan) -> Scanned:
        # A second time would not say what the first has retired.
        return self._call(Scanned, "POST", "scans", scan, repeatable=not scan.retire)

    def forget_scan(self, environment: str, broker: str) -> ScanEntry:
        which = ForgetScan(environment, broker)
        # A second time would find none.
        return self._call(ScanEntry, "POST", "scans/forget", which, repeatable=False)

    def settings(self, job: str | None = None) -> Settings:
        """What holds for the app, or for one of its jobs."""
        return self._settings("GET", job)

    def configure(self, request: Configure, job: str | None = None) -> Settings:
        return self._settings("PUT", job, request)

    def validate(self, job: str, payload: Json) -> Validated:
        """Whether every worker that counts reads `payload`. Only a job's first use waits for the registry."""
        with inside("payload"):
            check_json(payload)
        # As a worker gets it: an enum is its value by then.
        validation = self._audiences.get(job).validate(json.loads(json.dumps(payload)))
        return Validated(validation.valid, validation.objections)

    def prefetch(self, *jobs: str) -> None:
        """Fetch the workers of some jobs, or of all that `contracts` enqueue, so that no enqueue has to."""
        if not jobs and self._own is None:
            raise InvalidInput("name the tasks to fetch, or give the client its `contracts`")
        for job in jobs or [id for id, contract in (self._own or {}).items() if contract.input]:
            self._audiences.get(job)

    def _audience(self, job: str) -> Audience:
        if self._own is not None and job not in self._own:
            raise InvalidInput(f"this client's `contracts` have no task `{job}`{suggestion(job, self._own)}")
        path = self._path(f"jobs/{segment(job)}/workers")
        response = self._registry.send("GET", path, patience=_FETCH_SECONDS)
        try:
            latest, workers = self._registry.answer(response, Workers).contracts()
        except msgspec.ValidationError:
            raise self._registry.stranger(response) from None
        return Audience(self._own[job] if self._own else latest, workers)

    def _settings(self, method: str, job: str | None, request: Configure | None = None) -> Settings:
        path = self._path("config" if job is None else f"jobs/{segment(job)}/config")
        response = self._registry.send(method, path, request)
        settings = self._registry.answer(response, Settings)
        # Every setting has a default, so anybody's `{}` would decode.
        if not response.json():
            raise self._registry.stranger(response)
        return settings

    def _submit(
        self, path: str, contracts: Contracts, label: str | None, acknowledge: Acknowledgements
    ) -> Registered:
        loaded = load(contracts, "jobs")
        with loaded.blaming("jobs"):
            response = self._registry.send("POST", self._path(path), _release(loaded, label, acknowledge))
            if refused := refusal(response):
                report = advised(refused.report, loaded)
                return Registered(report, {}, stored=False, submission=refused.submission)
            answer = self._registry.answer(response, Registered)
        if not answer or any(
            job.id not in answer.versions for job in loaded.contracts if not job.is_an_index
        ):
            raise self._registry.stranger(response)
        return msgspec.structs.replace(answer, report=advised(answer.report, loaded))

    def _call(self, model: type[T], method: str, path: str, body: Json = None, repeatable: bool = True) -> T:
        return self._registry.call(model, method, self._path(path), body, repeatable)

    def _path(self, rest: str) -> str:
        return f"v1/apps/{segment(self.app)}/{rest}"


def _by_id(source: Contracts) -> dict[str, Contract]:
    loaded = load(source, "contracts")
    with loaded.blaming("contracts"):
        validate_all((("contracts", index), contract) for index, contract in enumerate(loaded.contracts))
    return {contract.id: contract for contract in loaded.contracts}


def _release(loaded: Loaded, label: str | None, acknowledge: Acknowledgements) -> Json:
    accepted = acknowledged([*loaded.acknowledgements, *acknowledge])
    return {"jobs": [job.document() for job in loaded.contracts], "release": label, "acknowledge": accepted}


def _deployment(environment: str, release: str | None, role: str, pool: str, state: str) -> Deployment:
    fields = {"environment": environment, "release": release, "role": role, "pool": pool, "state": state}
    return parse(fields, Deployment)


class Administration:
    """What an administrator asks of the registry."""

    def __init__(self, url: str, token: str | None) -> None:
        self._registry = Connection(url, token, retries=3)

    def close(self) -> None:
        self._registry.close()

    def create_token(self, request: NewToken) -> IssuedToken:
        # A second time would find the name taken, and the secret would be lost.
        return self._registry.call(IssuedToken, "POST", "v1/tokens", request, repeatable=False)

    def revoke_token(self, name: str) -> Token:
        return self._registry.call(Token, "DELETE", f"v1/tokens/{segment(name)}")

    def tokens(self) -> Iterator[Token]:
        return self._all("v1/tokens", Page[Token])

    def add_webhook(self, app: str, request: NewWebhook) -> AddedWebhook:
        return self._registry.call(AddedWebhook, "POST", _webhooks(app), request, repeatable=False)

    def webhooks(self, app: str) -> Iterator[Webhook]:
        return self._all(_webhooks(app), Page[Webhook])

    def test_webhook(self, app: str, id: int) -> Webhook:
        return self._registry.call(Webhook, "POST", f"{_webhooks(app)}/{id}/test")

    def remove_webhook(self, app: str, id: int) -> Webhook:
        return self._registry.call(Webhook, "DELETE", f"{_webhooks(app)}/{id}", repeatable=False)

    def audit(self, app: str | None) -> Iterator[AuditEntry]:
        return self._all("v1/audit" if app is None else f"v1/apps/{segment(app)}/audit", Page[AuditEntry])

    def _all(self, path: str, model: type[Page[T]]) -> Iterator[T]:
        query = ""
        while True:
            page = self._registry.call(model, "GET", path + query)
            yield from page.items
            if page.next is None:
                return
            query = f"?{urlencode({'after': page.next})}"


def _webhooks(app: str) -> str:
    return f"v1/apps/{segment(app)}/webhooks"
