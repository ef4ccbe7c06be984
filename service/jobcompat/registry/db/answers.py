"""The results of checks, for a transaction that must not wait for them."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from jobcompat.checks.change import Change
from jobcompat.checks.check import check_submitted
from jobcompat.checks.report import JobReport, Report
from jobcompat.contracts.model import Contract
from jobcompat.errors import InvalidInput
from jobcompat.values import Path

T = TypeVar("T")


class Question(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


class Unanswered(Exception):
    """Ends a transaction, which starts anew once its question has an answer."""

    def __init__(self, question: Question) -> None:
        self.question = question


class Answers:
    """Keeps each function's last answer, and gives it only for the same arguments, so none is ever stale."""

    def __init__(self) -> None:
        self._last: dict[Callable[..., Any], tuple[Question, Any]] = {}
        self._jobs: dict[str, list[tuple[Change, JobReport]]] = {}

    def get(self, function: Callable[..., T], /, *arguments: Any) -> T:
        question = Question(function, arguments)
        if function not in self._last or self._last[function][0] != question:
            raise Unanswered(question)
        answer = self._last[function][1]
        if isinstance(answer, InvalidInput):
            raise answer
        result: T = answer
        return result

    def report(self, submitted: Sequence[tuple[Path, Contract]], changes: Sequence[Change]) -> Report:
        """As `get(check_submitted, …)`, but kept by job: after a write to one, only that is checked anew."""
        if unchecked := [change for change in changes if not self._report_on(change)]:
            ids = {change.id for change in unchecked}
            self.get(check_submitted, [entry for entry in submitted if entry[1].id in ids], unchecked)
        return Report.of(filter(None, map(self._report_on, changes)))

    def _report_on(self, change: Change) -> JobReport | None:
        return next((report for known, report in self._jobs.get(change.id, ()) if known == change), None)

    def is_outdated_by(self, question: Question) -> bool:
        return question.function in self._last

    async def add(self, question: Question, answering: Awaitable[Any]) -> None:
        try:
            answer = await answering
        except InvalidInput as error:
            answer = error
        self._last[question.function] = question, answer
        if question.function is check_submitted and isinstance(answer, Report):
            for change, report in zip(question.arguments[1], answer.jobs, strict=True):
                self._jobs.setdefault(change.id, []).append((change, report))
