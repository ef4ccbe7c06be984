"""The HTTP client, for the command line and for producers."""

from collections.abc import Sequence
from typing import Self, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Report
from jobcompat.contracts.model import Acknowledgement, Contract
from jobcompat.errors import Conflict, InvalidInput, JobcompatError, NotFound
from jobcompat.messages import Configure, JobState, Registered, Retire
from jobcompat.values import Json, Path

T = TypeVar("T")

# A registration waits for the app's other writes, and then for its own check.
_TIMEOUT = httpx.Timeout(300, connect=10)


class RegistryError(JobcompatError):
    """The registry could not be reached, turned the caller away or failed, or something else answered."""


class _Problem(msgspec.Struct):
    detail: str
    cause: str | None = None
    place: Path = ()
    report: Report | None = None
    submission: int | None = None


class Client:
    """One app in one registry. A refusal is an answer, with its report; all else raises a JobcompatError."""

    def __init__(self, url: str, app: str, token: str | None = None) -> None:
        self.app = app
        address = _address(url)
        self._shown = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._http = httpx.Client(base_url=address, headers=_authorization(token), timeout=_TIMEOUT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def check(self, contracts: Sequence[Contract], acknowledge: Sequence[Acknowledgement] = ()) -> Registered:
        """What `register` would answer. Nothing is stored."""
        return self._release("releases?dryRun=true", contracts, acknowledge=acknowledge)

    def register(
        self, contracts: Sequence[Contract], release: str, acknowledge: Sequence[Acknowledgement] = ()
    ) -> Registered:
        """`contracts` are all of the app's jobs: one that is left out is removed."""
        return self._release("releases", contracts, release=release, acknowledge=acknowledge)

    def retire(self, job: str, request: Retire) -> JobState:
        return self._answer(self._send("POST", f"jobs/{_segment(job)}/retire", request), JobState)

    def settings(self, job: str | None = None) -> Settings:
        """What holds for the app, or for one of its jobs."""
        return self._settings("GET", job)

    def configure(self, request: Configure, job: str | None = None) -> Settings:
        return self._settings("PUT", job, request)

    def _settings(self, method: str, job: str | None, request: Configure | None = None) -> Settings:
        response = self._send(method, "config" if job is None else f"jobs/{_segment(job)}/config", request)
        settings = self._answer(response, Settings)
        # Every setting has a default, so anybody's `{}` would decode.
        if not response.json():
            raise self._stranger(response)
        return settings

    def _release(self, path: str, contracts: Sequence[Contract], **rest: Json) -> Registered:
        response = self._send("POST", path, {"jobs": [contract.document() for contract in contracts], **rest})
        problem = _decoded(response, _Problem) if response.status_code == httpx.codes.CONFLICT else None
        if problem and problem.report and problem.report.verdict != "compatible":
            return Registered(problem.report, {}, stored=False, submission=problem.submission)
        answer = self._answer(response, Registered)
        if answer.report.verdict != "compatible" or any(c.id not in answer.versions for c in contracts):
            raise self._stranger(response)
        return answer

    def _send(self, method: str, path: str, body: object) -> httpx.Response:
        try:
            return self._http.request(
                method,
                f"v1/apps/{_segment(self.app)}/{path}",
                content=None if body is None else msgspec.json.encode(body),
                headers={"Content-Type": "application/json"},
            )
        except httpx.HTTPError as error:
            reason = str(error) or type(error).__name__
            raise RegistryError(f"no answer from the registry at {self._shown}: {reason}") from None

    def _answer(self, response: httpx.Response, model: type[T]) -> T:
        if response.is_success and (answer := _decoded(response, model)) is not None:
            return answer
        if not response.is_error or not (problem := _decoded(response, _Problem)):
            raise self._stranger(response)
        match response.status_code:
            case httpx.codes.UNPROCESSABLE_ENTITY:
                raise InvalidInput(problem.cause or problem.detail, problem.place)
            case httpx.codes.NOT_FOUND:
                raise NotFound(problem.detail)
            case httpx.codes.CONFLICT:
                raise Conflict(problem.detail)
        hint = " (the token is `--token`, or JOBCOMPAT_TOKEN)" * (
            response.status_code == httpx.codes.UNAUTHORIZED
        )
        raise RegistryError(
            f"the registry at {self._shown} answered {_status(response)}: {problem.detail}{hint}"
        )

    def _stranger(self, response: httpx.Response) -> RegistryError:
        if response.has_redirect_location:
            what = f"a redirect to {response.headers['location']}, which is not followed"
        else:
            what = "something that is not a registry's answer"
        return RegistryError(f"{self._shown} answered {_status(response)} with {what}; check the URL")


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url.strip())
        if address.scheme in ("http", "https") and address.host and not (address.query or address.fragment):
            return address
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise InvalidInput("the registry's URL must look like http://localhost:8080 or https://host/prefix")


def _authorization(token: str | None) -> dict[str, str]:
    # Secrets often come with the line break of the file that they were read from.
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("the token has a character that no token has")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _segment(name: str) -> str:
    """Dots are encoded too, or `..` would be a step up."""
    if not name:
        raise InvalidInput("the name of an app or a job cannot be empty")
    return quote(name, safe="", errors="replace").replace(".", "%2E")


def _decoded(response: httpx.Response, model: type[T]) -> T | None:
    try:
        return msgspec.json.decode(response.content, type=model)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _status(response: httpx.Response) -> str:
    return f"{response.status_code} {response.reason_phrase}".strip()
