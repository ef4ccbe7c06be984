"""One request to the registry: when it is sent again, and what its answer means."""

from threading import get_ident
from typing import Final, NamedTuple, TypeVar
from urllib.parse import quote

import httpx
import msgspec
import tenacity

from jobcompat.checks.report import Report
from jobcompat.errors import Conflict, InvalidInput, JobcompatError, NotFound
from jobcompat.values import Path

T = TypeVar("T")

_BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=8) + tenacity.wait_random(0, 0.25)
_LONGEST_PAUSE: Final = 30
_UNSENT: Final = (httpx.ConnectError, httpx.ConnectTimeout)
# A read that timed out is not among these: the registry may still be at work on it.
_CUT_OFF: Final = (httpx.NetworkError, httpx.RemoteProtocolError)
_AWAY: Final = (502, 503, 504)
_IN_DOUBT: Final = "; it may have been stored, so it was not sent again: look with `jobcompat status`"


class RegistryError(JobcompatError):
    """The registry could not be reached, turned the caller away or failed, or something else answered."""


class Problem(msgspec.Struct):
    detail: str
    cause: str | None = None
    place: Path = ()
    report: Report | None = None
    submission: int | None = None


class Refusal(NamedTuple):
    report: Report
    submission: int | None


class Connection:
    def __init__(self, url: str, token: str | None, retries: int) -> None:
        address = _address(url)
        self._shown = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._retries = retries
        # No socket is kept open, so none is shared with a forked worker or found dead by a write.
        limits = httpx.Limits(max_keepalive_connections=0)
        self._http = httpx.Client(base_url=address, headers=_authorization(token), limits=limits)
        self._under_way: set[int] = set()
        self._is_closed = False

    def close(self) -> None:
        """Left to the last request that is under way: httpx loses a socket that opens while it closes."""
        self._is_closed = True
        if not self._under_way:
            self._http.close()

    def send(
        self, method: str, path: str, body: object = None, *, repeatable: bool = True, patience: float = 300
    ) -> httpx.Response:
        """What is not `repeatable` is sent again only where it surely had no effect.

        `patience` is long, since a write waits for the app's other writes, and then for its own check.
        """
        errors = (*_UNSENT, *_CUT_OFF) if repeatable else _UNSENT
        statuses = (429, *_AWAY) if repeatable else (429,)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(errors)
            | tenacity.retry_if_result(lambda response: response.status_code in statuses),
            stop=tenacity.stop_after_attempt(1 + self._retries),
            wait=_pause,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        content = None if body is None else msgspec.json.encode(body)
        headers, timeout = {"Content-Type": "application/json"}, httpx.Timeout(patience, connect=10)
        self._under_way.add(get_ident())
        try:
            response = retrying(
                self._http.request, method, path, content=content, headers=headers, timeout=timeout
            )
        except httpx.HTTPError as error:
            reason = (str(error) or type(error).__name__).removesuffix(".")
            doubt = "" if repeatable or isinstance(error, _UNSENT) else _IN_DOUBT
            raise RegistryError(f"no answer from the registry at {self._shown}: {reason}{doubt}") from None
        finally:
            self._under_way.discard(get_ident())
            if self._is_closed:
                self.close()
        if response.status_code in (429, *_AWAY):
            raise self._failure(response, "" if response.status_code in statuses else _IN_DOUBT)
        return response

    def call(self, model: type[T], method: str, path: str, body: object = None, repeatable: bool = True) -> T:
        return self.answer(self.send(method, path, body, repeatable=repeatable), model)

    def answer(self, response: httpx.Response, model: type[T]) -> T:
        """Raises a JobcompatError for anything but a success that is a `model`."""
        if response.is_success and (answer := _decoded(response, model)) is not None:
            return answer
        if not response.is_error or not (problem := _decoded(response, Problem)):
            raise self.stranger(response)
        match response.status_code:
            case httpx.codes.UNPROCESSABLE_ENTITY:
                raise InvalidInput(problem.cause or problem.detail, problem.place)
            case httpx.codes.NOT_FOUND:
                raise NotFound(problem.detail)
            case httpx.codes.CONFLICT:
                raise Conflict(problem.detail)
            case httpx.codes.UNAUTHORIZED:
                raise self._failure(response, " (the token is `--token`, or JOBCOMPAT_TOKEN)")
        raise self._failure(response)

    def stranger(self, response: httpx.Response) -> RegistryError:
        if response.has_redirect_location:
            what = f"a redirect to {response.headers['location']}, which is not followed"
        else:
            what = "something that is not a registry's answer"
        return RegistryError(f"{self._shown} answered {_status(response)} with {what}; check the URL")

    def _failure(self, response: httpx.Response, hint: str = "") -> RegistryError:
        detail = f": {problem.detail}" if (problem := _decoded(response, Problem)) else ""
        return RegistryError(f"the registry at {self._shown} answered {_status(response)}{detail}{hint}")


def refusal(response: httpx.Response) -> Refusal | None:
    """None unless a check said no."""
    problem = _decoded(response, Problem) if response.status_code == httpx.codes.CONFLICT else None
    if problem and problem.report and problem.report.verdict != "compatible":
        return Refusal(problem.report, problem.submission)
    return None


def segment(name: str) -> str:
    """A name as one step of a path. Dots are encoded too, or `..` would be a step up."""
    if not name:
        raise InvalidInput("the name of an app or a task cannot be empty")
    return quote(name, safe="", errors="replace").replace(".", "%2E")


def _pause(state: tenacity.RetryCallState) -> float:
    outcome = state.outcome
    asked = outcome.result().headers.get("retry-after", "") if outcome and not outcome.failed else ""
    return min(max(_BACKOFF(state), float(asked) if asked.isdecimal() else 0), _LONGEST_PAUSE)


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


def _decoded(response: httpx.Response, model: type[T]) -> T | None:
    try:
        return msgspec.json.decode(response.content, type=model)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _status(response: httpx.Response) -> str:
    return f"{response.status_code} {response.reason_phrase}".strip()
