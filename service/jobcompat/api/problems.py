"""Every error as an RFC 9457 problem document."""

import logging
from collections.abc import Callable, Mapping, Sequence
from http import HTTPStatus
from typing import Any, Final, TypeAlias

from litestar import Request, Response
from litestar.exceptions import HTTPException, MethodNotAllowedException, NotFoundException
from msgspec import UNSET, UnsetType

from jobcompat.checks.catalogue import is_plannable
from jobcompat.checks.delivery import Objection
from jobcompat.checks.history.reasons import holds_of
from jobcompat.checks.report import Part, Report
from jobcompat.errors import Conflict, Forbidden, InvalidInput, NotFound
from jobcompat.messages import page_of
from jobcompat.registry.checkers.shares import TooManyChecks
from jobcompat.registry.db.callers import CallerGone
from jobcompat.registry.db.connections import Unavailable
from jobcompat.values import Path, pointer, show

logger = logging.getLogger(__name__)

MEDIA_TYPE: Final = "application/problem+json"
_LONGEST_WITNESS: Final = 300

Responder: TypeAlias = Callable[[Request[Any, Any, Any], Exception], Response[Any]]


class Problem(Part, frozen=True):
    """An RFC 9457 problem document. `detail` is for people."""

    type: str
    title: str
    status: int
    detail: str


class InvalidProblem(Problem, frozen=True):
    """`place` and `pointer` lead to the faulty part of the body, or name a parameter."""

    cause: str
    place: Path
    pointer: str


class ConflictProblem(Problem, frozen=True):
    """A check's refusal has a `report`. Where it is kept, `submission` is its id and `page` its path.

    A refused payload has `objections`.
    """

    report: Report | UnsetType = UNSET
    submission: int | UnsetType | None = UNSET
    page: str | UnsetType | None = UNSET
    objections: Sequence[Objection] | UnsetType = UNSET


class Refused(Exception):
    """A check said no. `plan` is the path at which the same request gets a plan."""

    def __init__(self, report: Report, submission: int | None = None, plan: str | None = None) -> None:
        self.plan = plan
        self.report = report
        self.submission = submission
        self.page = page_of(submission) if submission else None

    def __str__(self) -> str:
        """The first cause: what breaks, when, for which payload, and the way out."""
        (job, finding), *others = [(j, f) for j in self.report.jobs for f in j.findings if f.blocks]
        sentences = [f"`{job.id}`: {finding.message}"]
        where = [f"in the phases {', '.join(finding.phases)}"] if finding.phases else []
        if finding.witness is not UNSET:
            where.append(f"for the payload {show(finding.witness, _LONGEST_WITNESS)}")
        if where:
            verb = "may break" if finding.code == "UNPROVEN" else "breaks"
            sentences.append(f"This {verb} {', '.join(where)}.")
        sentences.append(finding.help)
        if holds := holds_of(finding.still_counts):
            sentences.append(f"Still live are {holds[0].why} To end that, {holds[0].until}")
        if others:
            sentences.append(f"The report has {len(others)} more to mend.")
        if self.plan and is_plannable(self.report):
            sentences.append(f"For a safe order of releases, send the same body to `POST {self.plan}`.")
        if self.page:
            sentences.append(f"The dashboard shows it all at `{self.page}`.")
        return " ".join(sentences)


class Unreadable(Exception):
    """Some worker would not read a payload."""

    def __init__(self, objections: Sequence[Objection]) -> None:
        self.objections = objections

    def __str__(self) -> str:
        first, *others = self.objections
        who = f"The workers of version {first.version} reject it" if first.version else "It cannot be sent"
        more = f" `objections` has {len(others)} more." if others else ""
        return f"{who}: {first.reason}.{more}"


def respond(request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    match error:
        case InvalidInput(cause=cause, place=place):
            place = tuple(step if isinstance(step, int) else encodable(step) for step in place)
            return _response(InvalidProblem(*_head(422, error), encodable(cause), place, pointer(place)))
        case Refused(report=report, submission=submission, page=page):
            return _response(ConflictProblem(*_head(409, error), report, submission, page))
        case Unreadable(objections=objections):
            return _response(ConflictProblem(*_head(409, error), objections=objections))
        case Conflict():
            return _plain(409, error)
        case Forbidden():
            return _plain(403, error)
        case NotFound():
            return _plain(404, error)
        case TooManyChecks():
            return _plain(429, error, {"Retry-After": "1"})
        case CallerGone():
            # Only the log and the metrics get this. The number is the one that nginx logs.
            return _response(Problem("about:blank", "Client Closed Request", 499, "The caller has hung up."))
        case Unavailable():
            logger.warning("Answering 503, since %s. The cause: %r", error, error.__cause__)
            return _plain(503, error, {"Retry-After": "1"})
        case NotFoundException():
            return _plain(404, "Nothing is at this path. The API is described at /docs.")
        case MethodNotAllowedException(headers={"allow": allowed}):
            return _plain(405, f"This path takes {allowed}.", error.headers)
        case HTTPException() if error.status_code < 500:
            return _plain(error.status_code, error.detail, error.headers)
    logger.error("%s %s failed", request.method, request.scope["path"], exc_info=error)
    return _plain(500, "This is a fault in jobcompat. The server's log has the cause.")


def _plain(status: int, detail: object, headers: Mapping[str, str] | None = None) -> Response[Problem]:
    return _response(Problem(*_head(status, detail)), headers)


def _head(status: int, detail: object) -> tuple[str, str, int, str]:
    return "about:blank", HTTPStatus(status).phrase, status, encodable(detail)


def encodable(value: object) -> str:
    """A message may quote a lone surrogate, which UTF-8 cannot carry."""
    return str(value).encode(errors="backslashreplace").decode()


def _response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response[Problem]:
    return Response(problem, status_code=problem.status, media_type=MEDIA_TYPE, headers=headers)
